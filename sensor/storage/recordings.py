"""The recordings of a folder in the journal. Each event is tagged with its recording's key."""

import sqlite3
from pathlib import Path

from sensor.core.events import Event, unpack

_OWN = "FROM tags WHERE name = 'recording' AND value = :key"
UNEVENTFUL_FILE = "uneventful"


class Uneventful:
    """The keys of the recordings in which nothing happened. They have no event to be known by, so a file lists them."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / UNEVENTFUL_FILE
        self._keys = set(self._path.read_bytes().split()) if self._path.exists() else set()

    def __contains__(self, key: str) -> bool:
        return key.encode() in self._keys

    def add(self, key: str) -> None:
        if key not in self:
            with self._path.open("a") as file:
                file.write(f"\n{key}")  # a line that a crash cut short spoils no other
            self._keys.add(key.encode())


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
