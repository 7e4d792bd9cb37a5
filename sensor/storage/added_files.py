"""The format of cameras.json and destinations.json. They hold secrets, so only their user can read them."""

import json
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import SecretStr

from sensor.config import added_cameras
from sensor.config.added_cameras import AddedCamera
from sensor.config.added_destinations import AddedDestinations
from sensor.config.cameras import checked_name
from sensor.config.settings import Settings
from sensor.core.files import replacing
from sensor.storage.edits_file import reading

CAMERAS, DESTINATIONS = "cameras", "destinations"  # each is a file's name, and the key of its content
VERSION = 1


@dataclass(frozen=True)
class Added:
    """What was added in the console."""

    cameras: dict[str, AddedCamera]
    destinations: AddedDestinations

    def over(self, loaded: Settings) -> Settings:
        return self.destinations.over(added_cameras.with_added(loaded, self.cameras))


def read(folder: Path) -> Added:
    with reading(folder / f"{CAMERAS}.json", VERSION, CAMERAS) as content:
        cameras = {checked_name(name): AddedCamera.model_validate(camera) for name, camera in dict(content).items()}
    with reading(folder / f"{DESTINATIONS}.json", VERSION, DESTINATIONS) as content:
        return Added(cameras, AddedDestinations.model_validate(dict(content)))


def write(folder: Path, added: Added, drafts: ExitStack) -> None:
    """Drafts the files that change. They are moved into place when `drafts` closes without an error."""
    stored = _contents(read(folder))
    for key, content in _contents(added).items():
        if content != stored[key]:
            draft = drafts.enter_context(replacing(folder / f"{key}.json"))
            draft.touch(0o600)
            draft.write_text(
                json.dumps({"version": VERSION, key: content}, indent=1, default=SecretStr.get_secret_value)
            )


def _contents(added: Added) -> dict[str, Any]:
    return {
        CAMERAS: {name: camera.model_dump(exclude_none=True) for name, camera in added.cameras.items()},
        DESTINATIONS: added.destinations.model_dump(exclude_defaults=True),
    }
