"""What operators have said of namings. It is a file of its own, so it outlives the journal's events."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from sensor.config.names import plain
from sensor.core.errors import InputError, SensorError
from sensor.core.events import Embedding
from sensor.storage import camera_addresses
from sensor.storage.camera_addresses import CameraAddresses

SUMMARY = "mark", "id", "camera", "phrase", "right", "score", "at_utc"  # the fields that users see
FILE_NAME = "marks.sqlite3"
VERSION = 1
MAX_MARKS = 10_000

_TABLES = f"""
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS marks (
        mark TEXT PRIMARY KEY, id TEXT NOT NULL, camera TEXT NOT NULL, phrase TEXT NOT NULL, body BLOB NOT NULL,
        picture BLOB, UNIQUE (id, phrase)
    );
    CREATE INDEX IF NOT EXISTS marks_by_camera ON marks (camera);
    CREATE TABLE IF NOT EXISTS samples (owner TEXT NOT NULL, space TEXT NOT NULL, record BLOB NOT NULL);
    CREATE INDEX IF NOT EXISTS samples_by_owner ON samples (owner);
    CREATE TRIGGER IF NOT EXISTS unmarked AFTER DELETE ON marks BEGIN DELETE FROM samples WHERE owner = old.mark; END;
    PRAGMA user_version = {VERSION};
    COMMIT;
"""


class Mark(msgspec.Struct, frozen=True):
    mark: str
    id: str  # of a proposal, an actor or an alert
    camera: str
    phrase: str
    right: bool
    score: float | None  # that the phrase had
    at_utc: float
    actors: list[str | None]  # of whom it was said; None is the whole view
    start: float  # in stream time
    end: float | None
    has_picture: bool = False
    seen_utc: float | None = None  # when its naming was stored; older marks lack it
    view_boxes: list[list[float] | None] = []  # where the whole view showed it; older marks lack these too

    def is_in_force(self, addresses: CameraAddresses) -> bool:
        """Whether its camera's name still stands for the address that it had when the naming was made."""
        return addresses.is_same(self.camera, self.seen_utc or self.at_utc)

    def summary(self, addresses: CameraAddresses) -> dict[str, Any]:
        return {name: getattr(self, name) for name in SUMMARY} | {"in_force": self.is_in_force(addresses)}


class Version(NamedTuple):
    changed_at: int
    size: int
    addresses_changed_at: int


class Marks:
    """Any thread or process may use it, beside a running daemon too. A *sample* is a labeler's record of a mark."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._path = folder, folder / FILE_NAME

    def version(self) -> Version | None:
        """Cheap, and another after each change."""
        marks, addresses = _stat(self._path), _stat(self._folder / camera_addresses.FILE_NAME)
        return Version(marks.st_mtime_ns, marks.st_size, addresses.st_mtime_ns if addresses else 0) if marks else None

    def listed(self, camera: str | None = None, phrase: str | None = None, id: str | None = None) -> list[Mark]:
        """Newest first."""
        wanted = {"camera": camera, "phrase": phrase and plain(phrase), "id": id}
        tests = "".join(f" AND {name} = :{name}" for name, value in wanted.items() if value)
        rows = self._read(f"SELECT body FROM marks WHERE 1{tests} ORDER BY rowid DESC", wanted)
        return [msgspec.msgpack.decode(body, type=Mark) for (body,) in rows]

    def in_force(self, camera: str | None = None, phrase: str | None = None) -> list[Mark]:
        """Lists them without those that were made of a camera at another address."""
        addresses = CameraAddresses(self._folder)
        return [mark for mark in self.listed(camera, phrase) if mark.is_in_force(addresses)]

    def picture(self, mark: str) -> bytes | None:
        return next((jpeg for (jpeg,) in self._read("SELECT picture FROM marks WHERE mark = ?", (mark,))), None)

    def samples(self, owner: str) -> list[Embedding]:
        query = "SELECT space, record FROM samples WHERE owner = ? ORDER BY rowid"
        return [Embedding(*row) for row in self._read(query, (owner,))]

    def add(self, mark: Mark, samples: Sequence[Embedding], picture: bytes | None) -> None:
        """It replaces an earlier one of the same id and phrase, and takes over its samples."""
        with self._writing() as database:
            same = mark.id, plain(mark.phrase)
            if not samples:
                earlier = "SELECT mark FROM marks WHERE id = ? AND phrase = ?"
                database.execute(f"UPDATE samples SET owner = ? WHERE owner IN ({earlier})", (mark.mark, *same))
            database.execute("DELETE FROM marks WHERE id = ? AND phrase = ?", same)
            if database.execute("SELECT count(*) FROM marks").fetchone()[0] >= MAX_MARKS:
                raise InputError(f"the limit is {MAX_MARKS:,} marks; undo some, or raise that phrase's threshold")
            row = mark.mark, mark.id, mark.camera, same[1], msgspec.msgpack.encode(mark), picture
            database.execute("INSERT INTO marks VALUES (?, ?, ?, ?, ?, ?)", row)
            _insert(database, mark.mark, samples)

    def add_samples(self, owner: str, samples: Sequence[Embedding]) -> None:
        with self._writing() as database:
            _insert(database, owner, samples)

    def remove(self, mark: str) -> bool:
        if self.version() is None:
            return False
        with self._writing() as database:
            return database.execute("DELETE FROM marks WHERE mark = ?", (mark,)).rowcount > 0

    def _read(self, query: str, values: Sequence[object] | dict[str, str | None]) -> list[Any]:
        if self.version() is None:
            return []
        with self._opened() as database:
            return database.execute(query, values).fetchall() if _format(database, self._path) else []

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._opened() as database:
            if not _format(database, self._path):
                self._path.chmod(0o600)
                if os.geteuid() == 0:  # or a service could not use what `sudo action-sensor mark` made
                    os.chown(self._path, self._path.parent.stat().st_uid, -1)
                database.executescript(_TABLES)
            database.execute("PRAGMA secure_delete = ON")  # an undone mark leaves no picture behind
            with database:
                database.execute("BEGIN IMMEDIATE")
                yield database

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._path)) as database:
                yield database
        except (sqlite3.Error, OSError) as error:
            raise SensorError(f"cannot use {self._path} ({error}); check the disk, and the file's owner") from None


def _stat(path: Path) -> os.stat_result | None:
    try:
        return path.stat()
    except OSError:
        return None


def _insert(database: sqlite3.Connection, owner: str, samples: Sequence[Embedding]) -> None:
    database.executemany("INSERT INTO samples VALUES (?, ?, ?)", [(owner, *sample) for sample in samples])


def _format(database: sqlite3.Connection, path: Path) -> int:
    version: int = database.execute("PRAGMA user_version").fetchone()[0]
    if version > VERSION:
        raise SensorError(f"{path} has format {version} and this action-sensor reads up to {VERSION}; upgrade it")
    return version
