"""The recordings of a folder in the journal. Each event is tagged with its recording's key."""

import sqlite3

from sensor.core.events import Event, unpack

_OWN = "FROM tags WHERE name = 'recording' AND value = :key"


def events_of(database: sqlite3.Connection, key: str) -> list[Event]:
    query = f"SELECT body FROM events WHERE seq IN (SELECT seq {_OWN}) ORDER BY seq"
    return [unpack(body) for (body,) in database.execute(query, {"key": key})]


def is_whole(database: sqlite3.Connection, key: str) -> bool:
    """Events expire oldest first, so none of its own has if the one before them is there."""
    query = f"SELECT 1 FROM expiry WHERE seq = 0 OR seq < (SELECT min(seq) {_OWN}) - 1"
    return database.execute(query, {"key": key}).fetchone() is not None


def last_beside(database: sqlite3.Connection, event: Event) -> Event | None:
    """The last event of the same recording."""
    key = "(SELECT value FROM tags WHERE seq = :seq AND name = 'recording')"
    query = f"SELECT body FROM events WHERE seq = (SELECT max(seq) {_OWN.replace(':key', key)})"
    return next((unpack(body) for (body,) in database.execute(query, {"seq": event.seq})), None)
