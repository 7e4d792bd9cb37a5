"""The format of edits.json."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sensor.config.edits import Edit
from sensor.config.rule_edits import RuleEdit
from sensor.core.errors import InputError, SensorError

VERSION = 2  # 1 had no rules and no lines

AnyEdit = Edit | RuleEdit


@contextmanager
def reading(path: Path, newest: int, key: str) -> Iterator[Any]:
    """What a file of the console holds under `key`. A mistake that the block finds in it counts as damage."""
    try:
        try:
            content = json.loads(path.read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            content = {"version": newest, key: []}
        if (version := content["version"]) > newest:
            raise InputError(f"{path} has format {version}, and this action-sensor reads up to {newest}; upgrade it")
        yield content[key]
    except OSError as error:
        raise SensorError(f"cannot read {path}: {error.strerror}; check the data folder's owner") from None
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(f"{path} is damaged; restore it, or delete it to discard the console's {key}") from None


def read(path: Path) -> list[AnyEdit]:
    with reading(path, VERSION, "edits") as edits:
        return [(RuleEdit if "rule" in edit else Edit).model_validate(edit) for edit in edits]


def write(path: Path, edits: Sequence[AnyEdit]) -> None:
    content = {"version": VERSION, "edits": [edit.model_dump(exclude_defaults=True) for edit in edits]}
    path.write_text(json.dumps(content, indent=1))
