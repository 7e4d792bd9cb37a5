"""Scores phrases about what a person wears, such as "wearing a hard hat" or "a man in a red jacket".

Rivals do not suit these, since a person wears many things at once. A phrase must instead stand out from what people
usually wear. If it names a colour, it must also hold its own against the same thing in other colours, and against other
garments of that colour.
"""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from sensor.config.phrases import Phrases
from sensor.core.arrays import unit
from sensor.core.steps import Vector
from sensor.naming.observations import Flags, Observations, SubjectType, kind_bits, of_view
from sensor.naming.odds import log_sum_exp, share
from sensor.naming.scorers.grammar import BASIC_COLOURS, COLOURS, GARMENTS, GENERAL, Attire, attire_in, words_in
from sensor.naming.scorers.word_embedding import spaced

USUAL = (
    *("a jacket", "a coat", "a shirt", "a t-shirt", "a sweater", "a dress", "a suit", "a uniform", "a hoodie", "jeans"),
    *(
        "trousers",
        "shorts",
        "a skirt",
        "a hat",
        "a cap",
        "glasses",
        "a scarf",
        "boots",
        "dark clothes",
        "light clothes",
    ),
)
USUALLY_CARRIED = "a bag", "a backpack", "a box", "a phone", "papers"
COLOURED = {
    "coat": "a {} jacket",
    "shirt": "a {} t-shirt",
    "legs": "{} trousers",
    "head": "a {} hat",
    "bag": "a {} bag",
}

# In logits, what a phrase needs to reach the usual threshold:
LEAD = 3.5  # over the mean of what is usual
COLOURED_LEAD = 3.0  # the same if it names a colour, which has tests of its own
LAG = 1.5  # the most by which it may trail its alternatives, since clothes have several colours
THRESHOLD_LOGIT = -0.85  # of a score of 0.3
REMEMBERED_WORDINGS = 1024

# Takes observations, which of them to use, and sentences' vectors. Returns those portraits × sentences, as logits.
LogitsOf = Callable[[Observations, Flags, Vector], Vector]


class _Contrast(NamedTuple):
    """What one wording is compared with."""

    vectors: Vector  # its own, the mean of what is usual, and then groups of sentences that differ from it in one word
    group_sizes: list[int]
    lead: float


class AttireScorer:
    def __init__(self, embed_sentences: Callable[[Sequence[str]], Vector]) -> None:
        self._embed_sentences = embed_sentences
        self._contrast = functools.lru_cache(maxsize=REMEMBERED_WORDINGS)(self._contrast_of)
        self._columns = functools.lru_cache(maxsize=16)(self._columns_of)

    def prepare(self, phrases: Phrases) -> bool:
        """Embeds what the phrases need, and returns whether any of them needs portraits."""
        return bool(self._columns(phrases))

    def overwrite(self, scores: Vector, observations: Observations, logits_of: LogitsOf, phrases: Phrases) -> None:
        """Replaces the scores of actors and pairs for the phrases about attire."""
        if not (columns := self._columns(phrases)):
            return
        is_person = (observations["type"] == SubjectType.ACTOR) & (observations["kinds"] & kind_bits(["person"]) > 0)
        for index, contrasts in columns.items():
            if len(contrasts) == len(phrases[index].wordings):  # else its other wordings keep their say
                scores[~of_view(observations), index] = 0
            own = np.max([_score(logits_of(observations, is_person, each.vectors), each) for each in contrasts], axis=0)
            scores[is_person, index] = np.maximum(scores[is_person, index], own)

    def _columns_of(self, phrases: Phrases) -> dict[int, list[_Contrast]]:
        found = (filter(None, (attire_in(spaced(wording)) for wording in phrase.wordings)) for phrase in phrases)
        return {index: each for index, attires in enumerate(found) if (each := list(map(self._contrast, attires)))}

    def _contrast_of(self, attire: Attire) -> _Contrast:
        who, verb, what = attire
        words, groups = what.split(), []
        colours = [word for word in words if word in COLOURS]
        for colour in colours:
            others = (other for other in BASIC_COLOURS if other not in map(COLOURS.get, colours))
            swapped = (" ".join(other if word == colour else word for word in words) for other in others)
            groups.append([f"a {who} {verb} {each}" for each in swapped])
        parts = {GARMENTS[word] for word in words_in(what) if word in GARMENTS}
        if colours and parts:
            elsewhere = (text.format(colours[0]) for part, text in COLOURED.items() if part not in parts)
            groups += [[f"a {who} wearing {each}"] for each in elsewhere]
        if who not in GENERAL:
            groups += [[f"a {other} {verb} {what}"] for other in ("man", "woman") if other != who]
        usual = [f"a {who} wearing {each}" for each in USUAL] + [f"a {who} carrying {each}" for each in USUALLY_CARRIED]
        sentence = f"a {who} {verb} {what}"
        vectors = self._embed([sentence, *usual, *(each for group in groups for each in group)])
        own, usual_vectors, alternatives = np.split(vectors, [1, 1 + len(usual)])
        compared = np.vstack([own, usual_vectors.mean(axis=0), alternatives])
        return _Contrast(compared, list(map(len, groups)), COLOURED_LEAD if colours else LEAD)

    def _embed(self, texts: list[str]) -> Vector:
        sentences = [
            sentence for text in texts for sentence in (text.replace(" wearing ", " in "), f"a photo of {text}.")
        ]
        return unit(self._embed_sentences(sentences).reshape(len(texts), 2, -1).mean(axis=1))


def _score(logits: Vector, contrast: _Contrast) -> Vector:
    """Returns a score for each picture, which goes by the test that it passes least well."""
    own, usual, *groups = np.split(logits.T, np.cumsum([1, 1, *contrast.group_sizes])[:-1])
    bars = [log_sum_exp(group, axis=0) - LAG for group in groups]
    return share(own[0] + THRESHOLD_LOGIT, np.max([usual[0] + contrast.lead, *bars], axis=0))
