"""Questions about the past, put to the journal through a read-only connection of their own."""

import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sensor.core.errors import SensorError
from sensor.core.events import ActorEvent, EpisodeEvent, Event, Gone, Labeled, unpack
from sensor.storage import schema, tags
from sensor.storage.journal import Entry, Journal

MAX_UNSTORED = 2000
LAST_SEQ = 2**63 - 1

Position = tuple[float, int]  # an event's at_utc and seq


@dataclass(frozen=True)
class Selection:
    camera: str | None = None
    action: str | None = None
    since: float | None = None  # Unix time
    until: float | None = None
    kind: str | None = None  # or a class
    zone: str | None = None

    def sql(self, row: str = "events") -> str:
        """Its parameters are this object's fields."""
        tests = {"camera": "camera = :camera", "since": "at_utc >= :since", "until": "at_utc < :until"}
        tests |= {name: tags.has(name, row) for name in ("action", "kind", "zone")}
        return "".join(f" AND {test}" for key, test in tests.items() if getattr(self, key) is not None)

    def admits(
        self, camera: str, start_utc: float, actions: Collection[str], kinds: Collection[str], zones: Collection[str]
    ) -> bool:
        """The same for what is still going on."""
        tests = ((self.camera, [camera]), (self.action, actions), (self.kind, kinds), (self.zone, zones))
        in_time = self.until is None or start_utc < self.until
        return in_time and all(wanted is None or wanted in values for wanted, values in tests)


