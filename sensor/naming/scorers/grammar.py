"""Reads from the words of a phrase who can do what it says, and whether it is about what someone wears."""

import itertools
import re
from typing import NamedTuple

from sensor.actors.kinds import Kind, kind_of

# These say no more than the kind, which the detector knows.
GENERAL: dict[str, Kind] = {"animal": "animal", "vehicle": "vehicle", "bag": "bag"}
GENERAL |= dict.fromkeys(
    ("person", "people", "someone", "somebody", "anyone", "anybody", "human", "intruder"), "person"
)
MORE_WORDS: dict[str, Kind] = {"lorry": "vehicle", "bike": "vehicle", "puppy": "animal", "kitten": "animal"}
MORE_WORDS |= dict.fromkeys(("men", "women", "children", "kid", "baby", "worker"), "person")
SEXES_AND_AGES = frozenset(("man", "men", "woman", "women", "boy", "girl", "child", "children", "kid"))
ARTICLES = frozenset(("a", "an", "the", "any", "some"))
AFTER_THE_SUBJECT = frozenset(
    ("in", "on", "at", "with", "without", "near", "by", "under", "behind", "who", "that", "is")
)
NOT_VERBS = frozenset(("building", "ceiling", "clothing", "lightning", "duckling", "string", "ring", "king", "swing"))

BASIC_COLOURS = "red", "black", "white", "grey", "blue", "green", "yellow", "orange", "brown", "pink", "purple"
COLOURS = {colour: colour for colour in BASIC_COLOURS}  # each with the basic one that it is a shade of
COLOURS |= {"gray": "grey", "navy": "blue", "beige": "brown", "khaki": "brown", "maroon": "red", "violet": "purple"}
_GARMENTS = {
    "head": "hat hardhat cap helmet hood headscarf beanie turban hairnet balaclava mask glasses sunglasses goggles",
    "coat": "jacket coat raincoat parka anorak blazer hoodie sweater jumper sweatshirt cardigan vest",
    "shirt": "shirt tshirt blouse jersey",
    "legs": "trousers pants jeans shorts skirt leggings shoes boots sneakers trainers sandals socks",
    "bag": "backpack rucksack handbag",
    "other": "dress suit uniform overalls coveralls apron gown robe scarf tie gloves harness lanyard",
}
GARMENTS = {word: part for part, words in _GARMENTS.items() for word in words.split()}
ANY_CLOTHES = frozenset(("clothes", "clothing", "outfit", "top", *COLOURS))  # "a man in black"
_ATTIRE = re.compile(
    r"(?:(?:an?|the|any) )?(?:(?P<who>\w+) (?:who )?(?:is )?)??"
    r"(?P<verb>wearing|wears|dressed in|in|with|carrying|holding) (?P<what>.+)"
)


class Attire(NamedTuple):
    """The parts of a phrase such as "a man in a red coat", worded as "a WHO VERB WHAT"."""

    who: str
    verb: str
    what: str


class Grammar(NamedTuple):
    subject: Kind | None  # if it names one
    verb_first: bool  # "carrying a box"
    describes: bool  # "a man in a red coat": it is about what its subject is, not what it does
    plain: bool  # one noun, with nothing more said of it
    general: bool  # "a person"
    subject_or_object: Kind | None = None  # it does this, or a person does this to it


def parse(wording: str) -> Grammar:
    typed = words_in(wording)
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


def attire_in(wording: str) -> Attire | None:
    """Returns the parts of a wording that says only what a person wears.

    Carrying, holding and being with something are actions, unless that is worn too, as a backpack is.
    """
    text = wording.lower().strip(" .")
    match = _ATTIRE.fullmatch(text)
    who, verb, what = (match["who"] or "person", match["verb"], match["what"]) if match else ("person", "", text)
    words = words_in(what)
    thing = list(itertools.takewhile(lambda word: word not in AFTER_THE_SUBJECT, words))
    if _kind(who) != "person" or not thing or any(_is_verb(word) for word in _after_nouns(words)):
        return None
    who, last = "person" if who in GENERAL else who, thing[-1]
    part = GARMENTS.get(last) or GARMENTS.get(last.removesuffix("s"))
    if not verb:  # "a red jacket", but "a backpack" is an actor of its own
        named = part not in (None, "bag") and thing == words and not any(map(_kind, words)) and not _is_verb(words[0])
        return Attire(who, "wearing", what) if named else None
    if verb in ("carrying", "holding"):
        return Attire(who, verb, what) if part == "bag" else None
    if verb == "with":
        return Attire(who, verb, what) if match and match["who"] and part else None
    return Attire(who, "wearing", what) if verb != "in" or part or last in ANY_CLOTHES else None


def is_particular(wording: str) -> bool:
    """Whether it says more of a person than their clothes, sex or age group: "a man on a ladder", "a worker"."""
    grammar = parse(wording)
    is_plain = grammar.general or (grammar.plain and words_in(wording)[-1] in SEXES_AND_AGES)
    return grammar.subject == "person" and not is_plain and not attire_in(wording)


def words_in(wording: str) -> list[str]:
    return re.findall(r"[^\W\d]+", wording.lower())


def _after_nouns(words: list[str]) -> list[str]:
    """Returns the words that could begin an action: "a hat running" has one, and "a running vest" has none."""
    return [word for before, word in itertools.pairwise(words) if before not in ARTICLES and before not in COLOURS]


def direction(wording: str) -> str:
    """Returns the manner that a phrase's words give a walk. The models' vectors cannot tell "closer" from "away"."""
    if re.search(r"\b(away|off|retreat\w*|reced\w*)\b", wording):
        return "receding"
    return (
        "approaching"
        if re.search(r"\b(nearer|closer|approach\w*|towards? (me|us|the (camera|robot)))\b", wording)
        else "steady"
    )


def _is_verb(word: str) -> bool:
    return word.endswith("ing") and not word.endswith("thing") and word not in NOT_VERBS


def _kind(word: str) -> Kind | None:
    forms = word, word.removesuffix("s")
    return next((kind for form in forms if (kind := GENERAL.get(form) or MORE_WORDS.get(form) or kind_of(form))), None)
