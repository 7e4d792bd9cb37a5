"""Finds those for whom a rule's condition holds at this moment."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from sensor.actors import boxes
from sensor.config.cameras import CameraSettings
from sensor.config.names import admits, among, first_unknown
from sensor.config.rules import RuleSettings
from sensor.core import events
from sensor.rules.crossings import Crossing
from sensor.rules.known_actors import RESTING_SECONDS, KnownActor
from sensor.rules.scene import CameraScene, span_of

GROUP, VIEW, SCENE = "group", "view", "scene"  # the keys of matches that are not one actor's or one thing's
COUNTED_SECONDS = 0.6  # for which someone hidden still counts
JUST_CROSSED_SECONDS = 3.0  # for which a crossing holds, so that the rule's other conditions can join it
NEAR_WIDTHS = 1.0  # of a person's, to each side, in which a thing is attended
NEAR_HEIGHTS = 0.25  # the same above and below
LEFT_THINGS = ("bag",)  # what `unattended` is about, if the rule names no kinds


@dataclass(frozen=True)
class Match:
    actors: list[KnownActor]
    box: list[float] | None
    zones: list[str]
    action: str | None = None
    since: float | None = None  # if it is known to have held before now
    seen: bool = True  # while someone is hidden their incident goes on, but raises no alert
    until: float = math.inf  # if it is known to be over already
    aliases: tuple[str, ...] = ()  # other keys under which the same incident may be open
    witnesses: tuple[str, ...] = ()  # the ids of those who were there when a thing was left or taken
    object: str | None = None  # that thing's id
    value: str | None = None  # of the state that it is about

    @property
    def ids(self) -> list[str]:
        return [*(each.event.actor for each in self.actors), *self.witnesses]

    @property
    def held_until(self) -> float:
        """Returns the latest time at which it can have held, since the news that it has ended comes late."""
        return min(self.until, max((each.did_until(self.action) for each in self.actors), default=math.inf))

    @property
    def needs_names(self) -> bool:
        """Whether only the labeler can say that it still holds. Its last word may be long out of date."""
        return self.action is not None and not any(each.is_down_by(self.action) for each in self.actors)

    @property
    def is_lost(self) -> bool:
        """Whether it is about someone who went out of sight while they were down."""
        return any(each.is_gone and each.has_fallen and each.is_down_by(self.action) for each in self.actors)


def applies(rule: RuleSettings, name: str, camera: CameraSettings) -> bool:
    """Whether the rule is about this camera. Nobody is absent from a zone that the camera does not have."""
    has_zones = not rule.is_about_absence or admits(rule.zones, *camera.zones)
    has_state = not rule.state or admits(rule.wanted_state[:1], *camera.states)
    return admits(rule.cameras, name) and has_zones and has_state


def matches(rule: RuleSettings, scene: CameraScene, camera: CameraSettings) -> dict[str, Match]:
    """Returns the rule's matches, each under a key that stays the same for as long as its incident lasts."""
    if rule.tampered:
        return _in_state(events.VIEW, events.TAMPERED, scene)
    name, value = rule.wanted_state
    state = _in_state(name, [value], scene) if rule.state else None
    if state is not None and (rule.is_about_state or not state):
        return state
    if rule.is_about_absence:
        found = _absence(rule, scene, among(rule.zones, camera.zones))
    else:
        found = _things(rule, scene) if rule.object else _sightings(rule, scene)
    if scene.picture.tampering == "covered":  # what moves is the cover, but someone who lay there still does
        found = {key: each for key, each in found.items() if each.actors and each.actors[0].is_down_by(each.action)}
    return {key: _during(match, state[SCENE]) for key, match in found.items()} if state else found


def _in_state(name: str, values: Collection[str], scene: CameraScene) -> dict[str, Match]:
    """Returns a match if the state has one of these values. While it is unknown, it is taken to be as it was."""
    picture = scene.picture
    if (state := picture.state_for(name, *values)) is None or not admits(values, state.value):
        return {}
    seen = (state.value == events.UNKNOWN or picture.is_sure(name)) and (name == events.VIEW or picture.is_clear)
    since = max(state.start, scene.began)
    return {SCENE: Match([], state.box, state.zones, since=since, seen=seen, value=state.value)}


def _during(match: Match, state: Match) -> Match:
    since = None if match.since is None or state.since is None else max(match.since, state.since)
    return replace(match, since=since, seen=match.seen and state.seen)


def _absence(rule: RuleSettings, scene: CameraScene, zones: list[str]) -> dict[str, Match]:
    """Returns a match if too few are there, or if nobody moves. It is not `seen` while it hangs on someone hidden."""
    found, clear = _of_actors(rule, scene), scene.picture.is_clear
    if rule.at_most is None:
        moves = any(match.actors[0].moved_at >= scene.now for match in found.values())
        return {} if moves else {SCENE: Match([], None, zones, seen=clear)}
    if len(_in_view(found, scene)) > rule.at_most:
        return {}
    return {SCENE: Match([], None, zones, seen=clear and len(found) <= rule.at_most)}


