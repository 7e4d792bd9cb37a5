"""Settings of a part of the picture that is in one of a few states."""

import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator

from sensor.config.names import Name, plain
from sensor.config.negation import negation_in
from sensor.config.phrases import tidy_text
from sensor.config.zones import ShapeName
from sensor.core.events import UNKNOWN, VIEW
from sensor.core.validation import Section

MAX_STATES = 16  # of one camera
MAX_VALUES = 8
MAX_EXAMPLES = 48  # pictures and phrases, of all the values of one state
PICTURE_SUFFIXES = ".jpg", ".jpeg", ".png", ".webp", ".bmp"
TAUGHT_PREFIX = "taught:"  # of a picture that the console has stored in the data folder

T = TypeVar("T")


def is_picture_file(example: str) -> bool:
    return example.lower().endswith(PICTURE_SUFFIXES)


def is_phrase(example: str) -> bool:
    return not (is_picture_file(example) or example.startswith(TAUGHT_PREFIX))


def _checked_example(text: str) -> str:
    if text.startswith(TAUGHT_PREFIX) and not re.fullmatch(f"{TAUGHT_PREFIX}[0-9a-f]{{16}}", text):
        raise ValueError(f"after {TAUGHT_PREFIX} comes the id of a picture that the console has stored")
    if not is_phrase(text):
        return text
    if re.search(r"\w\.[a-zA-Z]\w{1,3}$", text):
        raise ValueError(f"'{text[-40:]}' is neither a phrase nor a picture; save it as JPEG or PNG")
    if fault := negation_in([text]):
        raise ValueError(fault)
    return tidy_text(text)


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _check_names(names: Iterable[str], what: str, reserved: str) -> None:
    """Rules compare names whatever their case."""
    seen: set[str] = set()
    for name in names:
        if plain(name) == reserved:
            raise ValueError(f"'{reserved}' is reserved, and cannot name a {what}; choose another name")
        if plain(name) in seen:
            raise ValueError(f"there is a {what} '{name}' already; choose another name")
        seen.add(plain(name))


def _checked_values(values: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
    _check_names(values, "value", UNKNOWN)
    if not 1 <= len(values) <= MAX_VALUES:
        raise ValueError(f"a state has 1 to {MAX_VALUES} values")
    examples = [example for own in values.values() for example in set(own)]
    if len(examples) > MAX_EXAMPLES:
        raise ValueError(f"the limit for a state is {MAX_EXAMPLES} pictures and phrases; remove one first")
    if len(set(examples)) < len(examples):
        raise ValueError("two values have the same picture or phrase; give each its own")
    return {value: tuple(dict.fromkeys(own)) for value, own in values.items()}


def _checked_states(states: dict[str, T]) -> dict[str, T]:
    _check_names(states, "state", VIEW)
    if any(":" in name for name in states):
        raise ValueError("a state's name has no colon, since rules write STATE:VALUE")
    if len(states) > MAX_STATES:
        raise ValueError(f"the limit for a camera is {MAX_STATES} states; remove one first")
    return states


Examples = Annotated[tuple[Annotated[str, AfterValidator(_checked_example)], ...], BeforeValidator(_listed)]


class StateSettings(Section):
    zone: Name
    values: Annotated[dict[ShapeName, Examples], AfterValidator(_checked_values)]  # each with its pictures or phrases


States = Annotated[dict[ShapeName, StateSettings], AfterValidator(_checked_states)]


def without_zone(states: Mapping[str, StateSettings], zones: Iterable[str]) -> list[str]:
    """Returns the names of the states whose zone is not among these."""
    known = set(zones)
    return [name for name, state in states.items() if state.zone not in known]
