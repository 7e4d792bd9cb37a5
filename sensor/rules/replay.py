"""Shows what a rule would have alerted on, by passing stored events through the real stage in Unix time."""

import math
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from msgspec.structs import replace

from sensor.actors.grid import Regions
from sensor.config.names import admits, among
from sensor.config.rules import RuleSettings
from sensor.config.settings import Settings
from sensor.core.events import (
    NO_OUTAGE,
    ActorEvent,
    AlertEvent,
    Event,
    Gone,
    ObjectChange,
    Place,
    ProposalEvent,
    State,
    StatusChange,
    TimedEvent,
    Tracks,
    Updated,
)
from sensor.rules.conditions import LEFT_THINGS, applies
from sensor.rules.incidents import ABSENT_SECONDS, NAMED_GAP_SECONDS, RuleTime
from sensor.rules.stage import RuleStage
from sensor.rules.stored_actors import StoredActor, in_unix_time

STEP_SECONDS = 0.5  # between the moments at which the rule is judged
QUIET_STEP_SECONDS = 300  # the same while nothing happens, for the sake of hours and days
MAX_SECONDS = 6 * 3600  # of actors, outages and named views, added up
NAME = "preview"

T = TypeVar("T", bound=TimedEvent)


class Span(NamedTuple):
    start: float
    end: float


