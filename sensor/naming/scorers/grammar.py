"""Reads from the words of a phrase who can do what it says."""

import itertools
import re
from typing import NamedTuple

from sensor.actors.kinds import Kind, kind_of

# These say no more than the kind, which the detector knows.
GENERAL: dict[str, Kind] = {"animal": "animal", "vehicle": "vehicle", "bag": "bag"}
GENERAL |= dict.fromkeys(("person", "people", "someone", "somebody", "anyone", "anybody", "human"), "person")
MORE_WORDS: dict[str, Kind] = {"lorry": "vehicle", "bike": "vehicle", "puppy": "animal", "kitten": "animal"}
MORE_WORDS |= dict.fromkeys(("men", "women", "children", "kid", "baby", "worker", "intruder"), "person")
ARTICLES = frozenset(("a", "an", "the", "any", "some"))
AFTER_THE_SUBJECT = frozenset(
    ("in", "on", "at", "with", "without", "near", "by", "under", "behind", "who", "that", "is")
)
NOT_VERBS = frozenset(("building", "ceiling", "clothing", "lightning", "duckling", "string", "ring", "king", "swing"))


class Grammar(NamedTuple):
    subject: Kind | None  # if it names one
    verb_first: bool  # "carrying a box"
    describes: bool  # "a man in a red coat": it is about what its subject is, not what it does
    plain: bool  # one noun, with nothing more said of it
    general: bool  # "a person"
    subject_or_object: Kind | None = None  # it does this, or a person does this to it


def parse(wording: str) -> Grammar:
    typed = re.findall(r"[^\W\d]+", wording.lower())
    words = [word for word in typed if word not in ARTICLES]
    has_article = words[:1] != typed[:1]
    if has_article and len(words) == 2 and _is_verb(words[0]) and (kind := _kind(words[1])):  # "a barking dog"
        return Grammar(kind, False, False, False, False)
    if not has_article and len(words) == 2 and _kind(words[0]) not in (None, "person") and not _kind(words[1]):
        return Grammar(None, False, False, False, False, _kind(words[0]))  # "dog walking", "car theft"
    head = list(itertools.takewhile(lambda word: word not in AFTER_THE_SUBJECT and not _is_verb(word), words))
    kinds = [kind for word in head if (kind := _kind(word))]
    is_noun = bool(head) and _kind(head[-1]) is not None  # "a police dog", but not "a dog bites"
    describes = is_noun and not any(_is_verb(word) and word != "wearing" for word in words)
    subject = kinds[-1 if is_noun else 0] if kinds else None
    return Grammar(
        subject, bool(words) and _is_verb(words[0]), describes, len(words) == 1, len(words) == 1 and words[0] in GENERAL
    )


def _is_verb(word: str) -> bool:
    return word.endswith("ing") and not word.endswith("thing") and word not in NOT_VERBS


def _kind(word: str) -> Kind | None:
    forms = word, word.removesuffix("s")
    return next((kind for form in forms if (kind := GENERAL.get(form) or MORE_WORDS.get(form) or kind_of(form))), None)
