"""Reads the messages in one file of a ROS 2 bag. metadata.yaml is not used, since a power loss leaves none."""

import shutil
import sqlite3
import struct
import sys
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from rosbags.rosbag2 import ReaderError
from rosbags.rosbag2.storage_mcap import McapReader, Schema

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MCAP_MAGIC, ZSTD_MAGIC = b"\x89MCAP0\r\n", b"\x28\xb5\x2f\xfd"
# All that the readers raise on broken bytes. A broken length asks for more memory than there is; LZ4 has RuntimeError.
DAMAGE = (
    *(ReaderError, sqlite3.Error, zstd.ZstdError, struct.error, OSError, EOFError),
    *(ValueError, TypeError, KeyError, OverflowError, MemoryError, RuntimeError),
)


class BagMessage(NamedTuple):
    topic: str
    logged: float  # when the recorder got it, in seconds
    data: bytes

    def unpacked(self) -> bytes:
        """Returns the data, decompressed if the recorder compressed it. Plain data never has zstd's first bytes."""
        return zstd.decompress(self.data) if self.data[:4] == ZSTD_MAGIC else self.data


class _Schemas(dict[int, Schema]):
    """Keeps only the names of schemas. None is needed, and the reader fails on an encoding such as `unknown`."""

    def __setitem__(self, key: int, schema: Schema) -> None:
        super().__setitem__(key, schema._replace(encoding="", data=""))


class McapFile:
    def __init__(self, path: Path) -> None:
        self._reader = reader = McapReader(path)
        reader.schemas = _Schemas()
        with path.open("rb") as file:
            head, size = file.read(len(MCAP_MAGIC)), file.seek(0, 2)
            file.seek(max(0, size - len(MCAP_MAGIC)))
            self.is_cut = head == MCAP_MAGIC and file.read() != MCAP_MAGIC
        if self.is_cut:  # `open` wants the index at the end, but the records before the cut are whole
            reader.bio, reader.data_start, reader.data_end = path.open("rb"), len(MCAP_MAGIC), size
            with suppress(*DAMAGE):
                reader.meta_scan()
        else:
            reader.open()
        self.types = {each.topic: each.msgtype for each in reader.connections if each.msgcount or self.is_cut}
        self.seconds = reader.metadata.duration / 1e9

    def messages(self, topics: Collection[str]) -> Iterator[BagMessage]:
        wanted = [each for each in self._reader.connections if each.topic in topics]
        for connection, logged, data in self._reader.messages_scan(wanted):
            yield BagMessage(connection.topic, logged / 1e9, data)

    def close(self) -> None:
        self._reader.close()


class SqliteFile:
    """Reads a .db3 file directly, since rosbags refuses one that is cut, and overlooks the write-ahead log."""

    is_cut = False  # that shows only when the reading gets there

    def __init__(self, path: Path) -> None:
        mode = "mode=ro" if path.with_name(f"{path.name}-wal").exists() else "immutable=1"
        self._database = sqlite3.connect(f"{path.absolute().as_uri()}?{mode}", uri=True)
        with ExitStack() as on_failure:
            on_failure.callback(self.close)
            self._database.execute("PRAGMA writable_schema = ON")  # accepts a file shorter than its header says
            self._topics = self._database.execute("SELECT id, name, type FROM topics").fetchall()
            on_failure.pop_all()
        self.types: dict[str, str] = {name: kind for _, name, kind in self._topics}
        self.seconds = 0.0
        with suppress(sqlite3.Error):
            span = "SELECT (SELECT max(timestamp) FROM messages) - (SELECT min(timestamp) FROM messages)"
            self.seconds = (self._database.execute(span).fetchone()[0] or 0) / 1e9

    def messages(self, topics: Collection[str]) -> Iterator[BagMessage]:
        names = {number: name for number, name, _ in self._topics if name in topics}
        query = f"SELECT topic_id, timestamp, data FROM messages WHERE topic_id IN ({','.join('?' * len(names))})"
        for number, logged, data in self._database.execute(f"{query} ORDER BY id", list(names)):
            yield BagMessage(names[number], logged / 1e9, data)

    def close(self) -> None:
        self._database.close()


@contextmanager
def opened(path: Path) -> Iterator[McapFile | SqliteFile]:
    """Opens a bag's file. One that is compressed as a whole is unpacked to the disk while it is read."""
    with ExitStack() as stack:
        if path.suffix == ".zstd":
            packed, path = path, Path(stack.enter_context(TemporaryDirectory()), path.stem)
            with zstd.open(packed) as source, path.open("wb") as target, suppress(EOFError):  # what is left is cut
                shutil.copyfileobj(source, target)
        yield stack.enter_context(closing(McapFile(path) if path.suffix == ".mcap" else SqliteFile(path)))
