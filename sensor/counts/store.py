"""Keeps the counts in a small SQLite file beside the journal, so that they outlast its events.

A row has one camera's hour, or its heat map of a day. A recording has its own rows, which a new analysis replaces.
"""

import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec
import numpy as np

from sensor.core.errors import SensorError
from sensor.counts.figures import MAP_SHAPE, PICTURE, Counts, HeatMap, Tallies, add_tallies, empty_map
from sensor.counts.periods import HOUR
from sensor.storage.elapsed import DAY

FILE_NAME = "counts.sqlite3"
VERSION = 1
TABLES = f"""
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS hours (
        camera TEXT, start INTEGER, recording TEXT, body BLOB NOT NULL, PRIMARY KEY (camera, start, recording)
    );
    CREATE TABLE IF NOT EXISTS maps (
        camera TEXT, start INTEGER, recording TEXT, kind TEXT, body BLOB NOT NULL,
        PRIMARY KEY (camera, start, recording, kind)
    );
    PRAGMA user_version = {VERSION};
    COMMIT;
"""
LIVE = ""  # in place of a recording's key
KEPT_DAYS = 1827  # five years
OVERLAP_SECONDS = 120.0  # in an hour, by which a recorder's consecutive files may overlap
DAMAGE = sqlite3.Error, ValueError, zlib.error

_TALLIES = msgspec.msgpack.Decoder(Tallies)


class CountedAlready(SensorError):
    """A recording shows a time that its camera has counts of, from the daemon or from other files."""


class CountWriter:
    """Each call stores all of its counts or none, and raises SensorError if it is none."""

    def __init__(self, folder: Path, busy_seconds: float) -> None:
        self._path, self._busy_seconds = folder / FILE_NAME, busy_seconds
        self._database: sqlite3.Connection | None = None

    def add(self, counts: Counts) -> None:
        """Adds what the daemon has counted."""
        with self._transaction() as database:
            _add(database, counts, LIVE)

    def replace(self, recording: str, counts: Counts) -> None:
        """Stores the counts of a whole recording, in place of any from an earlier analysis of it."""
        with self._transaction() as database:
            for table in ("hours", "maps"):
                for camera in {camera for camera, _ in counts.hours}:
                    database.execute(f"DELETE FROM {table} WHERE camera = ? AND recording = ?", (camera, recording))
            for (camera, hour), tallies in counts.hours.items():
                others = sum(each[PICTURE].watched for _, each in CountReader(database).hours(camera, hour, hour + 1))
                if others and others + tallies[PICTURE].watched > HOUR + OVERLAP_SECONDS:
                    raise CountedAlready(f"the camera {camera} has counts of that time already")
            _add(database, counts, recording)

    def close(self) -> None:
        if self._database:
            self._database.close()
        self._database = None

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        if not self._path.exists():  # it was moved away, to begin anew
            self.close()
        try:
            if self._database is None:
                self._database = sqlite3.connect(self._path, timeout=self._busy_seconds)
                version = _version(self._database, self._path)
                self._database.execute("PRAGMA journal_mode = WAL")
                self._database.execute("PRAGMA synchronous = NORMAL")  # a power cut may cost seconds, but no damage
                self._database.execute("PRAGMA wal_autocheckpoint = 100")  # pages
                self._database.execute("PRAGMA cache_size = 32")
                if version < VERSION:
                    self._database.executescript(TABLES)
            with self._database as database:
                database.execute("BEGIN IMMEDIATE")
                yield database
        except (*DAMAGE, SensorError) as error:
            self.close()
            raise error if isinstance(error, SensorError) else _fault(self._path, "write", error) from None


