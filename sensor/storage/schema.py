"""The journal's SQLite file and its versions."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from sensor.core.errors import InputError, SensorError
from sensor.core.events import Event, pack, unpack
from sensor.storage import episode_index, identity, outages, spans, tags

FILE_NAME = "journal.sqlite3"

# Entry N takes a journal from version N to N + 1. Add entries; never change a released one.
MIGRATIONS = [
    """
    CREATE TABLE journal (id TEXT NOT NULL, last_seq INTEGER NOT NULL);
    INSERT INTO journal VALUES (lower(hex(randomblob(8))), 0);
    CREATE TABLE events (
        seq INTEGER PRIMARY KEY, type TEXT NOT NULL, camera TEXT NOT NULL, episode TEXT, action TEXT,
        at_utc REAL NOT NULL, body BLOB NOT NULL
    );
    CREATE INDEX events_by_type ON events (type, at_utc, camera, action);
    CREATE INDEX events_by_episode ON events (episode);
    CREATE TABLE embeddings (
        seq INTEGER PRIMARY KEY REFERENCES events ON DELETE CASCADE, space TEXT NOT NULL, vector BLOB NOT NULL
    );
    CREATE TABLE unfinished (id TEXT PRIMARY KEY, body BLOB NOT NULL);
    """,
    """
    CREATE TABLE tags (
        seq INTEGER NOT NULL REFERENCES events ON DELETE CASCADE, name TEXT NOT NULL, value TEXT NOT NULL,
        PRIMARY KEY (seq, name, value)
    ) WITHOUT ROWID;
    CREATE INDEX tags_by_value ON tags (name, value);
    CREATE TABLE spans (
        seq INTEGER PRIMARY KEY REFERENCES events ON DELETE CASCADE, type TEXT NOT NULL, camera TEXT NOT NULL,
        start REAL NOT NULL, end REAL NOT NULL, named INTEGER NOT NULL
    );
    CREATE INDEX spans_by_end ON spans (type, end, start, camera, named);
    CREATE TABLE outages (camera TEXT NOT NULL, start REAL NOT NULL, end REAL, reason TEXT NOT NULL);
    CREATE INDEX outages_by_end ON outages (camera, end);
    CREATE TABLE reviews (
        seq INTEGER PRIMARY KEY REFERENCES events ON DELETE CASCADE,
        seen INTEGER NOT NULL DEFAULT 0, verdict TEXT, pinned INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX pinned_reviews ON reviews (seq) WHERE pinned;
    CREATE TABLE expiry (seq INTEGER NOT NULL); -- up to which only pinned events are left
    INSERT INTO expiry VALUES (0);
    """
    + episode_index.TABLES,
    identity.TABLES,
]
VERSION = len(MIGRATIONS)
PROGRESS_EVENTS = 10_000  # between reports of a migration; it takes about a second for them
BUSY_SECONDS = 0.2  # someone else's lock must not hold up live events
# Until a journal of format 1 can be migrated, as on a full disk, it is read through these.
FORMAT_1_VIEWS = """
    CREATE TEMP VIEW tags AS SELECT seq, 'action' AS name, action AS value FROM events WHERE action IS NOT NULL;
    CREATE TEMP VIEW spans AS
        SELECT seq, type, camera, edge(body, 0) AS start, edge(body, 1) AS end, action IS NOT NULL AS named FROM events;
    CREATE TEMP TABLE outages (camera, start, end, reason);
    CREATE TEMP TABLE reviews (seq, seen, verdict, pinned);
    CREATE TEMP VIEW expiry AS SELECT 0 AS seq;
"""

Progress = Callable[[int, int], None]  # takes how many events are migrated, and of how many


def open_for_writing(folder: Path, progress: Progress | None = None) -> sqlite3.Connection:
    database = sqlite3.connect(folder / FILE_NAME, timeout=BUSY_SECONDS, check_same_thread=False)
    try:
        version = _version(database, folder)
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("PRAGMA synchronous = FULL")  # a published event survives a power cut
        database.execute("PRAGMA cache_size = 64")  # pages; it only appends
        database.execute("PRAGMA foreign_keys = ON")
        database.execute("PRAGMA journal_size_limit = 4194304")
        if version < VERSION:
            _migrate(database, version, progress)
    except BaseException:
        database.close()
        raise
    return database


def open_for_reading(folder: Path) -> sqlite3.Connection:
    """Works beside a running daemon."""
    path = folder / FILE_NAME
    if not path.exists():
        raise InputError(f"there is no journal in {folder}; give the --data-dir that the events were stored in")
    database = sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True, check_same_thread=False)
    if _version(database, folder) == 1:
        database.create_function("edge", 2, _edge, deterministic=True)
        database.executescript(f"PRAGMA temp_store = MEMORY; {FORMAT_1_VIEWS} {episode_index.FORMAT_1_VIEWS}")
    return database


@contextmanager
def reading(folder: Path) -> Iterator[sqlite3.Connection]:
    """One snapshot of the journal, so that nothing expires halfway."""
    try:
        with closing(open_for_reading(folder)) as database:
            database.execute("BEGIN")
            yield database
    except sqlite3.Error as error:
        raise SensorError(f"cannot read the journal in {folder} ({error}); run 'action-sensor doctor'") from None


def open_frozen(folder: Path) -> sqlite3.Connection | None:
    """For reading, by the holder of the folder's claim. It writes no side file; None if events are still in one."""
    path, log = folder / FILE_NAME, folder / f"{FILE_NAME}-wal"
    if log.exists() and log.stat().st_size:
        return None
    return sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro&immutable=1", uri=True, check_same_thread=False)


def columns(event: Event) -> list[object]:
    """Of its row, up to the body."""
    return [getattr(event, name, None) for name in ("seq", "type", "camera", "episode", "action", "at_utc")]


def insert(database: sqlite3.Connection, event: Event, clock: Event | None = None) -> None:
    database.execute("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?)", (*columns(event), pack(event)))
    _index(database, event, clock)


def _index(database: sqlite3.Connection, event: Event, clock: Event | None = None) -> None:
    spans.insert(database, event, clock)
    tags.insert(database, event.seq, tags.tags_of(event))
    outages.note(database, event)


def _edge(body: bytes, index: int) -> float:
    event = unpack(body)
    return spans.span(event, event)[index]


def _migrate(database: sqlite3.Connection, version: int, progress: Progress | None) -> None:
    """In one transaction, so that a crash or a full disk leaves the journal as it was."""
    total = database.execute("SELECT count(*) FROM events").fetchone()[0] if version == 1 else 0
    report = progress if progress and total >= PROGRESS_EVENTS else lambda _done, _total: None
    report(0, total)
    with database:
        database.executescript(f"BEGIN; {''.join(MIGRATIONS[version:])} PRAGMA user_version = {VERSION};")
        for done, (body,) in enumerate(database.execute("SELECT body FROM events ORDER BY seq") if total else (), 1):
            with suppress(ValueError, TypeError, sqlite3.IntegrityError):  # whoever reads a garbled event reports it
                _index(database, unpack(body))
            if done % PROGRESS_EVENTS == 0 or done == total:
                report(done, total)


def _version(database: sqlite3.Connection, folder: Path) -> int:
    version: int = database.execute("PRAGMA user_version").fetchone()[0]
    if version > VERSION:
        raise SensorError(
            f"the journal in {folder} has format {version} and this action-sensor reads up to {VERSION}; upgrade it"
        )
    return version
