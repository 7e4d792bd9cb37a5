"""Keeps snapshots and clips within their age, their size and the disk, oldest files first and those of alerts last.

Those of pinned alerts stay.
"""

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
from sensor.storage.media import DISK_FULL, MediaFolder, remove
from sensor.storage.media_ages import MediaAges
from sensor.storage.pins import PINNED_SHARE

log = logging.getLogger(__name__)

SWEEP_SECONDS = 60.0
WATCH_SECONDS = 2.0  # between looks at the free space


class Sweeper:
    def __init__(self, data_dir: Path, trial: bool = False, evidence: Callable[[], Iterable[Path]] = tuple) -> None:
        """A trial removes only what it has recorded itself."""
        self._data_dir, self._media = data_dir, MediaFolder(data_dir)
        self._ages = MediaAges(None if trial else data_dir)
        self._spared = set(self._media.files()) if trial else set()
        self._evidence = evidence
        self._headroom = 0.0
        self.problem: str | None = None

    def sweep(self, limits: MediaSettings) -> None:
        """File by file, so that an episode that never ends loses its beginning."""
        files = {name: stat for name, stat in self._media.files().items() if name not in self._spared}
        ages = self._ages.of({name: stat.st_mtime for name, stat in files.items()})
        pinned = sum(files.pop(name).st_size for name in self._names(pinned_files(self._data_dir), files))
        size = sum(stat.st_size for stat in files.values())
        cap = limits.max_mb * 1e6
        cap -= min(pinned, PINNED_SHARE * cap)
        spare, reserve = self._media.room()
        # Where even an empty folder would leave no room to record, the clips that there are stay.
        self._headroom = max(0.0, min(reserve / 2, (size + spare) / 4))
        if self._headroom:
            cap = min(cap, size + spare - self._headroom)
        expired = {name for name in files if ages[name] > limits.max_days * DAY}
        last = self._names(self._evidence() if size > cap else (), files) - expired
        for name in sorted(files, key=lambda name: (name in last, -ages[name], files[name].st_mtime)):
            if size <= cap and name not in expired:
                break
            size -= files[name].st_size
            remove(self._media.root / os.fsdecode(name))
        self.report(f"snapshots and clips are not recorded: {DISK_FULL}" if self._media.room().spare < 0 else None)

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

    def _names(self, paths: Iterable[Path], existing: Container[bytes]) -> set[bytes]:
        return {name for path in paths if (name := os.fsencode(path.relative_to(self._media.root))) in existing}


@contextmanager
def sweeping(sweeper: Sweeper, limits: Callable[[], MediaSettings]) -> Iterator[None]:
    """In a thread, with what `limits` gives each time."""
    stop = threading.Event()

    def work() -> None:
        due = 0.0
        while not stop.is_set():
            try:
                if time.monotonic() >= due or sweeper.is_pressed():
                    due = time.monotonic() + SWEEP_SECONDS
                    sweeper.sweep(limits())
            except OSError as error:
                sweeper.report(f"cannot look after snapshots and clips: {error.strerror}; check the data folder")
            stop.wait(WATCH_SECONDS)

    threading.Thread(target=work, daemon=True).start()
    try:
        yield
    finally:
        stop.set()
