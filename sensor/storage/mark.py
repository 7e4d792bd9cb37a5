"""What must outlast a restart while the journal cannot store. It is overwritten in place, which a full disk allows."""

import os
import zlib
from contextlib import suppress
from io import FileIO
from pathlib import Path
from typing import NamedTuple

from sensor.core.events import Event, pack, unpack_by_id

FILE_NAME = "journal.mark"
HEAD_BYTES = 64
BASE_BYTES = 128 * 1024
CAMERA_BYTES = 128 * 1024  # for its proposals, and 64 actors with about 20 phrases and zones each


class JournalMark(NamedTuple):
    seq: int  # the highest that was given out
    unfinished: dict[str, Event] | None  # None if a power cut tore it


def read_mark(folder: Path, journal: str) -> JournalMark:
    try:
        content = (folder / FILE_NAME).read_bytes()
        marked, seq, length, checksum = content[:HEAD_BYTES].decode().split()
        body = content[HEAD_BYTES : HEAD_BYTES + int(length)]
        if marked == journal:
            return JournalMark(int(seq), unpack_by_id(body) if zlib.crc32(body) == int(checksum) else None)
    except (OSError, ValueError):
        pass
    return JournalMark(0, None)


def write_mark(folder: Path, journal: str, seq: int, unfinished: dict[str, Event]) -> bool:
    body = pack(unfinished)
    head = f"{journal} {seq} {len(body)} {zlib.crc32(body)}".ljust(HEAD_BYTES).encode()
    try:
        with _opened(folder) as file:
            written = file.write(head + body)
            os.fsync(file)
    except OSError:
        return False
    return written >= HEAD_BYTES


def reserve_mark(folder: Path, cameras: int) -> bool:
    """Takes the space that it may need, while the disk has some."""
    with suppress(OSError), _opened(folder) as file:
        missing = max(0, BASE_BYTES + cameras * CAMERA_BYTES - file.seek(0, os.SEEK_END))
        return file.write(bytes(missing)) == missing
    return False


def _opened(folder: Path) -> FileIO:
    return FileIO(os.open(folder / FILE_NAME, os.O_WRONLY | os.O_CREAT, 0o600), "w")
