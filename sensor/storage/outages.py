"""Records the times at which a camera was not watched. An outage without an end still lasts."""

import sqlite3
import time
from contextlib import suppress
from pathlib import Path

from sensor.core.events import Event, StatusChange

PULSE_FILE = "watching"
PAUSE_SECONDS = 5.0  # between touches, which come about every second; a longer one is an outage
NOT_RUNNING, NOT_LOOKING = "the sensor was not running", "the sensor was not looking at pictures"
NOT_YET = "the sensor had not begun to watch it"

_WATCHED = "SELECT camera, max(end) AS since FROM outages GROUP BY camera HAVING count(end) = count(*)"


class WatchStamp:
    """Keeps when the sensor last watched as a file's modification time, which needs no disk space and no sync."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / PULSE_FILE
        self._is_touched = False
        self.last: float | None = None
        with suppress(OSError):
            self.last = self._path.stat().st_mtime

    def touch(self) -> tuple[float, float] | None:
        """Notes that the sensor watches now. Returns the start and end of the pause before, if it was a long one."""
        before, self.last = self.last if self._is_touched else None, time.time()
        self._is_touched = True
        with suppress(OSError):
            self._path.touch()
        return (before, self.last) if before and self.last - before > PAUSE_SECONDS else None


def note(database: sqlite3.Connection, event: Event) -> None:
    if not isinstance(event, StatusChange):
        return
    camera, now = event.camera, event.at_utc
    ended = database.execute("UPDATE outages SET end = ? WHERE camera = ? AND end IS NULL", (now, camera)).rowcount
    if not database.execute("SELECT 1 FROM outages WHERE camera = ?", (camera,)).fetchone():
        # An older journal may have lost the camera's first status, but not its later events.
        if not database.execute("SELECT 1 FROM spans WHERE camera = ? AND seq < ?", (camera, event.seq)).fetchone():
            _add(database, camera, 0.0, now, NOT_YET)
        elif event.state == "online":
            _add(database, camera, _heard_of(database, event.seq), now, NOT_RUNNING)
    elif not ended and event.state == "online":  # after a crash that nobody noted
        _add(database, camera, _heard_of(database, event.seq), now, NOT_RUNNING)
    if event.state != "online":
        _add(database, camera, now, None, event.reason or "it was offline")


def note_stop(database: sqlite3.Connection, last_watched: float | None) -> None:
    """Begins an outage for each camera that was watched when the last run ended, since a crash records none."""
    last = last_watched or _heard_of(database, 2**63 - 1)
    database.execute(
        f"INSERT INTO outages SELECT camera, max(since, ?), NULL, ? FROM ({_WATCHED})", (last, NOT_RUNNING)
    )


def note_pause(database: sqlite3.Connection, start: float, end: float) -> None:
    query = f"INSERT INTO outages SELECT camera, max(since, ?), ?, ? FROM ({_WATCHED}) WHERE since < ?"
    database.execute(query, (start, end, NOT_LOOKING, end))


def forget_before(database: sqlite3.Connection, moment: float) -> None:
    """Deletes old outages. Each camera's last one stays, as the record that the camera is watched."""
    last = "SELECT max(rowid) FROM outages GROUP BY camera"
    database.execute(f"DELETE FROM outages WHERE end < ? AND rowid NOT IN ({last})", (moment,))


def _add(database: sqlite3.Connection, camera: str, start: float, end: float | None, reason: str) -> None:
    database.execute("INSERT INTO outages VALUES (?, ?, ?, ?)", (camera, start, end, reason))


def _heard_of(database: sqlite3.Connection, seq: int) -> float:
    """Returns when the last event before `seq` happened. Events that a restart has ended keep their own time."""
    query = (
        "SELECT max(end) FROM (SELECT end FROM spans WHERE seq < ? AND +type != 'alert' ORDER BY seq DESC LIMIT 500)"
    )
    return float(database.execute(query, (seq,)).fetchone()[0] or 0.0)
