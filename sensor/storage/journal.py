"""The journal: numbers each event, and commits it before anyone hears of it.

When SQLite cannot store, events still get their numbers, are marked `stored: false`, and wait in memory
until it can. The mark remembers the highest number given out, and what is unfinished. If even that
cannot be written, numbering goes on under a new journal id, so no (id, seq) is reused. identity.py does
the same for a journal that may have been restored from a copy.
"""

import itertools
import logging
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from sensor.config.service import JournalSettings
from sensor.core.errors import SensorError
from sensor.core.events import ActorEvent, Alert, AlertEvent, E, Embedding, Event, new_id, pack, stamp, unpack
from sensor.core.unfinished import Unfinished
from sensor.storage import outages, retention, schema, tags
from sensor.storage.attendance import Attendance, participations
from sensor.storage.event_ages import EventAges
from sensor.storage.identity import Identity
from sensor.storage.mark import read_mark, reserve_mark, write_mark
from sensor.storage.run_clock import LossWarning

log = logging.getLogger(__name__)

MAX_WAITING = 20_000  # unstored events kept in memory
DAMAGE = (sqlite3.Error, ValueError, TypeError)  # what reading a bad file raises
CHECK_AT_START_BYTES = 64 * 2**20  # checking a larger journal would delay the start; `doctor` does that
REOPENING_SHARE = 0.05  # of the time; a migration that finds the disk full may have taken seconds


@dataclass(frozen=True)
class Page:
    journal: str
    first_id: str  # it tells one journal from another, and stays when `journal` changes
    newest: int
    events: list[Event]


@dataclass(frozen=True)
class JournalEntry:
    event: Event
    embedding: Embedding | None
    participations: Sequence[tags.Participation] = ()

    def insert(self, database: sqlite3.Connection, clock: Event | None = None) -> None:
        schema.insert(database, self.event, clock)
        tags.insert_participations(database, self.participations)
        if self.embedding is not None:
            database.execute("INSERT INTO embeddings VALUES (?, ?, ?)", (self.event.seq, *self.embedding))


