"""A worker's side of supervision: it shows that it is alive, and never outlives the main process."""

import ctypes
import logging
import os
import queue
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn

from sensor.core import logs
from sensor.core.errors import SensorError
from sensor.daemon.allocator import keep_memory_flat
from sensor.daemon.channel import Channel
from sensor.daemon.log_guard import guard_the_log
from sensor.daemon.messages import Failed, Pulse, Stop

log = logging.getLogger(__name__)

PR_SET_PDEATHSIG = 1


class Parent:
    def __init__(self, channel: Channel) -> None:
        self.send = channel.send
        self.stopping = threading.Event()
        self._inbox: queue.SimpleQueue[tuple[object, int | None]] = queue.SimpleQueue()
        self._last_turn: float | None = time.monotonic()
        threading.Thread(target=self._listen, args=(channel,), daemon=True).start()
        threading.Thread(target=self._pulse, daemon=True).start()

    def receive(self, timeout: float) -> tuple[object, int | None]:
        """(None, None) if nothing came."""
        self.turned()
        try:
            return self._inbox.get(timeout=timeout)
        except queue.Empty:
            return None, None

    def has_mail(self) -> bool:
        return not self._inbox.empty()

    def turned(self) -> None:
        """A loop that stops calling this, or `receive`, counts as hung."""
        self._last_turn = time.monotonic()

    @contextmanager
    def taking_time(self) -> Iterator[None]:
        """For work with no natural bound, such as loading a model."""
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

    def _pulse(self) -> None:
        while True:
            last_turn = self._last_turn
            self.send(Pulse(time.monotonic() - last_turn if last_turn else 0.0))
            time.sleep(1)


def end_with_parent() -> None:
    if sys.platform == "linux":  # reaches even a child that is frozen, and cannot see its channel close
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


def run_child(work: Callable[[Parent], None]) -> NoReturn:
    # A service manager may signal every process at once. The main one decides the order of stopping.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    end_with_parent()
    keep_memory_flat()
    descriptor, log_format = sys.argv[1:3]
    logs.configure(log_format)
    guard_the_log()
    channel = Channel(int(descriptor))
    status = 1
    try:
        work(Parent(channel))
        status = 0
    except SensorError as error:
        channel.send(Failed(str(error), error.exit_status))
    except Exception:
        log.exception("a worker crashed")
    channel.finish_sending()
    os._exit(status)
