"""Questions about the past, put to the journal through a read-only connection of their own."""

import json
import math
import sqlite3
import time
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sensor.core.errors import SensorError
from sensor.core.events import ActorEvent, EpisodeEvent, Event, unpack
from sensor.storage import schema, spans, tags
from sensor.storage.journal import Journal, JournalEntry

MAX_UNSTORED = 2000  # events that wait for the disk, of which only the newest are shown
LAST_SEQ = 2**63 - 1
IN_PERIOD = "end >= :earliest AND start < :latest"

Position = tuple[float, int]  # a time and a seq
Bins = tuple[str, int, int, int, int]  # camera, first bin, last bin, events, and events with an action


@dataclass(frozen=True)
class Selection:
    camera: str | None = None
    action: str | None = None
    since: float | None = None  # Unix time; the period finds whatever overlaps it
    until: float | None = None
    kind: str | None = None  # or a class
    zone: str | None = None
    withheld: bool = False  # only what has a phrase withheld; `action` is then that phrase

    def parameters(self) -> dict[str, Any]:
        return vars(self) | {"earliest": self.since or 0.0, "latest": math.inf if self.until is None else self.until}

    def tags(self) -> dict[str, str]:
        """Returns the names of the tags that an event must have, each with the field that holds its value."""
        wanted = {name: name for name in ("action", "kind", "zone") if getattr(self, name) is not None}
        if self.withheld:
            wanted["withheld"] = wanted.pop("action", "action")
        return wanted

    def tags_sql(self, row: str) -> str:
        return "".join(f" AND {tags.has(name, row, key)}" for name, key in self.tags().items())

    def sql(self, row: str = "events") -> str:
        """Returns the SQL conditions that test a row of `events` or of `spans` against this selection."""
        tests = " AND camera = :camera" * (self.camera is not None) + self.tags_sql(row)
        if row == "spans":
            return f" AND {IN_PERIOD} {tests}"
        timed = self.since is not None or self.until is not None
        return f" AND EXISTS (SELECT 1 FROM spans WHERE seq = {row}.seq AND {IN_PERIOD})" * timed + tests

    def admits(self, camera: str, start_utc: float, end_utc: float | None, **values: Collection[str]) -> bool:
        """Tests something that is not stored yet against this selection, given its `values` for each tag."""
        period = self.parameters()
        if self.camera not in (None, camera) or start_utc >= period["latest"]:
            return False
        wanted = ((getattr(self, key), values.get(name, ())) for name, key in self.tags().items())
        in_time = (end_utc or time.time()) >= period["earliest"]
        return in_time and all(found and value in (None, *found) for value, found in wanted)


