"""Reads the text and JSON files that scoring takes."""

import json
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, ConfigDict

from sensor.core.errors import InputError
from sensor.core.validation import Section

MAX_MEGABYTES = 500  # a thousand proposals for each of ActivityNet's validation videos come to about 300


class JsonModel(Section):
    """This checks an object from a file, and ignores the keys that a data set adds of its own."""

    model_config = ConfigDict(extra="ignore", coerce_numbers_to_str=True)


def _in_order(span: tuple[float, float]) -> tuple[float, float]:
    if span[1] < span[0]:
        raise ValueError("it ends before it starts; write [start, end] in seconds")
    return span


Span = Annotated[tuple[float, float], AfterValidator(_in_order)]


def read_whole(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_MEGABYTES * 1_000_000:
            raise InputError(f"{path} is larger than the limit of {MAX_MEGABYTES} MB; check that it is the right file")
        content = path.read_bytes()
        return content.decode(json.detect_encoding(content))  # UTF-8, or the UTF-16 of Excel and PowerShell
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the path") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it again with the encoding UTF-8") from None


def read_objects(path: Path) -> list[dict[str, Any]]:
    """Returns the JSON objects in a file, which holds either one object, or one on each line."""
    text, decoder = read_whole(path).strip(), json.JSONDecoder()
    objects, position = [], 0
    while position < len(text):
        try:
            value, position = decoder.raw_decode(text, position)
        except (json.JSONDecodeError, RecursionError) as error:
            raise InputError(f"{path} is not valid JSON ({error}); correct that line") from None
        if not isinstance(value, dict):
            raise InputError(f"{path} holds JSON that is not an object; check that it is the right file")
        objects.append(value)
        while text[position : position + 1].isspace():
            position += 1
    return objects
