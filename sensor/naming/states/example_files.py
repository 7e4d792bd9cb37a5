"""Reads the pictures and phrases that a state was taught with."""

import logging
from pathlib import Path
from weakref import WeakValueDictionary

import cv2
import numpy as np

from sensor.config.settings import Settings
from sensor.config.states import TAUGHT_PREFIX, is_phrase
from sensor.config.zones import Polygon
from sensor.core.errors import InputError
from sensor.inference.pixels import resized
from sensor.naming.contracts import Scorer
from sensor.naming.states.examples import ExamplePicture, TaughtState
from sensor.naming.states.pattern import ExamplePattern
from sensor.naming.states.zones import ZoneShape
from sensor.naming.subjects import SIDE
from sensor.storage.state_pictures import StatePictures

log = logging.getLogger(__name__)

MAX_BYTES = 50 * 10**6

# By file, version and polygon, so that a reload leaves a state as it is unless one of its files has changed.
_in_use: WeakValueDictionary[object, ExamplePicture] = WeakValueDictionary()


def taught_states(settings: Settings, camera: str, scorer: Scorer) -> dict[str, TaughtState]:
    """Reads a camera's states, and refuses a picture that cannot be read."""
    own, states = settings.camera(camera), {}
    stored = StatePictures(settings.teaching_dir() or settings.data_folder())
    for name, state in own.states.items():
        if not scorer.names_states:
            raise InputError(f"camera {camera}: the labeler {settings.labeler} cannot name states; use siglip")
        states[name] = taught = TaughtState(state, own.zones.get(state.zone))
        if taught.polygon is None:
            continue
        for value, examples in state.values.items():
            if phrases := list(filter(is_phrase, examples)):
                taught.phrases[value] = scorer.embed_phrases(phrases)
            for example in (each for each in examples if not is_phrase(each)):
                try:
                    picture = _example(stored.path(example), taught.polygon, not example.startswith(TAUGHT_PREFIX))
                    taught.pictures.setdefault(value, []).append(picture)
                except InputError as error:
                    problem = f"camera {camera}, state {name}: {error}"
                    if not example.startswith(TAUGHT_PREFIX):
                        raise InputError(problem) from None
                    log.warning("%s", problem)  # only the console can remove it, so the sensor must start
    return states


def _example(path: Path, polygon: Polygon, may_be_a_crop: bool) -> ExamplePicture:
    """Its errors may reach the console, which must not learn the folder."""
    try:
        status = path.stat()
        if not path.is_file() or status.st_size > MAX_BYTES:
            raise InputError(f"the example {path.name} is no file of up to {MAX_BYTES // 10**6} MB; check the path")
        key = path, status.st_mtime_ns, status.st_size, polygon
        return _in_use.get(key) or _in_use.setdefault(key, _read(path, polygon, may_be_a_crop))
    except OSError as error:
        raise InputError(f"cannot read the example {path.name}: {error.strerror}; check the path") from None


def _read(path: Path, polygon: Polygon, may_be_a_crop: bool) -> ExamplePicture:
    content = np.fromfile(path, np.uint8)
    if not content.size or (decoded := cv2.imdecode(content, cv2.IMREAD_COLOR)) is None:
        raise InputError(f"the example {path.name} is no picture; save it again as JPEG or PNG")
    picture, shape = np.ascontiguousarray(decoded[..., ::-1], np.uint8), ZoneShape(polygon)
    readings = {False: shape.cut(picture)} | ({True: resized(picture, SIDE)} if may_be_a_crop else {})
    patterns = [ExamplePattern(each, shape.cells, is_crop) for is_crop, each in readings.items()]
    return ExamplePicture(list(readings.values()), patterns)
