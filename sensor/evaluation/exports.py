"""Writes the proposals of `analyze` in ActivityNet's results format, for other tools."""

import json
from collections.abc import Iterable
from pathlib import Path

from sensor.core.errors import InputError
from sensor.core.events import Event, as_map
from sensor.core.files import replacing
from sensor.evaluation.predictions import from_events, to_results
from sensor.evaluation.segments import ByVideo
from sensor.evaluation.truth import video_id


class Export:
    def __init__(self, file: Path | None) -> None:
        self._file = file
        self._found: ByVideo = {}
        if file and (file.suffix.lower() != ".json" or file.is_dir()):
            # As in "--export *.mp4", which would otherwise overwrite the first video.
            raise InputError(f"cannot export to {file}; name a file that ends in .json")
        if file:
            file.parent.mkdir(parents=True, exist_ok=True)

    def add(self, stem: str, events: Iterable[Event]) -> None:
        """Adds the proposals among all events of one recording."""
        if self._file:
            self._found[video_id(stem)] = next(iter(from_events(map(as_map, events))["proposals"].values()), [])

    def close(self) -> None:
        if self._file and self._found:
            with replacing(self._file) as draft:
                draft.write_text(json.dumps(to_results(self._found)) + "\n", encoding="utf-8")


def refuse_shared_names(files: Iterable[tuple[str, Path]]) -> None:
    """Raises InputError if two files would get one name. Each comes with the stem that it is exported under."""
    seen: dict[str, Path] = {}
    for stem, path in files:
        if (other := seen.setdefault(video_id(stem), path)) != path:
            raise InputError(f"{other} and {path} would be exported under one name; rename one of them")
