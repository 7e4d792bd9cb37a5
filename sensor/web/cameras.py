"""These routes find, try, add, change and remove cameras. No answer holds a password, or the path of an address."""

import base64
import threading
from dataclasses import asdict
from typing import Any

from fastapi import APIRouter, HTTPException

from sensor.capture.pins import Pins
from sensor.config.added_cameras import AddedCamera, check_name_is_free, check_room_for
from sensor.config.camera_form import CameraForm, asks_onvif
from sensor.config.cameras import MAX_CAMERAS, CameraName
from sensor.config.settings import Settings
from sensor.core.errors import InputError
from sensor.core.validation import Section
from sensor.onvif.discovery import discover
from sensor.outputs.status import Host
from sensor.storage.edits import EditedSettings
from sensor.web.camera_trial import CHOOSE_CHANNEL, find_streams, try_camera
from sensor.web.editing import Values
from sensor.web.helper_process import HelperProcess


class _New(CameraForm):
    name: CameraName


class _Trial(CameraForm):
    camera: str | None = None  # whose stored address and login fill the gaps


class _Title(Section):
    title: CameraName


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

    def entry(name: str, settings: Settings) -> dict[str, Any]:
        address, recorded = settings.address(name), settings.camera(name).record_address()
        added = edited.layers.cameras.get(name)
        return {
            "name": name,
            "title": settings.title(name),
            "origin": "console" if added else "settings",
            "source": address.shown,
            "record_source": recorded and recorded.shown,
            "username": address.username if added else None,
            "has_password": any(address.passwords),
            "rotate": settings.camera(name).rotate,
        }

    @router.get("/cameras")
    def listing() -> dict[str, Any]:
        settings = host.settings
        cameras = [entry(name, settings) for name in settings.watched()]
        return {"cameras": cameras, "limit": MAX_CAMERAS}

    @router.post("/cameras")
    def add(form: _New) -> dict[str, Any]:
        check_room_for(form.name, host.settings)  # before the camera is kept waiting for
        edited.save_camera(form.name, with_streams(form, None), None, host.reload)
        return entry(form.name, host.settings)

    @router.post("/cameras/try")
    def try_out(form: _Trial) -> dict[str, Any]:
        old = None if form.camera is None else stored(form.camera)
        form.filled(old)  # a mistake in the form need not wait its turn
        found = helper.call(try_camera, form, old, pins)
        facts = {key: getattr(found, key) for key in ("size", "record_size", "channels", "channel", "notes")}
        return {"source": found.camera.over().address().shown, **facts, "picture": base64.b64encode(found.jpeg)}

    @router.post("/cameras/discover")
    def look(_: Section) -> dict[str, Any]:
        if not looking.acquire(blocking=False):
            raise HTTPException(429, "a search for cameras is under way; try again in a few seconds")
        try:
            found = discover(host.settings.discover_at)
        finally:
            looking.release()
        settings = host.settings
        hosts = {each.host for each in map(settings.address, settings.watched()) if each.kind == "url"}
        return {"found": [asdict(camera) | {"watched": camera.host in hosts} for camera in found]}

    @router.put("/cameras/{camera}")
    def change(camera: str, form: CameraForm) -> dict[str, Any]:
        old = stored(camera)
        edited.save_camera(camera, with_streams(form, old), old, host.reload)
        return entry(camera, host.settings)

    @router.put("/cameras/{camera}/title")
    def rename(camera: str, body: _Title) -> dict[str, Any]:
        def titled(settings: Settings) -> Values:
            check_name_is_free(body.title, settings, own=camera)
            return {"title": None if body.title == camera else body.title}

        check_exists(camera)
        edited.change(camera, titled, host.reload)
        return entry(camera, host.settings)

    @router.delete("/cameras/{camera}")
    def remove(camera: str) -> dict[str, Any]:
        stored(camera)
        edited.remove_camera(camera, host.reload)
        return listing()

    return router
