"""Backups of the data folder. A backup is a tar file in gzip, which is there for its checksum."""

import gzip
import os
import sqlite3
import tarfile
import tempfile
import time
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import IO

from sensor.core.errors import InputError, SensorError
from sensor.storage import identity, schema
from sensor.storage.folder import claim
from sensor.storage.media import MediaFolder

TOP = "action-sensor-data"  # the folder that holds all else in a backup
REPLACED = "before-restore-"  # begins the name of a folder that holds what a restore replaced
SIDE_FILES = ".sqlite3-wal", ".sqlite3-shm", ".sqlite3-journal", ".ages-journal"  # SQLite's own
DAMAGE = tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError


def write_backup(folder: Path, models: Path, output: IO[bytes], scratch: Path) -> None:
    """Works beside a running daemon. Each database is first copied into `scratch`."""
    if not (journal := folder / schema.FILE_NAME).exists():
        raise InputError(f"there is no journal in {folder}; give the sensor's --data-dir, as its user")
    # A destination's position must not be ahead of the journal, and the journal's events must have their media.
    last = {journal: 1, MediaFolder(folder).root: 2}
    with (
        gzip.GzipFile("", "wb", compresslevel=0, fileobj=output) as stream,  # pictures and clips do not compress
        tarfile.open(fileobj=stream, mode="w", copybufsize=1 << 20) as archive,  # type: ignore[call-overload]
    ):
        for entry in sorted(_contents(folder, models), key=lambda path: last.get(path, 0)):
            for path in _files(entry):
                with suppress(FileNotFoundError), _steady(path, scratch) as file:  # it may have expired meanwhile
                    member, stat = tarfile.TarInfo(f"{TOP}/{path.relative_to(folder)}"), os.fstat(file.fileno())
                    member.size, member.mtime, member.mode = stat.st_size, int(stat.st_mtime), 0o600
                    archive.addfile(member, file)
                    archive.members.clear()  # busy cameras make 200,000 files


def is_backup(path: Path) -> bool:
    with suppress(*DAMAGE), tarfile.open(path, "r:gz") as archive:
        return (first := archive.next()) is not None and first.name.startswith(f"{TOP}/")
    return False


def restore_backup(source: IO[bytes], folder: Path, models: Path) -> Path | None:
    """Changes nothing unless the backup is whole. Returns the folder that now holds the earlier contents, if any."""
    with claim(folder):
        if (earlier := _contents(folder, models)) and not (folder / schema.FILE_NAME).exists():
            raise InputError(f"{folder} holds {earlier[0].name} but no journal; restore into an empty --data-dir")
        with tempfile.TemporaryDirectory(prefix=".restoring-", dir=folder) as draft:
            restored = _unpack(source, Path(draft))
            (restored / identity.FILE_NAME).touch()  # so that a journal of any format goes on under a new id
            _give_to_owner_of(folder, restored)
            os.sync()
            aside = None
            if earlier:
                aside = Path(tempfile.mkdtemp(prefix=time.strftime(f"{REPLACED}%Y-%m-%d-"), dir=folder))
                for path in earlier:
                    path.rename(aside / path.name)
            for path in list(restored.iterdir()):
                path.rename(folder / path.name)
    return aside


def _contents(folder: Path, models: Path) -> list[Path]:
    """Lists the folder without the models, which can be pulled again, and without what is not the sensor's data."""
    ignored = ".", REPLACED, "lost+found"
    paths = (path for path in folder.iterdir() if not path.name.startswith(ignored))
    return sorted(path for path in paths if not models.resolve().is_relative_to(path.resolve()))


def _files(path: Path) -> Iterator[Path]:
    if path.is_dir():
        with suppress(FileNotFoundError), os.scandir(path) as entries:
            for entry in entries:
                if not entry.name.startswith("."):  # a draft
                    yield from _files(Path(entry.path))
    elif path.is_file() and not path.name.endswith(SIDE_FILES):
        yield path


@contextmanager
def _steady(path: Path, scratch: Path) -> Iterator[IO[bytes]]:
    """Opens a file, or for a database a copy of one moment. Other files are only ever replaced or added to."""
    with path.open("rb") as file:
        if not file.peek().startswith(b"SQLite format 3\0"):
            yield file
            return
    with tempfile.NamedTemporaryFile(prefix=".backup-", dir=scratch) as copy:
        try:
            with (
                closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database,
                closing(sqlite3.connect(copy.name)) as target,
            ):
                database.backup(target)
        except sqlite3.Error as error:
            raise SensorError(f"cannot copy {path} into {scratch}: {error}") from None
        yield copy


def _unpack(source: IO[bytes], draft: Path) -> Path:
    try:
        with gzip.GzipFile(fileobj=source) as stream, tarfile.open(fileobj=stream, mode="r|") as archive:
            while member := archive.next():
                if not (member.isfile() and member.name.startswith(f"{TOP}/")):
                    raise tarfile.ReadError(f"it holds '{member.name}'")
                archive.extract(member.replace(mode=0o600), draft, filter="data")
                archive.members.clear()  # type: ignore[attr-defined]
            stream.read()  # the checksum comes after the padding
        if not (draft / TOP / schema.FILE_NAME).exists():
            raise tarfile.ReadError("it holds no journal")
    except DAMAGE as error:
        raise InputError(f"that is not a whole backup ({error}), so nothing was changed") from None
    with suppress(sqlite3.Error):  # the daemon reports damage, but a newer format is refused here
        schema.open_for_reading(draft / TOP).close()
    return draft / TOP


def _give_to_owner_of(folder: Path, restored: Path) -> None:
    """Files that root restores must be readable by the service's user."""
    if os.geteuid() == 0:
        owner = folder.stat()
        for path in restored.rglob("*"):
            os.chown(path, owner.st_uid, owner.st_gid)
