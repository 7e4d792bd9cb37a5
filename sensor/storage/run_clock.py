"""How long daemons have run on a data folder. What a change of settings would delete waits for this clock.

A short run with other settings hardly moves it, however long ago that was. `action-sensor confirm` moves it past
every wait.
"""

import logging
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sensor.core.errors import SensorError
from sensor.storage.elapsed import DAY
from sensor.storage.state_file import StateFile

log = logging.getLogger(__name__)

FILE_NAME, REQUEST_NAME = "run-clock.json", "confirm.request"
CONFIRM = "'action-sensor confirm'"  # as messages name the command
WEEK = 7 * DAY  # the longest wait
SAVE_SECONDS = 600.0  # a crash makes each wait longer by up to this
ANSWER_SECONDS = 10.0


class _Saved(StateFile):
    version: Literal[1] = 1
    seconds: float


class RunClock:
    """One thread calls `tick` and `save`, and any may read it."""

    def __init__(self, folder: Path) -> None:
        self._path, self._request = folder / FILE_NAME, folder / REQUEST_NAME
        self.now = saved.seconds if (saved := _Saved.read(self._path)) else 0.0
        self._saved, self._ticked_at = self.now, time.monotonic()
        with suppress(OSError):
            self._request.unlink()  # it was meant for the settings of an earlier run

    def since(self, reading: float) -> float:
        return self.now - reading

    def tick(self) -> None:
        before, self._ticked_at = self._ticked_at, time.monotonic()
        self.now += min(self._ticked_at - before, ANSWER_SECONDS)  # a process that stood still has not run
        with suppress(OSError):
            self._request.unlink()
            self.now += WEEK + SAVE_SECONDS
            log.info("the settings are confirmed")
        if self.since(self._saved) >= SAVE_SECONDS:
            self.save()

    def save(self) -> None:
        self._saved = self.now
        with suppress(OSError):  # unsaved, things are only kept for longer
            _Saved(seconds=self.now).save(self._path)


@dataclass
class LossWarning:
    """Reports lost events for a day of running, since a sensor that may have lost an alert must not look well."""

    cause: str | None = None
    since: float | None = None  # when it was first shown, on the run clock

    def text(self, clock: RunClock) -> str | None:
        if self.cause and self.since is None:
            self.since = clock.now
        if self.since is not None and clock.since(self.since) >= DAY:
            self.cause = self.since = None
        advice = f"look at the console, and clear this with {CONFIRM}"
        return self.cause and f"{self.cause}, so it may have missed alerts; {advice}"


def ask_to_confirm(folder: Path) -> None:
    """Returns once the daemon that runs on the folder has taken the request. An empty file fits on a full disk."""
    request, deadline = folder / REQUEST_NAME, time.monotonic() + ANSWER_SECONDS
    try:
        request.touch()
    except OSError as error:
        raise SensorError(
            f"cannot write in {folder}: {error.strerror}; give the sensor's --data-dir, as its user"
        ) from None
    try:
        while request.exists():
            if time.monotonic() > deadline:
                raise SensorError(f"no sensor is running on {folder}; start it first, or give its --data-dir")
            time.sleep(0.05)
    finally:
        request.unlink(missing_ok=True)
