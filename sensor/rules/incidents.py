"""Raises and clears alerts. An incident is one unbroken stretch in which a rule holds, and has one alert."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from msgspec.structs import asdict

from sensor.config.rules import RuleSettings
from sensor.core.events import Alert, AlertEvent, Cleared, Reason, new_id
from sensor.rules.conditions import GROUP, SCENE, VIEW, Match
from sensor.rules.scene import CameraScene
from sensor.rules.sentences import sentence
from sensor.rules.waits import Wait, condition_of

GAP_SECONDS = 5.0  # in which the condition may fail, and the incident go on
NAMED_GAP_SECONDS = 10.0  # the labeler looks at someone who keeps still only every 4 s, and passers-by linger
HELD_SHARE = 0.5  # of `for_seconds`, in which the condition must really have held
MAX_STEP_SECONDS = 1.5  # that one judgement can add to that time, so that a stall does not count as seen
COUNT_SECONDS = 0.5  # for which a count must hold, since one body can have two boxes for a moment
ABSENT_SECONDS = 3.0  # for which an absence must hold, since it takes that long to find people or a cover


class RuleTime(NamedTuple):
    """The time at which a camera's rules are judged, on each of its clocks."""

    camera: str
    source: str
    clock: float  # by which durations go; stream time, while there is a stream
    at: float
    utc: float | None

    @property
    def wall(self) -> float:
        """Returns the time on the clock that goes on through a break in the stream."""
        return self.clock if self.utc is None else self.utc

    def not_before(self, since: float) -> "RuleTime":
        """Returns this time, late enough for an outage since then to begin at a stream time of 0 or more."""
        return self._replace(at=max(self.at, self.clock - since))

    def span(self, edge: str, clock: float) -> dict[str, Any]:
        """Returns an event's fields for an earlier reading of the clock, as the `edge` "start" or "end"."""
        ago = self.clock - clock
        utc = None if self.utc is None else round(self.utc - ago, 3)
        return {edge: round(max(self.at - ago, 0.0), 3), f"{edge}_utc": utc}


@dataclass
class _Incident:
    match: Match
    since: float
    held_at: float  # when it was last seen to hold
    alive_at: float  # the same, but someone hidden is taken to be there still
    held: float  # seconds
    noticed_at: float
    alert: Alert | None = None


