"""Keeps what one camera shows now, as far as its events have told it."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from msgspec.structs import replace

from sensor.config.zones import Line
from sensor.core.events import (
    ActorEvent,
    Appeared,
    Cancelled,
    Closed,
    Event,
    Gone,
    Labeled,
    ObjectChange,
    Reason,
    Started,
    State,
    Tracks,
    Updated,
)
from sensor.rules.crossings import overlapping
from sensor.rules.descents import UNSEEN_SECONDS, Descent
from sensor.rules.known_actors import KnownActor
from sensor.rules.known_view import KnownView
from sensor.rules.posture import Interval

REMEMBERED_SECONDS = 180.0  # of those who are gone; a proposal's name can come that late


@dataclass
class LateName:
    """A phrase that came when its actor was out of sight, or only to a proposal. It must still raise its alert."""

    actor: KnownActor
    action: str
    box: list[float] | None
    zones: list[str]
    span: Interval


@dataclass
class CameraScene:
    camera: str
    source: str
    now: float = 0.0
    utc_offset: float | None = None
    watching: bool = True  # the stream has not broken
    began: float = -math.inf  # when it resumed
    picture: KnownView = field(default_factory=KnownView)
    present: dict[str, KnownActor] = field(default_factory=dict)
    gone: dict[str, KnownActor] = field(default_factory=dict)
    descents: list[Descent] = field(default_factory=list)  # oldest first, with those whose person is out of sight
    view: Updated | None = None  # the open proposal's name
    final_view: Labeled | None = None  # with only the phrases that its proposal did not have while it was open
    late_names: list[LateName] = field(default_factory=list)
    _provisional: dict[str, set[str]] = field(default_factory=dict)  # each proposal's phrases, until its `labeled`

    def note(self, event: Event, lines: Mapping[str, Line]) -> bool:
        """Takes an event, and returns whether to judge the rules now and not at the step's `tracks`."""
        self.source = event.source
        if isinstance(event, Appeared | Started) or (self.watching and isinstance(event, Tracks)):
            self.watch(event.at, event.start_utc - event.start if isinstance(event.start_utc, float) else None)
        match event:
            case Tracks():
                self._place(event, lines)
                return True
            case ActorEvent():
                return self._note_actor(event)
            case Updated() | Labeled():
                self._note_names(event)
                return True
            case State() | ObjectChange():
                self.picture.note(event)
                return self.watching
            case Closed() | Cancelled():
                if self.view and self.view.id == event.id:
                    self.view = None
                if isinstance(event, Cancelled):  # no `labeled` follows
                    self._provisional.pop(event.id, None)
        return False

    def watch(self, at: float, utc_offset: float | None) -> None:
        """Notes that the stream runs. If it is a new one, the times of those who are down move to its clock."""
        if not self.watching:
            self.watching, self.now, self.began = True, at, at
            if self.utc_offset is not None and utc_offset is not None:
                for descent in self.descents:
                    descent.shift(self.utc_offset - utc_offset)
        self.utc_offset = self.utc_offset if utc_offset is None else utc_offset

    def advance(self, at: float) -> None:
        self.now = at
        self.picture.advance(at)
        while self.gone and abs(at - next(iter(self.gone.values())).seen_at) > REMEMBERED_SECONDS:
            del self.gone[next(iter(self.gone))]
        held = dict.fromkeys(each.descent for each in self.present.values() if each.descent)
        kept = (each for each in self.descents if each in held or _is_worth_keeping(each, at))
        self.descents = list(dict.fromkeys([*kept, *held]))

    def interrupt(self) -> None:
        self.gone, self.present, self.view, self.watching = self.gone | self.present, {}, None, False
        self.picture = KnownView()
        for actor in self.gone.values():
            actor.left = True

    def forget_late_names(self) -> None:
        """Drops the late names once the rules have been judged, since each counts only once."""
        self.late_names, self.final_view = [], None

    def actors(self) -> Iterator[KnownActor]:
        """Returns those present, without any who live on under a new id. Someone who has fallen stays all the same."""
        return (each for each in self.present.values() if each.has_fallen or not each.successor)

    def ending(self, key: str) -> Reason | None:
        """Returns why the actor or the thing with this id will not come back, if that is known."""
        if thing := self.picture.things.get(key):
            return "actor_lost" if thing.change == "lost" else "ended"
        actor = self.gone.get(key)
        while actor and actor.successor:
            actor = actor.successor
        return "ended" if actor and actor.left else None

    def _place(self, tracks: Tracks, lines: Mapping[str, Line]) -> None:
        self.advance(tracks.at)
        overlaps = overlapping(tracks.actors) if lines else set()
        for place in tracks.actors:
            if actor := self.present.get(place.actor):
                actor.take_back()
                actor.place(place.box, tracks.at, self.descents)
                actor.approach(lines, place.actor in overlaps)
                if place.moving:
                    actor.note_movement(tracks.at)

    def _note_actor(self, event: ActorEvent) -> bool:
        if isinstance(event, Appeared):
            self._add_actor(event)
        elif isinstance(event, Gone):
            if actor := self.present.pop(event.actor, None):
                actor.end(event)
                self.gone[event.actor] = actor
        elif actor := self.present.get(event.actor):
            before = actor.event
            actor.note(event, self.descents)
            if actor.successor or actor.seen_at < self.now:
                had = {action.name for action in before.actions}
                news = (action.name for action in event.actions if action.name not in had)
                self.late_names += [
                    LateName(actor, name, event.box, event.zones, Interval(actor.actions[name])) for name in news
                ]
            return event.actions != before.actions or event.zones == before.zones  # so the labeler has spoken
        return False

    def _add_actor(self, event: Appeared) -> None:
        unseen = (each for each in (*self.present.values(), *self.gone.values()) if each.seen_at < self.now)
        near = [(distance, each) for each in unseen if (distance := each.distance_to(event)) is not None]
        self.present[event.actor] = new = KnownActor(event)
        if near:
            min(near, key=lambda pair: pair[0])[1].hand_over(new)

    def _note_names(self, event: Updated | Labeled) -> None:
        actions = event.actions or []
        if isinstance(event, Updated):
            self.view = event
            self._provisional.setdefault(event.id, set()).update(action.name for action in actions)
        else:
            had = self._provisional.pop(event.id, set())
            self.final_view = replace(event, actions=[action for action in actions if action.name not in had])
        for action in actions:
            actor = self.present.get(action.actor or "") or self.gone.get(action.actor or "")
            if actor and actor.is_news(action.name, event.start, event.at):
                zones = [zone for zone in event.zones or () if zone in actor.entered]
                span = actor.note_from_proposal(action.name, span_of(event))
                self.late_names.append(LateName(actor, action.name, action.box, zones, span))


def span_of(named: Updated | Labeled) -> Interval:
    """Returns when the pictures were taken that a proposal's name is from."""
    if isinstance(named, Labeled):
        return Interval(named.start, named.end)
    return Interval(*[named.at if named.seen_at is None else named.seen_at] * 2)


def _is_worth_keeping(descent: Descent, now: float) -> bool:
    """Whether someone who is out of sight may still be down. One that is not named so may yet be, by a late name."""
    unseen = abs(now - descent.seen_at)
    return not descent.is_over and unseen < (UNSEEN_SECONDS if descent.is_named else REMEMBERED_SECONDS)
