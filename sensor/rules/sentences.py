"""Says in plain words what an alert is about."""

from collections.abc import Sequence

from sensor.config.names import among
from sensor.config.rules import RuleSettings
from sensor.core.events import ActorEvent
from sensor.rules.conditions import Match

PLURALS = {"person": "people", "bus": "buses", "sheep": "sheep", "deer": "deer", "fox": "foxes", "other": "things"}
SURFACES = (
    *("porch", "drive", "road", "street", "lawn", "path", "platform", "stair", "roof", "terrace", "balcony"),
    *("pavement", "sidewalk", "patio", "deck", "floor", "track", "ramp", "bridge", "sofa", "step"),
)
POINTS = "door", "gate", "entrance", "exit", "fence", "window", "till", "counter", "desk"


def sentence(rule: RuleSettings, match: Match, camera: str) -> str:
    lasting = f" for {duration(rule.for_seconds)}" if rule.for_seconds else ""
    if rule.offline:
        return f"The camera {camera} {'has been' if lasting else 'is'} offline{lasting}"
    several = len(match.actors) > 1
    has, is_ = ("have", "are") if several else ("has", "is")
    be = f"{has} been" if lasting else is_
    zones = among(rule.zones, match.zones) or match.zones
    place = f" {_at(zones[0])}" if zones else ""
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
    text = f"{who} {what}{lasting}"
    return text[0].upper() + text[1:]


def negated(phrases: Sequence[str]) -> str:
    """Returns words to follow "is", such as "not wearing a hard hat". They are empty if there is no phrase."""
    worded = (phrase if phrase.split()[0].endswith("ing") else f"seen as “{phrase}”" for phrase in phrases)
    return f"not {' or '.join(worded)}" if phrases else ""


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
