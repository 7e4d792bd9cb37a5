"""Reading and changing phrases, zones and masks."""

from collections.abc import Mapping
from typing import Annotated, Any

from fastapi import APIRouter, Body, HTTPException

from sensor.config.edits import Setting
from sensor.outputs.status import Host
from sensor.storage.edits import EditedSettings


def routes(host: Host, edited: EditedSettings) -> APIRouter:
    router = APIRouter()

    def check(camera: str | None) -> None:
        if camera is not None and camera not in host.settings.cameras:
            raise HTTPException(404, "there is no camera of that name")

    def change(camera: str | None, values: Mapping[Setting, Any]) -> None:
        check(camera)
        edited.change(camera, values, host.reload)

    def is_edited(camera: str | None, *settings: Setting) -> bool:
        return any(edit.camera == camera and edit.setting in settings for edit in edited.edits)

    @router.get("/phrases")
    def phrases(camera: str | None = None) -> dict[str, Any]:
        check(camera)
        settings = host.settings
        return {
            "phrases": settings.listed_phrases(camera),
            "inherited": (settings if camera is None else settings.camera(camera)).actions is None,
            "edited": is_edited(camera, "actions"),
            "cameras_with_own": [name for name, own in settings.cameras.items() if own.actions],
        }

    @router.put("/phrases")
    def set_phrases(
        wanted: Annotated[list[Any], Body(alias="phrases", embed=True)], camera: str | None = None
    ) -> dict[str, Any]:
        change(camera, {"actions": wanted})
        return phrases(camera)

    @router.delete("/phrases")
    def reset_phrases(camera: str | None = None) -> dict[str, Any]:
        change(camera, {"actions": None})
        return phrases(camera)

    @router.get("/cameras/{camera}/zones")
    def areas(camera: str) -> dict[str, Any]:
        check(camera)
        own = host.settings.camera(camera)
        return {"zones": own.zones, "masks": own.masks, "edited": is_edited(camera, "zones", "masks")}

    @router.put("/cameras/{camera}/zones")
    def set_areas(camera: str, wanted: Annotated[dict[str, Any], Body()]) -> dict[str, Any]:
        known: tuple[Setting, ...] = ("zones", "masks")
        if not wanted or wanted.keys() - set(known):
            raise HTTPException(400, 'send "zones", "masks" or both')
        change(camera, {setting: wanted[setting] for setting in known if setting in wanted})
        return areas(camera)

    @router.delete("/cameras/{camera}/zones")
    def reset_areas(camera: str) -> dict[str, Any]:
        change(camera, {"zones": None, "masks": None})
        return areas(camera)

    return router
