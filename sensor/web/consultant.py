"""Has heavy questions answered by a process that starts on demand, and ends when it is idle."""

import os
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Generic, Protocol, TypeVar

from sensor.config.settings import Settings
from sensor.core import logs
from sensor.core.cores import ONE_THREAD_EACH
from sensor.core.errors import SensorError

MAX_WAITING = 4  # questions, with the one in hand; each holds a thread of the server
IDLE_SECONDS = 60.0  # the process stays for the next question, and then gives its memory back
NICENESS = 5  # the cameras come first


class Asked(Protocol):
    @property
    def settings(self) -> Settings: ...


Q = TypeVar("Q", bound=Asked)
A = TypeVar("A")


class Consultant(Generic[Q, A]):
    module: str  # that calls `serve`
    job: str
    answer_seconds = 120.0

    def __init__(self) -> None:
        self._places = threading.Semaphore(MAX_WAITING)
        self._turn = threading.Lock()
        self._helper: tuple[subprocess.Popen[bytes], Connection] | None = None
        self._idle_timer: threading.Timer | None = None

    def ask(self, question: Q) -> A:
        if not self._places.acquire(blocking=False):
            raise SensorError(f"too many wait for a {self.job}; try again in a moment")
        try:
            with self._turn:
                answer = self._exchange(question)
        finally:
            self._places.release()
        if isinstance(answer, SensorError):
            raise answer
        return answer

    def close(self) -> None:
        """A question under way fails."""
        if helper := self._helper:
            helper[0].kill()
        self._retire()

    def _exchange(self, question: Q) -> A | SensorError:
        if self._idle_timer is not None:
            self._idle_timer.cancel()
        try:
            if self._helper is None or self._helper[0].poll() is not None:
                self._helper = _start(self.module, self.job, question.settings)
            connection = self._helper[1]
            connection.send(question)
            if not connection.poll(self.answer_seconds):
                raise TimeoutError
            answer: A | SensorError = connection.recv()
        except (EOFError, OSError):
            self._end_helper()
            return SensorError(f"the {self.job} did not finish; try again, and see the sensor's log")
        self._idle_timer = threading.Timer(IDLE_SECONDS, self._retire)
        self._idle_timer.daemon = True
        self._idle_timer.start()
        return answer

    def _retire(self) -> None:
        with self._turn:
            self._end_helper()

    def _end_helper(self) -> None:
        if self._helper is not None:
            (process, connection), self._helper = self._helper, None
            process.kill()
            process.wait()
            connection.close()


def _start(module: str, job: str, settings: Settings) -> tuple[subprocess.Popen[bytes], Connection]:
    ours, theirs = Pipe()
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", module, str(theirs.fileno()), settings.log_format, job],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
            env=ONE_THREAD_EACH | dict(os.environ),
            start_new_session=True,  # Ctrl-C is the daemon's to handle
        )
    return process, ours


def serve(answer: Callable[[Q], A]) -> None:
    """The process's side. It lasts until the connection closes, as that does when the daemon dies."""
    os.nice(NICENESS)
    logs.configure(sys.argv[2])
    connection = Connection(int(sys.argv[1]))
    with suppress(EOFError, ConnectionError):
        while True:
            try:
                connection.send(answer(connection.recv()))
            except SensorError as error:
                connection.send(error)
