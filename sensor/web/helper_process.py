"""Calls the console's heavy functions in a process that starts on demand, and ends when it is idle."""

import os
import queue
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import ParamSpec, TypeVar, cast

from sensor.core.channel import Channel
from sensor.core.errors import SensorError
from sensor.core.processes import ChildProcess, ProcessEnded, serve_parent

MAX_WAITING = 4  # calls, with the one that runs; each holds a thread of the server
IDLE_SECONDS = 60.0  # the process stays for the next call, and then gives its memory back
NICENESS = 5  # the cameras come first

P = ParamSpec("P")
T = TypeVar("T")


class HelperProcess:
    """Any thread may call it, and the calls run one at a time."""

    def __init__(self, job: str, log_format: str, max_seconds: float) -> None:
        """`job` names the work in error messages. A call that takes longer than `max_seconds` fails."""
        self._job, self._log_format, self._max_seconds = job, log_format, max_seconds
        self._places = threading.Semaphore(MAX_WAITING)
        self._turn = threading.Lock()
        self._child: ChildProcess | None = None
        self._idle_timer: threading.Timer | None = None

    def call(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Returns what the function returns, or raises SensorError. The process imports the function's module."""
        if not self._places.acquire(blocking=False):
            raise SensorError(f"too many wait for a {self._job}; try again in a moment")
        try:
            with self._turn:
                result = self._exchange(partial(function, *args, **kwargs))
        finally:
            self._places.release()
        if isinstance(result, SensorError):
            raise result
        return cast(T, result)

    def close(self) -> None:
        """Ends the process at once, so a call that is running fails."""
        if child := self._child:
            child.kill()
        self._end_between_calls()

    def _exchange(self, call: Callable[[], object]) -> object:
        if self._idle_timer:
            self._idle_timer.cancel()
        with suppress(OSError, queue.Empty):
            if self._child is None or self._child.has_ended:
                self._end()
                self._results = queue.SimpleQueue[object]()
                self._child = ChildProcess(__name__, self._job, self._log_format, self._results.put)
            self._child.send(call)
            if not isinstance(result := self._results.get(timeout=self._max_seconds), ProcessEnded):
                self._idle_timer = threading.Timer(IDLE_SECONDS, self._end_between_calls)
                self._idle_timer.daemon = True
                self._idle_timer.start()
                return result
        self._end()
        return SensorError(f"the {self._job} did not finish; try again, and see the sensor's log")

    def _end_between_calls(self) -> None:
        with self._turn:
            self._end()

    def _end(self) -> None:
        if self._child:
            self._child.close()
            self._child = None


def _run_calls(parent: Channel) -> None:
    for call, _ in parent.messages():
        assert callable(call)
        try:
            parent.send(call())
        except SensorError as error:
            parent.send(error)


if __name__ == "__main__":
    os.nice(NICENESS)
    serve_parent(_run_calls)
