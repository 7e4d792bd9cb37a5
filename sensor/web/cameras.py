"""These routes find, try, add, change and remove cameras. No answer holds a password, or the path of an address."""

import base64
import threading
from dataclasses import asdict, dataclass
from typing import Annotated, Any, Literal

from fastapi import APIRouter, HTTPException

from sensor.capture.pins import Pins
from sensor.config.added_cameras import AddedCamera, check_name_is_free, check_room_for
from sensor.config.camera_form import CameraForm, asks_onvif
from sensor.config.cameras import MAX_CAMERAS, CameraName, Privacy, stricter
from sensor.config.settings import Settings
from sensor.core.errors import InputError
from sensor.core.validation import Section
from sensor.onvif.discovery import DiscoveredCamera, discover
from sensor.outputs.status import Host
from sensor.storage.edits import EditedSettings
from sensor.web.camera_trial import CHOOSE_CHANNEL, find_streams, try_camera
from sensor.web.editing import Values
from sensor.web.helper_process import HelperProcess
from sensor.web.shapes import Like, Shape, about, fails


class NewCamera(CameraForm):
    """It needs an `address`. `channel` is that of an ONVIF recorder."""

    name: CameraName


class TrialForm(CameraForm):
    camera: Annotated[str | None, about("The stored one whose address and login fill the gaps")] = None


class Title(Section):
    title: CameraName


class CameraEntry(Shape):
    name: str
    title: str
    origin: Literal["console", "settings"]
    source: Annotated[str, about("Its address, without the path")]
    record_source: str | None
    username: str | None
    has_password: bool
    rotate: Annotated[int, about("Degrees clockwise that set its picture upright")]
    privacy: Privacy


class CameraList(Shape):
    cameras: list[CameraEntry]
    limit: Annotated[int, about("How many there may be")]


class TriedCamera(Shape):
    source: str
    picture: Annotated[str, about("A JPEG in base64; empty if the camera shows no pictures")]
    size: tuple[int, int]
    record_size: tuple[int, int] | None
    channels: int
    channel: Annotated[int | None, about("Null if the user has to choose")]
    notes: list[str]


@dataclass(frozen=True)
class FoundCamera(DiscoveredCamera):
    """An ONVIF device. `watched` says whether its host already is."""

    watched: bool


class Discovery(Shape):
    found: list[Annotated[dict[str, Any], Like(FoundCamera)]]


def routes(host: Host, edited: EditedSettings, helper: HelperProcess) -> APIRouter:
    router, looking = APIRouter(), threading.Lock()
    pins = Pins(host.settings.data_folder(), remember=False)  # each call in the helper gets its own copy

    def check_exists(name: str) -> None:
        if name not in host.settings.watched():
            raise HTTPException(404, "there is no camera of that name")

    def stored(name: str) -> AddedCamera:
        check_exists(name)
        if name not in edited.layers.cameras:
            raise InputError("this camera comes from the settings file or the command line; change or remove it there")
        return edited.layers.cameras[name]

    def with_streams(form: CameraForm, old: AddedCamera | None) -> AddedCamera:
        """Returns the camera to save. Only an ONVIF camera is contacted, so that any other may be off for now."""
        is_onvif = asks_onvif(form.filled(old))
        found = helper.call(find_streams, form, old, pins) if is_onvif else find_streams(form, old, pins)
        if found.channel is None:
            raise InputError(f"not saved: {CHOOSE_CHANNEL} after trying it")
        return found.camera

    def entry(name: str, settings: Settings) -> CameraEntry:
        address, recorded = settings.address(name), settings.camera(name).record_address()
        added = edited.layers.cameras.get(name)
        return {
            "name": name,
            "title": settings.title(name),
            "origin": "console" if added else "settings",
            "source": address.shown,
            "record_source": recorded.shown if recorded else None,
            "username": address.username if added else None,
            "has_password": any(address.passwords),
            "rotate": settings.camera(name).rotate,
            "privacy": settings.camera(name).privacy,
        }

    @router.get("/cameras")
    def listing() -> CameraList:
        """Lists the cameras."""
        settings = host.settings
        cameras = [entry(name, settings) for name in settings.watched()]
        return {"cameras": cameras, "limit": MAX_CAMERAS}

    @router.post("/cameras", responses=fails(409))
    def add(form: NewCamera) -> CameraEntry:
        """Adds a camera."""
        check_room_for(form.name, host.settings)  # before the camera is kept waiting for
        edited.save_camera(form.name, with_streams(form, None), None, host.reload)
        return entry(form.name, host.settings)

    @router.post("/cameras/try", responses=fails(404))
    def try_out(form: TrialForm) -> Annotated[dict[str, Any], Like(TriedCamera)]:
        """Connects to a camera and takes a picture, and stores nothing. A camera that fails gets 400."""
        old = None if form.camera is None else stored(form.camera)
        privacy = stricter(form.privacy or "off", host.settings.camera(form.camera).privacy)
        form = form.model_copy(update={"privacy": privacy})
        form.filled(old)  # a mistake in the form need not wait its turn
        found = helper.call(try_camera, form, old, pins)
        facts = {key: getattr(found, key) for key in ("size", "record_size", "channels", "channel", "notes")}
        return {"source": found.camera.over().address().shown, **facts, "picture": base64.b64encode(found.jpeg)}

    @router.post("/cameras/discover", responses=fails(429))
    def look(_: Section) -> Discovery:
        """Searches the network for ONVIF cameras. The body is `{}`."""
        if not looking.acquire(blocking=False):
            raise HTTPException(429, "a search for cameras is under way; try again in a few seconds")
        try:
            found = discover(host.settings.discover_at)
        finally:
            looking.release()
        settings = host.settings
        hosts = {each.host for each in map(settings.address, settings.watched()) if each.kind == "url"}
        return {"found": [asdict(camera) | {"watched": camera.host in hosts} for camera in found]}

    @router.put("/cameras/{camera}", responses=fails(409))
    def change(camera: str, form: CameraForm) -> CameraEntry:
        """Changes a camera that the console added.

        What is left out stays, and `""` removes it. With a new `address`, the camera stays on the channel that has its
        stream. If a recorder has no such channel, give `channel` or get 400. A stream with another path drops the old
        `record_address`.
        """
        old = stored(camera)
        edited.save_camera(camera, with_streams(form, old), old, host.reload)
        return entry(camera, host.settings)

    @router.put("/cameras/{camera}/title")
    def rename(camera: str, body: Title) -> CameraEntry:
        """Changes the name that people see."""

        def titled(settings: Settings) -> Values:
            check_name_is_free(body.title, settings, own=camera)
            return {"title": None if body.title == camera else body.title}

        check_exists(camera)
        edited.change(camera, titled, host.reload)
        return entry(camera, host.settings)

    @router.delete("/cameras/{camera}")
    def remove(camera: str) -> CameraList:
        """Removes a camera that the console added, and lists the rest."""
        stored(camera)
        edited.remove_camera(camera, host.reload)
        return listing()

    return router
