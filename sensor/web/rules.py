"""These routes list, change and arm rules."""

import time
from concurrent.futures import Future
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, HTTPException, Query
from pydantic import Field

from sensor.actors.kinds import words_of
from sensor.config.names import among
from sensor.config.rule_edits import revision
from sensor.config.rules import ABOUT_ACTORS, GOES_WITH, RuleSettings
from sensor.config.settings import Settings
from sensor.core.errors import InputError
from sensor.core.validation import Section
from sensor.outputs.status import Host
from sensor.outputs.webhook_filter import has_lists, is_named
from sensor.rules.schedule import is_on, local_time
from sensor.storage.edits import EditedSettings, Layers
from sensor.web.rule_wording import described
from sensor.web.shapes import Like, Shape, about, fails

MAX_SNOOZE_SECONDS = 366 * 86_400
# What a rule can be about, each with the keys that it takes besides those that every rule does.
KEYS_BY_SUBJECT = {"actors": (*ABOUT_ACTORS, "state", "ask"), "state": ("state", "ask")} | {
    key: (key, *others) for key, others in GOES_WITH.items()
}

RuleState = Literal["armed", "off_hours", "snoozed", "disarmed", "set_aside"]
Revision = Annotated[str | None, Query(description="The one that you read; if the rule has changed since, you get 409")]
RuleTable = Annotated[dict[str, Any], Like(RuleSettings)]


class RuleToSave(Section):
    rule: RuleTable
    revision: Annotated[str | None, about("The one that you read, or none for a new rule")] = None
    name: Annotated[str | None, about("The name that it is to have from now on")] = None


class Snooze(Section):
    seconds: float = Field(gt=0, le=MAX_SNOOZE_SECONDS)


class RuleEntry(Shape):
    name: str
    rule: Annotated[RuleTable, about("Its settings")]
    revision: str
    text: Annotated[str, about("The rule in words")]
    origin: Literal["file", "console", "edited"]
    state: RuleState
    snoozed_until: float | None
    problem: Annotated[str | None, about("Why it is set aside")]
    cannot_tell: Annotated[str | None, about("Why it has no evidence now")]
    sole_rule_of: Annotated[list[str], about("The webhooks that would get nothing without it")]
    restored_notify: Annotated[
        list[str] | None, about("The destinations that restoring the file's rule would bring back")
    ]
    standing: Annotated[list[str], about("The ids of its alerts that are not cleared")]


class CameraChoices(Shape):
    name: str
    zones: list[str]
    lines: list[str]
    states: list[str]


class RuleChoices(Shape):
    """The names that a rule can use."""

    cameras: list[CameraChoices]
    kinds: list[str]
    actions: list[str]
    destinations: list[str]
    assistant: Annotated[bool, about("Whether there is one to `ask`")]
    keys: Annotated[dict[str, tuple[str, ...]], about("What a rule can be about, each with the keys that go with it")]


class RuleList(Shape):
    rules: list[RuleEntry]
    removed: Annotated[list[str], about("The settings file's rules that were removed in the console")]
    timezone: str | None
    local_time: str
    choices: RuleChoices


def rule_in_use(host: Host, name: str) -> RuleSettings:
    if (rule := host.settings.rules.get(name)) is None:
        raise HTTPException(404, "no rule of that name is in use")
    return rule


