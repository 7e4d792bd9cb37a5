"""The messages that wait for one destination. A storm, or a backlog, is folded here into a summary for each rule."""

from collections.abc import Collection
from dataclasses import dataclass, field

from sensor.core.events import Alert, AlertEvent, Cleared, EventMap, as_map, from_map

STORM_SECONDS = 60.0  # over which alerts are counted to tell a storm
ALONE_AT_A_CAMERA, ALONE_IN_A_RULE = 3, 10  # in that time
ALONE_WAITING = 3  # of one rule
FIRST_SUMMARY_SECONDS, LAST_SUMMARY_SECONDS = 30.0, 600.0  # doubling, so that a long storm sends few messages


@dataclass(eq=False)
class Letter:
    """One message, about one or more events of one rule."""

    latest: EventMap
    first_utc: float
    events: int = 0
    alerts: dict[str, int] = field(default_factory=dict)  # by camera
    over: list[str] = field(default_factory=list)  # the cameras whose last event is an all-clear
    open: bool = False  # it takes further events
    held: bool = False  # it waits for more of a storm
    due: float = 0.0
    tries: int = 0
    at_fault: bool = False  # others got through while it did not

    def event(self) -> AlertEvent:
        event = from_map(self.latest)
        assert isinstance(event, AlertEvent)
        return event

    def take(self, event: AlertEvent) -> None:
        self.latest, self.events, self.tries = as_map(event), self.events + 1, 0
        self.alerts[event.camera] = self.alerts.get(event.camera, 0) + isinstance(event, Alert)
        self.over = [camera for camera in self.over if camera != event.camera]
        self.over += [event.camera] * (isinstance(event, Cleared) and event.reason == "ended")


@dataclass
class Pace:
    """Of one rule. It goes by the events' own times, so a backlog is not taken for a storm, nor a storm for less."""

    seen: dict[str, list[float]] = field(default_factory=dict)  # the last few, by camera
    alone: list[float] = field(default_factory=list)
    pause: float = 0.0  # before the last summary

    def is_calm(self, event: AlertEvent) -> bool:
        def recent(times: list[float]) -> list[float]:
            return [time for time in times if abs(event.at_utc - time) < STORM_SECONDS]

        before, self.alone = recent(self.seen.get(event.camera, [])), recent(self.alone)
        self.seen[event.camera] = [*before, event.at_utc][-ALONE_AT_A_CAMERA:]
        return len(before) < ALONE_AT_A_CAMERA and len(self.alone) < ALONE_IN_A_RULE


@dataclass
class Outbox:
    letters: list[Letter] = field(default_factory=list)
    paces: dict[str, Pace] = field(default_factory=dict)

    def add(self, event: AlertEvent, now: float, late: bool = False) -> None:
        pace = self.paces.setdefault(event.rule, Pace())
        waiting = [letter for letter in self.letters if letter.latest["rule"] == event.rule]
        summary, calm = next((letter for letter in waiting if letter.open), None), pace.is_calm(event)
        if calm and sum(not letter.open for letter in waiting) < ALONE_WAITING:
            if summary and event.camera in summary.alerts:  # or older news of this camera would come after newer
                summary.open, summary.due = False, now
            if summary is None or not summary.open:
                pace.pause = 0.0
            pace.alone.append(event.at_utc)
            self._begin(event, now).take(event)
            return
        if summary is None:
            pace.pause = min(2 * pace.pause or FIRST_SUMMARY_SECONDS, LAST_SUMMARY_SECONDS)
            summary = self._begin(event, now + pace.pause)
            summary.open = True
        # Only a storm that is still going on is worth waiting for.
        summary.due = min(summary.due, now if calm or late else now + pace.pause)
        summary.held = summary.due > now
        summary.take(event)

    def next_due(self, now: float) -> Letter | None:
        return next((letter for letter in self.letters if letter.due <= now), None)

    def keep_paces_of(self, rules: Collection[str]) -> None:
        self.paces = {name: pace for name, pace in self.paces.items() if name in rules}

    def _begin(self, event: AlertEvent, due: float) -> Letter:
        self.letters.append(Letter(as_map(event), event.at_utc, due=due))
        return self.letters[-1]
