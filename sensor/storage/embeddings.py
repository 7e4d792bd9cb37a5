"""Reads the stored embeddings back from the journal. It works beside a running daemon."""

import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sensor.core.events import Event, unpack

BATCH = 384  # embeddings; few enough for the processor's cache once they are unpacked


@dataclass(frozen=True)
class Filter:
    cameras: Sequence[str] = ()  # all of them, if empty
    since: float | None = None  # Unix times
    until: float | None = None
    kind: str | None = None
    zone: str | None = None


def newest_space(database: sqlite3.Connection, prefix: str = "") -> str | None:
    query = "SELECT space FROM embeddings WHERE substr(space, 1, ?) = ? ORDER BY seq DESC LIMIT 1"
    return next((space for (space,) in database.execute(query, (len(prefix), prefix))), None)


def batches(database: sqlite3.Connection, space: str, only: Filter) -> Iterator[list[tuple[int, bytes]]]:
    """Yields each `seq` with its record, oldest first, since a disk reads several times as quickly forwards."""
    tests: list[str] = []
    values: list[Any] = []
    for test, time in (("end >= ?", only.since), ("start < ?", only.until)):
        if time is not None:
            tests.append(test)
            values.append(time)
    for name, value in (("kind", only.kind), ("zone", only.zone)):
        if value is not None:
            tests.append("seq IN (SELECT seq FROM tags WHERE name = ? AND value = ?)")
            values += name, value
    if only.cameras:
        tests.append(f"camera IN ({', '.join('?' * len(only.cameras))})")
        values += only.cameras
    chosen = f"AND seq IN (SELECT seq FROM spans WHERE type = 'labeled' AND {' AND '.join(tests)})" if tests else ""
    query = f"SELECT seq, vector FROM embeddings WHERE space = ? {chosen} ORDER BY seq"
    cursor = database.execute(query, (space, *values))
    while rows := cursor.fetchmany(BATCH):
        yield rows


def records(database: sqlite3.Connection, space: str, seqs: Sequence[int]) -> dict[int, bytes]:
    """Of those that have one."""
    query = "SELECT vector FROM embeddings WHERE seq = ? AND space = ?"
    return {seq: record for seq in seqs for (record,) in database.execute(query, (seq, space))}


def event(database: sqlite3.Connection, seq: int) -> Event:
    return unpack(database.execute("SELECT body FROM events WHERE seq = ?", (seq,)).fetchone()[0])
