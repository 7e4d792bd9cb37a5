"""Phrases, zones, masks, lines, states and titles that were changed in the console, and how they lie over settings."""

import json
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, Literal, Self

from pydantic import model_validator

from sensor.config.cameras import CameraSettings
from sensor.config.defined_phrases import defined_phrases, lost_phrase
from sensor.config.names import admits, among, plain
from sensor.config.negation import negation_in
from sensor.config.phrases import Phrase
from sensor.config.settings import Settings
from sensor.config.states import without_zone
from sensor.core.errors import InputError
from sensor.core.events import UNKNOWN
from sensor.core.validation import Section

Setting = Literal["actions", "zones", "masks", "lines", "states", "title"]
MAX_SHOWN = 5  # phrases in a message


class Edit(Section):
    camera: str | None  # None for the phrases of all cameras
    setting: Setting
    value: Any
    replaced: Any  # what the file, the environment and the flags said at the time

    @model_validator(mode="after")
    def _holds_valid_values(self) -> Self:
        if self.camera is None and self.setting != "actions":
            raise ValueError(f"{self.setting} belong to a camera")
        parsed(self.setting, self.value), parsed(self.setting, self.replaced)
        return self

    def __str__(self) -> str:
        return self.setting if self.camera is None else f"{self.setting} of camera {self.camera}"

    def concerns(self, loaded: Settings) -> bool:
        return self.camera is None or self.camera in loaded.cameras

    def is_outdated(self, loaded: Settings) -> bool:
        """The user has since changed that setting by other means, and the later word counts."""
        if not self.concerns(loaded):
            return False
        return bool(getattr(_owner(loaded, self.camera), self.setting) != _usable(self.setting, self.replaced))

    @property
    def state_examples(self) -> set[str]:
        states = parsed(self.setting, self.value).values() if self.setting == "states" else ()
        return {example for state in states for own in state.values.values() for example in own}

    @cached_property
    def set_aside(self) -> list[Phrase]:
        """Its phrases with a negation, which an earlier version took. They stay stored until the user changes them."""
        phrases = parsed(self.setting, self.value) if self.setting == "actions" else None
        return [phrase for phrase in phrases or () if negation_in(phrase.wordings)]


def parsed(setting: Setting, value: Any) -> Any:
    return getattr(CameraSettings.model_validate({setting: value}), setting)


def _usable(setting: Setting, value: Any) -> Any:
    """Leaves out each phrase whose name has a negation, and each other wording that has one."""
    if setting != "actions" or value is None:
        return parsed(setting, value)
    phrases = tuple(
        phrase.model_copy(update={"also": tuple(each for each in phrase.also if not negation_in([each]))})
        for phrase in parsed(setting, value)
        if not negation_in([phrase.name])
    )
    return phrases or None


def phrases_problem(edits: Iterable[Edit]) -> str | None:
    """What health says about the phrases that are set aside."""
    wordings = [each for edit in edits for phrase in edit.set_aside for each in phrase.wordings if negation_in([each])]
    if not wordings:
        return None
    shown = ", ".join(f"'{each}'" for each in wordings[:MAX_SHOWN]) + ", …" * (len(wordings) > MAX_SHOWN)
    return (
        f"phrases: set aside, since a negation finds the opposite: {shown}; reword them on the console's Phrases page"
    )


def new_edit(loaded: Settings, camera: str | None, setting: Setting, value: Any) -> Edit:
    try:
        json.dumps(value, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        raise InputError("not saved: a text holds half of a character; type it again") from None
    wanted = CameraSettings.checked({setting: value}, "not saved")
    value, replaced = (
        owner.model_dump(mode="json", include={str(setting)})[setting] for owner in (wanted, _owner(loaded, camera))
    )
    return Edit(camera=camera, setting=setting, value=value, replaced=replaced)


def overlaid(loaded: Settings, edits: Sequence[Edit]) -> Settings:
    gone = (edit for edit in edits if edit.setting == "title" and not edit.concerns(loaded))
    settings = loaded.with_former_titles({edit.camera: edit.value for edit in gone if edit.camera and edit.value})
    for edit in edits:
        if edit.concerns(loaded):
            update = {str(edit.setting): _usable(edit.setting, edit.value)}
            if edit.camera is not None:
                camera = settings.cameras[edit.camera].model_copy(update=update)
                update = {"cameras": {**settings.cameras, edit.camera: camera}}
            settings = settings.model_copy(update=update)
    return settings


def check_not_in_use(camera: str | None, old: Settings, new: Settings) -> None:
    """Refuses to take a zone from a state, or from a rule anything that it names. Either would fall silent."""
    had, has, defined = old.camera(camera), new.camera(camera), defined_phrases(old.rules.values(), old)
    for state in sorted({*without_zone(has.states, has.zones)} - {*without_zone(had.states, had.zones)}):
        zone = has.states[state].zone
        raise InputError(f"not saved: the state '{state}' uses the zone '{zone}'; change or remove that state first")
    for name, rule in old.rules.items():
        if phrase := lost_phrase(rule, new, defined):
            raise in_use(name, "phrase", phrase[1])
        uses = (
            ("zone", rule.zones, had.zones, has.zones),
            ("line", [rule.crosses or ""], had.lines, has.lines),
            ("state", [":".join(map(plain, (rule.state or "").split(":", 1)))], _values(had), _values(has)),
        )
        for what, wanted, before, after in uses if camera and admits(rule.cameras, camera) else ():
            if lost := [each for each in among(wanted, before) if not among([each], after)]:
                raise in_use(name, what, lost[0])


def _values(camera: CameraSettings) -> list[str]:
    """Returns the values of all its states, as rules write them."""
    return [f"{name}:{value}" for name, state in camera.states.items() for value in (*state.values, UNKNOWN)]


def states_problem(settings: Settings) -> str | None:
    """What health says about the states whose zone has left the settings."""
    cameras = settings.cameras.items()
    lost = [f"{state} of {name}" for name, camera in cameras for state in without_zone(camera.states, camera.zones)]
    shown = ", ".join(lost[:MAX_SHOWN]) + ", …" * (len(lost) > MAX_SHOWN)
    return f"states: unknown, since their zone is gone: {shown}; choose another on the Zones page" if lost else None


def in_use(rule: str, what: str, name: str) -> InputError:
    return InputError(f"not saved: the rule '{rule}' uses the {what} '{name}'; change that rule first")


def _owner(settings: Settings, camera: str | None) -> Settings | CameraSettings:
    return settings if camera is None else settings.camera(camera)
