"""Writes a file so that a crash leaves either the old one or the new one."""

import os
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


def drafts_in(folder: Path) -> Iterator[tuple[Path, str]]:
    """Yields the temporary files that a killed process has left, each with the name that it was to get."""
    for draft in folder.glob(f".{'[0-9a-f]' * 8}-*"):
        yield draft, draft.name.partition("-")[2]


@contextmanager
def replacing(path: Path, move: Callable[[Path, Path], object] = Path.replace) -> Iterator[Path]:
    """Yields a temporary path, which becomes `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex[:8]}-{path.name}")
    try:
        yield draft
        with draft.open("rb") as written:
            os.fsync(written)
        move(draft, path)
    finally:
        draft.unlink(missing_ok=True)