class Journal:
    """Any thread may read and call `amending`. Only the process that has locked the data folder may write events."""

    def __init__(
        self,
        folder: Path,
        sensor: str,
        limits: JournalSettings,
        live: bool = False,
        progress: schema.Progress | None = None,
    ) -> None:
        """Only the daemon's events are `live`. Others are marked `analyzed`, so that they never raise an alert."""
        self._origin = {} if live else {"analyzed": True}
        self._folder, self._progress = folder, progress
        self._path = folder / schema.FILE_NAME
        self._sensor = sensor
        self.limits = limits
        self._lock = threading.RLock()
        self._waiting: deque[JournalEntry] = deque(maxlen=MAX_WAITING)
        self._database: sqlite3.Connection | None = None
        self._ages: EventAges | None = None  # for as long as there is a database
        self._identity: Identity | None = None  # likewise
        # Each gives the seq up to which some outputs have delivered a journal, by its first id.
        # Later events do not expire by age.
        self.deliveries: list[Callable[[str], float]] = []
        self._listeners: list[Callable[[Event], None]] = []
        self._damaged = self._read_only = False
        self.unfinished = Unfinished()
        self._stored_unfinished: dict[str, Event] | None = None  # its entries as they were last stored
        self._left_over: dict[str, Event] = {}  # by an earlier run, and found too late for this one to end
        self._cameras: set[str] = set()  # that the mark has room for
        self._reopen_at = 0.0
        self._retention = retention.Retention()
        self.amendments = 0  # counts them, so that every console hears of another's
        self.problem: str | None = None
        self._lost = 0  # events that went out, and can no longer be stored
        self.loss = LossWarning()
        self.id, self.seq = new_id(), 0
        self.first_id = self.id  # the one that its file is known by, which stays when `id` changes
        self._starting = True
        self._open()
        if self._database is None and not self._damaged:
            self._open_read_only()
        self._starting = False
        self._watch_stamp = outages.WatchStamp(folder)
        with suppress(SensorError), self.amending() as database:
            outages.note_stop(database, self._watch_stamp.last)
        self._inherited = {owner_id(event) for event in self.unfinished.entries.values()}
        self._attendance = Attendance(self.unfinished)

    def is_news(self, event: Event) -> bool:
        """Says whether the outputs should send an event. Only an earlier release marked events as `trial`."""
        return not (event.analyzed or event.trial)

    def append(self, event: E, embedding: Embedding | None = None) -> E:
        """Returns the event as it is to be published."""
        # The end of an earlier run's episode or actor belongs to that run.
        if owner_id(event) not in self._inherited:
            event = replace(event, **self._origin)
        with self._lock:
            stamped = stamp(event, self._sensor, self.id, self.seq + 1, time.time())
            entry = JournalEntry(stamped, embedding, self._attendance.note(stamped))
            self.unfinished.note(event)
            if self._ages and event.camera not in self._cameras and reserve_mark(self._folder, len(self._cameras) + 1):
                self._cameras.add(event.camera)
            if self._ages:
                self._ages.note(stamped.seq, stamped.at_utc)
            if self.problem is None and self._store([entry]):
                self.seq += 1
                return self._announce(stamped)
            if self._database is not None and not self._write_mark(self.seq + 1):
                self._detach()
                stamped = stamp(event, self._sensor, self.id, 1, time.time())
                entry = JournalEntry(stamped, None)
            self._waiting.append(entry)
            self.seq += 1
            return self._announce(replace(stamped, stored=False))

    def hold(self, alert: Alert) -> None:
        """Keeps an alert that is not published yet, so that a crash cannot lose it. Appending it replaces that."""
        with self._lock:
            self.unfinished.entries[alert.alert] = alert
            if self._database is not None and (self.problem is not None or not self._store([])):
                self._write_mark(self.seq)

    @contextmanager
    def listening(self, listener: Callable[[Event], None]) -> Iterator[None]:
        """Calls `listener` with each new event, after `unfinished` has noted it and before anyone can read it."""
        with self._lock:
            self._listeners.append(listener)
        try:
            yield
        finally:
            with self._lock:
                self._listeners.remove(listener)

    def append_recording(self, key: str, told: Sequence[tuple[Event, Embedding | None]]) -> list[Event]:
        """Stores all of a recording's events, or none if it fails. They can be found again by `key`."""
        now = time.time()
        with self._lock:
            events = [
                stamp(replace(event, **self._origin), self._sensor, self.id, seq, now)
                for seq, (event, _) in enumerate(told, self.seq + 1)
            ]
            with self.amending() as database:
                for event, (_, embedding), actors in zip(events, told, participations(events), strict=True):
                    JournalEntry(event, embedding, actors).insert(database, clock=events[-1])
                    tags.insert(database, event.seq, [("recording", key)])
                database.execute("UPDATE journal SET last_seq = ?", (self.seq + len(events),))
            self.seq += len(events)
            if self._ages and events:
                for event in (events[0], events[-1]):
                    self._ages.note(event.seq, time.time())
        return events

    def after(self, seq: int, limit: int) -> Page:
        """Returns the next events that still exist. Their numbers skip those that expired or were never stored."""
        with self._lock:
            events = list(itertools.islice(self._read(seq), limit))
            waiting = (replace(entry.event, stored=False) for entry in self._waiting if entry.event.seq > seq)
            return Page(self.id, self.first_id, self.seq, [*events, *itertools.islice(waiting, limit - len(events))])

    def earlier_ids(self) -> dict[str, int]:
        """Returns the ids that this journal had before, the oldest first, each with its last seq."""
        with self._lock:
            return self._identity.earlier() if self._identity else {}

    def unstored(self, seq: int) -> list[JournalEntry]:
        """Returns the events after `seq` that could not be stored yet, and wait in memory."""
        with self._lock:
            waiting = [entry for entry in self._waiting if entry.event.seq > seq]
        return [JournalEntry(replace(entry.event, stored=False), None, entry.participations) for entry in waiting]

    def participants(self, camera: str, proposal: str) -> list[ActorEvent]:
        """Returns the actors of a proposal that has no final name yet. Those of other proposals are in the database."""
        with self._lock:
            return self._attendance.so_far(camera, proposal)

    @contextmanager
    def amending(self) -> Iterator[sqlite3.Connection]:
        """Opens a transaction for what is kept beside the events, such as reviews. Nothing expires meanwhile."""
        with self._lock:
            if self._database is None or self.problem:
                raise SensorError(self.problem or "the sensor is stopping; try again once it is back")
            try:
                with self._database as database:
                    yield database
            except sqlite3.Error as error:
                raise SensorError(f"cannot write {self._path}: {error}; free some disk space") from None
            self.amendments += 1

    def note_watching(self) -> None:
        """Call every second or so while pictures are looked at. A break in that is an outage of all cameras."""
        if pause := self._watch_stamp.touch():
            with suppress(SensorError), self.amending() as database:
                outages.note_pause(database, *pause)

    def maintain(self) -> None:
        """Call every second or so: stores what had to wait, and expires a bounded number of old events."""
        with self._lock:
            if self._damaged:
                return
            if self._database is None or self._ages is None:
                self._open()
                return
            self._ages.save_if_due()
            if not self._path.exists():
                self._report(f"{self._path} was removed; restart to begin a new journal")
                self._damaged = True
            elif self.problem is not None:
                self._catch_up()
            elif self._record_identity():
                try:
                    self._retention.expire(self._database, self.limits, self._ages, self._delivered())
                except DAMAGE as error:
                    self._fail(error)

    def count_beyond(self, limits: JournalSettings) -> int:
        """Estimates how many events would expire under these limits."""
        with self._lock, suppress(*DAMAGE):  # `maintain` reports it
            if self._database and self._ages:
                return self._retention.count(self._database, limits, self._ages, self._delivered())
        return 0

    def close(self) -> None:
        with self._lock:
            if self.problem is not None:
                self.maintain()
            if self.problem is None:
                self._record_identity(now=True)
            if self._ages:
                self._ages.save()
            if self._database is not None:
                self._database.close()
                self._database = self._ages = self._identity = None

    def _announce(self, event: E) -> E:
        for listener in self._listeners if self.is_news(event) else ():
            listener(event)
        return event

    def _delivered(self) -> float:
        return min((seq(self.first_id) for seq in self.deliveries), default=self.seq)

    def _open(self) -> None:
        try:
            self._attach(schema.open_for_writing(self._folder, self._progress))
            self.problem = None
            self._record_identity()
        except DAMAGE as error:
            self._fail(error)

    def _record_identity(self, now: bool = False) -> bool:
        """Stores the journal's identity if that is due, and returns False if it cannot be stored."""
        try:
            if self._database and self._identity and (now or self._identity.is_due()):
                self._identity.record(self._database)
        except sqlite3.Error as error:
            self._fail(error)
            return False
        return True

    def _open_read_only(self) -> None:
        """On a full disk SQLite cannot make its side files. The id, the numbering and replay need not wait for them."""
        with suppress(*DAMAGE):
            if database := schema.open_frozen(self._folder):
                self._attach(database)
                self._read_only = True

    def _attach(self, database: sqlite3.Connection) -> None:
        try:
            small = self._path.stat().st_size < CHECK_AT_START_BYTES
            journal, seq, unfinished = _checked_state(database, thorough=small)
            mark = read_mark(self._folder, journal)
            self._ages = EventAges(self._folder, database, journal, max(seq, mark.seq))
            self._identity = Identity(self._folder, database, journal, max(seq, mark.seq))
        except BaseException:
            database.close()
            raise
        if self._stored_unfinished is None:
            self._stored_unfinished = unfinished
            newer = mark.unfinished if mark.seq > seq else None
            found = self.unfinished.entries if self._starting else self._left_over
            found.update(unfinished if newer is None else newer)
        self._database, self.seq = database, max(seq, mark.seq)
        self.first_id, self.id = journal, self._identity.current
        if lost := self.seq - seq + len(self._waiting):
            log.warning("%d event(s) went out while the journal could not store them, and are lost", lost)
            self._lost += lost
            self.loss = LossWarning(f"journal: {self._lost} event(s) were never stored")
        self._waiting.clear()
        self._write_mark(self.seq)
        reserve_mark(self._folder, cameras=1)

    def _catch_up(self) -> None:
        """Stores the waiting events in batches, so that finding the disk still full costs little."""
        if (self._read_only and not self._reopen()) or not self._record_identity():
            return
        while self._store(batch := list(itertools.islice(self._waiting, retention.BATCH))):
            for _ in batch:
                self._waiting.popleft()
            if not self._waiting:
                log.info("the journal stores events again, and has caught up")
                self.problem = None
                return

    def _reopen(self) -> bool:
        assert self._database is not None
        if (began := time.monotonic()) < self._reopen_at:
            return False
        try:
            database = schema.open_for_writing(self._folder, self._progress)
        except DAMAGE as error:
            self._fail(error)
            if (spent := time.monotonic() - began) > schema.BUSY_SECONDS:
                self._reopen_at = began + spent / REOPENING_SHARE
            return False
        self._database.close()
        self._database, self._read_only = database, False
        return True

    def _store(self, entries: list[JournalEntry]) -> bool:
        assert self._database is not None
        unfinished = self._left_over | self.unfinished.entries
        try:
            with self._database as database:
                for entry in entries:
                    entry.insert(database)
                _store_unfinished(database, self._stored_unfinished or {}, unfinished)
                newest = entries[-1].event.seq if entries else self.seq
                database.execute("UPDATE journal SET last_seq = ?", (newest,))
        except sqlite3.Error as error:
            self._fail(error)
            return False
        self._stored_unfinished = unfinished
        return True

    def _read(self, seq: int) -> Iterator[Event]:
        if self._database is None or self._identity is None:
            return
        try:
            for *columns, body in self._database.execute("SELECT * FROM events WHERE seq > ? ORDER BY seq", (seq,)):
                try:
                    event = unpack(body)
                    # SQLite does not notice damage inside a value.
                    if schema.columns(event) != columns or event.journal not in self._identity:
                        raise ValueError(f"event {columns[0]} is garbled")
                except (ValueError, TypeError) as error:
                    self._fail(error)
                else:
                    yield event
        except DAMAGE as error:
            self._fail(error)

    def _write_mark(self, seq: int) -> bool:
        return write_mark(self._folder, self.first_id, seq, self._left_over | self.unfinished.entries)

    def _detach(self) -> None:
        assert self._database is not None
        self._database.close()
        self._database, self._read_only, self.id, self.seq = None, False, new_id(), 0
        self._ages, self._identity, self.first_id = None, None, self.id
        self._waiting.clear()

    def _fail(self, error: Exception) -> None:
        # The plain code is for such things as a column that has gone missing.
        if isinstance(error, sqlite3.OperationalError) and getattr(error, "sqlite_errorcode", 0) > sqlite3.SQLITE_ERROR:
            self._report(f"cannot write {self._path}: {error}; free some disk space, and check the folder's owner")
        else:
            self._damaged = True  # writing on could destroy what can still be recovered
            self._report(f"{self._path} is damaged ({error}); stop the sensor and move that file away to start anew")

    def _report(self, problem: str) -> None:
        if self.problem is None:
            log.error("%s", problem)
        self.problem = problem


