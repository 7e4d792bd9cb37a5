"""The rivals: everything else that could be happening, and all else that an actor could be."""

import functools
import re
import tomllib
from typing import Any, NamedTuple

from sensor.core.resources import MODELS

SMALL_WORDS = frozenset(
    ["a", "an", "the", "person", "someone", "somebody", "something", "people", "down", "up", "over"]
)


class Vocabulary(NamedTuple):
    actions: dict[str, str]  # each with its manner of moving
    things: dict[str, str]  # each with its kind
    of_two: frozenset[str]
    of_vehicles: frozenset[str]
    postures: frozenset[str]
    activities: dict[str, list[str]]  # each with the actions that it consists of


@functools.cache
def rivals() -> Vocabulary:
    table: dict[str, Any] = tomllib.loads((MODELS / "vocabularies" / "rivals.toml").read_text(encoding="utf-8"))
    actions, things = (
        {text: group for group, texts in table[part].items() for text in texts} for part in ("actions", "things")
    )
    of_two, of_vehicles, postures = (frozenset(table[part]) for part in ("of_two", "of_vehicles", "postures"))
    return Vocabulary(actions, things, of_two, of_vehicles, postures, table["activities"])


def content_words(text: str) -> frozenset[str]:
    return frozenset(text.lower().split()) - SMALL_WORDS


def verb_stem(text: str) -> str:
    """Returns the stem of the first word that says anything, so that "falling" and "a fall" agree."""
    first = next((word for word in text.lower().split() if word not in SMALL_WORDS), "")
    return re.sub(r"(ing|es|ed|e|s)$", "", first)
