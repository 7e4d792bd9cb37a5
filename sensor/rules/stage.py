"""The rules as a stage: events in, alerts out. `analyze`, `Watcher` and the daemon all run this object."""

import copy
from collections.abc import Callable, Iterable

from sensor.config.names import admits
from sensor.config.rules import RuleSettings
from sensor.config.settings import Settings
from sensor.core.events import AlertEvent, Event, Labeled, Reason
from sensor.rules.conditions import Match, matches
from sensor.rules.descents import Descent
from sensor.rules.incidents import Incidents, Moment
from sensor.rules.lookout import Lookout
from sensor.rules.schedule import is_on

MAX_LEAD_SECONDS = 5.0  # a final name that is further ahead has the clock of an earlier stream


class RuleStage:
    """For any number of cameras."""

    def __init__(self, settings: Settings, is_armed: Callable[[str], bool] = lambda _: True) -> None:
        self._settings, self._is_armed = settings, is_armed
        self._lookouts: dict[str, Lookout] = {}
        self._incidents: dict[tuple[str, str], Incidents] = {}  # by camera and rule, while there are any
        self._moments: dict[tuple[str, bool], Moment] = {}  # the last, by camera and whether it is about outages

    def configure(self, settings: Settings) -> list[AlertEvent]:
        """An alert stands for as long as its rule asks the same."""
        self._settings, events = settings, []
        for (camera, name), incidents in list(self._incidents.items()):
            rule = settings.rules.get(name)
            if rule and rule.condition() == incidents.rule.condition():
                incidents.rule, incidents.camera_title = rule, settings.title(camera)
            else:
                events += self._end([(camera, name)], "disarmed")
        return events

    def push(self, event: Event) -> list[AlertEvent]:
        """Takes the events of a camera in their order, `tracks` included."""
        lookout = self._lookouts.get(event.camera) or Lookout(event.camera, event.source)
        self._lookouts[event.camera] = lookout
        changed = lookout.note(event, self._settings.camera(event.camera).lines)
        is_stale = isinstance(event, Labeled) and lookout.watching and event.at > lookout.now + MAX_LEAD_SECONDS
        return self._judge_actors(lookout, lookout.now if is_stale else event.at) if changed else []

    def advance(self, camera: str, at: float) -> list[AlertEvent]:
        """For the time in which nobody is in view, and so no `tracks` come."""
        lookout = self._lookouts.get(camera)
        if lookout is None or not lookout.watching or at <= lookout.now:
            return []
        lookout.advance(at)
        return self._judge_actors(lookout, at)

    def interrupt(self, camera: str, reason: Reason = "camera_lost") -> list[AlertEvent]:
        """At a break in its stream, or at the end."""
        if lookout := self._lookouts.get(camera):
            lookout.interrupt()
        watching = (key for key, each in self._incidents.items() if key[0] == camera and not each.rule.offline)
        return self._end(watching, reason)

    def connection(self, now: Moment, offline: bool) -> list[AlertEvent]:
        """Call it often for each camera."""
        return self._judge(now, True, lambda _: {"": Match([], None, [])} if offline else {}, lambda _: False)

    def forget(self, camera: str, reason: Reason = "stopped") -> list[AlertEvent]:
        """For a camera that is watched no more."""
        events = self._end((key for key in self._incidents if key[0] == camera), reason)
        self._lookouts.pop(camera, None)
        for about_outages in (False, True):
            self._moments.pop((camera, about_outages), None)
        return events

    def descents(self, camera: str) -> list[Descent] | None:
        """Returns those who have fallen or lie there, in Unix time. None if nothing is known of the camera."""
        lookout = self._lookouts.get(camera)
        if lookout is None or lookout.utc_offset is None:
            return None
        descents = [copy.copy(each) for each in lookout.descents if each.is_named and not each.is_over]
        for descent in descents:
            descent.shift(lookout.utc_offset)
        return descents

    def restore(self, camera: str, descents: list[Descent]) -> None:
        """Takes what `descents` returned before a restart, so that whoever still lies there keeps their clocks."""
        if self.descents(camera) is None:
            self._lookouts[camera] = Lookout(camera, "", utc_offset=0.0, watching=False, descents=descents)

    def cameras(self) -> set[str]:
        return {*self._lookouts, *(camera for camera, _ in self._moments)}

    def _judge_actors(self, lookout: Lookout, at: float) -> list[AlertEvent]:
        clock = lookout.now = lookout.now if lookout.present else max(lookout.now, at)
        utc = None if lookout.utc_offset is None else clock + lookout.utc_offset
        now = Moment(lookout.camera, lookout.source, clock, clock, utc)
        events = self._judge(now, False, lambda rule: matches(rule, lookout), lookout.has_left)
        lookout.judged()
        return events if lookout.watching else events + self.interrupt(lookout.camera)

    def _judge(
        self,
        now: Moment,
        about_outages: bool,
        find: Callable[[RuleSettings], dict[str, Match]],
        has_left: Callable[[str], bool],
    ) -> list[AlertEvent]:
        self._moments[now.camera, about_outages], events = now, []
        for name, rule in self._settings.rules.items():
            if rule.offline != about_outages or not admits(rule.cameras, now.camera):
                continue
            incidents, found = self._incidents.pop((now.camera, name), None), find(rule)
            if incidents or found:
                incidents = incidents or Incidents(name, rule, self._settings.title(now.camera))
                events += incidents.judge(found, now, self._why_off(name, rule, now.utc), has_left)
            if incidents:
                self._incidents[now.camera, name] = incidents
        return events

    def _why_off(self, name: str, rule: RuleSettings, utc: float | None) -> Reason | None:
        if not self._is_armed(name):
            return "disarmed"
        return None if is_on(rule, utc, self._settings.timezone) else "off_hours"

    def _end(self, keys: Iterable[tuple[str, str]], reason: Reason) -> list[AlertEvent]:
        ended = [(key[0], self._incidents.pop(key)) for key in list(keys)]
        return [event for camera, each in ended for event in each.end(self._moments[camera, each.rule.offline], reason)]
