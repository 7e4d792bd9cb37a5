"""The phrases that a user watches for."""

import re
import unicodedata
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SerializerFunctionWrapHandler,
    TypeAdapter,
    ValidationError,
    model_serializer,
    model_validator,
)

from sensor.config.phrase_table import NUMBER, phrase_rows
from sensor.core.errors import InputError
from sensor.core.resources import vocabulary
from sensor.core.validation import Section

MAX_PHRASES = 2000
MAX_PHRASE_LENGTH = 200
MAX_WORDINGS = 10
MAX_EXAMPLES = 20
EVENT_PREFIX = "event:"  # of an example that is no file

# A threshold that follows its phrase without a |, as in "falling down, 0.8" or "falling down (80%)".
STRAY_THRESHOLD = re.compile(r"(?:[,;:=(] ?(?:[01]?[.,]\d+|\d+ ?%)|[,;=] ?[01]| 0?[.,]\d+)\)?$")
# "Café, at night" and "a man, carrying a box" are one phrase each. Three parts, or two that begin alike, are a list.
LIST = re.compile(r"^\w+ing\b.*[,;] ?(\w+ing|an?)\b|^an?\b.*[,;] ?an?\b|[,;] ?[^\W\d].*[,;] ?[^\W\d]", re.IGNORECASE)


def tidy_text(text: str) -> str:
    visible = "".join(letter for letter in text if letter not in "\ufeff\u200b")
    tidy = " ".join(unicodedata.normalize("NFC", visible).split())
    if any(unicodedata.category(letter) == "Cs" for letter in tidy):  # bytes of an argument that were not decoded
        raise ValueError("a phrase is not UTF-8 text; set the terminal to UTF-8")
    if not any(map(str.isalnum, tidy)):
        raise ValueError(f"'{tidy[:40]}' is not a phrase; write it in words")
    if len(tidy) > MAX_PHRASE_LENGTH:
        raise ValueError(f"the limit for a phrase is {MAX_PHRASE_LENGTH} characters; shorten '{tidy[:40]}...'")
    return tidy


Wording = Annotated[str, AfterValidator(tidy_text)]


def _checked_example(text: str) -> str:
    if text.startswith(EVENT_PREFIX) and not re.fullmatch(f"{EVENT_PREFIX}[0-9a-f]{{16}}(/[0-9a-f]{{16}})?", text):
        raise ValueError(f"after {EVENT_PREFIX} comes the whole id of a proposal or an actor, 16 digits and letters")
    return text


class Phrase(Section):
    """As text it is written `name | another wording | 0.4`, where all but the name may be left out."""

    name: Wording  # what events call it
    also: tuple[Wording, ...] = Field((), max_length=MAX_WORDINGS - 1)
    threshold: float | None = Field(None, ge=0, le=1)
    examples: tuple[Annotated[str, AfterValidator(_checked_example)], ...] = Field((), max_length=MAX_EXAMPLES)

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        return _from_cells(value.split("|")) if isinstance(value, str) else value

    @model_serializer(mode="wrap")
    def _without_empty_examples(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {key: value for key, value in dump(self).items() if key != "examples" or value}

    @property
    def wordings(self) -> tuple[str, ...]:
        return self.name, *self.also

    def __str__(self) -> str:
        threshold = () if self.threshold is None else (f"{self.threshold:g}",)
        return " | ".join((*self.wordings, *threshold))


def _from_cells(cells: list[str]) -> dict[str, Any]:
    name, *rest = [cell.strip() for cell in cells if cell.strip()] or [""]
    numbers = [match for cell in rest if (match := NUMBER.fullmatch(cell))]
    if NUMBER.fullmatch(name):
        raise ValueError(f"'{name}' is not a phrase; put the phrase first, as in 'falling down | 0.4'")
    if len(numbers) > 1:
        raise ValueError(f"'{name}' has several thresholds; keep one, and write it with a point, as in 0.4")
    also = [cell for cell in rest if not NUMBER.fullmatch(cell)]
    for wording in map(tidy_text, (name, *also)):
        if STRAY_THRESHOLD.search(wording):
            raise ValueError(f"'{wording}' seems to end in a threshold; put | before it, as in 'falling down | 0.4'")
    if LIST.search(tidy_text(name)):
        raise ValueError(f"'{name}' seems to be several phrases; give each by itself, or leave out the punctuation")
    threshold = float(numbers[0][1].replace(",", ".")) / (100 if numbers[0][2] else 1) if numbers else None
    return {"name": name, "also": also, "threshold": threshold}


def _listed(value: Any) -> Any:
    items = re.split(r"[,\n]", value) if isinstance(value, str) else value
    if not isinstance(items, list | tuple):
        return items
    if len(items) > MAX_PHRASES:
        raise ValueError(f"the limit is {MAX_PHRASES} phrases; shorten the list")
    return [item for item in items if not isinstance(item, str) or item.strip()]


def _distinct(phrases: tuple[Phrase, ...]) -> tuple[Phrase, ...]:
    named: dict[str, Phrase] = {}
    for phrase in phrases:
        if named.setdefault(phrase.name, phrase) != phrase:
            raise ValueError(f"'{phrase.name}' is given twice, in different ways; keep one")
    if not named:
        raise ValueError("there is no phrase; give at least one")
    return tuple(named.values())


Phrases = Annotated[tuple[Phrase, ...], BeforeValidator(_listed), AfterValidator(_distinct)]


def default_phrases() -> Phrases:
    return tuple(Phrase(name=name) for name in vocabulary("everyday"))


def read_phrases(path: Path) -> Phrases:
    """One phrase a line. Its other wordings and its threshold follow after `|`, or in further columns."""
    phrases, where = [], str(path)
    try:
        for number, cells in phrase_rows(path):
            where = f"{path}, line {number}"
            phrases.append(Phrase.model_validate("|".join(cells)))
        where = str(path)
        return TypeAdapter(Phrases).validate_python(phrases)
    except ValidationError as error:
        problem = error.errors()[0]
        field = f"{problem['loc'][0]}: " if problem["loc"] and problem["type"] != "value_error" else ""
        raise InputError(f"{where}: {field}{problem['msg'].removeprefix('Value error, ')}") from None
