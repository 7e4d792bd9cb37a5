"""The limits that events and media expire by. A higher one applies at once, and a lower one after a day of running."""

import logging
import math
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import BaseModel

from sensor.config.service import JournalSettings, MediaSettings
from sensor.config.settings import Settings
from sensor.storage import schema
from sensor.storage.elapsed import DAY
from sensor.storage.media import MediaFolder
from sensor.storage.run_clock import CONFIRM, RunClock
from sensor.storage.state_file import StateFile

log = logging.getLogger(__name__)

FILE_NAME = "limits.json"
NAMES = "max_days", "max_mb"

S = TypeVar("S", JournalSettings, MediaSettings)


class _Limits(BaseModel):
    journal: JournalSettings
    media: MediaSettings


class _Saved(StateFile):
    version: Literal[1] = 1
    in_force: _Limits | None  # None if the earlier limits are unknown, and so nothing may expire
    wanted: _Limits  # what the settings say
    since: float  # when they began to say so, on the run clock


class Limits:
    def __init__(self, folder: Path, clock: RunClock, settings: Settings) -> None:
        """Create it before the journal, which would make a new folder look used."""
        self._path, self._clock = folder / FILE_NAME, clock
        self._saved = _Saved.read(self._path)
        self._warned_of: list[str] = []
        wanted = _Limits(journal=settings.journal, media=settings.media)
        is_used = (folder / schema.FILE_NAME).exists() or MediaFolder(folder).root.exists()
        self._state = self._saved or _Saved(in_force=None if is_used else wanted, wanted=wanted, since=clock.now)
        self.follow(settings)

    def follow(self, settings: Settings) -> None:
        """Takes up the limits that the settings ask for, as far as they apply yet. Call it every second or so."""
        state, wanted = self._state, _Limits(journal=settings.journal, media=settings.media)
        since = min(state.since, self._clock.now) if wanted == state.wanted else self._clock.now
        in_force = wanted if self._clock.since(since) >= DAY else state.in_force
        if in_force is not None:
            in_force = _Limits(
                journal=_higher(in_force.journal, wanted.journal), media=_higher(in_force.media, wanted.media)
            )
        self._state = _Saved(in_force=in_force, wanted=wanted, since=since)
        if wanted != state.wanted:
            self._warned_of = []
            if in_force not in (None, wanted):
                log.info("%s", self._waiting())
        if self._state != self._saved:
            with suppress(OSError):  # the journal reports a full disk
                self._state.save(self._path)
                self._saved = self._state

    def journal(self) -> tuple[JournalSettings, JournalSettings]:
        """Returns the journal's limits that are in force, and those that are to come."""
        state = self._state
        return state.in_force.journal if state.in_force else _endless(state.wanted.journal), state.wanted.journal

    def media(self) -> tuple[MediaSettings, MediaSettings]:
        """Returns the media's limits that are in force, and those that are to come. Any thread may ask."""
        state = self._state
        return state.in_force.media if state.in_force else _endless(state.wanted.media), state.wanted.media

    def problem(self, count_events: Callable[[JournalSettings], int], files: int, size: int) -> str | None:
        """Says what the coming limits will delete. `files` counts the media among that, and `size` their bytes."""
        in_force, wanted = self.journal()
        events = count_events(wanted) if wanted != in_force else 0
        going = {
            "events": events and f"about {events:,} event(s)",
            "media": files and f"{files:,} snapshot(s) and clip(s) of {size / 1e6:,.1f} MB",
        }
        kinds = [kind for kind, text in going.items() if text]
        if not kinds or self._state.in_force == self._state.wanted:
            return None
        problem = f"{self._waiting()}; that will delete {' and '.join(str(going[kind]) for kind in kinds)}"
        if not set(kinds) <= set(self._warned_of):
            log.warning("%s", problem)
            self._warned_of = kinds
        return problem

    def _waiting(self) -> str:
        lower = [
            f"{section}.{name} = {getattr(wanted, name):g}"
            for section, (in_force, wanted) in (("journal", self.journal()), ("media", self.media()))
            for name in NAMES
            if getattr(wanted, name) < getattr(in_force, name)
        ]
        hours = math.ceil((DAY - self._clock.since(self._state.since)) / 3600)
        what = ", ".join(lower) if self._state.in_force else "the earlier ones are unknown, so the present ones"
        return f"limits: {what} will apply after {hours} more hour(s) of running, or on {CONFIRM}"


def _higher(one: S, other: S) -> S:
    return one.model_copy(update={name: max(getattr(one, name), getattr(other, name)) for name in NAMES})


def _endless(limits: S) -> S:
    return limits.model_copy(update=dict.fromkeys(NAMES, math.inf))
