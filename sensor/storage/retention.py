"""Keeps the journal within its age and size, oldest events first. Those of pinned alerts stay."""

import itertools
import sqlite3
from contextlib import closing

from sensor.config.service import JournalSettings
from sensor.storage import outages
from sensor.storage.elapsed import DAY
from sensor.storage.event_ages import EventAges
from sensor.storage.pins import PINNED_SHARE, Pin, pins

BATCH = 500  # events; a call stays short, so that it never holds up a live event
# About what an event takes, with its rows in other tables.
_BYTES = "600 + 2 * length(body) + ifnull((SELECT 2 * length(vector) FROM embeddings WHERE seq = events.seq), 0)"


class Retention:
    def __init__(self) -> None:
        self._pins: list[Pin] = []
        self._passed = 0  # up to this seq, only pinned events are left
        self._spared_bytes = 0

    def expire(self, database: sqlite3.Connection, limits: JournalSettings, ages: EventAges, delivered: float) -> None:
        """Only the size takes events beyond `delivered`."""
        before, self._pins = self._pins, pins(database)
        if not set(before) <= set(self._pins):
            self._passed = self._spared_bytes = 0
        pages, free, page_size = (
            database.execute(f"PRAGMA {name}").fetchone()[0] for name in ("page_count", "freelist_count", "page_size")
        )
        cap = limits.max_mb * 1e6
        too_large = (pages - free) * page_size > max(cap, self._spared_bytes + (1 - PINNED_SHARE) * cap)

        def is_due(row: tuple[int, float]) -> bool:
            return too_large or (row[0] <= delivered and ages.age(*row) > limits.max_days * DAY)

        query = "SELECT seq, at_utc FROM events WHERE seq > ? ORDER BY seq LIMIT ?"
        with closing(database.execute(query, (self._passed, BATCH))) as oldest:
            due = list(itertools.takewhile(is_due, oldest))
        if due:
            self._remove(database, due)
            if not self._spared_bytes:
                ages.forget_before(self._passed + 1)

    def _remove(self, database: sqlite3.Connection, due: list[tuple[int, float]]) -> None:
        query = f"""
            SELECT seq, spans.camera, start, end, {_BYTES} FROM spans JOIN events USING (seq)
            WHERE seq BETWEEN ? AND ?"""
        rows = database.execute(query, (due[0][0], due[-1][0])) if self._pins else ()
        spared = {seq: size for seq, *where, size in rows if any(pin.covers(*where) for pin in self._pins)}
        if going := [(seq,) for seq, _ in due if seq not in spared]:
            with database:
                database.executemany("DELETE FROM events WHERE seq = ?", going)
                database.execute("UPDATE expiry SET seq = max(seq, ?)", going[-1])
                outages.forget_before(database, min(at_utc for _, at_utc in due))
        self._passed, self._spared_bytes = due[-1][0], self._spared_bytes + sum(spared.values())
