"""Names what happens with the user's phrases.

A *subject* is an actor, a pair, a zone or the whole view. The *scheduler* picks those that the *encoder* sees,
and each result is an *observation*. The *scorer* compares observations with phrases, and the *decider* turns their
scores into actions. `namer.py` joins the four. A *labeler* is an encoder together with its scorer.
"""