def _checked_state(database: sqlite3.Connection, thorough: bool) -> tuple[str, int, dict[str, Event]]:
    """Returns the journal's id, its newest seq, and what is unfinished. Raises ValueError if they are damaged."""
    if thorough and database.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
        raise ValueError("it fails SQLite's check")
    query = "SELECT id, max(last_seq, (SELECT ifnull(max(seq), 0) FROM events)) FROM journal"
    journal, seq = database.execute(query).fetchone()
    unfinished = {key: unpack(body) for key, body in database.execute("SELECT id, body FROM unfinished")}
    if not (isinstance(journal, str) and isinstance(seq, int)):
        raise ValueError("its records are garbled")
    return journal, seq, unfinished


def owner_id(event: Event) -> str | None:
    """Returns the id of the episode, the actor or the alert that an event is part of."""
    if isinstance(event, AlertEvent):
        return event.alert
    return event.actor if isinstance(event, ActorEvent) else getattr(event, "episode", None)


def _store_unfinished(database: sqlite3.Connection, before: dict[str, Event], now: dict[str, Event]) -> None:
    """Writes the difference of two states, which is right even if the events between them were never stored."""
    database.executemany("DELETE FROM unfinished WHERE id = ?", [(key,) for key in before.keys() - now.keys()])
    changed = [(key, pack(event)) for key, event in now.items() if event is not before.get(key)]
    database.executemany("INSERT OR REPLACE INTO unfinished VALUES (?, ?)", changed)
