"""Keeps the journal within its age and size, oldest events first. Those of pinned alerts stay."""

import bisect
import itertools
import math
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
        too_large = self._excess_share(database, limits) > 0

        def is_due(row: tuple[int, float]) -> bool:
            return too_large or (row[0] <= delivered and ages.age(*row) > limits.max_days * DAY)

        query = "SELECT seq, at_utc FROM events WHERE seq > ? ORDER BY seq LIMIT ?"
        with closing(database.execute(query, (self._passed, BATCH))) as oldest:
            due = list(itertools.takewhile(is_due, oldest))
        if due:
            self._remove(database, due)
            if not self._spared_bytes:
                ages.forget_before(self._passed + 1)

    def count(self, database: sqlite3.Connection, limits: JournalSettings, ages: EventAges, delivered: float) -> int:
        """About how many `expire` would remove in the end. It reads only a few rows, however many there are."""
        query = (
            "SELECT (SELECT min(seq) FROM events WHERE seq > max(?, (SELECT seq FROM expiry))), max(seq) FROM events"
        )
        first, last = database.execute(query, (self._passed,)).fetchone()
        seqs = range(first, last + 1) if first else range(0)

        def stays(seq: int) -> bool:
            row = database.execute(
                "SELECT seq, at_utc FROM events WHERE seq >= ? ORDER BY seq LIMIT 1", (seq,)
            ).fetchone()
            return bool(row[0] > delivered or ages.age(*row) <= limits.max_days * DAY)

        return max(
            bisect.bisect_left(seqs, True, key=stays), math.ceil(len(seqs) * self._excess_share(database, limits))
        )

    def _excess_share(self, database: sqlite3.Connection, limits: JournalSettings) -> float:
        """The part of the journal that is beyond its size."""
        pages, free, page_size = (
            database.execute(f"PRAGMA {name}").fetchone()[0] for name in ("page_count", "freelist_count", "page_size")
        )
        cap = limits.max_mb * 1e6
        allowed = max(cap, self._spared_bytes + (1 - PINNED_SHARE) * cap)
        return float(max(0.0, 1 - allowed / ((pages - free) * page_size)))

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
