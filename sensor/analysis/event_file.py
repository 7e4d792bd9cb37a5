"""Keeps one recording's events in a file, so that a longer video needs no more memory."""

from collections.abc import Iterator
from typing import IO

import msgspec

from sensor.core.events import Embedding, Journalled, Tracks, as_map, pack
from sensor.naming.jobs import Named

LENGTH_BYTES = 4


class _Row(msgspec.Struct):
    event: Journalled | Tracks
    embedding: Embedding | None


_ROW = msgspec.msgpack.Decoder(_Row)


def write_event(file: IO[bytes], named: Named) -> None:
    row = pack({"event": as_map(named.event), "embedding": named.embedding})
    file.write(len(row).to_bytes(LENGTH_BYTES) + row)


def read_events(file: IO[bytes]) -> Iterator[Named]:
    """Yields all events in the file, from its beginning."""
    file.seek(0)
    while length := file.read(LENGTH_BYTES):
        row = _ROW.decode(file.read(int.from_bytes(length)))
        yield Named(row.event, row.embedding)
