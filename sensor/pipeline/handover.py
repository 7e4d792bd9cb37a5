"""Hands steps to a thread of its own, so that whoever has the frames never waits for a model."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

WAITING_STEPS = 3  # 0.8 s: enough to lose none to one look

Work = Callable[[], None]


class Handover:
    """It passes over steps, not frames: the stepper would fill a gap in the frames with as many steps as before."""

    def __init__(self) -> None:
        self.skipped = 0
        self._thread = ThreadPoolExecutor(1, "action-sensor")
        self._lock = threading.Lock()
        self._waiting: deque[Work] = deque(maxlen=WAITING_STEPS)

    def offer(self, work: Work) -> None:
        """If too much waits, the oldest gives way."""
        with self._lock:
            if len(self._waiting) == WAITING_STEPS:
                self.skipped += 1
            else:
                self._thread.submit(self._do_oldest, self._waiting)
            self._waiting.append(work)

    def insist(self, work: Work) -> Future[None]:
        """After all that waits, of which nothing gives way any more."""
        with self._lock:
            self._waiting = deque(maxlen=WAITING_STEPS)
            return self._thread.submit(work)

    def close(self) -> None:
        self._thread.shutdown()

    def _do_oldest(self, waiting: deque[Work]) -> None:
        with self._lock:
            work = waiting.popleft()
        work()
