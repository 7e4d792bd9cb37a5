"""How old each snapshot and clip really is. A file's own time is only as good as the wall clock was."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path

from sensor.storage.elapsed import LONGEST_GAP, Reading, Stopwatch, ages_of
from sensor.storage.media import MediaFile, MediaFolder

FILE_NAME = "media.ages"
SAVE_SECONDS = 600.0  # while no file comes or goes
TABLES = """
    PRAGMA cache_size = 64;
    CREATE TABLE IF NOT EXISTS reading (body TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS files (name BLOB PRIMARY KEY, written REAL NOT NULL) WITHOUT ROWID;
"""


class MediaAges:
    """They stay on disk. Memory holds only those that cannot be saved, as on a full disk."""

    def __init__(self, data_dir: Path) -> None:
        self._path = data_dir / FILE_NAME
        self._root = os.fsencode(MediaFolder(data_dir).root)
        self._unsaved: dict[bytes, float] = {}  # when each was written, on the stopwatch
        self._last, self._saved_at = self._load(), -SAVE_SECONDS
        self._stopwatch = Stopwatch(self._last)

    def of(self, files: Iterable[MediaFile]) -> Iterator[tuple[MediaFile, float]]:
        """Takes all that there are, and must be read to its end."""
        reading, new, unsaved, saved = self._stopwatch.reading(), [], {}, 0
        for file, written in self._looked_up(iter(files)):
            if written is not None:
                saved += 1
            elif file.name in self._unsaved:
                written = unsaved[file.name] = self._unsaved[file.name]
            else:
                new.append(file)
                continue
            yield file, reading.elapsed - written
        new.sort(key=lambda file: file.stamp, reverse=True)
        if self._last is None:
            ages = ages_of((file.stamp for file in new), LONGEST_GAP)
        else:
            ages = (reading.elapsed - _between(self._last, reading, file.stamp) for file in new)
        for file, age in zip(new, ages, strict=True):
            unsaved[file.name] = reading.elapsed - age
            yield file, age
        self._last, self._unsaved = reading, unsaved
        self._save(reading, saved)

    def _looked_up(self, files: Iterator[MediaFile]) -> Iterator[tuple[MediaFile, float | None]]:
        with suppress(sqlite3.Error), closing(_open(self._path)) as database:
            database.execute("BEGIN")  # or each query takes the lock anew
            for file in files:
                query = "SELECT max(written) FROM files WHERE name = ?"
                yield file, database.execute(query, (file.name,)).fetchone()[0]
        yield from ((file, None) for file in files)

    def _load(self) -> Reading | None:
        if not self._path.exists():
            return None
        try:
            with closing(_open(self._path)) as database:
                database.execute("SELECT total(written) FROM files").fetchone()  # reads every page
                return Reading.model_validate_json(database.execute("SELECT body FROM reading").fetchone()[0])
        except (sqlite3.Error, ValueError, TypeError):
            with suppress(OSError):
                self._path.unlink()  # the files' own times give a fair estimate
            return None

    def _save(self, reading: Reading, still_there: int) -> None:
        """On a full disk it is tried again next time."""
        with suppress(sqlite3.Error), closing(_open(self._path)) as database:
            some_went = database.execute("SELECT count(*) FROM files").fetchone()[0] > still_there
            if not (some_went or self._unsaved or reading.elapsed - self._saved_at >= SAVE_SECONDS):
                return
            database.create_function("is_there", 1, lambda name: os.access(b"/".join((self._root, name)), os.F_OK))
            with database:
                database.execute("DELETE FROM reading")
                database.execute("INSERT INTO reading VALUES (?)", (reading.model_dump_json(),))
                if some_went:
                    database.execute("DELETE FROM files WHERE NOT is_there(name)")
                database.executemany("INSERT OR REPLACE INTO files VALUES (?, ?)", self._unsaved.items())
            self._unsaved, self._saved_at = {}, reading.elapsed


def _open(path: Path) -> sqlite3.Connection:
    database = sqlite3.connect(path)
    try:
        database.executescript(TABLES)
    except sqlite3.Error:
        database.close()
        raise
    return database


def _between(before: Reading, after: Reading, stamp: float) -> float:
    """When a file was written that came between two readings, by the wall clock as it stood at either."""
    times = (stamp - reading.wall + reading.elapsed for reading in (after, before))
    return next((when for when in times if before.elapsed - 1 <= when <= after.elapsed), after.elapsed)
