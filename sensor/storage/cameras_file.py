"""The format of cameras.json. It holds passwords, so it is a file of its own that only its user can read."""

import json
from collections.abc import Mapping
from pathlib import Path

from sensor.config.added_cameras import AddedCamera
from sensor.config.cameras import checked_name
from sensor.storage.edits_file import reading

FILE_NAME = "cameras.json"
VERSION = 1


def read(path: Path) -> dict[str, AddedCamera]:
    with reading(path, VERSION, "cameras") as content:
        return {checked_name(name): AddedCamera.model_validate(camera) for name, camera in dict(content).items()}


def write(path: Path, cameras: Mapping[str, AddedCamera]) -> None:
    entries = {name: camera.model_dump(mode="json", exclude_none=True) for name, camera in cameras.items()}
    path.touch(0o600)
    path.write_text(json.dumps({"version": VERSION, "cameras": entries}, indent=1))
