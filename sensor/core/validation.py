"""The base of everything that users write in TOML, and one-line reports of their mistakes."""

import difflib
import re
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from sensor.core.errors import InputError
from sensor.core.mistakes import reason

MAX_TEXT_BYTES = 1_000_000
MAX_DEPTH = 32  # of sections and lists within each other; no setting needs more than 7
# The parser's time and memory grow with the square of the number of parts in a key such as a.b.c.
ENDLESS_KEY = re.compile(r"""(?<![\w-])(?:(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+){200}""")

Schema = dict[str, Any]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, hide_input_in_errors=True)

    @classmethod
    def checked(cls, values: dict[str, Any], origin: str) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise cls._explained(error.errors()[0], origin) from None

    @classmethod
    def check_layer(cls, values: dict[str, Any], origin: str) -> None:
        """Blames `origin` for a bad value, but not for what a later layer may still add to a section."""
        try:
            cls.model_validate(values)
        except ValidationError as error:
            for problem in error.errors():
                about_a_section = problem["type"] == "value_error" and isinstance(problem["input"], dict)
                if problem["type"] != "missing" and not about_a_section:
                    raise cls._explained(problem, origin) from None

    @classmethod
    def _explained(cls, problem: ErrorDetails, origin: str) -> InputError:
        key = ".".join(str(part) for part in problem["loc"] if part != "[key]")
        if problem["type"] == "extra_forbidden":
            return InputError(f"{origin}: unknown setting '{key}'; {_remedy(cls.model_json_schema(), problem['loc'])}")
        return InputError(f"{origin}: {key + ': ' if key else ''}{reason(problem)}")


def _remedy(schema: Schema, location: Sequence[str | int]) -> str:
    """Suggests only what is valid where the unknown setting stands."""
    section, typed = location[:-1], str(location[-1])
    keys = list(_keys(schema, section, schema.get("$defs", {})))
    if section and typed in schema["properties"]:
        return f"general settings belong above the first [section], and this one takes: {', '.join(keys)}"
    if close := difflib.get_close_matches(typed.lower(), keys, n=1, cutoff=0.7):
        return f"did you mean '{close[0]}'?"
    if section:
        return f"this section takes: {', '.join(keys)}"
    return "docs/configuration.md leads to them all, with their sections"


def _keys(node: Schema, path: Sequence[str | int], definitions: Schema) -> Iterator[str]:
    if "$ref" in node:
        node = definitions[node["$ref"].rpartition("/")[2]]
    for choice in node.get("anyOf", ()):
        yield from _keys(choice, path, definitions)
    if not path:
        yield from node.get("properties", ())
    elif inner := node.get("properties", {}).get(path[0]) or node.get("additionalProperties") or node.get("items"):
        yield from _keys(inner, path[1:], definitions)


def read_text(path: Path) -> str:
    """A small file that a user typed."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_TEXT_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the path") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it again with the encoding UTF-8") from None
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text; save it again with the encoding UTF-8")
    if len(text) > MAX_TEXT_BYTES:
        raise InputError(f"{path} is larger than the limit of 1 MB; check that it is the right file")
    return text


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        if ENDLESS_KEY.search(text):
            raise RecursionError
        table = tomllib.loads(text)
    except RecursionError:
        raise _too_deep(str(path)) from None
    except ValueError as error:  # also of a number with thousands of digits
        raise InputError(f"{path} is not valid TOML: {error}; correct that line") from None
    check_depth(table, str(path))
    return table


def check_depth(value: object, origin: str, levels: int = MAX_DEPTH) -> None:
    """Refuses what is nested so deeply that code which walks through it could run out of stack."""
    if isinstance(value, dict | list | tuple):
        if levels == 0:
            raise _too_deep(origin)
        for inner in value.values() if isinstance(value, dict) else value:
            check_depth(inner, origin, levels - 1)


def _too_deep(origin: str) -> InputError:
    return InputError(f"{origin} is nested more than {MAX_DEPTH} levels deep; check its brackets and its names")
