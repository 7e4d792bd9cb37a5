"""Reads a phrase's examples from pictures, clips and past events. Each is embedded once."""

import hashlib
import logging
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from sensor.actors import boxes
from sensor.actors.detector import Look, open_detector
from sensor.actors.detector_choice import detector_name
from sensor.actors.kinds import kind_of
from sensor.actors.sureness import FAIRLY_SURE
from sensor.capture.recording import Recording
from sensor.config.phrases import EVENT_PREFIX
from sensor.config.settings import Settings
from sensor.core.errors import InputError
from sensor.core.steps import Picture, StepFormat, Vector
from sensor.inference.cards import load_card
from sensor.inference.pixels import resized
from sensor.inference.runtime import Runtime
from sensor.inference.siglip import ImageTower
from sensor.inference.store import ModelStore
from sensor.inference.vector_cache import VectorCache
from sensor.naming import records
from sensor.naming.observations import SubjectType, of_view
from sensor.naming.scorers.image_text import vectors_of
from sensor.naming.subjects import CONTEXT, SIDE
from sensor.naming.teaching.examples import Example
from sensor.storage import marking

log = logging.getLogger(__name__)

PICTURES = 4  # of a clip
MAX_SECONDS = 60  # of a clip, all of whose pictures are in memory at once
MAX_BYTES = 500 * 10**6
STILLS = ".jpg", ".jpeg", ".png", ".webp", ".bmp"


class ExampleFiles:
    def __init__(self, settings: Settings, space: str, dtype: np.dtype[Any]) -> None:
        """`space` and `dtype` are the name and the row type of SigLIP's scorer."""
        self._space, self._dtype = space, dtype
        self._settings, self._store = settings, ModelStore(settings.models_dir)
        revision = load_card("siglip").revision[:8]
        self._cache = VectorCache(self._store.folder / "siglip" / f"examples-{revision}.sqlite3")

    def read(self, name: str) -> Example:
        if name.startswith(EVENT_PREFIX):
            return self._of_event(name.removeprefix(EVENT_PREFIX))
        path = Path(name)
        try:
            key = f"{_digest(path)} {detector_name(self._settings)}"
            parts = self._cache.get([f"{key} actor", f"{key} view"], lambda keys: self._of_file(path)[-len(keys) :])
        except InputError as error:  # it may reach the console, which must not learn the folder
            raise InputError(str(error).replace(str(path), path.name)) from None
        return Example(*(part.reshape(-1, *self._dtype["vector"].shape) for part in parts))

    def _of_file(self, path: Path) -> Example:
        moments, detector, crops = _moments(path), open_detector(self._settings), []
        log.info("embedding the example %s (kept for next time)", path.name)
        for before, picture in moments:
            detections = detector.detect([Look(picture)])[0] if detector else []
            if found := [np.array(each.box) for each in detections if each.score >= FAIRLY_SURE and kind_of(each.word)]:
                subject = found[int(np.argmax([_stir(before, picture, box) for box in found]))]
                crops.append(boxes.square_around(picture, subject, CONTEXT))
        tower = ImageTower(self._store, Runtime.of(self._settings))

        def embedded(pictures: list[Picture]) -> Vector:
            return np.array([tower.embed([resized(each, SIDE)])[0] for each in pictures], np.float32)

        return Example(embedded(crops), embedded([picture for _, picture in moments]))

    def _of_event(self, name: str) -> Example:
        """Reads a past proposal. Of its actors it takes the one named after a slash, or else the one observed most."""
        id, actor = name.partition("/")[0], name.rpartition("/")[2].encode()
        stored = marking.example(self._settings.teaching_dir() or self._settings.data_folder(), id)
        rows = records.unpack([each.vector for each in stored if each.space == self._space], self._dtype)[0]
        if not len(rows):
            raise InputError(f"the example {id} was named by another labeler; choose another event")
        own = rows[rows["type"] == SubjectType.ACTOR]
        if len(own):
            actors, counts = np.unique(own["actor"], return_counts=True)
            if "/" in name and actor not in actors:
                raise InputError(f"the example {name} holds no picture of that actor; choose another event")
            own = own[own["actor"] == (actor if actor in actors else actors[counts.argmax()])]
        return Example(vectors_of(own), vectors_of(rows[of_view(rows)]))


def _digest(path: Path) -> str:
    try:
        if not path.is_file() or path.stat().st_size > MAX_BYTES:
            raise InputError(f"the example {path} is no file of up to {MAX_BYTES // 10**6} MB; check the path")
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"cannot read the example {path}: {error.strerror}; check the path") from None


def _moments(path: Path) -> list[tuple[Picture, Picture]]:
    """Returns evenly spread pictures, each with the one before it."""
    if path.suffix.lower() in STILLS:
        if (still := cv2.imread(str(path))) is None:
            raise InputError(f"the example {path} is no picture; save it again as JPEG or PNG")
        picture = np.ascontiguousarray(still[..., ::-1], np.uint8)
        return [(picture, picture)]
    pictures = []
    with Recording(path) as recording:
        for step in recording.steps(StepFormat()):
            if step.end > MAX_SECONDS:
                raise InputError(f"the example {path} is longer than {MAX_SECONDS} s; cut it to the action")
            pictures.append(step.picture)
    chosen = np.unique(((np.arange(PICTURES) + 0.5) / PICTURES * len(pictures)).astype(int))
    return [(pictures[max(index - 1, 0)], pictures[index]) for index in chosen]


def _stir(before: Picture, picture: Picture, box: boxes.Corners) -> float:
    """Returns how much changed in a box. An example is of whoever moves most, or else of the largest."""
    left, top, right, bottom = (box * np.tile(picture.shape[1::-1], 2)).astype(int)
    return float((cv2.absdiff(before, picture)[top:bottom, left:right] + 0.1).sum())
