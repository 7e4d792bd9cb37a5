"""The format of edits.json."""

import json
from collections.abc import Sequence
from pathlib import Path

from sensor.config.edits import Edit
from sensor.config.rule_edits import RuleEdit
from sensor.core.errors import InputError, SensorError

VERSION = 2  # 1 had no rules and no lines

AnyEdit = Edit | RuleEdit


def read(path: Path) -> list[AnyEdit]:
    try:
        content = json.loads(path.read_bytes())
        if (version := content["version"]) > VERSION:
            raise InputError(f"{path} has format {version}, and this action-sensor reads up to {VERSION}; upgrade it")
        return [(RuleEdit if "rule" in edit else Edit).model_validate(edit) for edit in content["edits"]]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise SensorError(f"cannot read {path}: {error.strerror}; check the data folder's owner") from None
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path} is damaged; restore it, or delete it to discard the console's edits") from None


def write(path: Path, edits: Sequence[AnyEdit]) -> None:
    content = {"version": VERSION, "edits": [edit.model_dump(exclude_defaults=True) for edit in edits]}
    path.write_text(json.dumps(content, indent=1))
