"""How old each event really is: its `at_utc`, corrected by how the wall clock stood at the time."""

import bisect
import itertools
import math
import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import Literal

from sensor.storage.elapsed import LONGEST_GAP, Reading, Stopwatch, ages_of
from sensor.storage.state_file import StateFile

FILE_NAME = "journal.ages"
SAVE_SECONDS = 600.0  # between saves; after a crash, the ages of later events are estimated
STEP_SECONDS = 1.0  # a smaller step of the wall clock is not worth a stretch

# While the wall clock runs evenly: the first seq, and what to add to an `at_utc` to get the stopwatch's time.
Stretch = tuple[int, float]


class _Saved(StateFile):
    version: Literal[1] = 1
    journal: str
    seq: int
    reading: Reading
    stretches: list[Stretch]


class EventAges:
    def __init__(self, folder: Path, database: sqlite3.Connection, journal: str, seq: int) -> None:
        self._path, self._journal, self._seq = folder / FILE_NAME, journal, seq
        saved = _Saved.read(self._path)
        saved = saved if saved and saved.journal == journal else None
        self._stopwatch = Stopwatch(saved.reading if saved else None)
        self._save_at = -math.inf
        self._stretches = [stretch for stretch in saved.stretches if stretch[0] <= seq] if saved else []
        # After a crash these are the last few minutes' events. Without the file, they are all.
        self._stretches += self._estimated(database, saved.seq if saved else 0, SAVE_SECONDS if saved else LONGEST_GAP)

    def note(self, seq: int, at_utc: float) -> None:
        """Notes how the wall clock stands. Call it for each event right after it was stamped."""
        self._seq, shift = seq, self._stopwatch.now() - at_utc
        if not self._stretches or abs(shift - self._stretches[-1][1]) > STEP_SECONDS:
            self._stretches.append((seq, shift))
            self._save_at = -math.inf

    def age(self, seq: int, at_utc: float) -> float:
        index = self._stretch_of(seq)
        return 0.0 if index < 0 else self._stopwatch.now() - (at_utc + self._stretches[index][1])

    def forget_before(self, seq: int) -> None:
        del self._stretches[: max(0, self._stretch_of(seq))]

    def save_if_due(self) -> None:
        if self._stopwatch.now() >= self._save_at:
            self.save()

    def save(self) -> None:
        self._save_at = self._stopwatch.now() + SAVE_SECONDS
        reading = self._stopwatch.reading()
        saved = _Saved(journal=self._journal, seq=self._seq, reading=reading, stretches=self._stretches)
        with suppress(OSError):  # unsaved, events only count as younger
            saved.save(self._path)

    def _stretch_of(self, seq: int) -> int:
        return bisect.bisect_right(self._stretches, (seq, math.inf)) - 1

    def _estimated(self, database: sqlite3.Connection, after: int, longest: float) -> list[Stretch]:
        query = "SELECT seq, at_utc FROM events WHERE seq > ? ORDER BY seq DESC"
        rows, again = itertools.tee(database.execute(query, (after,)))
        now = self._stopwatch.now()
        stretches: list[Stretch] = []
        for (seq, at_utc), age in zip(rows, ages_of((row[1] for row in again), longest), strict=True):
            shift = now - age - at_utc
            if stretches and abs(shift - stretches[-1][1]) <= STEP_SECONDS:
                shift = stretches.pop()[1]
            stretches.append((seq, shift))
        return stretches[::-1]
