"""Learns what a camera always shows, so that the room does not decide the name, and keeps that across restarts.

Taking away the camera's whole mean vector would also take away the action that it sees most. So only the part of the
mean that words for places and furnishings can express is taken away.
"""

import hashlib
import logging
import time
import zipfile
from pathlib import Path

import numpy as np

from sensor.core.files import replacing
from sensor.core.steps import Vector

log = logging.getLogger(__name__)

PRIOR_PROPOSALS = 2  # the correction grows as a new camera is seen
MEMORY_PROPOSALS = 200  # older ones fade from the mean, so that it follows a scene that changes
SAVE_EVERY_SECONDS = 30.0  # a crash loses so much of what was learnt


def without_places(vectors: Vector, places: Vector) -> Vector:
    """Returns the vectors without the part that surroundings correct, which changes as a camera learns them."""
    vectors = vectors[:, : places.shape[1]]
    return np.asarray(vectors - (vectors @ places.T) @ places)


class Surroundings:
    """Holds two means for one camera: that of its whole pictures, and that of its close-ups."""

    def __init__(self, places: Vector, centre: Vector | None) -> None:
        """The scorer takes away `centre` itself, so only what a camera differs from that is corrected."""
        self._places, self._centre = places, 0 if centre is None else centre
        self.means, self.counts = np.zeros((2, places.shape[1]), np.float32), np.zeros(2, np.float32)
        self._sums, self._noted = np.zeros_like(self.means), np.zeros_like(self.counts)  # since the last `learn`

    def corrected(self, vector: Vector, close_up: bool) -> Vector:
        """Returns a vector without the usual surroundings."""
        row, width, corrected = int(close_up), self._places.shape[1], vector.copy()
        trust = self.counts[row] / (self.counts[row] + PRIOR_PROPOSALS)
        corrected[:width] -= trust * (self._places @ (self.means[row] - self._centre)) @ self._places
        return corrected

    def note(self, vector: Vector, close_up: bool) -> None:
        """Keeps an uncorrected vector for the next `learn`."""
        self._sums[int(close_up)] += vector[: self._places.shape[1]]
        self._noted[int(close_up)] += 1

    def learn(self) -> bool:
        """Counts all that was noted as one proposal. Returns whether there was anything to learn."""
        rows = np.flatnonzero(self._noted)
        for row in rows:
            self.counts[row] = min(self.counts[row] + 1, MEMORY_PROPOSALS)
            self.means[row] += (self._sums[row] / self._noted[row] - self.means[row]) / self.counts[row]
        self._sums[:], self._noted[:] = 0, 0
        return bool(len(rows))


class SurroundingsStore:
    """Keeps each camera's surroundings in the data folder, or only in memory if there is none."""

    def __init__(
        self, data_dir: Path | None, labeler: str, places: Vector | None, centre: Vector | None = None
    ) -> None:
        self._folder = data_dir / "scenes" / ("" if labeler == "siglip" else labeler) if data_dir else None
        self._places, self._centre = places, centre
        self._known: dict[str, Surroundings] = {}
        self._unsaved: set[str] = set()
        self._next_save = 0.0
        self._failing = False

    def of(self, camera: str) -> Surroundings | None:
        """Returns None if the labeler knows no places."""
        if camera not in self._known and self._places is not None:
            self._known[camera] = self._load(camera, Surroundings(self._places, self._centre))
        return self._known.get(camera)

    def changed(self, camera: str) -> None:
        self._unsaved.add(camera)
        if time.monotonic() >= self._next_save:
            self.save()

    def forget(self, camera: str) -> None:
        self.save()
        self._unsaved.discard(camera)
        self._known.pop(camera, None)

    def save(self) -> None:
        """Writes what has changed. What cannot be written now is tried again next time."""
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

    def _load(self, camera: str, fresh: Surroundings) -> Surroundings:
        if self._folder is None or not self._path(camera).exists():
            return fresh
        try:
            with self._path(camera).open("rb") as file, np.load(file) as saved:
                means = saved["means"].astype(np.float32).reshape(fresh.means.shape)
                fresh.means, fresh.counts = means, saved["counts"].astype(np.float32).reshape(fresh.counts.shape)
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            log.warning("cannot read %s (%s); the camera's surroundings are learnt anew", self._path(camera), error)
        return fresh

    def _path(self, camera: str) -> Path:
        assert self._folder is not None
        # The digest keeps "Door" and "door" apart where the file system does not, and bounds the name's length.
        return self._folder / f"{camera[:40]}-{hashlib.sha256(camera.encode()).hexdigest()[:8]}.npz"
