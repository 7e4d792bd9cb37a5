"""How old each snapshot and clip really is. A file's own time is only as good as the wall clock was."""

import sqlite3
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path

from sensor.storage.elapsed import LONGEST_GAP, Reading, Stopwatch, ages_of

FILE_NAME = "media.ages"
SAVE_SECONDS = 600.0  # while no file comes or goes
TABLES = """
    CREATE TABLE IF NOT EXISTS reading (body TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS files (name BLOB PRIMARY KEY, written REAL NOT NULL) WITHOUT ROWID;
"""


class MediaAges:
    """Without a data folder they live in memory."""

    def __init__(self, data_dir: Path | None) -> None:
        self._path = data_dir / FILE_NAME if data_dir else None
        self._last: Reading | None = None
        self._written: dict[bytes, float] = {}  # on the stopwatch
        self._load()
        self._saved, self._saved_at = self._written, -SAVE_SECONDS
        self._stopwatch = Stopwatch(self._last)

    def of(self, stamps: Mapping[bytes, float]) -> dict[bytes, float]:
        """Takes every file's modification time, by name."""
        reading = self._stopwatch.reading()
        written = {name: self._written[name] for name in stamps if name in self._written}
        new = sorted(stamps.keys() - written.keys(), key=stamps.__getitem__, reverse=True)
        if self._last is None:
            ages = ages_of((stamps[name] for name in new), LONGEST_GAP)
            written |= {name: reading.elapsed - age for name, age in zip(new, ages, strict=True)}
        else:
            written |= {name: _between(self._last, reading, stamps[name]) for name in new}
        self._last, self._written = reading, written
        if written != self._saved or reading.elapsed - self._saved_at >= SAVE_SECONDS:
            self._save(reading)
        else:
            self._saved = written  # one copy is enough
        return {name: reading.elapsed - when for name, when in written.items()}

    def _load(self) -> None:
        if self._path is None or not self._path.exists():
            return
        try:
            with closing(sqlite3.connect(self._path)) as database:
                last = Reading.model_validate_json(database.execute("SELECT body FROM reading").fetchone()[0])
                self._written = {name: float(when) for name, when in database.execute("SELECT * FROM files")}
            self._last = last
        except (sqlite3.Error, ValueError, TypeError):
            with suppress(OSError):
                self._path.unlink()  # the files' own times give a fair estimate

    def _save(self, reading: Reading) -> None:
        """On a full disk it is tried again next time."""
        if self._path is None:
            return
        gone = [(name,) for name in self._saved.keys() - self._written.keys()]
        new = [(name, when) for name, when in self._written.items() if self._saved.get(name) != when]
        with suppress(sqlite3.Error), closing(sqlite3.connect(self._path)) as database:
            database.executescript(TABLES)
            with database:
                database.execute("DELETE FROM reading")
                database.execute("INSERT INTO reading VALUES (?)", (reading.model_dump_json(),))
                database.executemany("DELETE FROM files WHERE name = ?", gone)
                database.executemany("INSERT OR REPLACE INTO files VALUES (?, ?)", new)
            self._saved, self._saved_at = self._written, reading.elapsed


def _between(before: Reading, after: Reading, stamp: float) -> float:
    """When a file was written that came between two readings, by the wall clock as it stood at either."""
    times = (stamp - reading.wall + reading.elapsed for reading in (after, before))
    return next((when for when in times if before.elapsed - 1 <= when <= after.elapsed), after.elapsed)
