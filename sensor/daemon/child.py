"""Runs inside each of the daemon's workers, to take its messages and show the main process that it is alive."""

import os
import queue
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn

from sensor.core.channel import Channel
from sensor.core.processes import serve_parent
from sensor.daemon.allocator import keep_memory_flat
from sensor.daemon.log_guard import guard_the_log
from sensor.daemon.messages import Stop, WorkerHeartbeat


class Parent:
    """A worker talks to the main process through this. It sends a heartbeat every second by itself."""

    def __init__(self, channel: Channel) -> None:
        self.send = channel.send
        self.stopping = threading.Event()
        self._inbox: queue.SimpleQueue[tuple[object, int | None]] = queue.SimpleQueue()
        self._last_turn: float | None = time.monotonic()
        threading.Thread(target=self._listen, args=(channel,), daemon=True).start()
        threading.Thread(target=self._send_heartbeats, daemon=True).start()

    def receive(self, timeout: float) -> tuple[object, int | None]:
        """Returns the next message and its file descriptor, or (None, None) if none came in time."""
        self.turned()
        try:
            return self._inbox.get(timeout=timeout)
        except queue.Empty:
            return None, None

    def has_mail(self) -> bool:
        return not self._inbox.empty()

    def turned(self) -> None:
        """Notes that the worker's loop has come round. One that calls neither this nor `receive` counts as hung."""
        self._last_turn = time.monotonic()

    @contextmanager
    def taking_time(self) -> Iterator[None]:
        """Lifts the time limit during work that has no natural bound, such as loading a model."""
        self._last_turn = None
        try:
            yield
        finally:
            self.turned()

    def _listen(self, channel: Channel) -> None:
        for message, descriptor in channel.messages():
            if isinstance(message, Stop):
                self.stopping.set()
            self._inbox.put((message, descriptor))
        os._exit(1)

    def _send_heartbeats(self) -> None:
        while True:
            last_turn = self._last_turn
            self.send(WorkerHeartbeat(time.monotonic() - last_turn if last_turn else 0.0))
            time.sleep(1)


def run_child(work: Callable[[Parent], None]) -> NoReturn:
    """Runs `work` as the whole life of a worker's process."""

    def supervised(channel: Channel) -> None:
        guard_the_log()
        work(Parent(channel))

    keep_memory_flat()
    serve_parent(supervised)