class CountReader:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def cameras(self) -> dict[str, tuple[int, int]]:
        """Returns each camera's first and last hour."""
        cameras, name = {}, ""
        # One search of the index for each value, where GROUP BY would read every row.
        while name := self._database.execute("SELECT min(camera) FROM hours WHERE camera > ?", (name,)).fetchone()[0]:
            ends = ", ".join(f"(SELECT {end}(start) FROM hours WHERE camera = :name)" for end in ("min", "max"))
            cameras[name] = self._database.execute(f"SELECT {ends}", {"name": name}).fetchone()
        return cameras

    def hours(self, camera: str, since: float, until: float) -> Iterator[tuple[int, Tallies]]:
        """Yields the hours that begin in that time. One that several recordings share comes once for each."""
        query = "SELECT start, body FROM hours WHERE camera = ? AND start >= ? AND start < ? ORDER BY start"
        return ((start, _TALLIES.decode(body)) for start, body in self._database.execute(query, (camera, since, until)))

    def heat_map(self, camera: str, kind: str | None, since: float, until: float) -> HeatMap:
        """Returns the sum of the days whose middle is in that time."""
        query = "SELECT body FROM maps WHERE camera = ? AND kind = ifnull(?, kind) AND start >= ? AND start < ?"
        rows = self._database.execute(query, (camera, kind, since - DAY / 2, until - DAY / 2))
        return sum((_unpack_map(body) for (body,) in rows), empty_map())


@contextmanager
def reading(folder: Path) -> Iterator[CountReader]:
    """Yields one snapshot of the counts, which is empty if there are none. It works beside a running daemon."""
    path = folder / FILE_NAME
    try:
        address = f"{path.absolute().as_uri()}?mode=ro" if path.exists() else ":memory:"
        with closing(sqlite3.connect(address, uri=True)) as database:
            if not _version(database, path):
                database.executescript("CREATE TEMP TABLE hours (camera, start, body);")
                database.executescript("CREATE TEMP TABLE maps (camera, start, kind, body);")
            database.execute("BEGIN")
            yield CountReader(database)
    except (*DAMAGE, OSError) as error:
        raise _fault(path, "read", error) from None


def _add(database: sqlite3.Connection, counts: Counts, recording: str) -> None:
    for (camera, hour), tallies in counts.hours.items():
        key = camera, hour, recording
        row = database.execute("SELECT body FROM hours WHERE (camera, start, recording) = (?, ?, ?)", key).fetchone()
        body = msgspec.msgpack.encode(add_tallies(_TALLIES.decode(row[0]) if row else {}, tallies), enc_hook=float)
        database.execute("INSERT INTO hours VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET body = ?", (*key, body, body))
        if not row and recording == LIVE:
            _expire(database, camera, hour)
    for (camera, day, kind), cells in counts.maps.items():
        where = camera, day, recording, kind
        query = "SELECT body FROM maps WHERE (camera, start, recording, kind) = (?, ?, ?, ?)"
        row = database.execute(query, where).fetchone()
        body = zlib.compress((cells + (_unpack_map(row[0]) if row else 0)).astype("<f4").tobytes(), 1)
        query = "INSERT INTO maps VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET body = ?"
        database.execute(query, (*where, body, body))


def _expire(database: sqlite3.Connection, camera: str, hour: int) -> None:
    """Deletes at most one old hour for this new one, so that a clock that is years ahead does little harm."""
    (oldest,) = database.execute("SELECT min(start) FROM hours WHERE camera = ?", (camera,)).fetchone()
    if oldest < hour - KEPT_DAYS * DAY:
        database.execute("DELETE FROM hours WHERE camera = ? AND start = ?", (camera, oldest))
        database.execute("DELETE FROM maps WHERE camera = ? AND start < ?", (camera, oldest - DAY))


def _unpack_map(body: bytes) -> HeatMap:
    return np.frombuffer(zlib.decompress(body), "<f4").reshape(MAP_SHAPE)


def _version(database: sqlite3.Connection, path: Path) -> int:
    version: int = database.execute("PRAGMA user_version").fetchone()[0]
    if version > VERSION:
        raise SensorError(f"{path} has format {version} and this action-sensor reads up to {VERSION}; upgrade it")
    return version


def _fault(path: Path, verb: str, error: Exception) -> SensorError:
    if isinstance(error, sqlite3.OperationalError | OSError):
        return SensorError(f"cannot {verb} {path}: {error}; check the free space, and the folder's owner")
    return SensorError(f"{path} is damaged ({error}); move it away to begin new counts")
