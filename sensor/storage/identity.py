"""The ids that a journal has had, so that a restored copy never gives out a number again under the same id.

A copy cannot know what was numbered after it was made. So a journal keeps its id only while it is sure that it is no
copy: the file `journal.place` is the very one that it last touched, a few minutes ago at most, in this boot. The file
tells of a copy that was put back, and the time and the boot cover snapshots, which bring the file back as it was.
Otherwise numbering goes on under a new id. That costs little, since replay knows which ids share which events.
"""

import logging
import math
import sqlite3
from contextlib import suppress
from pathlib import Path

from sensor.core.events import new_id
from sensor.storage import elapsed

log = logging.getLogger(__name__)

FILE_NAME = "journal.place"
TABLES = """
    CREATE TABLE later_ids (id TEXT NOT NULL UNIQUE, after INTEGER NOT NULL);
    CREATE TABLE place (file TEXT NOT NULL, uptime REAL);
    INSERT INTO place VALUES ('', NULL);
"""
RECORD_SECONDS = 60.0
LONGEST_STOP_SECONDS = 300.0


class Identity:
    def __init__(self, folder: Path, database: sqlite3.Connection, first: str, seq: int) -> None:
        self._path = folder / FILE_NAME
        self._ids, place = {first: 0}, ("", None)  # each id with the seq after which it begins
        if database.execute("SELECT 1 FROM sqlite_master WHERE name = 'place'").fetchone():  # a full disk delays that
            self._ids |= database.execute("SELECT id, after FROM later_ids ORDER BY rowid").fetchall()
            place = database.execute("SELECT file, uptime FROM place").fetchone()
        self._record_at = -math.inf
        self._unsaved = bool(place) and not self._is_as_recorded(*place)
        if self._unsaved:
            self._ids[new_id()] = seq
            log.info("after a reboot, a pause or a copy, the journal goes on from %d as %s", seq, self.current)

    @property
    def current(self) -> str:
        return next(reversed(self._ids))

    def __contains__(self, journal: str) -> bool:
        return journal in self._ids

    def earlier(self) -> dict[str, int]:
        """Each earlier id with the last seq that this journal has of it, oldest first."""
        return dict(zip(self._ids, list(self._ids.values())[1:], strict=False))

    def is_due(self) -> bool:
        """Whether to call `record`. It is at first, since no event may be stored under an id that is not."""
        return elapsed.uptime() >= self._record_at

    def record(self, database: sqlite3.Connection) -> None:
        """There is no record while the file changes, so that a crash or a full disk then is not taken for a copy."""
        with database:
            if self._unsaved:
                database.execute("INSERT INTO later_ids VALUES (?, ?)", (self.current, self._ids[self.current]))
            database.execute("DELETE FROM place")
        self._unsaved = False
        with suppress(OSError):
            self._path.touch()
        with database:
            database.execute("INSERT INTO place VALUES (?, ?)", (self._file(), elapsed.uptime()))
        self._record_at = elapsed.uptime() + RECORD_SECONDS

    def _is_as_recorded(self, file: str, uptime: float | None) -> bool:
        return file == self._file() and (uptime is None or 0 <= elapsed.uptime() - uptime < LONGEST_STOP_SECONDS)

    def _file(self) -> str:
        """No tool that copies files can set their time of change."""
        try:
            stat = self._path.stat()
        except OSError:
            return ""
        return f"{elapsed.boot_id()} {stat.st_dev} {stat.st_ino} {stat.st_ctime_ns}"
