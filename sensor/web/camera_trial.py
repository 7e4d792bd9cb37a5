"""Asks a camera for its streams and a picture, in a process of its own: a decoder can crash, and a camera can stall."""

from contextlib import closing
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any

import numpy as np
from pydantic import SecretStr

from sensor.capture.pins import Pins
from sensor.capture.shapes import shown_size
from sensor.capture.sources import SourceError, open_source
from sensor.config.added_cameras import AddedCamera
from sensor.config.address import Address
from sensor.config.camera_form import asks_onvif
from sensor.config.settings import Settings
from sensor.core.errors import InputError
from sensor.core.steps import MAX_PICTURE_PIXELS
from sensor.onvif.device import Device
from sensor.onvif.streams import streams_of
from sensor.storage.snapshots import jpeg_of
from sensor.web.consultant import Consultant

NOTABLE_CLOCK_ERROR = timedelta(minutes=5)
PREVIEW_QUALITY = 95  # of a JPEG, up to 100


@dataclass(frozen=True)
class Question:
    settings: Settings
    camera: AddedCamera
    channel: int
    wants_picture: bool


@dataclass(frozen=True)
class Answer:
    camera: AddedCamera  # with the addresses of its streams
    channels: int = 1
    notes: list[str] = field(default_factory=list)
    jpeg: bytes = b""
    size: tuple[int, int] | None = None
    record_size: tuple[int, int] | None = None


class CameraTrier(Consultant[Question, Answer]):
    module, job = "sensor.web.camera_trial_process", "trial of a camera"
    answer_seconds = 45.0


def answer(question: Question) -> Answer:
    pins = Pins(question.settings.data_folder(), remember=False)
    found = _from_onvif(question, pins) if asks_onvif(question.camera) else Answer(question.camera)
    if not question.wants_picture:
        return found
    camera = found.camera.over()
    try:
        jpeg, size = _first_picture(camera.address(), pins)
    except SourceError as error:
        origin = f"ONVIF names a stream at {camera.address().shown}, but: " * asks_onvif(question.camera)
        raise InputError(f"{origin}{error}") from None
    found = replace(found, jpeg=jpeg, size=size)
    try:
        recorded = camera.record_address()
        return replace(found, record_size=_first_picture(recorded, pins)[1]) if recorded else found
    except SourceError as error:
        return replace(found, notes=[*found.notes, f"the stream to record gives no picture: {error}"])


def _from_onvif(question: Question, pins: Pins) -> Answer:
    device = Device(question.camera.over().address(), pins)
    streams, reached = streams_of(device, question.channel), device.address
    camera = AddedCamera(
        source=SecretStr(streams.watched.location),
        record_source=question.camera.record_source or (streams.recorded and SecretStr(streams.recorded.location)),
        username=reached.username or None,
        password=SecretStr(reached.passwords[0]) if reached.username else None,
        onvif=reached.shown,
    )
    note = "the camera's clock is wrong; events go by the sensor's, but a time shown in the picture will differ"
    return Answer(camera, streams.channels, [note] * (abs(device.clock_error) > NOTABLE_CLOCK_ERROR))


def _first_picture(address: Address, pins: Pins) -> tuple[bytes, tuple[int, int]]:
    frames: Any = open_source(address, loop=False, pins=pins).frames(lambda: 0.0, 0.0)
    with closing(frames):  # many cameras take only a few viewers
        for _, frame in frames:
            width, height = shown_size(frame, MAX_PICTURE_PIXELS)
            picture = frame.to_ndarray(format="rgb24", width=width, height=height)
            return jpeg_of(np.asarray(picture, np.uint8), PREVIEW_QUALITY), (frame.width, frame.height)
    raise SourceError("it ended before its first picture; check the address")
