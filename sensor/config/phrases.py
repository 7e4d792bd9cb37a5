"""The phrases that a user watches for."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from sensor.errors import InputError
from sensor.resources import vocabulary
from sensor.validation import read_text

MAX_PHRASES = 2000
MAX_PHRASE_LENGTH = 200


def _split_commas(value: Any) -> Any:
    return value.split(",") if isinstance(value, str) else value


def _tidy(phrases: tuple[str, ...]) -> tuple[str, ...]:
    tidy = tuple(dict.fromkeys(" ".join(phrase.split()) for phrase in phrases if phrase.strip()))
    if not tidy:
        raise ValueError("there is no phrase; give at least one")
    if len(tidy) > MAX_PHRASES or max(map(len, tidy)) > MAX_PHRASE_LENGTH:
        raise ValueError(f"the limit is {MAX_PHRASES} phrases of {MAX_PHRASE_LENGTH} characters; shorten the list")
    return tidy


Phrases = Annotated[tuple[str, ...], BeforeValidator(_split_commas), AfterValidator(_tidy)]


def default_phrases() -> Phrases:
    return tuple(vocabulary("everyday"))


def read_phrases(path: Path) -> tuple[str, ...]:
    try:
        return _tidy(tuple(line for line in read_text(path).splitlines() if not line.startswith("#")))
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
