"""Keeps the pictures with which states were taught in the console. They stay for as long as an edit names them."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from sensor.config.states import TAUGHT_PREFIX
from sensor.core.errors import SensorError
from sensor.core.events import new_id
from sensor.core.files import replacing

FOLDER_NAME = "states"


class StatePictures:
    def __init__(self, data_folder: Path) -> None:
        self._folder = data_folder / FOLDER_NAME

    def path(self, example: str) -> Path:
        """Returns the file of any example that is a picture, whether it is stored here or named in the settings."""
        is_stored = example.startswith(TAUGHT_PREFIX)
        return self._folder / f"{example.removeprefix(TAUGHT_PREFIX)}.jpg" if is_stored else Path(example)

    def store(self, jpeg: bytes) -> str:
        """Returns the new example's name."""
        example = TAUGHT_PREFIX + new_id()
        try:
            with replacing(self.path(example)) as draft:
                draft.write_bytes(jpeg)
        except OSError as error:
            raise SensorError(f"cannot store the picture: {error.strerror}; free some disk space") from None
        return example

    def keep_only(self, examples: Collection[str]) -> None:
        with suppress(OSError):  # the next edit tries again
            for path in self._folder.glob(f"{'[0-9a-f]' * 16}.jpg"):
                if TAUGHT_PREFIX + path.stem not in examples:
                    path.unlink()
