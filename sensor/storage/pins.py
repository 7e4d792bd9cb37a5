"""What retention leaves of a pinned alert: all that its camera told of, and recorded, during a bounded stretch."""

import sqlite3
from typing import NamedTuple

MAX_PINS = 200
PINNED_SHARE = 0.5  # of `journal.max_mb` and `media.max_mb`; the rest is always there for what is new
BEFORE_SECONDS, AFTER_SECONDS = 300.0, 1500.0  # around the moment that fired; an alert may stand for days


class Pin(NamedTuple):
    alert: str
    camera: str
    start: float  # Unix time
    end: float

    def covers(self, camera: str, start: float, end: float) -> bool:
        return camera == self.camera and start <= self.end and end >= self.start


def pins(database: sqlite3.Connection) -> list[Pin]:
    # An alert of a recording has ended long before it is stored.
    query = """
        SELECT value, spans.camera, max(start, min(at_utc, end) - ?), min(end, at_utc + ?)
        FROM reviews CROSS JOIN spans USING (seq) CROSS JOIN events USING (seq) CROSS JOIN tags USING (seq)
        WHERE pinned AND name = 'alert'"""
    return [Pin(*row) for row in database.execute(query, (BEFORE_SECONDS, AFTER_SECONDS))]
