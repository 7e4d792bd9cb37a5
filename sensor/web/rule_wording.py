"""Says in a sentence what a rule waits for."""

from collections.abc import Iterable

from sensor.config.names import plain
from sensor.config.rules import DAYS, RuleSettings
from sensor.config.settings import Settings
from sensor.rules.conditions import LEFT_THINGS
from sensor.rules.sentences import PLURALS, duration


def described(rule: RuleSettings, settings: Settings) -> str:
    titles = {plain(name): camera.title for name, camera in settings.cameras.items()}
    rule = rule.model_copy(update={"cameras": [titles.get(plain(name)) or name for name in rule.cameras]})
    days = [day.title() for day in DAYS if day[:3] in rule.days]
    parts = [
        _outage(rule) if rule.offline else _sighting(rule),
        rule.hours and "between {} and {}".format(*rule.hours.split("-")),
        0 < len(days) < len(DAYS) and f"on {_either(days)}",
    ]
    text = ", ".join(part for part in parts if part)
    return f"{text[0].upper()}{text[1:]}."


def _outage(rule: RuleSettings) -> str:
    return f"{f'the camera {_quoted(rule.cameras)}' if rule.cameras else 'any camera'} is offline{_lasting(rule)}"


def _sighting(rule: RuleSettings) -> str:
    s, be = ("", "are") if rule.at_least > 1 else ("s", "is")
    deeds = []
    if rule.crosses:
        way = f" to the {rule.direction}" if rule.direction else ""
        deeds.append(f"cross{s and 'es'} {_quoted([rule.crosses])}{way}")
    if rule.unattended:
        deeds.append(f"{be} left unattended")
    if rule.actions:
        deeds.append(f"{be} seen {_quoted(rule.actions)}")
    if rule.not_actions:
        deeds.append(f"{be} clearly not {_quoted(rule.not_actions)}")
    if rule.crosses and rule.for_seconds:
        deeds.append(f"stay{s} on that side")
    place = f" in {_quoted(rule.zones)}" if rule.zones else "" if deeds else " in view"
    what = " and ".join(deeds) or (f"stay{s}" if rule.for_seconds else be)
    cameras = f"the camera {_quoted(rule.cameras)}" if rule.cameras else "any camera"
    return f"{_who(rule)} {what}{place}{_lasting(rule)}, on {cameras}"


def _who(rule: RuleSettings) -> str:
    kinds = [plain(kind) for kind in rule.kinds or (LEFT_THINGS if rule.unattended else ())]
    if rule.at_least > 1:
        return (
            f"{rule.at_least} or more {_either([PLURALS.get(kind, f'{kind}s') for kind in kinds] or ['of any kind'])}"
        )
    singles = ("something unknown" if kind == "other" else f"a{'n' * (kind[0] in 'aeiou')} {kind}" for kind in kinds)
    return _either(singles) or "anyone or anything"


def _lasting(rule: RuleSettings) -> str:
    return f" for {duration(rule.for_seconds)}" if rule.for_seconds else ""


def _quoted(names: Iterable[str]) -> str:
    return _either(f"“{name}”" for name in names)


def _either(words: Iterable[str]) -> str:
    listed = list(words)
    return " or ".join(filter(None, [", ".join(listed[:-1]), *listed[-1:]]))