class Replay:
    def __init__(
        self,
        settings: Settings,
        rule: RuleSettings,
        events: Sequence[Event],
        period: Span,
        unwatched: Mapping[str, Sequence[Span]],
    ) -> None:
        """Takes events in their order, with a `gone` for each actor, and each camera's outages.

        Only the alerts from `since` on are replayed.
        """
        self._settings, self._rule, self._until, self._unwatched = settings, rule, period.end, unwatched
        self._stage = RuleStage(settings.model_copy(update={"rules": {NAME: rule}}))
        self._events: dict[str, list[Event]] = defaultdict(list, {camera: [] for camera in unwatched})
        for event in events:
            self._events[event.camera].append(event)
        self._actors = {camera: self._stored_actors(camera) for camera in self._events}
        self._spans = {camera: self._worth_judging(camera) for camera in self._events}
        self.since = _affordable([span for spans in self._spans.values() for span in spans], period)

    def actor_count(self) -> int:
        return sum(actor.last >= self.since for actors in self._actors.values() for actor in actors)

    def alerts(self) -> list[AlertEvent]:
        steps = self._outages if self._rule.offline else self._sightings
        cameras = (name for name in self._events if applies(self._rule, name, self._settings.camera(name)))
        return [event for camera in cameras for step in steps(camera) for event in step]

    def _stored_actors(self, camera: str) -> list[StoredActor]:
        rule, own = self._rule, self._settings.camera(camera)
        regions = Regions({name: own.zones[name] for name in among(rule.zones, own.zones)}, own.masks)
        kinds = (*(rule.kinds or LEFT_THINGS), "person") if rule.unattended else rule.kinds
        earlier: dict[str, list[ActorEvent]] = defaultdict(list)
        actors = []
        for event in self._events[camera]:
            if isinstance(event, Gone) and isinstance(event.start_utc, float) and event.path:
                told = earlier.pop(event.actor, [])
                if any(admits(kinds, each.kind, each.word or "") for each in (event, *told)):
                    actors.append(StoredActor(event, told, regions))
            elif isinstance(event, ActorEvent):
                earlier[event.actor].append(event)
        return sorted(actors, key=lambda actor: actor.first)

    def _dated(self, camera: str, *types: type[T]) -> list[T]:
        return [
            in_unix_time(event, event.start_utc - event.start)
            for event in self._events[camera]
            if isinstance(event, types) and isinstance(event.start_utc, float)
        ]

    def _offline_spans(self, camera: str) -> list[Span]:
        changes = [event for event in self._events[camera] if isinstance(event, StatusChange)]
        ends = [*(change.at_utc for change in changes[1:]), self._until]
        return [
            Span(change.at_utc, end)
            for change, end in zip(changes, ends, strict=False)
            if change.state == "offline" and change.reason not in NO_OUTAGE
        ]

    def _worth_judging(self, camera: str) -> list[Span]:
        if self._rule.offline:
            return [Span(a, min(b, a + self._rule.for_seconds + 1)) for a, b in self._offline_spans(camera)]
        spans, views = [Span(actor.first, actor.given_up_at) for actor in self._actors[camera]], dict[str, float]()
        for event in self._dated(camera, ProposalEvent):
            if any(admits(self._rule.actions, action.name) for action in getattr(event, "actions", None) or ()):
                views.setdefault(event.id, event.at)
            if event.id in views and not isinstance(event, Updated):
                spans.append(Span(views.pop(event.id), event.at))
        return [Span(start, min(end + NAMED_GAP_SECONDS + 1, self._until)) for start, end in sorted(spans)]

    def _moments(self, spans: list[Span]) -> Iterator[float]:
        now = self.since
        for start, end in spans:
            now = max(now, start)
            while now <= end:
                yield now
                now += STEP_SECONDS

    def _quiet_moments(self, camera: str, changes: Sequence[TimedEvent]) -> Iterator[float]:
        """Yields the moments without actors at which a rule about the scene can begin or cease to hold."""
        rule, outages = self._rule, self._unwatched.get(camera, ())
        if not (rule.waits or rule.object):
            return
        yield from range(
            math.ceil(self.since / QUIET_STEP_SECONDS) * QUIET_STEP_SECONDS, int(self._until), QUIET_STEP_SECONDS
        )
        yield from (self._until, *(each.at + after for each in changes for after in (0, NAMED_GAP_SECONDS)))
        yield from (each.start - STEP_SECONDS for each in (*outages, *self._spans[camera]))
        left = (actor.last + 2 * STEP_SECONDS for actor in self._actors[camera])
        for begun in (self.since, *(each.end for each in outages), *(each.start for each in changes), *left):
            yield from (begun, begun + max(rule.for_seconds, ABSENT_SECONDS) + STEP_SECONDS)

    def _outages(self, camera: str) -> Iterator[list[AlertEvent]]:
        def judge(now: float, offline: bool) -> list[AlertEvent]:
            return self._stage.connection(RuleTime(camera, "", now, now, now), offline)

        outages = self._offline_spans(camera)
        for index, (outage, judged) in enumerate(zip(outages, self._spans[camera], strict=True)):
            if outage.start < self.since:
                continue
            yield from (judge(now, True) for now in self._moments([judged]))
            # From then on only the clock on the wall can change anything.
            minutes = np.arange(judged.end, outage.end, 60).tolist() if self._rule.hours or self._rule.days else []
            yield from (judge(now, True) for now in (*minutes, outage.end))
            online_until = outages[index + 1].start if index + 1 < len(outages) else self._until
            yield judge(online_until, outage.end == self._until)

    def _sightings(self, camera: str) -> Iterator[list[AlertEvent]]:
        coming = deque(actor for actor in self._actors[camera] if actor.last >= self.since)
        reported = self._dated(camera, ProposalEvent)
        current = {event.id for event in reported if event.at >= self.since}  # one may be open as the period begins
        proposals = deque(event for event in reported if event.id in current)
        present: dict[StoredActor, float] = {}  # with when each was last placed
        changes = deque[TimedEvent](sorted(self._dated(camera, State, ObjectChange), key=lambda event: event.at))
        outages = deque(self._unwatched.get(camera, ()))
        quiet = (now for now in self._quiet_moments(camera, changes) if self.since <= now <= self._until)
        for now in sorted({*self._moments(self._spans[camera]), *quiet}):
            while outages and outages[0].end <= now:
                yield self._break_off(camera, outages.popleft(), changes)
            if outages and outages[0].start <= now:
                continue
            while coming and coming[0].first <= now:
                present[coming.popleft()] = -math.inf
            events, places = list[Event](), list[Place]()
            for actor, placed_at in list(present.items()):
                if placed_at < actor.last:
                    news, place = actor.step(now)
                    events, places, present[actor] = [*events, *news], [*places, place], now
                elif actor.given_up_at <= now:
                    events.append(actor.ending(now))
                    del present[actor]
            events.append(Tracks(camera=camera, source="", at=now, start=now, start_utc=now, actors=places))
            while proposals and proposals[0].at <= now:
                events.append(proposals.popleft())
            while changes and changes[0].at <= now:  # those from before the period count from its start
                events.append(replace(change := changes.popleft(), at=max(change.at, self.since)))
            yield [alert for event in events for alert in self._stage.push(event)]
            yield self._stage.advance(RuleTime(camera, "", now, now, now))
        for outage in outages:
            yield self._break_off(camera, outage, changes)

    def _break_off(self, camera: str, outage: Span, changes: deque[TimedEvent]) -> list[AlertEvent]:
        while changes and changes[0].at < outage.start:  # a new stream tells of its states anew
            changes.popleft()
        return self._stage.interrupt(camera)


def _affordable(spans: list[Span], period: Span) -> float:
    """Returns the earliest time from which the spans add up to no more than `MAX_SECONDS`."""
    starts, ends = np.array(spans).reshape(-1, 2).T

    def fits(since: float) -> bool:
        return bool(np.maximum(ends - np.maximum(starts, since), 0).sum() <= MAX_SECONDS)

    early, late = period
    if fits(early):
        return early
    while late - early > 1:
        middle = (early + late) / 2
        early, late = (early, middle) if fits(middle) else (middle, late)
    return late
