"""Snapshots and clips on disk: media/EPISODE/PROPOSAL.jpg and media/EPISODE/clip-START.mp4."""

import errno
import os
import re
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

RESERVE_BYTES = 500 * 10**6  # media stops short of this, so that the journal keeps its room
SWEEP_SECONDS = 60.0


@dataclass(frozen=True)
class ClipPart:
    path: Path
    start: float  # stream time of its first frame


class MediaFolder:
    def __init__(self, data_dir: Path) -> None:
        self._data_dir = data_dir
        self._root = data_dir / "media"

    def snapshot(self, episode: str, proposal: str) -> Path:
        return self._episode(episode) / f"{_checked(proposal)}.jpg"

    def clip(self, episode: str, start: float) -> Path:
        return self._episode(episode) / f"clip-{round(start * 1000)}.mp4"

    def clips(self, episode: str) -> list[ClipPart]:
        """In order. The last may still be growing, and plays all the same."""
        paths = self._episode(episode).glob("clip-*.mp4")
        parts = [ClipPart(path, int(path.stem.removeprefix("clip-")) / 1000) for path in paths]
        return sorted(parts, key=lambda part: part.start)

    def make_room_for(self, path: Path) -> Path:
        if shutil.disk_usage(self._data_dir).free < RESERVE_BYTES:
            raise OSError(errno.ENOSPC, "the disk is nearly full; free some space, or lower media.max_mb")
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def expire(self, max_days: float, max_mb: float) -> None:
        """File by file, oldest first, so that an episode that never ends loses its beginning."""
        files = []
        for folder, _, names in os.walk(self._root):
            with suppress(OSError):  # it was discarded meanwhile
                for name in names:
                    stat = Path(folder, name).stat()
                    files.append((stat.st_mtime, stat.st_size, folder, name))
        excess, cutoff = sum(file[1] for file in files) - max_mb * 1e6, time.time() - max_days * 86400
        for written, size, folder, name in sorted(files):
            if excess <= 0 and written >= cutoff:
                break
            excess -= size
            remove(Path(folder, name))

    def _episode(self, episode: str) -> Path:
        return self._root / _checked(episode)


def remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
        path.parent.rmdir()  # fails until it is empty


@contextmanager
def expiring(media: MediaFolder, limits: Callable[[], tuple[float, float]]) -> Iterator[None]:
    """Sweeps in a thread, with the days and megabytes that `limits` gives each time."""
    stop = threading.Event()

    def sweep() -> None:
        while True:
            media.expire(*limits())
            if stop.wait(SWEEP_SECONDS):
                return

    threading.Thread(target=sweep, daemon=True).start()
    try:
        yield
    finally:
        stop.set()


def _checked(identifier: str) -> str:
    if not re.fullmatch("[0-9a-f]{16}", identifier):
        raise ValueError("not an id")
    return identifier
