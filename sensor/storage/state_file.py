"""The base of the small JSON files in which the daemon keeps its own state."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel

from sensor.core.files import replacing


class StateFile(BaseModel):
    """A model that is stored as one file. Each subclass has a `version` that names its format."""

    @classmethod
    def read(cls, path: Path) -> Self | None:
        """Returns None if the file is missing, unreadable or of a newer version."""
        try:
            return cls.model_validate_json(path.read_bytes())
        except (OSError, ValueError):
            return None

    def save(self, path: Path) -> None:
        """Replaces the file in one step, so that a crash leaves the old one or the new one. Raises OSError."""
        with replacing(path) as draft:
            draft.write_bytes(self.model_dump_json().encode())
