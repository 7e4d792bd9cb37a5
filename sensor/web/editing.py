"""Reading and changing phrases, zones, masks and lines."""

from collections.abc import Mapping
from typing import Annotated, Any

from fastapi import APIRouter, Body, HTTPException

from sensor.config.edits import Setting
from sensor.config.names import admits, among
from sensor.config.settings import Settings
from sensor.outputs.status import Host
from sensor.storage.edits import EditedSettings

DRAWN: tuple[Setting, ...] = ("zones", "masks", "lines")


def routes(host: Host, edited: EditedSettings) -> APIRouter:
    router = APIRouter()

    def check(camera: str | None) -> None:
        if camera is not None and camera not in host.settings.cameras:
            raise HTTPException(404, "there is no camera of that name")

    def change(camera: str | None, values: Mapping[Setting, Any], seen: Mapping[Setting, Any] | None = None) -> None:
        check(camera)
        edited.change(camera, values, host.reload, seen or {})

    def is_edited(camera: str | None, *settings: Setting) -> bool:
        return any(edit.camera == camera and edit.setting in settings for edit in edited.layers.edits)

    @router.get("/phrases")
    def phrases(camera: str | None = None) -> dict[str, Any]:
        check(camera)
        settings = host.settings
        return {
            "phrases": settings.listed_phrases(camera),
            "inherited": (settings if camera is None else settings.camera(camera)).actions is None,
            "edited": is_edited(camera, "actions"),
            "cameras_with_own": [name for name, own in settings.cameras.items() if own.actions],
            "for_rules": _watched_for_rules(settings, camera),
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
        return {"zones": own.zones, "masks": own.masks, "lines": own.lines, "edited": is_edited(camera, *DRAWN)}

    @router.put("/cameras/{camera}/zones")
    def set_areas(camera: str, wanted: Annotated[dict[str, Any], Body()]) -> dict[str, Any]:
        seen = wanted.pop("replaces", {})
        if not wanted or not isinstance(seen, dict) or {*wanted, *seen} - set(DRAWN):
            raise HTTPException(400, 'send any of "zones", "masks" and "lines", and in "replaces" only those')
        change(camera, {setting: wanted[setting] for setting in DRAWN if setting in wanted}, seen)
        return areas(camera)

    @router.delete("/cameras/{camera}/zones")
    def reset_areas(camera: str) -> dict[str, Any]:
        change(camera, dict.fromkeys(DRAWN))
        return areas(camera)

    return router


def _watched_for_rules(settings: Settings, camera: str | None) -> list[dict[str, Any]]:
    """The phrases that are in no list of that camera, or of some camera, each with the rules that name it."""
    rules: dict[str, dict[str, None]] = {}
    for each in settings.cameras if camera is None else [camera]:
        for phrase in settings.phrases(each)[len(settings.listed_phrases(each)) :]:
            for name, rule in settings.rules.items():
                if admits(rule.cameras, each) and among(rule.actions, [phrase.name]):
                    rules.setdefault(phrase.name, {})[name] = None
    return [{"name": phrase, "rules": list(names)} for phrase, names in rules.items()]
