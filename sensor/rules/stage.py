"""Turns events into alerts by the rules. `analyze`, `Watcher` and the daemon all run this object."""

import copy
from collections.abc import Callable, Iterable

from sensor.config.names import admits
from sensor.config.rules import RuleSettings
from sensor.config.settings import Settings
from sensor.core.events import AlertEvent, Event, Labeled, Reason
from sensor.rules.conditions import Match, matches
from sensor.rules.descents import Descent
from sensor.rules.incidents import Incidents, RuleTime
from sensor.rules.scene import CameraScene
from sensor.rules.schedule import is_on

MAX_LEAD_SECONDS = 5.0  # a final name that is further ahead has the clock of an earlier stream


class RuleStage:
    """Judges the rules for any number of cameras."""

    def __init__(self, settings: Settings, is_armed: Callable[[str], bool] = lambda _: True) -> None:
        self._settings, self._is_armed = settings, is_armed
        self._scenes: dict[str, CameraScene] = {}
        self._incidents: dict[tuple[str, str], Incidents] = {}  # by camera and rule, while there are any
        self._moments: dict[tuple[str, bool], RuleTime] = {}  # the last, by camera and whether it is about outages

    def configure(self, settings: Settings) -> list[AlertEvent]:
        """Takes new settings, and ends the alerts of each rule that is gone or has another condition."""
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
        scene = self._scenes.get(event.camera) or CameraScene(event.camera, event.source)
        self._scenes[event.camera] = scene
        changed = scene.note(event, self._settings.camera(event.camera).lines)
        is_stale = isinstance(event, Labeled) and scene.watching and event.at > scene.now + MAX_LEAD_SECONDS
        return self._judge_actors(scene, scene.now if is_stale else event.at) if changed else []

    def advance(self, camera: str, at: float) -> list[AlertEvent]:
        """Moves a camera's clock on while nobody is in view, since no `tracks` come then."""
        scene = self._scenes.get(camera)
        if scene is None or not scene.watching or at <= scene.now:
            return []
        scene.advance(at)
        return self._judge_actors(scene, at)

    def interrupt(self, camera: str, reason: Reason = "camera_lost") -> list[AlertEvent]:
        """Ends the alerts about what a camera shows, at a break in its stream or at the end."""
        if scene := self._scenes.get(camera):
            scene.interrupt()
        watching = (key for key, each in self._incidents.items() if key[0] == camera and not each.rule.offline)
        return self._end(watching, reason)

    def connection(self, now: RuleTime, offline: bool) -> list[AlertEvent]:
        """Judges the rules about a camera being offline. Call it often for each camera."""
        return self._judge(now, True, lambda _: {"": Match([], None, [])} if offline else {}, lambda _: False)

    def forget(self, camera: str, reason: Reason = "stopped") -> list[AlertEvent]:
        """Ends all alerts of a camera that is no longer watched, and drops what is known of it."""
        events = self._end((key for key in self._incidents if key[0] == camera), reason)
        self._scenes.pop(camera, None)
        for about_outages in (False, True):
            self._moments.pop((camera, about_outages), None)
        return events

    def descents(self, camera: str) -> list[Descent] | None:
        """Returns those who have fallen or lie there, in Unix time. None if nothing is known of the camera."""
        scene = self._scenes.get(camera)
        if scene is None or scene.utc_offset is None:
            return None
        descents = [copy.copy(each) for each in scene.descents if each.is_named and not each.is_over]
        for descent in descents:
            descent.shift(scene.utc_offset)
        return descents

    def restore(self, camera: str, descents: list[Descent]) -> None:
        """Takes what `descents` returned before a restart, so that whoever still lies there keeps their clocks."""
        if self.descents(camera) is None:
            self._scenes[camera] = CameraScene(camera, "", utc_offset=0.0, watching=False, descents=descents)

    def cameras(self) -> set[str]:
        return {*self._scenes, *(camera for camera, _ in self._moments)}

    def _judge_actors(self, scene: CameraScene, at: float) -> list[AlertEvent]:
        clock = scene.now = scene.now if scene.present else max(scene.now, at)
        utc = None if scene.utc_offset is None else clock + scene.utc_offset
        now = RuleTime(scene.camera, scene.source, clock, clock, utc)
        events = self._judge(now, False, lambda rule: matches(rule, scene), scene.has_left)
        scene.forget_late_names()
        return events if scene.watching else events + self.interrupt(scene.camera)

    def _judge(
        self,
        now: RuleTime,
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
