"""Keeps the journal within its age and size, oldest events first."""

import sqlite3

from sensor.config.service import JournalSettings

BATCH = 500  # a call stays short, so that it never holds up a live event


def expire(database: sqlite3.Connection, limits: JournalSettings, now: float) -> None:
    pages, free, page_size = (
        database.execute(f"PRAGMA {name}").fetchone()[0] for name in ("page_count", "freelist_count", "page_size")
    )
    oldest = "SELECT seq FROM events ORDER BY seq LIMIT ?"
    with database:
        if (pages - free) * page_size > limits.max_mb * 1e6:
            database.execute(f"DELETE FROM events WHERE seq IN ({oldest})", (BATCH,))
        else:
            cutoff = now - limits.max_days * 86400
            database.execute(f"DELETE FROM events WHERE seq IN ({oldest}) AND at_utc < ?", (BATCH, cutoff))
