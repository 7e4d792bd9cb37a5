"""These routes read and teach a camera's states. Each change is one small step, so two people's changes both stay."""

import hashlib
from collections.abc import Callable
from pathlib import PurePath
from typing import Annotated, Any, NotRequired

import cv2
import numpy as np
from fastapi import APIRouter, Body, HTTPException, Response
from pydantic import ValidationError

from sensor.config.cameras import CameraSettings
from sensor.config.settings import Settings
from sensor.config.states import TAUGHT_PREFIX, is_phrase
from sensor.core.errors import InputError, StaleEdit
from sensor.core.events import State
from sensor.core.mistakes import reason
from sensor.naming.states.zones import ZoneShape
from sensor.outputs.status import Host
from sensor.storage.edits import TAKE_BACK, EditedSettings
from sensor.storage.snapshots import jpeg_of
from sensor.storage.state_pictures import StatePictures
from sensor.web.editing import Editor, Values, edits_of
from sensor.web.shapes import JPEG, Shape, about, fails

EXAMPLE_QUALITY = 92  # of a JPEG, up to 100
HIDDEN_ZONE = (
    "not saved: this camera's privacy hides some of the zone now; "
    "teach the value with a phrase, or try again when the zone is sharp"
)

Table = dict[str, Any]  # a camera's states, as the settings file would have them
Text = Annotated[str, Body(embed=True)]


class StateExample(Shape):
    """With neither `phrase` nor `file`, it is a picture that was taught in the console."""

    id: str
    phrase: NotRequired[str]
    file: NotRequired[str]


class StateValue(Shape):
    name: str
    examples: list[StateExample]


class StateEntry(Shape):
    name: str
    zone: str
    value: Annotated[str | None, about("The one that it has now")]
    values: list[StateValue]


class StateList(Shape):
    states: list[StateEntry]
    zones: Annotated[list[str], about("The names of the camera's zones")]
    edited: Annotated[bool, about("Whether the console has changed the states")]


