"""These routes read and change a camera's zones, masks and lines. The phrases' routes use `Editor` too."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, NotRequired

from fastapi import APIRouter, Body, HTTPException, Response
from fastapi.encoders import jsonable_encoder
from fastapi.responses import JSONResponse
from pydantic import ValidationError

from sensor.config.cameras import CameraSettings
from sensor.config.edits import Edit, Setting
from sensor.config.merging import merged_members, merged_shapes
from sensor.config.settings import Settings
from sensor.config.zones import Lines, Masks, Zones
from sensor.core.errors import InputError, StaleEdit
from sensor.core.mistakes import reason
from sensor.outputs.status import Host
from sensor.proposals.registry import IGNORING_ZONES
from sensor.storage.edits import TAKE_BACK, EditedSettings
from sensor.web.shapes import Like, Shape, about, fails

DRAWN: tuple[Setting, ...] = ("zones", "masks", "lines")

Values = Mapping[Setting, Any]


class Drawn(Shape):
    """A polygon is a list of `[x, y]` fractions of the picture, and a line two of them."""

    zones: Zones
    masks: Masks
    lines: Lines
    edited: Annotated[bool, about("Whether the console has changed them")]
    proposer_ignores: Annotated[bool, about("Whether the proposer ignores zones and masks")]


class SomeDrawn(Shape, total=False):
    """Null stands for what the settings file has."""

    zones: Zones | None
    masks: Masks | None
    lines: Lines | None


class LastDrawn(Shape):
    replaces: Annotated[NotRequired[SomeDrawn], about("What you last read")]


class NewDrawn(SomeDrawn, LastDrawn):
    pass


class Editor:
    def __init__(self, host: Host, edited: EditedSettings, describe: Callable[[Settings, Any], Any]) -> None:
        """`describe` gives the answer for a camera, or for None."""
        self._host, self._edited, self._describe = host, edited, describe

    def read(self, camera: str | None) -> Response:
        self._check(camera)
        return JSONResponse(jsonable_encoder(self._describe(self._host.settings, camera)))

    def change(self, camera: str | None, choose: Callable[[Settings], Values]) -> Response:
        """A stale change is answered with what it clashed with."""
        met: list[Settings] = []

        def noted(settings: Settings) -> Values:
            met.append(settings)
            return choose(settings)

        self._check(camera)
        try:
            self._edited.change(camera, noted, self._host.reload)
        except StaleEdit as error:
            return JSONResponse({"error": str(error), "current": jsonable_encoder(self._describe(met[0], camera))}, 409)
        return self.read(camera)

    def _check(self, camera: str | None) -> None:
        if camera is not None and camera not in self._host.settings.cameras:
            raise HTTPException(404, "there is no camera of that name")


def edits_of(edited: EditedSettings, camera: str | None, *settings: Setting) -> list[Edit]:
    return [edit for edit in edited.layers.edits if edit.camera == camera and edit.setting in settings]


def routes(host: Host, edited: EditedSettings) -> APIRouter:
    def describe(settings: Settings, camera: str) -> dict[str, Any]:
        drawn = {str(setting): getattr(settings.camera(camera), setting) for setting in DRAWN}
        ignores = settings.proposer in IGNORING_ZONES
        return {**drawn, "edited": bool(edits_of(edited, camera, *DRAWN)), "proposer_ignores": ignores}

    router, editor = APIRouter(), Editor(host, edited, describe)

    @router.get("/cameras/{camera}/zones", response_model=Drawn)
    def areas(camera: str) -> Response:
        """Gives a camera's zones, masks and lines."""
        return editor.read(camera)

    @router.put("/cameras/{camera}/zones", response_model=Drawn, responses=fails(409))
    def set_areas(camera: str, body: Annotated[dict[str, Any], Body(), Like(NewDrawn)]) -> Response:
        """Replaces any of a camera's zones, masks and lines."""
        seen, mine = _drawn(body.pop("replaces", {}), "not saved: replaces"), _drawn(body, "not saved")
        if not mine:
            raise InputError('not saved: send any of "zones", "masks" and "lines"')
        return editor.change(camera, lambda settings: _merged(seen, mine, settings.camera(camera)))

    @router.delete("/cameras/{camera}/zones", response_model=Drawn, responses=fails(409))
    def reset_areas(camera: str, body: Annotated[dict[str, Any] | None, Body(), Like(LastDrawn)] = None) -> Response:
        """Undoes the edits of a camera's zones, masks and lines."""
        if (body := body or {}).keys() - {"replaces"}:
            raise InputError('not saved: send only "replaces", or no body')
        seen = _drawn(body.get("replaces", {}), "not saved: replaces")

        def taken_back(settings: Settings) -> Values:
            if changed := [key for key in seen if seen[key] != getattr(settings.camera(camera), key)]:
                raise StaleEdit(f"not saved: someone has changed this camera's {changed[0]} meanwhile")
            return dict.fromkeys(DRAWN, TAKE_BACK)

        return editor.change(camera, taken_back)

    return router


def _drawn(values: Any, origin: str) -> dict[Setting, Any]:
    if not isinstance(values, dict) or values.keys() - set(DRAWN):
        raise InputError(f'{origin}: send only "zones", "masks" and "lines"')
    try:
        parsed = CameraSettings.model_validate({key: value for key, value in values.items() if value is not None})
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"{origin}: {_shape_at(*problem['loc'][:2])}: {reason(problem)}") from None
    return {key: TAKE_BACK if values[key] is None else getattr(parsed, key) for key in DRAWN if key in values}


def _shape_at(setting: str | int, key: str | int | None = None) -> str:
    """Names a shape as the Zones page does."""
    if key is None:
        return f"the {setting}"
    return f"mask {key + 1}" if isinstance(key, int) else f"the {str(setting).removesuffix('s')} {key[:64]!r}"


def _merged(seen: Values, mine: Values, own: CameraSettings) -> Values:
    """A setting that the caller does not say it has seen is replaced whole."""

    def join(key: Setting) -> Any:
        if TAKE_BACK in (seen.get(key, TAKE_BACK), mine[key]):
            return mine[key]
        versions = seen[key], mine[key], getattr(own, key)
        return merged_members(*versions) if key == "masks" else merged_shapes(key.removesuffix("s"), *versions)

    values = {key: join(key) for key in mine if mine[key] != seen.get(key)}
    return values | _following_renames(own, values.get("zones", TAKE_BACK))


def _following_renames(own: CameraSettings, zones: Any) -> dict[Setting, Any]:
    """Returns the states anew if one's zone is renamed, which is when a new zone has the very same corners."""
    if zones is TAKE_BACK:
        return {}
    added = {polygon: name for name, polygon in zones.items() if name not in own.zones}
    renamed = {name: added[polygon] for name, polygon in own.zones.items() if name not in zones and polygon in added}
    if not any(state.zone in renamed for state in own.states.values()):
        return {}
    states = own.states.items()
    return {"states": {name: dict(state, zone=renamed.get(state.zone, state.zone)) for name, state in states}}
