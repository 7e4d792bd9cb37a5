"""Stores the daemon's counts every few seconds. What cannot be stored waits in memory."""

import logging
import time
from pathlib import Path

from sensor.core.errors import SensorError
from sensor.counts.counter import ActorCounter
from sensor.counts.store import CountWriter
from sensor.storage.schema import BUSY_SECONDS

log = logging.getLogger(__name__)

STORE_SECONDS = 5.0  # of counts, that a crash may cost


class CountKeeper:
    def __init__(self, folder: Path) -> None:
        self.counter, self._writer = ActorCounter(), CountWriter(folder, BUSY_SECONDS)
        self._due_at = 0.0
        self.problem: str | None = None

    def store_if_due(self) -> None:
        if time.monotonic() >= self._due_at:
            self._store(final=False)

    def close(self) -> None:
        self._store(final=True)
        self._writer.close()

    def _store(self, final: bool) -> None:
        if not (counts := self.counter.unstored(final)).hours:
            return
        self._due_at = time.monotonic() + STORE_SECONDS
        try:
            self._writer.add(counts)
        except SensorError as error:
            if self.problem is None:
                log.error("counts: %s", error)
            self.problem = f"counts: {error}"
        else:
            counts.clear()
            self.problem = None
