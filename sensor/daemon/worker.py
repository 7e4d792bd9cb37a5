"""Supervises one of the daemon's worker processes: starts it, and starts it again when it dies or hangs."""

import logging
import time
from collections.abc import Callable

from sensor.core.errors import SensorError
from sensor.core.processes import ChildProcess, ProcessEnded
from sensor.daemon.messages import Ready, Stop, WorkerHeartbeat
from sensor.daemon.troubles import OnTheCpu

log = logging.getLogger(__name__)

MAX_SILENCE = 8.0  # seconds without a heartbeat, which comes every second
MAX_SILENCE_STARTING = 120.0  # seconds; loading a model can hold the interpreter
FIRST_DELAY_SECONDS, MAX_DELAY_SECONDS = 0.25, 30.0  # doubling, so that a worker that keeps failing costs little
STABLE_AFTER = 5.0  # seconds of work after which a failure counts as a new one

Post = Callable[[Callable[[], None]], None]  # has a function called by the main loop


class Worker:
    """Subclasses say what the worker is told at its start, and what its messages and its death mean."""

    module: str
    max_busy: float  # seconds that one turn of its loop may take

    def __init__(self, name: str, post: Post, log_format: str) -> None:
        self.name = name
        self.provider: str | None = None  # set while it is ready
        self.failure: SensorError | None = None  # why it last ended, until it is ready again
        self.gpu_problem: str | None = None
        self.restarts = 0
        self._post = post
        self._log_format = log_format
        self._process: ChildProcess | None = None
        self._start_at: float | None = None
        self._stopping = False
        self._delay = FIRST_DELAY_SECONDS
        self._heard_at = self._ready_at = self._busy_for = 0.0

    @property
    def ready(self) -> bool:
        return self.provider is not None

    @property
    def running(self) -> bool:
        return self._process is not None

    def start(self) -> None:
        self._start_at, self._heard_at, self._busy_for = None, time.monotonic(), 0.0
        try:
            self._process = ChildProcess(self.module, self.name, self._log_format, self._receive)
        except OSError as error:
            self._retry_later(f"could not start ({error.strerror})")
            return
        self.on_start()

    def send(self, message: object, descriptor: int | None = None) -> None:
        if self._process is not None:
            self._process.send(message, descriptor)

    def stop(self) -> None:
        """Asks the process to finish, after which it is not started again."""
        self._stopping, self._start_at = True, None
        self.send(Stop())

    def kill(self) -> None:
        if self._process is not None:
            self._process.close()

    def supervise(self, paused: bool) -> None:
        """Kills a process that hangs, and restarts one that is due. `paused` says that the daemon just stood still."""
        now = time.monotonic()
        if paused:
            self._heard_at, self._busy_for = now, 0.0
        if self._start_at is not None and now >= self._start_at:
            self.restarts += 1
            self.start()
        silent = now - self._heard_at > (MAX_SILENCE if self.ready else MAX_SILENCE_STARTING)
        if self._process is not None and (silent or self._busy_for > self.max_busy):
            self.failure = SensorError("it hung")
            self._process.kill()

    def on_start(self) -> None:
        raise NotImplementedError

    def on_message(self, message: object) -> None:
        raise NotImplementedError

    def on_exit(self) -> None:
        raise NotImplementedError

    def _receive(self, message: object) -> None:
        """Runs in the listening thread, so that a heartbeat counts even while the main loop is busy."""
        self._heard_at = time.monotonic()
        if isinstance(message, WorkerHeartbeat):
            self._busy_for = message.busy_for
        else:
            self._post(lambda: self._handle(message))

    def _handle(self, message: object) -> None:
        if isinstance(message, SensorError):
            self.failure = message
        elif isinstance(message, OnTheCpu):
            self.gpu_problem = message.problem
        elif isinstance(message, ProcessEnded):
            self._reap()
            self.on_exit()
        else:
            if isinstance(message, Ready):
                self.provider, self.failure, self._ready_at = message.provider, None, time.monotonic()
            self.on_message(message)

    def _reap(self) -> None:
        assert self._process is not None
        if self.ready and time.monotonic() - self._ready_at > STABLE_AFTER:
            self._delay = FIRST_DELAY_SECONDS
        status = self._process.close()
        self._process = self.provider = self.gpu_problem = None
        if not self._stopping:
            self._retry_later(f"it was ended by signal {-status}" if status < 0 else "it crashed")

    def _retry_later(self, reason: str) -> None:
        self.failure = self.failure or SensorError(reason)
        if self._ready_at:  # a failure at the first start ends the daemon with its own message
            log.warning("the worker '%s' stopped: %s; starting it again", self.name, self.failure)
        self._start_at = time.monotonic() + self._delay
        self._delay = min(self._delay * 2, MAX_DELAY_SECONDS)
