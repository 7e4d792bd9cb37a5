"""Vectors of words and sentences, kept on disk so that each is computed once."""

import hashlib
import logging
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from sensor.core.steps import Vector
from sensor.core.turns import turn_to_make

log = logging.getLogger(__name__)

WRITE_EVERY = 200  # an interrupted run keeps most of its work


class VectorCache:
    """A full, read-only or damaged file only costs the time to compute them again."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def get(self, keys: Sequence[str], compute: Callable[[list[str]], Iterable[Vector]]) -> list[Vector]:
        vectors = self._read(keys)
        if not vectors.keys() >= set(keys):
            # A turn for each request, so that a search for one phrase never waits for somebody's long list.
            request = hashlib.sha256(ascii(list(keys)).encode()).hexdigest()[:8]
            with turn_to_make(self._path.with_name(f"{self._path.stem}-{request}")):
                vectors |= self._read(keys)
                if missing := [key for key in dict.fromkeys(keys) if key not in vectors]:
                    vectors |= self._keep(missing, compute(missing))
        return [vectors[key] for key in keys]

    def _keep(self, keys: list[str], computed: Iterable[Vector]) -> dict[str, Vector]:
        vectors: dict[str, Vector] = {}
        fresh: dict[str, Vector] = {}
        for key, vector in zip(keys, computed, strict=True):
            vectors[key] = fresh[key] = np.asarray(vector, np.float32).ravel()
            if len(fresh) == WRITE_EVERY or key == keys[-1]:
                self._write(fresh)
                fresh = {}
        return vectors

    def _read(self, keys: Sequence[str]) -> dict[str, Vector]:
        try:
            with closing(sqlite3.connect(f"{self._path.absolute().as_uri()}?mode=ro", uri=True)) as database:
                database.execute("BEGIN")
                query = "SELECT key, vector FROM vectors WHERE key = ?"
                rows = [row for key in keys for row in database.execute(query, (key,))]
        except sqlite3.Error as error:
            log.debug("cannot read %s: %s", self._path, error)
            return {}
        return {key: np.frombuffer(vector, np.float32) for key, vector in rows}

    def _write(self, vectors: dict[str, Vector]) -> None:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self._path)) as database, database:
                database.execute("CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, vector BLOB NOT NULL)")
                rows = [(key, vector.tobytes()) for key, vector in vectors.items()]
                database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
        except (OSError, sqlite3.Error) as error:
            log.debug("cannot write %s: %s", self._path, error)
