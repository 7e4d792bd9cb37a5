"""Reads a camera's larger stream, only for clips. It has a thread of its own, so watching never waits for it."""

import math
import threading
import time
from collections.abc import Callable
from contextlib import closing

from sensor.capture.arrivals import Arrivals
from sensor.capture.packet_buffer import PacketBuffer
from sensor.capture.pins import Pins
from sensor.capture.sources import LoginRefused, NetworkSource, SourceError
from sensor.config.address import Address

RETRY_SECONDS = 2.0
SETTLING_SECONDS = 1.0  # a connection begins with a burst, which hides how late its frames are
STALL_SECONDS = 3.0  # of silence, after which clips come from the watched stream
MAX_BEHIND = 1.5  # seconds that it may lose against the watched stream
CLOCK_TOLERANCE = 0.002  # seconds a second, by which two streams' clocks may differ
SLOW_PAUSE_SECONDS, SLOW_TRIAL_SECONDS = 30.0, 10.0  # the pause leaves a weak link to the watched stream
LONG_PAUSE_SECONDS = 600.0  # also after a refused login, as a camera that locks its account would stop the watching
TOO_SLOW = "it arrives slower than real time; lower its bit rate, or check the network"
TOO_HEAVY = "it cannot be converted for browsers in real time; make it smaller, or upright H.264, which is copied"


class MainStream:
    """Two streams' stamps have nothing in common, so they are aligned by when their promptest frames arrive."""

    def __init__(
        self, address: Address, pins: Pins, wants_sound: bool, clock: Callable[[], float], rotate: int = 0
    ) -> None:
        """`clock` returns the wall clock in stream time."""
        self.buffer = PacketBuffer(wants_sound, rotate=rotate)
        self._source = NetworkSource(address, True, self.buffer, pins)
        self._clock = clock
        self._failure: str | None = None
        self._heard_at = self._heavy_until = -math.inf
        self._watched = Arrivals()
        self._watched_delay = self._watched_added = 0.0
        self._is_wanted = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    @property
    def problem(self) -> str | None:
        return self._failure or (TOO_HEAVY if time.monotonic() < self._heavy_until else None)

    @property
    def is_usable(self) -> bool:
        return not self.problem and time.monotonic() - self._heard_at < STALL_SECONDS

    def align(self, at: float, added: float) -> None:
        """Call it with each watched frame, and the seconds added to that stream's stamps. It connects if need be."""
        self._watched_delay, self._watched_added = self._watched.delay(at, self._clock()), added
        self._is_wanted.set()
        if self._thread.ident is None:
            self._thread.start()

    def disconnect(self) -> None:
        """Call it when the watched stream breaks off, since a camera may take only one viewer at a time."""
        self._watched = Arrivals()
        self._is_wanted.clear()

    def give_up_converting(self) -> None:
        self._heavy_until = time.monotonic() + LONG_PAUSE_SECONDS

    def _run(self) -> None:
        self._source.waiting = self._fail
        while self._is_wanted.wait():
            pause = 0.0
            try:
                self._read()
            except SourceError as error:
                self._fail(error)
                slow_pause = SLOW_PAUSE_SECONDS if self._failure == TOO_SLOW else RETRY_SECONDS
                pause = LONG_PAUSE_SECONDS if isinstance(error, LoginRefused) else slow_pause
            except Exception as error:  # its text may hold the address
                self._fail(SourceError(f"reading it failed ({type(error).__name__})"))
                pause = SLOW_PAUSE_SECONDS
            self.buffer.interrupt()
            self._heard_at = -math.inf
            time.sleep(pause)

    def _fail(self, error: SourceError) -> None:
        self._failure = str(error)

    def _read(self) -> None:
        arrivals, began, behind, last = Arrivals(), math.inf, 0.0, None
        trial = SLOW_TRIAL_SECONDS if self._failure == TOO_SLOW else SETTLING_SECONDS
        with closing(self._source.stamps(self._clock)) as stamps:
            for at, stamp in stamps:
                now = self._clock()
                began, delay = min(began, now), arrivals.delay(at, now)
                # A camera that stamps falsely does so in both streams, and a weak link holds back only this one.
                lost = self._source.added - self._watched_added - CLOCK_TOLERANCE * now
                behind, last = max(behind + (0.0 if last is None else lost - last), -MAX_BEHIND / 2), lost
                if behind > MAX_BEHIND:
                    raise SourceError(TOO_SLOW)
                if now - began >= SETTLING_SECONDS:
                    self.buffer.settle(at + delay - self._watched_delay, stamp)
                if now - began >= trial:
                    self._failure, self._heard_at = None, time.monotonic()
                if not self._is_wanted.is_set():
                    return