def routes(host: Host, edited: EditedSettings) -> APIRouter:
    router = APIRouter()

    @router.get("/rules")
    def listing() -> RuleList:
        """Lists the rules."""
        layers, settings, cannot_tell = edited.layers, host.settings, host.status().cannot_tell
        return {
            "rules": [_entry(host, layers, cannot_tell, *each) for each in _listed(host, layers).items()],
            "removed": [name for name, edit in layers.rule_edits.items() if edit.value is None],
            "timezone": settings.timezone or local_time(time.time(), None).tzname(),
            "local_time": local_time(time.time(), settings.timezone).isoformat(timespec="seconds"),
            "choices": _choices(settings),
        }

    @router.get("/rules/{name}")
    def detail(name: str) -> RuleEntry:
        """Gives one rule."""
        if (rule := _listed(host, layers := edited.layers).get(name)) is None:
            raise HTTPException(404, "there is no rule of that name")
        return _entry(host, layers, host.status().cannot_tell, name, rule)

    @router.put("/rules/{name}", responses=fails(409))
    def save(name: str, body: Annotated[dict[str, Any], Body(), Like(RuleToSave)]) -> RuleEntry:
        """Saves a rule, and may rename it."""
        wanted = RuleToSave.checked(body, "not saved")
        rule = RuleSettings.checked(wanted.rule, "not saved")
        if wanted.name is not None and wanted.name != name:
            return rename(name, wanted.name, rule, wanted.revision)
        edited.save_rule(name, rule, wanted.revision, host.reload)
        return detail(name)

    def rename(old: str, new: str, rule: RuleSettings, seen: str | None) -> RuleEntry:
        def reload() -> Future[None]:
            host.arming.copy(old, new, rule)  # first, or a disarmed rule could fire under its new name
            return host.reload()

        if seen is None:
            raise InputError("not saved: to rename a rule, give the revision that you read")
        try:
            edited.rename_rule(old, new, rule, seen, reload)
        finally:
            for unused in {old, new} - edited.layers.rules.keys():
                host.arming.arm(unused)
        return detail(new)

    @router.delete("/rules/{name}", responses=fails(409))
    def remove(name: str, revision: Revision = None) -> RuleList:
        """Removes a rule, even if it comes from the settings file, and lists the rest."""
        detail(name)
        edited.remove_rule(name, revision, host.reload)
        host.arming.arm(name)  # or the next rule of that name could inherit its silence
        return listing()

    @router.post("/rules/{name}/restore", responses=fails(409))
    def restore(name: str, revision: Revision = None) -> RuleEntry:
        """Goes back to the settings file's rule."""
        if (edit := edited.layers.rule_edits.get(name)) is None or edit.replaced is None:
            raise HTTPException(404, "the console has changed no rule of that name in the settings file")
        edited.restore_rule(name, revision, host.reload)
        return detail(name)

    @router.post("/rules/{name}/arm")
    def arm(name: str) -> RuleEntry:
        """Arms a rule, which also ends a snooze."""
        rule_in_use(host, name)
        host.arming.arm(name)
        return detail(name)

    @router.post("/rules/{name}/disarm")
    def disarm(name: str) -> RuleEntry:
        """Disarms a rule until it is armed again."""
        rule_in_use(host, name)
        host.arming.disarm(name)
        return detail(name)

    @router.post("/rules/{name}/snooze")
    def snooze(name: str, body: Annotated[dict[str, Any], Body(), Like(Snooze)]) -> RuleEntry:
        """Disarms a rule for up to a year."""
        rule_in_use(host, name)
        host.arming.disarm(name, Snooze.checked(body, "not snoozed").seconds)
        return detail(name)

    return router


def _listed(host: Host, layers: Layers) -> dict[str, RuleSettings]:
    """The layers may be those of a reload that was refused, so only the host knows what is in use."""
    return {name: layers.rules[name] for name in layers.set_aside} | host.settings.rules


def _entry(host: Host, layers: Layers, cannot_tell: dict[str, str], name: str, rule: RuleSettings) -> RuleEntry:
    edit, in_use = layers.rule_edits.get(name), name in host.settings.rules
    return {
        "name": name,
        "rule": rule.model_dump(exclude_defaults=True),
        "revision": revision(rule),
        "text": described(rule, host.settings),
        "origin": "file" if edit is None else "edited" if edit.replaced else "console",
        "state": _state(host, name, rule) if in_use else "set_aside",
        "snoozed_until": host.arming.snoozed_until(name),
        "problem": None if in_use else layers.set_aside.get(name),
        "cannot_tell": cannot_tell.get(name),
        "sole_rule_of": _webhooks_held_by(name, host.settings),
        "restored_notify": list(edit.replaced.notify) if edit and edit.replaced else None,
        "standing": [each.alert for each in host.journal.unfinished.alert_endings() if each.rule == name],
    }


def _webhooks_held_by(name: str, settings: Settings) -> list[str]:
    """Returns the destinations that would get nothing without this rule."""
    others = [rule for key, rule in settings.rules.items() if key != name]
    named = among(settings.rules[name].notify, settings.webhooks) if name in settings.rules else []
    return [hook for hook in named if not has_lists(settings.webhooks[hook]) and not is_named(hook, others)]


def _state(host: Host, name: str, rule: RuleSettings) -> RuleState:
    if not host.arming.is_armed(name):
        return "snoozed" if host.arming.snoozed_until(name) else "disarmed"
    return "armed" if is_on(rule, time.time(), host.settings.timezone) else "off_hours"


def _choices(settings: Settings) -> RuleChoices:
    """Destinations go by name only, since their addresses are secrets."""
    phrases = (phrase.name for camera in settings.cameras for phrase in settings.phrases(camera))
    return {
        "cameras": [
            {
                "name": name,
                "zones": list(camera.zones),
                "lines": list(camera.lines),
                "states": [f"{state}:{value}" for state, each in camera.states.items() for value in each.values],
            }
            for name, camera in settings.cameras.items()
        ],
        "kinds": words_of(settings.detector),
        "actions": list(dict.fromkeys(phrases)),
        "destinations": list(dict.fromkeys([*settings.notify, *settings.webhooks])),
        "assistant": settings.assistant is not None,
        "keys": KEYS_BY_SUBJECT,
    }
