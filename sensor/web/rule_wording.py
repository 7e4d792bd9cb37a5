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
        _condition(rule),
        rule.state and not rule.is_about_state and f"while {_state(rule)}",
        rule.hours and "between {} and {}".format(*rule.hours.split("-")),
        0 < len(days) < len(DAYS) and f"on {_either(days)}",
    ]
    text = ", ".join(part for part in parts if part)
    question = f" Before anyone is told, the assistant is asked “{rule.ask}”" if rule.ask else ""
    return f"{text[0].upper()}{text[1:]}.{question}"


def _condition(rule: RuleSettings) -> str:
    anywhere = "any one camera" if rule.is_about_absence else "any camera"  # "nobody on any camera" would mean all
    cameras = f"the camera {_quoted(rule.cameras)}" if rule.cameras else anywhere
    if rule.offline or rule.tampered:
        return f"{cameras} is {'offline' if rule.offline else 'covered, blurred or turned away'}{_lasting(rule)}"
    place = f" in {_quoted(rule.zones)}" if rule.zones else ""
    if rule.is_about_state:
        what = _state(rule)
    elif rule.object == "left":
        what = f"something is left{place or ' behind'}{' and stays' * bool(rule.for_seconds)}"
    elif rule.object == "taken":
        what = f"something is taken {f'from {_quoted(rule.zones)}' if rule.zones else 'away'}"
    elif rule.motionless:
        what = f"{_none(rule)} moves{place}"
    else:
        what = _sighting(rule, place)
    return f"{what}{_lasting(rule)}, on {cameras}"


def _state(rule: RuleSettings) -> str:
    return "“{}” is “{}”".format(*rule.wanted_state)


def _sighting(rule: RuleSettings, place: str) -> str:
    s, be = ("", "are") if (rule.at_most or rule.at_least) > 1 else ("s", "is")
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
    what = " and ".join(deeds) or (f"stay{s}" if rule.for_seconds and rule.at_most is None else be)
    return f"{_who(rule)} {what}{place or ('' if deeds else ' in view')}"


def _who(rule: RuleSettings) -> str:
    kinds = [plain(kind) for kind in rule.kinds or (LEFT_THINGS if rule.unattended else ())]
    plurals = _either(PLURALS.get(kind, f"{kind}s") for kind in kinds) or "of any kind"
    if rule.at_most == 0:
        return _none(rule)
    if rule.at_most:
        return f"at most {rule.at_most} {plurals if rule.at_most > 1 else _nouns(kinds) or plurals}"
    if rule.at_least > 1:
        return f"{rule.at_least} or more {plurals}"
    singles = ("something unknown" if kind == "other" else f"a{'n' * (kind[0] in 'aeiou')} {kind}" for kind in kinds)
    return _either(singles) or "anyone or anything"


def _none(rule: RuleSettings) -> str:
    kinds = [plain(kind) for kind in rule.kinds]
    return "nobody" if kinds == ["person"] else f"no {_nouns(kinds)}" if kinds else "nothing"


def _nouns(kinds: Iterable[str]) -> str:
    return _either("unknown thing" if kind == "other" else kind for kind in kinds)


def _lasting(rule: RuleSettings) -> str:
    return f" for {duration(rule.for_seconds)}" if rule.for_seconds else ""


def _quoted(names: Iterable[str]) -> str:
    return _either(f"“{name}”" for name in names)


def _either(words: Iterable[str]) -> str:
    listed = list(words)
    return " or ".join(filter(None, [", ".join(listed[:-1]), *listed[-1:]]))