def _things(rule: RuleSettings, scene: CameraScene) -> dict[str, Match]:
    return {
        key: Match([], thing.box, thing.zones, since=thing.start, witnesses=tuple(thing.actors), object=key)
        for key, thing in scene.picture.things.items()
        if thing.change == rule.object and admits(rule.zones, *thing.zones)
    }


def _of_actors(rule: RuleSettings, scene: CameraScene) -> dict[str, Match]:
    fitting = filter(None, (_match(rule, actor, scene) for actor in scene.actors()))
    return dict(sorted(fitting, key=lambda pair: pair[1].seen))  # of two with one key, whoever is in view counts


def _in_view(found: dict[str, Match], scene: CameraScene) -> list[Match]:
    return [match for match in found.values() if scene.now - match.actors[0].seen_at < COUNTED_SECONDS]


def _sightings(rule: RuleSettings, scene: CameraScene) -> dict[str, Match]:
    found = _of_actors(rule, scene)
    if rule.at_least > 1:
        counted = _in_view(found, scene)
        return {GROUP: _together(counted)} if len(counted) >= rule.at_least else {}
    if not rule.actions or rule.crosses or rule.unattended:
        return found
    for late in () if rule.for_seconds else scene.late_names:
        if _is_meant(rule, late.actor) and admits(rule.zones, *late.zones):
            for action in among(rule.actions, [late.action]):
                found[late.actor.identity] = Match(
                    [late.actor], late.box, late.zones, action, late.span.start, until=late.span.end
                )
    return found if found or rule.kinds or rule.not_actions else _whole_view(rule, scene)


def _whole_view(rule: RuleSettings, scene: CameraScene) -> dict[str, Match]:
    for view in (scene.view, scene.final_view):
        if view is None or not admits(rule.zones, *view.zones or ()):
            continue
        for placed in view.actions or ():
            if placed.actor is None and admits(rule.actions, placed.name):
                match, (start, end) = Match([], placed.box, view.zones or [], placed.name), span_of(view)
                if view is scene.view:
                    return {VIEW: replace(match, since=start)}
                # A final name does not say how much of its proposal showed it.
                return {VIEW: match if rule.for_seconds else replace(match, since=start, until=end)}
    return {}


def _match(rule: RuleSettings, actor: KnownActor, scene: CameraScene) -> tuple[str, Match] | None:
    zones, key = actor.event.zones, actor.identity
    if not _is_meant(rule, actor) or not admits(rule.zones, *zones):
        return None
    doing = actor.actions if rule.actions else {}
    actions = among(rule.actions, doing)
    if (rule.actions and not actions) or (rule.unattended and not _is_unattended(actor, scene)):
        return None
    since = None if rule.unattended or (rule.zones and not actions) else actor.start
    if actions and not rule.unattended:
        entered = min((actor.entered[zone] for zone in among(rule.zones, zones)), default=-math.inf)
        since = max(entered, min(doing[action] for action in actions))
    if rule.not_actions:
        since = None  # it holds from when it is known
    if rule.crosses:
        if (crossing := _crossing(rule, actor, scene.now)) is None:
            return None
        key, since = f"{key} {crossing.at}", None  # each crossing is an incident
    action = next(iter(actions), None)
    match = Match([actor], actor.box, zones, action, since, actor.seen_at >= scene.now)
    if actor.descent and actor.is_down_by(action) and not rule.crosses:
        match = replace(match, aliases=tuple(actor.descent.identities))
    return key, match


def _is_meant(rule: RuleSettings, actor: KnownActor) -> bool:
    """Whether the actor is of one of the rule's kinds, and is known to show none of its `not_actions`."""
    if first_unknown(rule.not_actions, actor.event.not_actions):
        return False
    kinds = rule.kinds or (LEFT_THINGS if rule.unattended else ())
    return admits(kinds, actor.event.kind, actor.event.word or "")


def _crossing(rule: RuleSettings, actor: KnownActor, now: float) -> Crossing | None:
    """Returns the actor's recent crossing of the rule's line. With `for_seconds` it holds while they stay there."""
    for line in among([rule.crosses or ""], actor.approaches):
        last = actor.approaches[line].last
        if last and rule.direction in (None, last.to) and (rule.for_seconds or now - last.at < JUST_CROSSED_SECONDS):
            return last
    return None


def _is_unattended(thing: KnownActor, scene: CameraScene) -> bool:
    """Whether a thing is at rest with nobody near. It was brought in, or it would not be an actor."""
    people = np.array([each.box for each in scene.actors() if each.event.kind == "person"]).reshape(-1, 4)
    margin = boxes.size(people) * (NEAR_WIDTHS, NEAR_HEIGHTS)
    near = boxes.shared(people + np.hstack([-margin, margin]), np.array(thing.box)).any()
    return scene.now - thing.rested_at >= RESTING_SECONDS and not near


def _together(members: list[Match]) -> Match:
    actors = [match.actors[0] for match in members]
    box = boxes.plain(boxes.around(np.array(each.box) for each in actors))
    return Match(actors, list(box), sorted({zone for match in members for zone in match.zones}), members[0].action)
