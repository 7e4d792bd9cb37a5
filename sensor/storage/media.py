"""Snapshots and clips on disk: media/EPISODE/PROPOSAL.jpg, media/EPISODE/clip-START.mp4 and media/ACTOR/path."""

import errno
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

RESERVE_BYTES = 500 * 10**6  # or a tenth of a small disk; media stops short of it, so that the journal keeps its room
DISK_FULL = "the disk is nearly full; free some space"


class Room(NamedTuple):
    spare: int  # free bytes beyond the reserve; negative once that is broken into
    reserve: int


class MediaFile(NamedTuple):
    name: bytes  # its path below the folder
    size: int
    stamp: float  # of its last change, by the wall clock


@dataclass(frozen=True)
class ClipPart:
    path: Path
    start: float  # stream time of its first frame


class MediaFolder:
    def __init__(self, data_dir: Path) -> None:
        self._data_dir = data_dir
        self.root = data_dir / "media"

    def snapshot(self, episode: str, proposal: str) -> Path:
        return self._episode(episode) / f"{_checked(proposal)}.jpg"

    def path_of(self, actor: str) -> Path:
        return self._episode(actor) / "path"

    def clip(self, episode: str, start: float) -> Path:
        return self._episode(episode) / f"clip-{round(start * 1000)}.mp4"

    def clips(self, episode: str) -> list[ClipPart]:
        """In order. The last may still be growing, and plays all the same."""
        paths = self._episode(episode).glob("clip-*.mp4")
        parts = [ClipPart(path, int(path.stem.removeprefix("clip-")) / 1000) for path in paths]
        return sorted(parts, key=lambda part: part.start)

    def make_room_for(self, path: Path) -> Path:
        if self.room().spare < 0:
            raise OSError(errno.ENOSPC, DISK_FULL)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def room(self) -> Room:
        disk = shutil.disk_usage(self._data_dir)
        reserve = min(RESERVE_BYTES, disk.total // 10)
        return Room(disk.free - reserve, reserve)

    def files(self) -> Iterator[MediaFile]:
        """One by one, since busy cameras make 200,000."""
        root = os.fsencode(self.root)
        for entry in _files_in(root):
            with suppress(OSError):  # it was discarded meanwhile
                stat = entry.stat()
                yield MediaFile(entry.path[len(root) + 1 :], stat.st_size, stat.st_mtime)

    def path(self, name: bytes) -> Path:
        return self.root / os.fsdecode(name)

    def _episode(self, episode: str) -> Path:
        return self.root / _checked(episode)


def overlapping(parts: list[ClipPart], start: float, end: float) -> list[ClipPart]:
    """Each part is taken to last until the next."""
    first = max((index for index, part in enumerate(parts) if part.start <= start), default=0)
    return [part for part in parts[first:] if part.start <= end]


def remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
        path.parent.rmdir()  # fails until it is empty


def _files_in(folder: bytes) -> Iterator[os.DirEntry[bytes]]:
    """`os.walk` would hold the name of every actor's folder."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if not entry.is_dir():
                yield entry
            elif not entry.is_symlink():
                yield from _files_in(entry.path)


def _checked(identifier: str) -> str:
    if not re.fullmatch("[0-9a-f]{16}", identifier):
        raise ValueError("not an id")
    return identifier
