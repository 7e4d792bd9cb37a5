"""Says in plain words what an alert is about."""

from collections.abc import Sequence

from sensor.config.names import among, plain
from sensor.config.rules import RuleSettings
from sensor.core.events import ActorEvent
from sensor.rules.conditions import Match

PLURALS = {"person": "people", "bus": "buses", "sheep": "sheep", "deer": "deer", "fox": "foxes", "other": "things"}
SINGULARS = {"other": "thing"}
SURFACES = (
    *("porch", "drive", "road", "street", "lawn", "path", "platform", "stair", "roof", "terrace", "balcony"),
    *("pavement", "sidewalk", "patio", "deck", "floor", "track", "ramp", "bridge", "sofa", "step"),
)
POINTS = "door", "gate", "entrance", "exit", "fence", "window", "till", "counter", "desk"


def sentence(rule: RuleSettings, match: Match, camera: str) -> str:
    lasting = f" for {duration(rule.for_seconds)}" if rule.for_seconds else ""
    if rule.offline:
        return f"The camera {camera} {'has been' if lasting else 'is'} offline{lasting}"
    be, (state, value) = "has been" if lasting else "is", rule.wanted_state
    if rule.tampered:
        return f"The camera {camera} {be} {'turned away' if match.value == 'turned' else match.value}{lasting}"
    zones = among(rule.zones, match.zones) or match.zones
    place = f" {_at(zones[0])}" if zones else ""
    if rule.is_about_state:
        text = f"{_the(state)} {be} {match.value}{lasting}"
    elif rule.is_about_absence:
        text = _absence(rule, f" {' or '.join(map(_at, zones))}" if zones else "", lasting)
    elif rule.object == "taken":
        text = f"something has been taken{f' from {_the(zones[0])}' if zones else ' away'}"
    elif rule.object:
        text = f"something has been left{place or ' behind'}{lasting}"
    else:
        text = _sighting(rule, match, place, lasting)
    text += f", while {_the(state)} is {value}" if rule.state and not rule.is_about_state else ""
    return text[0].upper() + text[1:]


def _absence(rule: RuleSettings, place: str, lasting: str) -> str:
    kinds, most = [plain(kind) for kind in rule.kinds], rule.at_most or 0
    words = [PLURALS.get(kind, f"{kind}s") if most > 1 else SINGULARS.get(kind, kind) for kind in kinds or ["other"]]
    if most:
        who = f"at most {most} {' or '.join(words)}"
    else:
        who = f"no {' or '.join(words)}" if set(kinds) - {"person"} else "nobody"
    if rule.motionless:
        return f"{who if kinds else 'nothing'} {'has moved' if lasting else 'moves'}{place}{lasting}"
    has, is_ = ("have", "are") if most > 1 else ("has", "is")
    doing = " and ".join(filter(None, [" or ".join(map(_doing, rule.actions)), negated(rule.not_actions)]))
    return f"{who} {f'{has} been' if lasting else is_}{f' {doing}{place}' if doing else place or ' in view'}{lasting}"


def _sighting(rule: RuleSettings, match: Match, place: str, lasting: str) -> str:
    several = len(match.actors) > 1
    has, is_ = ("have", "are") if several else ("has", "is")
    be = f"{has} been" if lasting else is_
    who, lacks = _who(rule, match), negated(rule.not_actions)
    if lacks and (rule.crosses or rule.unattended or match.action):
        who += f" {'who' if match.actors[0].event.kind == 'person' else 'that'} {is_} {lacks}"
    if rule.crosses:
        way = f" to the {rule.direction}" if rule.direction else ""
        what = f"{has} crossed {_the(rule.crosses)}{way}{' and stayed' * bool(lasting)}"
    elif rule.unattended:
        what = f"{has} been left{' alone' * bool(lasting)}{place}"
    elif match.action and match.action.split()[0].endswith("ing"):
        what = f"{be} {match.action}{place}"
    elif match.action:
        seen = f"“{match.action}” {'has been' if lasting else 'is'} seen{place}{lasting}"
        return f"{seen} ({who})" if several or lacks else seen
    elif lacks:
        what = f"{be}{place or ' in view'}{lasting}, and {is_} {lacks}" if lasting else f"{is_} {lacks}{place}"
        lasting = ""
    else:
        what = f"{be}{place or ' in view'}"
    return f"{who} {what}{lasting}"


def negated(phrases: Sequence[str]) -> str:
    """Returns words to follow "is", such as "not wearing a hard hat". They are empty if there is no phrase."""
    return f"not {' or '.join(map(_doing, phrases))}" if phrases else ""


def _doing(phrase: str) -> str:
    return phrase if phrase.split()[0].endswith("ing") else f"seen as “{phrase}”"


def duration(seconds: float) -> str:
    for unit, length in (("h", 3600), ("min", 60)):
        if seconds >= length and seconds % (length / 2) == 0:
            return f"{seconds / length:g} {unit}"
    return f"{seconds:g} s"


def _who(rule: RuleSettings, match: Match) -> str:
    if not match.actors:
        return "someone"
    words = {_word(rule, each.event) for each in match.actors}
    kinds = {each.event.kind for each in match.actors}
    word = words.pop() if len(words) == 1 else kinds.pop() if len(kinds) == 1 else "other"
    if len(match.actors) > 1:
        return f"{len(match.actors)} {PLURALS.get(word, f'{word}s')}"
    return "something" if word == "other" else f"{'an' if word[0] in 'aeiou' else 'a'} {word}"


def _word(rule: RuleSettings, actor: ActorEvent) -> str:
    """The detector calls a fox a bear, so an animal's class is given only if the rule asks for it."""
    return actor.word if actor.word and (actor.kind != "animal" or among(rule.kinds, [actor.word])) else actor.kind


def _at(zone: str) -> str:
    noun = zone.lower().replace("_", " ").replace("-", " ").split()[-1:] or [""]
    return f"{'on' if noun[0].startswith(SURFACES) else 'at' if noun[0].startswith(POINTS) else 'in'} {_the(zone)}"


def _the(name: str) -> str:
    """One says "the porch", but "Bay 3" with no article."""
    is_a_noun = name.islower() and not name[-1].isdigit() and not name.startswith("the ")
    return f"the {name}" if is_a_noun else name
