"""Refuses a rule that names what does not exist or cannot be recognised, since it would never fire rightly."""

import difflib
from collections.abc import Collection, Iterable

from sensor.actors.kinds import words_of
from sensor.config.assistant import NO_ASSISTANT
from sensor.config.names import admits, among, first_unknown, plain
from sensor.config.negation import negation_in
from sensor.config.rules import RuleSettings
from sensor.config.settings import Settings
from sensor.core.errors import InputError
from sensor.core.events import UNKNOWN

LISTED = 12  # choices in a message, which must stay one line


def check_rules(settings: Settings, more_cameras: Iterable[str] = ()) -> None:
    """`more_cameras` need no section in the settings."""
    for name, rule in settings.rules.items():
        if fault := fault_in(rule, settings, more_cameras):
            raise InputError(f"rule {name}: {fault}")


def fault_in(rule: RuleSettings, settings: Settings, more_cameras: Iterable[str] = ()) -> str | None:
    names = [*settings.cameras, *more_cameras]
    cameras = [settings.camera(name) for name in names if admits(rule.cameras, name)]
    lined = [camera for camera in cameras if rule.crosses is None or among([rule.crosses], camera.lines)]
    state, value = rule.wanted_state
    states = [camera.states[name] for camera in cameras for name in among([state], camera.states)]
    references = (
        ("camera", rule.cameras, names),
        ("line", [rule.crosses] if rule.crosses else [], [line for camera in cameras for line in camera.lines]),
        ("zone", rule.zones, [zone for camera in lined for zone in camera.zones]),
        ("state", [state] if state else [], [name for camera in cameras for name in camera.states]),
        ("value", [value] if value else [], [*(name for each in states for name in each.values), UNKNOWN]),
        ("destination", rule.notify, [*settings.notify, *settings.webhooks]),
    )
    for what, wanted, known in references:
        if unknown := first_unknown(wanted, known):
            return (
                f"there is no {what} '{unknown}'{' on its cameras' * (what in ('line', 'zone', 'state'))}; "
                + _remedy(unknown, known, f"add it{' under [notify.NAME]' * (what == 'destination')}")
            )
    if rule.ask and settings.assistant is None:
        return f"there is no assistant to ask; {NO_ASSISTANT}, or take out ask"
    words = words_of(settings.detector)
    if unknown := next((kind for kind in rule.kinds if plain(kind) not in words), None):
        remedy = _remedy("person" if plain(unknown) == "people" else unknown, words, "")
        return f"the detector knows no kind or class '{unknown}'; {remedy}"
    return negation_in(rule.phrases)


def _remedy(typed: str, known: Collection[str], otherwise: str) -> str:
    if close := difflib.get_close_matches(plain(typed), known, n=1, cutoff=0.75):
        return f"did you mean '{close[0]}'?"
    choices = list(dict.fromkeys(known))
    return f"choose among {', '.join(choices[:LISTED])}{', …' * (len(choices) > LISTED)}" if choices else otherwise
