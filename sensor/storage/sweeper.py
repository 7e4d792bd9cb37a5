"""Keeps snapshots and clips within their age, their size and the disk, oldest files first and those of alerts last.

Those of pinned alerts stay.
"""

import heapq
import logging
import os
import threading
import time
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sensor.config.service import MediaSettings
from sensor.storage.elapsed import DAY
from sensor.storage.evidence import pinned_files
from sensor.storage.media import DISK_FULL, MediaFile, MediaFolder, remove
from sensor.storage.media_ages import MediaAges
from sensor.storage.pins import PINNED_SHARE

log = logging.getLogger(__name__)

SWEEP_SECONDS = 60.0  # between sweeps
SWEEP_SHARE = 0.01  # of a core; a large folder is swept less often
MAX_SWEEP_SECONDS = 600.0  # in which even dozens of cameras go only a little past the size
WATCH_SECONDS = 2.0  # between looks at the free space


class Sweeper:
    def __init__(self, data_dir: Path, evidence: Callable[[], Iterable[Path]] = tuple) -> None:
        self._data_dir, self._media = data_dir, MediaFolder(data_dir)
        self._ages = MediaAges(data_dir)
        self._evidence = evidence
        self._headroom = 0.0
        self.problem: str | None = None
        self.spared = 0, 0  # how many files the coming limits will remove, and their bytes

    def sweep(self, limits: MediaSettings, coming: MediaSettings | None = None) -> None:
        """File by file, so that an episode that never ends loses its beginning. `coming` limits remove nothing yet."""
        pinned = self._names(pinned_files(self._data_dir))
        for file in self._beyond(limits, pinned):
            remove(self._media.path(file.name))
        spared = self._beyond(coming, pinned) if coming and coming != limits else []
        self.spared = len(spared), sum(file.size for file in spared)
        self.report(f"snapshots and clips are not recorded: {DISK_FULL}" if self._media.room().spare < 0 else None)

    def _beyond(self, limits: MediaSettings, pinned: set[bytes]) -> list[MediaFile]:
        """The files that these limits, or the free space, leave no room for."""
        pinned_size = size = expired_size = 0
        expired = []
        for file, age in self._files():
            if file.name in pinned:
                pinned_size += file.size
                continue
            size += file.size
            if age > limits.max_days * DAY:
                expired.append(file)
                expired_size += file.size
        cap = limits.max_mb * 1e6
        cap -= min(pinned_size, PINNED_SHARE * cap)
        spare, reserve = self._media.room()
        # Where even an empty folder would leave no room to record, the clips that there are stay.
        self._headroom = max(0.0, min(reserve / 2, (size + spare) / 4))
        if self._headroom:
            cap = min(cap, size + spare - self._headroom)
        if (excess := size - expired_size - cap) > 0:
            expired += self._oldest(excess, pinned.union(file.name for file in expired))
        return expired

    def is_pressed(self) -> bool:
        """Whether the free space has changed so that the next sweep should not wait."""
        spare = self._media.room().spare
        return spare >= 0 if self.problem else spare < self._headroom / 2

    def report(self, problem: str | None) -> None:
        if problem and not self.problem:
            log.warning("%s", problem)
        elif self.problem and not problem:
            log.info("there is room for snapshots and clips again")
        self.problem = problem

    def _files(self) -> Iterator[tuple[MediaFile, float]]:
        return self._ages.of(self._media.files())

    def _oldest(self, excess: float, apart: Container[bytes]) -> list[MediaFile]:
        """As few as make up so many bytes. Only those are held."""
        last, size = self._names(self._evidence()), 0
        chosen: list[tuple[bool, float, float, MediaFile]] = []  # a heap, with the one most worth keeping on top
        for file, age in self._files():
            if file.name not in apart:
                heapq.heappush(chosen, (file.name not in last, age, -file.stamp, file))
                size += file.size
                while size - chosen[0][-1].size >= excess:
                    size -= heapq.heappop(chosen)[-1].size
        return [file for *_, file in sorted(chosen, reverse=True)]

    def _names(self, paths: Iterable[Path]) -> set[bytes]:
        return {os.fsencode(path.relative_to(self._media.root)) for path in paths if path.exists()}


@contextmanager
def sweeping(sweeper: Sweeper, limits: Callable[[], tuple[MediaSettings, MediaSettings]]) -> Iterator[None]:
    """In a thread, with what `limits` gives each time: those in force, and those that are to come."""
    stop = threading.Event()

    def work() -> None:
        due, applied = 0.0, None
        while not stop.is_set():
            try:
                if time.monotonic() >= due or limits() != applied or sweeper.is_pressed():
                    due, cpu = time.monotonic() + SWEEP_SECONDS, time.thread_time()
                    applied = limits()
                    sweeper.sweep(*applied)
                    due = max(due, time.monotonic() + min((time.thread_time() - cpu) / SWEEP_SHARE, MAX_SWEEP_SECONDS))
            except OSError as error:
                sweeper.report(f"cannot look after snapshots and clips: {error.strerror}; check the data folder")
            stop.wait(WATCH_SECONDS)

    threading.Thread(target=work, daemon=True).start()
    try:
        yield
    finally:
        stop.set()
