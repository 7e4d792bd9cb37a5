"""The journal: numbers each event, and commits it before anyone hears of it.

When SQLite cannot store, events still get their numbers, are marked `stored: false`, and wait in memory
until it can. A small file that is overwritten in place, and so works on a full disk, remembers the highest
number given out. If even that fails, numbering goes on under a new journal id, so no (id, seq) is reused.
"""

import itertools
import logging
import os
import sqlite3
import threading
import time
from collections import deque
from dataclasses import dataclass
from pathlib import Path

from sensor.config.service import JournalSettings
from sensor.events import Embedding, Event, new_id, pack, stamp, unpack
from sensor.storage import retention, schema
from sensor.storage.unfinished import Changes, Unfinished

log = logging.getLogger(__name__)

MAX_WAITING = 20_000  # unstored events kept in memory
CHECK_AT_START_BYTES = 64 * 2**20  # checking a larger journal would delay the start; `doctor` does that
MARK_FILE, MARK_BYTES = "journal.mark", 64


@dataclass(frozen=True)
class Page:
    journal: str
    newest: int
    events: list[Event]


@dataclass(frozen=True)
class _Entry:
    event: Event
    embedding: Embedding | None
    changes: Changes


class Journal:
    """Any thread may call `after`. One thread calls the rest, holding the folder's claim."""

    def __init__(self, folder: Path, sensor: str, limits: JournalSettings) -> None:
        self._folder = folder
        self._path = folder / schema.FILE_NAME
        self._sensor = sensor
        self.limits = limits
        self._lock = threading.RLock()
        self._waiting: deque[_Entry] = deque(maxlen=MAX_WAITING)
        self._database: sqlite3.Connection | None = None
        self._damaged = False
        self.unfinished = Unfinished()
        self.problem: str | None = None
        self.id, self.seq = new_id(), 0
        self._open()

    def append(self, event: Event, embedding: Embedding | None = None) -> Event:
        """Returns the event as it is to be published."""
        with self._lock:
            stamped = stamp(event, self._sensor, self.id, self.seq + 1, time.time())
            entry = _Entry(stamped, embedding, self.unfinished.note(event))
            if self.problem is None and self._store([entry]):
                self.seq += 1
                return stamped
            if self._database is not None and not self._write_mark(self.seq + 1):
                self._detach()
                entry = _Entry(stamp(event, self._sensor, self.id, 1, time.time()), None, {})
            self._waiting.append(entry)
            self.seq += 1
            return {**entry.event, "stored": False}

    def after(self, seq: int, limit: int) -> Page:
        """The next events that still exist. A jump in their numbers is what has expired or was never stored."""
        with self._lock:
            events = self._read(seq, limit)
            waiting = ({**entry.event, "stored": False} for entry in self._waiting if entry.event["seq"] > seq)
            return Page(self.id, self.seq, [*events, *itertools.islice(waiting, limit - len(events))])

    def maintain(self) -> None:
        """Call every second or so: stores what had to wait, and expires a bounded number of old events."""
        with self._lock:
            if self._damaged:
                return
            if self._database is None:
                self._open()
                return
            if not self._path.exists():
                self._report(f"{self._path} was removed; restart to begin a new journal")
                self._damaged = True
            elif self.problem is not None:
                self._catch_up()
            else:
                try:
                    retention.expire(self._database, self.limits, time.time())
                except sqlite3.Error as error:
                    self._fail(error)

    def close(self) -> None:
        with self._lock:
            if self.problem is not None:
                self.maintain()
            if self._database is not None:
                self._database.close()
                self._database = None

    def _open(self) -> None:
        database = None
        try:
            database = schema.open_for_writing(self._folder)
            small = self._path.stat().st_size < CHECK_AT_START_BYTES
            if small and database.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
                raise sqlite3.DatabaseError("it fails SQLite's check")
            journal, seq = database.execute("SELECT id, last_seq FROM journal").fetchone()
            owed = {key: unpack(body) for key, body in database.execute("SELECT id, body FROM unfinished")}
        except sqlite3.Error as error:
            if database is not None:
                database.close()
            self._fail(error)
            return
        mark = self._folder / MARK_FILE
        marked = mark.read_text(errors="replace").split() if mark.exists() else []
        if len(marked) == 2 and marked[0] == journal and marked[1].isdecimal():
            seq = max(seq, int(marked[1]))
        if self.seq == 0:  # later, what is in memory is the truth, and these wait for the next start
            self.unfinished.entries = owed
        self._database, self.id, self.seq, self.problem = database, journal, seq, None
        self._waiting.clear()
        self._write_mark(seq)  # takes its space while there is some

    def _catch_up(self) -> None:
        """In batches, so that finding the disk still full costs little."""
        while self._store(batch := list(itertools.islice(self._waiting, retention.BATCH))):
            for _ in batch:
                self._waiting.popleft()
            if not self._waiting:
                log.info("the journal stores events again, and has caught up")
                self.problem = None
                return

    def _store(self, entries: list[_Entry]) -> bool:
        assert self._database is not None
        try:
            with self._database as database:
                for entry in entries:
                    _insert(database, entry)
                newest = entries[-1].event["seq"] if entries else self.seq
                database.execute("UPDATE journal SET last_seq = ?", (newest,))
        except sqlite3.Error as error:
            self._fail(error)
            return False
        return True

    def _read(self, seq: int, limit: int) -> list[Event]:
        events: list[Event] = []
        if self._database is not None:
            try:
                query = "SELECT body FROM events WHERE seq > ? ORDER BY seq LIMIT ?"
                events.extend(unpack(body) for (body,) in self._database.execute(query, (seq, limit)))
            except (sqlite3.Error, ValueError) as error:
                self._fail(error)
        return events

    def _write_mark(self, seq: int) -> bool:
        try:
            with os.fdopen(os.open(self._folder / MARK_FILE, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as mark:
                mark.write(f"{self.id} {seq}".ljust(MARK_BYTES).encode())
                mark.flush()
                os.fsync(mark)
        except OSError:
            return False
        return True

    def _detach(self) -> None:
        assert self._database is not None
        self._database.close()
        self._database, self.id, self.seq = None, new_id(), 0
        self._waiting.clear()

    def _fail(self, error: Exception) -> None:
        if isinstance(error, sqlite3.OperationalError):
            self._report(f"cannot write {self._path}: {error}; free some disk space, and check the folder's owner")
        else:
            self._damaged = True  # writing on could destroy what can still be recovered
            self._report(f"{self._path} is damaged ({error}); stop the sensor and move that file away to start anew")

    def _report(self, problem: str) -> None:
        if self.problem is None:
            log.error("%s", problem)
        self.problem = problem


def _insert(database: sqlite3.Connection, entry: _Entry) -> None:
    event = entry.event
    columns = [event.get(name) for name in ("seq", "type", "camera", "episode", "action", "at_utc")]
    database.execute("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?)", (*columns, pack(event)))
    if entry.embedding is not None:
        database.execute("INSERT INTO embeddings VALUES (?, ?, ?)", (event["seq"], *entry.embedding))
    for key, owed in entry.changes.items():
        if owed is None:
            database.execute("DELETE FROM unfinished WHERE id = ?", (key,))
        else:
            database.execute("INSERT OR REPLACE INTO unfinished VALUES (?, ?)", (key, pack(owed)))
