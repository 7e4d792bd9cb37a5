"""Keeps one recording's .npy from replacing that of another with the same name.

Two marks follow the rows, where NumPy does not read: of the recording's path, and of its content. Either will do,
so a recording may grow or be moved.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from sensor.analysis.inputs import InputFile, digest
from sensor.core.errors import InputError
from sensor.core.steps import Vector
from sensor.features.stored import write_features

_MARKS = re.compile(rb"\nrecording (\w+) (\w+)\n\Z")
TAIL_BYTES = 128  # of a file, in which its marks are looked for


def refuse_replacing(file: Path, recording: InputFile, topic: str | None) -> None:
    """Raises InputError if the file is another recording's. Readers find it by name, so no other name would do."""
    if not file.is_file():
        return
    with file.open("rb") as saved:
        saved.seek(max(0, file.stat().st_size - TAIL_BYTES))
        found = _MARKS.search(saved.read())
    if found and set(found.groups()).isdisjoint(_marks(recording, topic)):
        raise InputError(f"{file} has the features of another recording; delete it, or save to another folder")


def save_features(file: Path, rows: Sequence[Vector], recording: InputFile, topic: str | None) -> None:
    refuse_replacing(file, recording, topic)  # another command may have written it meanwhile
    write_features(file, rows, b"\nrecording %s %s\n" % _marks(recording, topic))


def _marks(recording: InputFile, topic: str | None) -> tuple[bytes, bytes]:
    return digest(recording.path.resolve(), topic).encode(), digest(recording.state, topic).encode()
