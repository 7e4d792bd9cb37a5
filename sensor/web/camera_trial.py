"""Asks a camera for its streams and a picture. It runs in a helper process, since a decoder can crash or stall."""

from contextlib import closing
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any

from pydantic import SecretStr

from sensor.capture.pins import Pins
from sensor.capture.registry import open_source
from sensor.capture.scaling import Scaler
from sensor.capture.shapes import rotated, shown_size
from sensor.capture.sources import SourceError
from sensor.config.added_cameras import AddedCamera
from sensor.config.address import Address
from sensor.config.camera_form import CameraForm, asks_onvif
from sensor.core.errors import InputError
from sensor.core.steps import MAX_PICTURE_PIXELS, Picture
from sensor.onvif.reported import at_host
from sensor.privacy.picture_filter import PictureFilter
from sensor.storage.snapshots import jpeg_of

NOTABLE_CLOCK_ERROR = timedelta(minutes=5)
PREVIEW_QUALITY = 95  # of a JPEG, up to 100
CHOOSE_CHANNEL = "none of this device's channels has the stream that was watched so far; choose the channel"


@dataclass(frozen=True)
class CameraTrial:
    camera: AddedCamera  # with the addresses of its streams
    channels: int = 1
    channel: int | None = 1  # None if the user has to choose
    notes: list[str] = field(default_factory=list)
    jpeg: bytes = b""
    size: tuple[int, int] | None = None
    record_size: tuple[int, int] | None = None


def find_streams(form: CameraForm, old: AddedCamera | None, pins: Pins) -> CameraTrial:
    """Works out the camera's streams, asking it over ONVIF if need be. `old` is the camera that the form changes."""
    typed = form.filled(old)
    found = _from_onvif(form, old, pins) if asks_onvif(typed) else CameraTrial(typed)
    if form.address and form.record_address is None and old:
        return replace(found, camera=_with_old_recording(found.camera, old))
    return found


def try_camera(form: CameraForm, old: AddedCamera | None, pins: Pins) -> CameraTrial:
    """Finds the camera's streams, and takes a picture from each."""
    found = find_streams(form, old, pins)
    camera = found.camera.over()
    try:
        picture, size = _first_picture(camera.address(), pins, camera.rotate)
    except SourceError as error:
        origin = f"ONVIF names a stream at {camera.address().shown}, but: " * asks_onvif(form.filled(old))
        raise InputError(f"{origin}{error}") from None
    shown = PictureFilter(camera.privacy).shown(picture)
    found = replace(found, jpeg=b"" if shown is None else jpeg_of(shown, PREVIEW_QUALITY), size=size)
    try:
        recorded = camera.record_address()
        return replace(found, record_size=_first_picture(recorded, pins)[1]) if recorded else found
    except SourceError as error:
        return replace(found, notes=[*found.notes, f"the stream to record gives no picture: {error}"])


def _from_onvif(form: CameraForm, old: AddedCamera | None, pins: Pins) -> CameraTrial:
    # These bring an HTTP client, which the daemon's main process can spare.
    from sensor.onvif.device import Device
    from sensor.onvif.streams import streams_of

    typed = form.filled(old)
    device = Device(typed.over().address(), pins)
    channel = form.channel or (old.over().address() if old else 1)
    streams, reached = streams_of(device, channel), device.address
    camera = AddedCamera(
        source=SecretStr(streams.watched.location),
        record_source=typed.record_source or (streams.recorded and SecretStr(streams.recorded.location)),
        username=reached.username or None,
        password=SecretStr(reached.passwords[0]) if reached.username else None,
        onvif=reached.shown,
        rotate=typed.rotate,
        privacy=typed.privacy,
    )
    note = "the camera's clock is wrong; events go by the sensor's, but a time shown in the picture will differ"
    notes = [CHOOSE_CHANNEL] * (streams.channel is None) + [note] * (abs(device.clock_error) > NOTABLE_CLOCK_ERROR)
    return CameraTrial(camera, streams.channels, streams.channel, notes)


def _with_old_recording(camera: AddedCamera, old: AddedCamera) -> AddedCamera:
    """If the watched stream has only moved to another host, the stream to record that was beside it moves too."""
    watched, was_watched, recorded = camera.over().address(), old.over().address(), old.over().record_address()
    is_same_stream = watched.scheme == was_watched.scheme and watched.path == was_watched.path
    if camera.record_source or not (recorded and is_same_stream and recorded.host == was_watched.host):
        return camera
    moved = at_host(recorded.location, watched.host, watched.port if recorded.port == was_watched.port else None)
    return camera.model_copy(update={"record_source": moved and SecretStr(moved.location)})


def _first_picture(address: Address, pins: Pins, rotate: int = 0) -> tuple[Picture, tuple[int, int]]:
    frames: Any = open_source(address, loop=False, pins=pins).frames(lambda: 0.0, 0.0)
    with closing(frames):  # many cameras take only a few viewers
        for _, frame in frames:
            picture = Scaler().upright(rotated(frame, rotate), *shown_size(frame, MAX_PICTURE_PIXELS))
            return picture, (frame.width, frame.height)
    raise SourceError("it ended before its first picture; check the address")