class Past:
    def __init__(self, databases: list[sqlite3.Connection]) -> None:
        self._databases = databases

    def latest_of_episodes(self, chosen: Selection, before: Position | None, limit: int) -> list[Labeled]:
        """Each episode's last `labeled` event among the chosen, newest first."""
        query = f"""
            SELECT body FROM events AS this INDEXED BY events_by_type
            WHERE type = 'labeled' {chosen.sql("this")} AND (at_utc, seq) < (:time, :seq) AND NOT EXISTS (
                SELECT 1 FROM events INDEXED BY events_by_episode
                WHERE episode = this.episode AND seq > this.seq AND type = 'labeled' {chosen.sql()}
            ) ORDER BY at_utc DESC, seq DESC LIMIT :limit"""
        return self.newest(query, chosen, before, limit)

    def departures(self, chosen: Selection, before: Position | None, limit: int) -> list[Gone]:
        """Newest first."""
        query = f"""
            SELECT body FROM events INDEXED BY events_by_type
            WHERE type = 'gone' {chosen.sql()} AND (at_utc, seq) < (:time, :seq)
            ORDER BY at_utc DESC, seq DESC LIMIT :limit"""
        return self.newest(query, chosen, before, limit)

    def first_and_last_of(self, actor: str) -> list[ActorEvent]:
        """No event, if they have all expired."""
        own = "FROM tags WHERE name = 'actor' AND value = :actor"
        query = f"SELECT body FROM events WHERE seq IN ((SELECT min(seq) {own}), (SELECT max(seq) {own}))"
        events = self.events(query, actor=actor)
        return events[:1] + events[-1:]

    def episodes_of(self, actor: str, limit: int) -> list[str]:
        """The latest that it took part in, oldest first."""
        query = """
            SELECT max(seq), episode FROM tags JOIN events USING (seq) WHERE name = 'participant' AND value = :actor
            GROUP BY episode ORDER BY 1 DESC LIMIT :limit"""
        rows = sorted(self._rows(query, actor=actor, limit=limit))
        return list(dict.fromkeys(episode for _, episode in rows))[-limit:]

    def tagged(self, seq: int, name: str) -> list[str]:
        query = "SELECT value FROM tags WHERE seq = :seq AND name = :name"
        return [value for (value,) in self._rows(query, seq=seq, name=name)]

    def episode_after(self, episode: str, seq: int, limit: int) -> list[EpisodeEvent]:
        query = "SELECT body FROM events WHERE episode = :episode AND seq > :seq ORDER BY seq LIMIT :limit"
        return self.events(query, episode=episode, seq=seq, limit=limit)[:limit]

    def episode_up_to(self, episode: str, seq: int, limit: int) -> list[EpisodeEvent]:
        query = "SELECT body FROM events WHERE episode = :episode AND seq <= :seq ORDER BY seq DESC LIMIT :limit"
        return self.events(query, episode=episode, seq=seq, limit=limit)[-limit:]

    def actions_in(self, episode: str) -> Counter[str]:
        query = """
            SELECT value, count(*) FROM events CROSS JOIN tags USING (seq)
            WHERE episode = :episode AND +type = 'labeled' AND name = 'action' GROUP BY 1"""
        counts: Counter[str] = Counter()
        for action, count in self._rows(query, episode=episode):
            counts[action] += count
        return counts

    def oldest(self) -> float | None:
        query = "SELECT at_utc FROM events WHERE type = 'labeled' ORDER BY at_utc LIMIT 1"
        return min((row[0] for row in self._rows(query)), default=None)

    def first_time(self) -> float | None:
        """Of an event of any type."""
        return min((row[0] for row in self._rows("SELECT at_utc FROM events ORDER BY seq LIMIT 1")), default=None)

    def cameras(self) -> set[str]:
        return {camera for (camera,) in self._rows("SELECT DISTINCT camera FROM events WHERE type = 'labeled'")}

    def values(self, name: str) -> set[str]:
        """That occur for a tag."""
        return {value for (value,) in self._rows("SELECT DISTINCT value FROM tags WHERE name = :name", name=name)}

    def counts(self, chosen: Selection, width: float) -> list[tuple[str, int, int, int]]:
        """Camera, number of the bin counted from `since`, proposals, and how many of them have an action."""
        query = f"""
            SELECT camera, CAST((at_utc - :since) / :width AS INTEGER), count(*), count(action)
            FROM events WHERE type = 'labeled' {chosen.sql()} GROUP BY 1, 2"""
        return self._rows(query, **vars(chosen), width=width)

    def page(self, chosen: Selection, event_type: str | None, after: int, limit: int) -> list[Event]:
        query = f"""
            SELECT body FROM events NOT INDEXED
            WHERE seq > :after AND (:type IS NULL OR type = :type) {chosen.sql()} ORDER BY seq LIMIT :limit"""
        return self.events(query, **vars(chosen), type=event_type, after=after, limit=limit)[:limit]

    def newest(self, query: str, chosen: Selection, before: Position | None, limit: int, **more: object) -> list[Any]:
        time, seq = before or (float("inf"), 0)
        events = self.events(query, **vars(chosen), time=time, seq=seq, limit=limit, **more)
        return sorted(events, key=lambda event: (event.at_utc, event.seq), reverse=True)[:limit]

    def events(self, query: str, **parameters: object) -> list[Any]:
        """Of whichever types the query chooses."""
        return sorted((unpack(body) for (body,) in self._rows(query, **parameters)), key=lambda event: event.seq)

    def _rows(self, query: str, **parameters: object) -> list[Any]:
        return [row for database in self._databases for row in database.execute(query, parameters).fetchall()]


@contextmanager
def reading(folder: Path, journal: Journal) -> Iterator[Past]:
    """While the journal cannot store, the newest of the events that wait in memory are part of the past."""
    with ExitStack() as stack:
        databases, stored_seq = [], 0
        try:
            database = stack.enter_context(closing(schema.open_for_reading(folder)))
            database.execute("BEGIN")  # one view of the file, for all questions
            identifier, seq = database.execute("SELECT id, last_seq FROM journal").fetchone()
            if identifier == journal.id:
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


def _in_memory(entries: list[Entry]) -> sqlite3.Connection:
    database = sqlite3.connect(":memory:")
    database.executescript("".join(schema.MIGRATIONS))
    for entry in entries:
        entry.insert(database)
    return database
