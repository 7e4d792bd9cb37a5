"""Folds a storm of alerts, or a backlog, into one summary for each rule, so that nobody is flooded with messages."""

from dataclasses import dataclass, field

from sensor.core.events import Alert, AlertEvent, Cleared, as_map, from_map
from sensor.outputs.retry_queue import Delivery

STORM_SECONDS = 60.0  # over which alerts are counted to tell a storm
ALONE_AT_A_CAMERA, ALONE_IN_A_RULE = 3, 10  # how many alerts get a message of their own in that time
ALONE_WAITING = 3  # how many such messages of one rule may wait in the queue
FIRST_SUMMARY_SECONDS, LAST_SUMMARY_SECONDS = 30.0, 600.0  # doubling, so that a long storm sends few messages


@dataclass(eq=False)
class Notification(Delivery):
    """One message to people, about one or more events of one rule. Its `event` is the latest of them."""

    first_utc: float = 0.0
    events: int = 0
    alerts: dict[str, int] = field(default_factory=dict)  # how many there were, by camera
    over: list[str] = field(default_factory=list)  # the cameras whose last event is an all-clear
    unchecked: int = 0  # how many of its alerts went out without the assistant's answer
    open: bool = False  # it is a summary that takes further events
    held: bool = False  # it is delayed on purpose, to collect more of a storm

    def latest(self) -> AlertEvent:
        event = from_map(self.event)
        assert isinstance(event, AlertEvent)
        return event

    def add(self, event: AlertEvent) -> None:
        self.event, self.events, self.tries = as_map(event), self.events + 1, 0
        self.alerts[event.camera] = self.alerts.get(event.camera, 0) + isinstance(event, Alert)
        self.unchecked += isinstance(event, Alert) and event.answer == "unchecked"
        self.over = [camera for camera in self.over if camera != event.camera]
        self.over += [event.camera] * (isinstance(event, Cleared) and event.reason == "ended")

    def ended_alert(self) -> str | None:
        """A summary reports other alerts too, so it waits for none."""
        return super().ended_alert() if self.events == 1 else None


@dataclass
class RuleRate:
    """How often one rule has fired lately. It goes by the events' own times, not by when they are read."""

    seen: dict[str, list[float]] = field(default_factory=dict)  # the times of the last few events, by camera
    alone: list[float] = field(default_factory=list)  # the times of those that got a message of their own
    pause: float = 0.0  # how long the last summary was delayed

    def count(self, event: AlertEvent) -> bool:
        """Counts an event, and says whether the rule is still below the rate of a storm."""

        def recent(times: list[float]) -> list[float]:
            return [time for time in times if abs(event.at_utc - time) < STORM_SECONDS]

        before, self.alone = recent(self.seen.get(event.camera, [])), recent(self.alone)
        self.seen[event.camera] = [*before, event.at_utc][-ALONE_AT_A_CAMERA:]
        return len(before) < ALONE_AT_A_CAMERA and len(self.alone) < ALONE_IN_A_RULE


def enqueue(queue: list[Notification], rate: RuleRate, event: AlertEvent, now: float, is_late: bool = False) -> None:
    """Gives the event a message of its own, or adds it to its rule's summary. `rate` is that rule's."""
    waiting = [message for message in queue if message.event["rule"] == event.rule]
    summary, is_calm = next((message for message in waiting if message.open), None), rate.count(event)
    if is_calm and sum(not message.open for message in waiting) < ALONE_WAITING:
        if summary and event.camera in summary.alerts:  # or older news of this camera would come after newer
            summary.open, summary.due = False, now
        if summary is None or not summary.open:
            rate.pause = 0.0
        rate.alone.append(event.at_utc)
        queue.append(Notification(as_map(event), due=now, first_utc=event.at_utc))
        queue[-1].add(event)
        return
    if summary is None:
        rate.pause = min(2 * rate.pause or FIRST_SUMMARY_SECONDS, LAST_SUMMARY_SECONDS)
        queue.append(summary := Notification(as_map(event), due=now + rate.pause, first_utc=event.at_utc, open=True))
    # Only a storm that is still going on is worth waiting for.
    summary.due = min(summary.due, now if is_calm or is_late else now + rate.pause)
    summary.held = summary.due > now
    summary.add(event)
