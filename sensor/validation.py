"""The base of everything that users write in TOML, and one-line reports of their mistakes."""

import difflib
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from sensor.errors import InputError

MAX_TEXT_BYTES = 1_000_000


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
        if problem["type"] != "extra_forbidden":
            reason = problem["msg"].removeprefix("Value error, ")
            return InputError(f"{origin}: {key + ': ' if key else ''}{reason}")
        typed = str(problem["loc"][-1])
        close = difflib.get_close_matches(typed, set(_keys(cls)), n=1)
        if close == [typed]:
            remedy = "it belongs under another [section], or above the first one"
        else:
            remedy = f"did you mean '{close[0]}'?" if close else "docs/configuration.md lists them all"
        return InputError(f"{origin}: unknown setting '{key}'; {remedy}")


def _keys(model: type[BaseModel]) -> Iterator[str]:
    schema = model.model_json_schema()
    for table in (schema, *schema.get("$defs", {}).values()):
        yield from table.get("properties", ())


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
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}; correct that line") from None
