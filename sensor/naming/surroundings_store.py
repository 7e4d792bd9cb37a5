"""Each camera's surroundings, kept in the data folder so that they survive a restart."""

import hashlib
import logging
import time
import zipfile
from pathlib import Path

import numpy as np

from sensor.core.files import replacing
from sensor.naming.surroundings import Surroundings

log = logging.getLogger(__name__)

SAVE_EVERY_SECONDS = 30.0  # a crash loses so much of what was learnt


class SurroundingsStore:
    """Without a data folder they live in memory."""

    def __init__(self, data_dir: Path | None) -> None:
        self._folder = data_dir / "scenes" if data_dir else None
        self._known: dict[str, Surroundings] = {}
        self._unsaved: set[str] = set()
        self._next_save = 0.0
        self._failing = False

    def of(self, camera: str) -> Surroundings:
        if camera not in self._known:
            self._known[camera] = self._load(camera)
        return self._known[camera]

    def changed(self, camera: str) -> None:
        self._unsaved.add(camera)
        if time.monotonic() >= self._next_save:
            self.save()

    def forget(self, camera: str) -> None:
        self.save()
        self._unsaved.discard(camera)
        self._known.pop(camera, None)

    def save(self) -> None:
        """What cannot be written now is tried again next time."""
        self._next_save = time.monotonic() + SAVE_EVERY_SECONDS
        try:
            for camera in sorted(self._unsaved) if self._folder else ():
                with replacing(self._path(camera)) as draft:
                    np.savez(draft, means=self._known[camera].means, counts=self._known[camera].counts)
                self._unsaved.remove(camera)
            self._failing = False
        except OSError as error:
            if not self._failing:
                log.warning("cannot save scenes in %s: %s; free some disk space", self._folder, error.strerror)
            self._failing = True

    def _load(self, camera: str) -> Surroundings:
        fresh = Surroundings()
        if self._folder is None or not self._path(camera).exists():
            return fresh
        try:
            with self._path(camera).open("rb") as file, np.load(file) as saved:
                means = saved["means"].astype(np.float32).reshape(fresh.means.shape)
                return Surroundings(means, saved["counts"].astype(np.float32).reshape(fresh.counts.shape))
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            log.warning("cannot read %s (%s); the camera's surroundings are learnt anew", self._path(camera), error)
            return fresh

    def _path(self, camera: str) -> Path:
        assert self._folder is not None
        # The digest keeps "Door" and "door" apart where the file system does not, and bounds the name's length.
        return self._folder / f"{camera[:40]}-{hashlib.sha256(camera.encode()).hexdigest()[:8]}.npz"
