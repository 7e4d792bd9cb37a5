"""Keeps each camera's usual view and the things left there in the data folder, so that a restart forgets neither."""

import io
import logging
import zlib
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np

from sensor.core.files import replacing
from sensor.scene.memory import SceneMemory

log = logging.getLogger(__name__)


class _Stored(msgspec.Struct):
    version: Literal[1]
    memory: SceneMemory


def read_scene(folder: Path, camera: str) -> SceneMemory | None:
    path = _path(folder, camera)
    try:
        return msgspec.msgpack.decode(zlib.decompress(path.read_bytes()), type=_Stored, dec_hook=_array).memory
    except FileNotFoundError:
        return None
    except (OSError, ValueError, zlib.error):
        log.warning("cannot read %s, so the camera's usual view is learnt anew", path)
        return None


def write_scene(folder: Path, camera: str, memory: SceneMemory | None) -> None:
    """None deletes the file."""
    path = _path(folder, camera)
    try:
        if memory is None:
            path.unlink(missing_ok=True)
        else:
            with replacing(path) as draft:  # zlib's checksum keeps a damaged array from the pipeline
                draft.write_bytes(zlib.compress(msgspec.msgpack.encode(_Stored(1, memory), enc_hook=_plain), 1))
    except OSError as error:  # the journal reports a full disk
        log.debug("cannot write %s: %s", path, error.strerror)


def _path(folder: Path, camera: str) -> Path:
    return folder / "scenes" / f"{camera}.scene"


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    np.save(stream := io.BytesIO(), value)
    return stream.getvalue()


def _array(_: type, packed: bytes) -> Any:
    return np.load(io.BytesIO(packed))