class Incidents:
    """Keeps the open incidents of one rule at one camera."""

    def __init__(self, name: str, rule: RuleSettings, camera_title: str) -> None:
        self.name, self.rule, self.camera_title = name, rule, camera_title
        self._open: dict[str, _Incident] = {}
        self._judged_at = 0.0

    def __bool__(self) -> bool:
        return bool(self._open)

    def judge(
        self, found: Mapping[str, Match], now: RuleTime, off: Reason | None, scene: CameraScene, wait: Wait | None
    ) -> list[AlertEvent]:
        """Takes the rule's matches at this time, and returns the alerts that begin or end.

        `off` says why the rule must be silent. Its clocks run all the same, so it alerts as soon as it is on.
        A `wait` is carried on from before a break.
        """
        # What the whole view shows and what an actor does at the same time are one incident.
        if VIEW in found and VIEW not in self._open:
            found = {next(iter(self._open), VIEW): found[VIEW]}
        found = self._under_open_keys(found)
        self._note(found, now.clock)
        if wait and (resumed := self._open.get(SCENE)):
            resumed.since, resumed.held = now.clock - (now.wall - wait.start), wait.seconds
        events = list[AlertEvent]()
        for key, incident in list(self._open.items()):
            if key not in found and (reason := self._ending(key, incident, now.clock, scene)):
                events += self._clear(self._open.pop(key), now, reason)
            elif off:
                events += self._clear(incident, now, off)
            elif incident.alert is None and key in found and found[key].seen and self._is_due(key, now.clock):
                events.append(self._raise(incident, now))
        return events

    def wait(self, now: RuleTime) -> Wait | None:
        """Returns how long a rule about absence or a state has waited by now, without any last seconds of doubt."""
        if (incident := self._open.get(SCENE)) is None or not self.rule.for_seconds:
            return None
        seconds = max(incident.held - (incident.alive_at - incident.held_at), 0.0)
        return Wait(condition_of(self.rule), now.wall - (now.clock - incident.since), seconds, now.wall)

    def end(self, now: RuleTime, reason: Reason) -> list[AlertEvent]:
        incidents, self._open = self._open, {}
        return [event for incident in incidents.values() for event in self._clear(incident, now, reason)]

    def _is_due(self, key: str, clock: float) -> bool:
        incident, seconds = self._open[key], max(self.rule.for_seconds, COUNT_SECONDS * (key == GROUP))
        if key == SCENE:
            is_settled = not self.rule.is_about_absence or clock - incident.noticed_at >= ABSENT_SECONDS
            return incident.held >= seconds and is_settled
        return clock - incident.since >= seconds and incident.held >= HELD_SHARE * seconds

    def _ending(self, key: str, incident: _Incident, clock: float, scene: CameraScene) -> Reason | None:
        """Returns why an incident whose condition does not hold now is over, or None if it may go on."""
        rule, picture = self.rule, scene.picture
        if key == SCENE:
            reason: Reason | None = "ended" if clock - incident.alive_at >= COUNT_SECONDS * bool(rule.at_most) else None
        else:
            gap = NAMED_GAP_SECONDS if rule.phrases or rule.unattended else GAP_SECONDS
            reason = scene.ending(key) or ("ended" if clock - incident.alive_at > gap else None)
        if reason and not picture.is_clear:  # a camera that may be covered gives no all-clear
            return "camera_lost" if picture.tampering else None
        return "actor_lost" if reason and incident.match.is_lost else reason

    def _under_open_keys(self, found: Mapping[str, Match]) -> dict[str, Match]:
        """Returns the matches so that a person with several ids keeps their incidents open, and begins only one."""
        keyed: dict[str, Match] = {}
        for key, match in found.items():
            taken = [each for each in (key, *match.aliases) if each in self._open or each in keyed]
            keyed |= {each: match for each in taken or [key] if match.seen or each not in keyed}
        return keyed

    def _note(self, found: Mapping[str, Match], clock: float) -> None:
        step, self._judged_at = max(clock - self._judged_at, 0), clock
        for key, match in found.items():
            if key not in self._open and VIEW in self._open:
                self._open[key] = self._open.pop(VIEW)
            if (incident := self._open.get(key)) is None:
                since = clock if match.since is None else min(match.since, clock)
                held = 0.0 if match.needs_names else clock - since
                self._open[key] = _Incident(match, since, clock, clock, held, clock)
                continue
            incident.alive_at = clock
            incident.held += step if key == SCENE or self.rule.object else min(step, MAX_STEP_SECONDS)
            if match.seen and (match.actors or not incident.match.is_lost):
                incident.match, incident.held_at = match, clock

    def _raise(self, incident: _Incident, now: RuleTime) -> Alert:
        now = now.not_before(incident.since) if self.rule.offline else now
        incident.alert = Alert(
            camera=now.camera,
            source=now.source,
            at=round(now.at, 3),
            **now.span("start", incident.since),
            end_utc=None,
            alert=new_id(),
            rule=self.name,
            text=sentence(self.rule, incident.match, self.camera_title),
            notify=list(self.rule.notify),
            actors=incident.match.ids,
            box=incident.match.box,
            zones=incident.match.zones,
            action=incident.match.action,
            object=incident.match.object,
        )
        return incident.alert

    def _clear(self, incident: _Incident, now: RuleTime, reason: Reason) -> list[AlertEvent]:
        alert, incident.alert = incident.alert, None
        if alert is None:
            return []
        now = now.not_before(incident.since) if self.rule.offline else now
        actors = list(dict.fromkeys([*alert.actors, *incident.match.ids]))
        end = max(incident.since, min(incident.held_at, incident.match.held_until))
        fields: dict[str, Any] = asdict(alert) | now.span("end", end) | {"actors": actors}
        fields |= {"at": round(max(now.at, alert.at), 3), "end": max(fields["end"], alert.start)}
        return [Cleared(**fields, reason=reason)]