class Past:
    def __init__(self, databases: list[sqlite3.Connection]) -> None:
        self._databases = databases

    def departures(self, chosen: Selection, before: Position | None, limit: int) -> list[tuple[float, int, str]]:
        """Returns the end, the seq and the actor of each chosen `gone` event, the newest first."""
        query = f"""
            SELECT end, seq, (SELECT value FROM tags WHERE seq = spans.seq AND name = 'actor') FROM spans
            WHERE type = 'gone' {chosen.sql("spans")} AND (end, seq) < (:end, :seq)
            ORDER BY end DESC, seq DESC LIMIT :limit"""
        end, seq = before or (math.inf, 0)
        return sorted(self.rows(query, **chosen.parameters(), end=end, seq=seq, limit=limit), reverse=True)[:limit]

    def clock(self, event: Event) -> Event:
        """Returns the event by whose clock this one's times of day are reckoned, if it has none of its own."""
        clocks = (spans.clock_of(database, event) for database in self._databases)
        return min((clock for clock in clocks if clock is not event), key=lambda clock: clock.seq, default=event)

    def times(self, event: Event) -> dict[str, float | None]:
        """Returns the `start_utc` and `end_utc` by which an event is found in a period."""
        return spans.times(event, self.clock(event))

    def numbered(self, seqs: list[int]) -> list[Any]:
        query = "SELECT body FROM events WHERE seq IN (SELECT value FROM json_each(:seqs))"
        return self.events(query, seqs=json.dumps(seqs))

    def first_and_last_of(self, actor: str) -> list[ActorEvent]:
        """Returns an actor's first and last events, or an empty list if they have all expired."""
        own = "FROM tags WHERE name = 'actor' AND value = :actor"
        query = f"SELECT body FROM events WHERE seq IN ((SELECT min(seq) {own}), (SELECT max(seq) {own}))"
        events = self.events(query, actor=actor)
        return events[:1] + events[-1:]

    def episodes_of(self, actor: str, limit: int) -> list[str]:
        """Returns the latest episodes that an actor took part in, the oldest first."""
        query = """
            SELECT max(seq), episode FROM tags JOIN events USING (seq) WHERE name = 'participant' AND value = :actor
            GROUP BY episode ORDER BY 1 DESC LIMIT :limit"""
        rows = sorted(self.rows(query, actor=actor, limit=limit))
        return list(dict.fromkeys(episode for _, episode in rows))[-limit:]

    def tagged(self, seq: int, name: str) -> list[str]:
        query = "SELECT value FROM tags WHERE seq = :seq AND name = :name"
        return [value for (value,) in self.rows(query, seq=seq, name=name)]

    def episode_after(self, episode: str, seq: int, limit: int) -> list[EpisodeEvent]:
        query = "SELECT body FROM events WHERE episode = :episode AND seq > :seq ORDER BY seq LIMIT :limit"
        return self.events(query, episode=episode, seq=seq, limit=limit)[:limit]

    def episode_up_to(self, episode: str, seq: int, limit: int) -> list[EpisodeEvent]:
        query = "SELECT body FROM events WHERE episode = :episode AND seq <= :seq ORDER BY seq DESC LIMIT :limit"
        return self.events(query, episode=episode, seq=seq, limit=limit)[-limit:]

    def oldest(self) -> float | None:
        """Returns when the first proposal began. Those that only a pin has kept do not count."""
        query = "SELECT start FROM spans WHERE type = 'labeled' AND seq > (SELECT seq FROM expiry) ORDER BY end LIMIT 1"
        return min((row[0] for row in self.rows(query)), default=None)

    def newest(self) -> float | None:
        """Returns when the last proposal or alert ended."""
        query = "SELECT end FROM spans WHERE type = :type ORDER BY end DESC LIMIT 1"
        return max((row[0] for each in ("labeled", "alert") for row in self.rows(query, type=each)), default=None)

    def first_time(self) -> float | None:
        """Returns the time from which on no event has expired."""
        query = "SELECT at_utc FROM events WHERE seq > (SELECT seq FROM expiry) ORDER BY seq LIMIT 1"
        return min((row[0] for row in self.rows(query)), default=None)

    def cameras(self) -> set[str]:
        return {camera for (camera,) in self.rows("SELECT DISTINCT camera FROM events WHERE type = 'labeled'")}

    def values(self, name: str) -> set[str]:
        """Returns all values that a tag has in the journal."""
        return {value for (value,) in self.rows("SELECT DISTINCT value FROM tags WHERE name = :name", name=name)}

    def counts(self, chosen: Selection, event_type: str, width: float, test: str = "", /, **values: Any) -> list[Bins]:
        """Counts the chosen events in time bins. `test` is a further SQL condition, with its `values`."""
        query = f"""
            SELECT camera, CAST((max(start, :since) - :since) / :width AS INTEGER),
                CAST((min(end, :until) - :since) / :width AS INTEGER), count(*), sum(named)
            FROM spans WHERE type = :type {chosen.sql("spans")} {test} GROUP BY 1, 2, 3"""
        return self.rows(query, **chosen.parameters() | values, type=event_type, width=width)

    def count(self, chosen: Selection, event_type: str) -> int:
        among = " AND seq IN (SELECT seq FROM tags WHERE name = 'withheld')" * chosen.withheld  # there are few
        query = f"SELECT count(*) FROM spans WHERE +type = :type {among} {chosen.sql('spans')}"
        return sum(count for (count,) in self.rows(query, **chosen.parameters(), type=event_type))

    def outages(self, camera: str, since: float, until: float) -> list[tuple[float, float, str]]:
        """Returns the start, end and reason of each of a camera's outages, cut to the period."""
        query = """
            SELECT max(start, :since), min(ifnull(end, :until), :until), reason FROM outages
            WHERE camera = :camera AND start < :until AND ifnull(end, :until) > :since ORDER BY start"""
        first_status = "SELECT min(end) FROM spans WHERE type = 'status' AND camera = ?"
        found: list[tuple[float, float, str]] = []
        for index, database in reversed(list(enumerate(self._databases))):
            # The events that wait in memory have the word from the camera's first status among them.
            begins = (database.execute(first_status, (camera,)).fetchone()[0] or math.inf) if index else since
            found[:0] = database.execute(query, {"camera": camera, "since": max(since, begins), "until": until})
            until = min(until, begins)
        return [outage for outage in found if outage[0] < outage[1]]

    def page(self, chosen: Selection, event_type: str | None, after: int, limit: int) -> list[Event]:
        query = f"""
            SELECT body FROM events NOT INDEXED
            WHERE seq > :after AND (:type IS NULL OR type = :type) {chosen.sql()} ORDER BY seq LIMIT :limit"""
        return self.events(query, **chosen.parameters(), type=event_type, after=after, limit=limit)[:limit]

    def events(self, query: str, **parameters: object) -> list[Any]:
        """Runs a query for stored events, and returns them decoded."""
        return sorted((unpack(body) for (body,) in self.rows(query, **parameters)), key=lambda event: event.seq)

    def rows(self, query: str, **parameters: object) -> list[Any]:
        return [row for cursor in self.cursors(query, **parameters) for row in cursor]

    def cursors(self, query: str, **parameters: object) -> list[sqlite3.Cursor]:
        return [database.execute(query, parameters) for database in self._databases]


@contextmanager
def reading(folder: Path, journal: Journal) -> Iterator[Past]:
    """Opens the past for reading. It includes the newest events that wait in memory while the journal cannot store."""
    with ExitStack() as stack:
        databases, stored_seq = [], 0
        try:
            database = stack.enter_context(closing(schema.open_for_reading(folder)))
            database.execute("BEGIN")  # one view of the file, for all questions
            identifier, seq = database.execute("SELECT id, last_seq FROM journal").fetchone()
            if identifier == journal.first_id:
                databases, stored_seq = [database], seq
        except (sqlite3.Error, SensorError) as error:
            if journal.problem is None:
                raise SensorError(f"cannot read the journal: {error}") from None
        if journal.problem is not None:
            unstored = journal.unstored(max(stored_seq, journal.seq - MAX_UNSTORED))
            databases.append(stack.enter_context(closing(_in_memory(unstored))))
        try:
            yield Past(databases)
        except sqlite3.Error as error:
            raise SensorError(f"cannot read the journal: {error}; 'action-sensor doctor' checks it") from None


def _in_memory(entries: list[JournalEntry]) -> sqlite3.Connection:
    database = sqlite3.connect(":memory:")
    database.executescript("".join(schema.MIGRATIONS))
    for entry in entries:
        entry.insert(database)
    return database
