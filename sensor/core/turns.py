"""Lets processes take turns at making a file, so that only the first does the work."""

import fcntl
import glob
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from sensor.core.waiting import waiting


@contextmanager
def turn_to_make(path: Path) -> Iterator[None]:
    """Look again inside whether it is still missing. The kernel ends the turn of a process that is killed.

    Where no lock can be had, as in a read-only folder, the block runs all the same.
    """
    with ExitStack() as stack:
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(_holding(path.with_name(f".{path.name}.lock"), path.name))
            for draft in path.parent.glob(f".{'?' * 8}-{glob.escape(path.name)}"):  # `replacing` was killed
                draft.unlink()
        yield


@contextmanager
def _holding(lock: Path, name: str) -> Iterator[None]:
    while True:
        with lock.open("ab") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                with waiting(f"waiting for {name}", "another start is preparing it"):
                    fcntl.flock(file, fcntl.LOCK_EX)
            if os.fstat(file.fileno()).st_nlink:  # else its last holder removed it, and another may hold a new one
                try:
                    yield
                finally:
                    with suppress(OSError):
                        lock.unlink()
                return
