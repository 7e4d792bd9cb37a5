"""For whom a rule's condition holds at this moment."""

from dataclasses import dataclass

import numpy as np

from sensor.actors import boxes
from sensor.config.names import admits, among
from sensor.config.rules import RuleSettings
from sensor.rules.crossings import Crossing
from sensor.rules.individuals import Individual
from sensor.rules.lookout import Lookout

GROUP, VIEW = "group", "view"  # the keys of matches that are not one individual's
COUNTED_SECONDS = 0.6  # for which someone hidden still counts
JUST_CROSSED_SECONDS = 3.0  # for which a crossing holds, so that the rule's other conditions can join it
RESTING_SECONDS = 1.0  # in one place, before a thing has been put down
NEAR_WIDTHS = 1.0  # of a person's, to each side, in which a thing is attended
NEAR_HEIGHTS = 0.25  # the same above and below
LEFT_THINGS = ("bag",)  # what `unattended` is about, if the rule names no kinds


@dataclass(frozen=True)
class Match:
    individuals: list[Individual]
    box: list[float] | None
    zones: list[str]
    action: str | None = None
    since: float | None = None  # if it is known to have held before now
    seen: bool = True  # while someone is hidden their incident goes on, but raises no alert


def matches(rule: RuleSettings, lookout: Lookout) -> dict[str, Match]:
    """By a key that stays the same for as long as the incident does."""
    found = dict(filter(None, (_match(rule, individual, lookout) for individual in lookout.individuals())))
    if rule.at_least > 1:
        counted = [match for match in found.values() if lookout.now - match.individuals[0].seen_at < COUNTED_SECONDS]
        return {GROUP: _together(counted)} if len(counted) >= rule.at_least else {}
    if not rule.actions or rule.crosses or rule.unattended:
        return found
    for late in () if rule.for_seconds else lookout.afterthoughts:
        if _is_of_kind(rule, late.individual) and admits(rule.zones, *late.zones):
            for action in among(rule.actions, [late.action]):
                found[late.individual.identity] = Match([late.individual], late.box, late.zones, action)
    return found if found or rule.kinds else _whole_view(rule, lookout)


def _whole_view(rule: RuleSettings, lookout: Lookout) -> dict[str, Match]:
    for view in (lookout.view, lookout.final_view):
        if view is None or not admits(rule.zones, *view.zones or ()):
            continue
        for placed in view.actions or ():
            if placed.actor is None and admits(rule.actions, placed.name):
                return {VIEW: Match([], placed.box, view.zones or [], placed.name)}
    return {}


def _match(rule: RuleSettings, individual: Individual, lookout: Lookout) -> tuple[str, Match] | None:
    zones, key = individual.told.zones, individual.identity
    if not _is_of_kind(rule, individual) or not admits(rule.zones, *zones):
        return None
    actions = among(rule.actions, individual.actions) if rule.actions else []
    if (rule.actions and not actions) or (rule.unattended and not _is_unattended(individual, lookout)):
        return None
    since = None if rule.zones or rule.actions or rule.unattended else individual.start
    if rule.crosses:
        if (crossing := _crossing(rule, individual, lookout.now)) is None:
            return None
        key, since = f"{key} {crossing.at}", None  # each crossing is an incident
    action = next(iter(actions), None)
    return key, Match([individual], individual.box, zones, action, since, individual.seen_at >= lookout.now)


def _is_of_kind(rule: RuleSettings, individual: Individual) -> bool:
    kinds = rule.kinds or (LEFT_THINGS if rule.unattended else ())
    return admits(kinds, individual.told.kind, individual.told.word or "")


def _crossing(rule: RuleSettings, individual: Individual, now: float) -> Crossing | None:
    """With `for_seconds`, it holds for as long as the actor stays on that side."""
    for line in among([rule.crosses or ""], individual.approaches):
        last = individual.approaches[line].last
        if last and rule.direction in (None, last.to) and (rule.for_seconds or now - last.at < JUST_CROSSED_SECONDS):
            return last
    return None


def _is_unattended(thing: Individual, lookout: Lookout) -> bool:
    """A thing is an actor only if it has been brought in."""
    people = np.array([each.box for each in lookout.individuals() if each.told.kind == "person"]).reshape(-1, 4)
    margin = boxes.size(people) * (NEAR_WIDTHS, NEAR_HEIGHTS)
    near = boxes.shared(people + np.hstack([-margin, margin]), np.array(thing.box)).any()
    return lookout.now - thing.rested_at >= RESTING_SECONDS and not near


def _together(members: list[Match]) -> Match:
    individuals = [match.individuals[0] for match in members]
    box = boxes.plain(boxes.around(np.array(each.box) for each in individuals))
    return Match(individuals, list(box), sorted({zone for match in members for zone in match.zones}), members[0].action)
