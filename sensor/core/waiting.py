"""Says what a long wait is for and how far it is, in whole lines, which suit a terminal and a service's log alike."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

log = logging.getLogger(__name__)

# Seconds between lines. They grow, so that an hour's download does not fill the log.
FIRST_PAUSE, LONGEST_PAUSE, GROWTH = 3.0, 30.0, 1.25


@dataclass
class Progress:
    total: float = 0  # 0 where it cannot be told
    done: float = 0
    unit: str = ""

    def describe(self, seconds: float) -> str:
        if not (self.total and self.done):
            return f"{seconds:.0f} s so far"
        left = seconds * max(self.total - self.done, 0) / self.done
        rest = f"{left:.0f} s" if left < 100 else f"{left / 60:.0f} min"
        return f"{self.done:.0f} of {self.total:.0f}{self.unit}, about {rest} left"


@contextmanager
def waiting(what: str, note: str = "first use only", total: float = 0) -> Iterator[Progress]:
    progress, over, began = Progress(total), threading.Event(), time.monotonic()

    def report() -> None:
        pause = FIRST_PAUSE
        while not over.wait(pause):
            log.info("%s: %s", what, progress.describe(time.monotonic() - began))
            pause = min(pause * GROWTH, LONGEST_PAUSE)

    log.info("%s (%s)", what, note)
    reporter = threading.Thread(target=report, name="action-sensor-progress", daemon=True)
    reporter.start()
    try:
        yield progress
    finally:
        over.set()
        reporter.join()
