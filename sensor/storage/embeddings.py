"""Reads the stored embeddings back from the journal. It works beside a running daemon."""

import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sensor.events import Event, unpack

BATCH = 256  # small enough for the processor's cache once it is unpacked


@dataclass(frozen=True)
class Filter:
    cameras: Sequence[str] = ()  # all of them, if empty
    since: float | None = None  # Unix times
    until: float | None = None


def spaces(database: sqlite3.Connection, among: int = 1000) -> list[str]:
    """Of the newest embeddings, newest first."""
    rows = database.execute("SELECT space FROM embeddings ORDER BY seq DESC LIMIT ?", (among,))
    return list(dict.fromkeys(space for (space,) in rows))


def batches(database: sqlite3.Connection, space: str, only: Filter) -> Iterator[list[tuple[int, bytes]]]:
    """Each `seq` with its record, newest first."""
    tests: list[str] = []
    values: list[Any] = []
    for test, time in (("at_utc >= ?", only.since), ("at_utc < ?", only.until)):
        if time is not None:
            tests.append(test)
            values.append(time)
    if only.cameras:
        tests.append(f"camera IN ({', '.join('?' * len(only.cameras))})")
        values += only.cameras
    chosen = f"AND seq IN (SELECT seq FROM events WHERE type = 'labeled' AND {' AND '.join(tests)})" if tests else ""
    query = f"SELECT seq, vector FROM embeddings WHERE space = ? {chosen} ORDER BY seq DESC"
    cursor = database.execute(query, (space, *values))
    while rows := cursor.fetchmany(BATCH):
        yield rows


def records(database: sqlite3.Connection, space: str, seqs: Sequence[int]) -> list[tuple[int, bytes]]:
    """Of those that have one."""
    query = "SELECT seq, vector FROM embeddings WHERE seq = ? AND space = ?"
    return [row for seq in seqs for row in database.execute(query, (seq, space))]


def event(database: sqlite3.Connection, seq: int) -> Event:
    return unpack(database.execute("SELECT body FROM events WHERE seq = ?", (seq,)).fetchone()[0])
