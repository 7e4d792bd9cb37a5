"""Lists the recordings that a command names, and gives each names that tell it from the others."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePath

from sensor.capture.bag_paths import files_of
from sensor.capture.folders import recordings_in
from sensor.capture.pieces import Piece
from sensor.config.address import NAME_LENGTH, Address
from sensor.config.loading import unused_name
from sensor.config.settings import Settings
from sensor.core.errors import InputError

MAX_RECORDINGS = 100_000
EDGE_BYTES = 2**16  # hashed at each end of a file, to notice a change without reading all of it


@dataclass(frozen=True)
class InputFile:
    path: Path
    source: str  # in events and tables
    camera: str
    label: str  # begins the names of its clips
    stem: str  # in exports
    in_folder: bool = False
    clock: float | None = None  # the Unix time in its name, which places it among the files of its recorder
    doubt: str | None = None  # the times that its name may mean, if there are several
    joined: tuple["InputFile", ...] = ()  # if it is several files that follow on; it has the names of the first

    @property
    def files(self) -> tuple["InputFile", ...]:
        return self.joined or (self,)

    @property
    def pieces(self) -> list[Piece]:
        return [Piece(file.path, (file.clock or 0) - (self.clock or 0)) for file in self.files]

    @cached_property
    def state(self) -> list[object]:
        """This is measured only once, since a recording may still be growing."""
        return [value for file in self.joined for value in file.state] or state_of(self.path)

    @property
    def id(self) -> str:
        """It changes with the recording and with its names."""
        return digest(self.source, self.camera, self.state)


def find_inputs(
    paths: list[Path], camera: str | None, settings: Settings, on_fault: Callable[[str], None]
) -> list[InputFile]:
    """Returns the recordings in the order given, and those within a folder by name."""
    found: dict[Path, list[Path]] = {}
    for folder in filter(Path.is_dir, paths):
        if not (recordings := recordings_in(folder, on_fault)):
            raise InputError(f"{folder} has no videos or bags; check the path, or name a file of another ending itself")
        if recordings != [folder]:
            found[folder] = recordings
    files = list(dict.fromkeys(each for path in paths for each in found.get(path, [path]))) if found else paths
    if len(files) > MAX_RECORDINGS:
        raise InputError(f"there are more than {MAX_RECORDINGS} recordings; analyze one subfolder at a time")
    inputs, labels, taken = [], set[str](), set[str]()
    for path, place in zip(files, _places(files, list(found)), strict=True):
        source = os.fsencode(place).decode(errors="backslashreplace" if found else "replace").replace("\ufffd", "?")
        label = _label(place) if found else Address("file", str(path)).default_name
        # Some disks take two names that differ in case for one.
        while found and unused_name(label, labels).casefold() in taken:
            labels.add(unused_name(label, labels))
        labels.add(label := unused_name(label, labels))
        taken.add(label.casefold())
        known = (name for name in (place.stem, *reversed(place.parent.parts)) if found and name in settings.cameras)
        stem = str(place.with_suffix("")) if found else path.stem
        inputs.append(InputFile(path, source, camera or next(known, label), label, stem, bool(found)))
    return inputs


def _places(files: list[Path], folders: list[Path]) -> list[PurePath]:
    """Returns each file's path below the folder. Files that were named keep just their names, unless two share one."""
    whole = [PurePath(os.path.abspath(path)) for path in files]  # noqa: PTH100  # links keep their own names
    root = os.path.commonpath([*(path.parent for path in whole), *map(os.path.abspath, folders)])
    counts = Counter(path.name for path in set(whole))
    return [path.relative_to(root) if folders or counts[path.name] > 1 else PurePath(path.name) for path in whole]


def _label(place: PurePath) -> str:
    """Makes a name from a path. Of a long path it keeps the end, since that is where recordings differ."""
    words = "-".join(place.with_suffix("").parts)[-NAME_LENGTH:]
    return Address("file", f"{words}.mp4").default_name


def state_of(path: Path) -> list[object]:
    """Returns values that change with the file. Its ends are hashed, since a copy may keep another file's time."""
    state: list[object] = []
    with suppress(OSError):  # whoever analyses it says why
        for part in filter(Path.is_file, files_of(path)):
            with part.open("rb") as file:
                stat, head = part.stat(), file.read(EDGE_BYTES)
                file.seek(max(0, stat.st_size - EDGE_BYTES))
                state += [stat.st_size, stat.st_mtime_ns, hashlib.sha256(head + file.read(EDGE_BYTES)).hexdigest()]
    return state


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()[:32]