def routes(host: Host, edited: EditedSettings) -> APIRouter:
    def describe(settings: Settings, camera: str) -> StateList:
        own = settings.camera(camera)
        told = {event.name: event for event in host.journal.unfinished.states() if event.camera == camera}
        states = [_described(own, name, told.get(name)) for name in own.states]
        return {"states": states, "zones": list(own.zones), "edited": bool(edits_of(edited, camera, "states"))}

    router, editor = APIRouter(prefix="/cameras/{camera}/states"), Editor(host, edited, describe)
    pictures = StatePictures(host.settings.data_folder())

    def change(camera: str, alter: Callable[[Table], object]) -> Response:
        def altered(settings: Settings) -> Values:
            own = settings.camera(camera)
            states = own.model_dump(mode="json", include={"states"})["states"]
            alter(states)
            try:
                CameraSettings.model_validate({"states": states})
            except ValidationError as error:
                raise InputError(f"not saved: {reason(error.errors()[0])}") from None
            return {"states": states}

        return editor.change(camera, altered)

    def checked_zone(camera: str, zone: str) -> str:
        if zone not in host.settings.camera(camera).zones:
            raise InputError(f"not saved: this camera has no zone {zone[:64]!r}; draw and save it first")
        return zone

    @router.get("", response_model=StateList)
    def states(camera: str) -> Response:
        """Gives a camera's states."""
        return editor.read(camera)

    @router.post("", response_model=StateList)
    def add_state(camera: str, state: Text, zone: Text, values: Annotated[list[str], Body()]) -> Response:
        """Adds a state of a zone, with its values."""

        def add(states: Table) -> None:
            _add(states, "state", state, {"zone": checked_zone(camera, zone), "values": {}})
            for value in values:
                _add(states[state]["values"], "value", value, [])

        return change(camera, add)

    @router.put("/zone", response_model=StateList, responses=fails(409))
    def set_zone(camera: str, state: Text, zone: Text) -> Response:
        """Gives a state another zone."""
        return change(camera, lambda states: _known(states, "state", state).update(zone=checked_zone(camera, zone)))

    @router.post("/values", response_model=StateList, responses=fails(409))
    def add_value(camera: str, state: Text, value: Text) -> Response:
        """Adds a value to a state."""
        return change(camera, lambda states: _add(_values(states, state), "value", value, []))

    @router.post("/examples", response_model=StateList, responses=fails(409))
    def add_example(camera: str, state: Text, value: Text, phrase: Annotated[str | None, Body()] = None) -> Response:
        """Adds an example to a value: the phrase, or without one the camera's picture at this moment."""
        own = host.settings.camera(camera)
        zone = own.zones.get(own.states[state].zone) if state in own.states else None
        picture = host.picture(camera, ZoneShape(zone).box if zone else None)

        def example() -> str:
            if phrase is not None and not is_phrase(phrase):
                raise InputError("not saved: that is no phrase; name picture files in the settings")
            if phrase is not None:
                return phrase
            if picture is None and own.privacy != "off":
                raise InputError(HIDDEN_ZONE)
            if picture is None:
                raise InputError("not saved: that camera has no picture now")
            return pictures.store(jpeg_of(picture, EXAMPLE_QUALITY))

        return change(camera, lambda states: _known(_values(states, state), "value", value).append(example()))

    @router.delete("", response_model=StateList, responses=fails(409))
    def remove(camera: str, state: str | None = None, value: str | None = None, example: str | None = None) -> Response:
        """Removes the last one that is given of a state, its value and that value's example.

        With none, the states are as in the settings file again.
        """
        if (state is None and value is not None) or (value is None and example is not None):
            raise InputError("not saved: give the state with a value, and both with an example")
        if state is None:
            return editor.change(camera, lambda _: {"states": TAKE_BACK})

        def take_out(states: Table) -> None:
            values = _values(states, state)
            if value is None:
                del states[state]
            elif example is None:
                values.pop(value, None)
            else:
                values[value] = [each for each in _known(values, "value", value) if _id(each) != example]

        return change(camera, take_out)

    @router.get("/picture", responses=JPEG)
    def example_picture(camera: str, state: str, example: str) -> Response:
        """Gives the zone's part of a picture that was taught in the console. `example` is its id."""
        own = host.settings.camera(camera)
        if (taught := own.states.get(state)) and taught.zone in own.zones:
            stored = {_id(each): each for listed in taught.values.values() for each in listed if _is_stored(each)}
            if example in stored and (picture := cv2.imread(str(pictures.path(stored[example])))) is not None:
                part = ZoneShape(own.zones[taught.zone]).part_of(np.asarray(picture[..., ::-1], np.uint8))
                return Response(jpeg_of(part), media_type="image/jpeg")
        raise HTTPException(404, "there is no such picture")

    return router


def _described(own: CameraSettings, name: str, told: State | None) -> StateEntry:
    def shown(example: str) -> StateExample:
        if _is_stored(example):
            return {"id": _id(example)}
        if is_phrase(example):
            return {"id": _id(example), "phrase": example}
        return {"id": _id(example), "file": PurePath(example).name}

    state = own.states[name]
    values = [StateValue(name=value, examples=list(map(shown, examples))) for value, examples in state.values.items()]
    return {"name": name, "zone": state.zone, "value": told.value if told else None, "values": values}


def _is_stored(example: str) -> bool:
    return example.startswith(TAUGHT_PREFIX)


def _id(example: str) -> str:
    """Names an example without telling its path."""
    return hashlib.sha256(example.encode(errors="replace")).hexdigest()[:16]


def _values(states: Table, state: str) -> Any:
    return _known(states, "state", state)["values"]


def _known(table: Table, what: str, name: str) -> Any:
    if name not in table:
        raise StaleEdit(f"not saved: there is no {what} {name[:64]!r}; someone may have removed it meanwhile")
    return table[name]


def _add(table: Table, what: str, name: str, content: object) -> None:
    if name in table:
        raise InputError(f"not saved: there is a {what} {name[:64]!r} already; choose another name")
    table[name] = content
