"""Turns events into alerts by the rules. `analyze`, `Watcher` and the daemon all run this object."""

import copy
from collections.abc import Callable, Iterable, Iterator

from sensor.config.names import plain
from sensor.config.rules import RuleSettings
from sensor.config.settings import Settings
from sensor.core.events import UNKNOWN, AlertEvent, Event, Labeled, Reason
from sensor.rules.conditions import Match, applies, matches
from sensor.rules.descents import Descent
from sensor.rules.incidents import Incidents, RuleTime
from sensor.rules.scene import CameraScene
from sensor.rules.schedule import is_on
from sensor.rules.waits import Wait

MAX_LEAD_SECONDS = 5.0  # a final name that is further ahead has the clock of an earlier stream


class RuleStage:
    """Judges the rules for any number of cameras."""

    def __init__(
        self,
        settings: Settings,
        is_armed: Callable[[str], bool] = lambda _: True,
        on_scene: Callable[[CameraScene, Settings], None] | None = None,
    ) -> None:
        """`on_scene` is shown each camera's scene whenever the rules are, so that counts need no scene of their own."""
        self._settings, self._is_armed, self._on_scene = settings, is_armed, on_scene
        self._scenes: dict[str, CameraScene] = {}
        self._incidents: dict[tuple[str, str], Incidents] = {}  # by camera and rule, while there are any
        self._moments: dict[tuple[str, bool], RuleTime] = {}  # the last, by camera and whether it is about outages
        self._waits: dict[tuple[str, str], Wait] = {}  # by camera and rule, while the rule cannot tell

    def configure(self, settings: Settings) -> list[AlertEvent]:
        """Takes new settings, and ends the alerts of each rule that is gone or has another condition.

        A rule that comes with the condition of one that goes is that rule renamed, and takes over its waits.
        """
        old, self._settings, events = self._settings, settings, []
        added = {rule.condition(): name for name, rule in settings.rules.items() if name not in old.rules}
        gone = ((name, rule.condition()) for name, rule in old.rules.items() if name not in settings.rules)
        renamed = {name: added[condition] for name, condition in gone if condition in added}
        waits = self._waits | self._running_waits(self._incidents)
        self._waits |= {(camera, renamed[name]): wait for (camera, name), wait in waits.items() if name in renamed}
        for (camera, name), incidents in list(self._incidents.items()):
            rule = dict(self._rules_at(camera)).get(name)
            if rule and rule.condition() == incidents.rule.condition():
                incidents.rule, incidents.camera_title = rule, settings.title(camera)
            else:
                is_dropped = camera in old.cameras and camera not in settings.cameras
                events += self._end([(camera, name)], "stopped" if is_dropped else "disarmed")
                self._waits.pop((camera, name), None)
        return events

    def push(self, event: Event) -> list[AlertEvent]:
        """Takes the events of a camera in their order, `tracks` included."""
        scene = self._scene(event.camera, event.source)
        changed = scene.note(event, self._settings.camera(event.camera).lines)
        is_stale = isinstance(event, Labeled) and scene.watching and event.at > scene.now + MAX_LEAD_SECONDS
        return self._judge_actors(scene, scene.now if is_stale else event.at) if changed else []

    def advance(self, now: RuleTime) -> list[AlertEvent]:
        """Says how far a camera has been watched. That moves its clock on while no `tracks` come."""
        scene = self._scene(now.camera, now.source)
        is_news = not scene.watching or now.at > scene.now
        scene.source = now.source
        scene.watch(now.at, None if now.utc is None else now.utc - now.at)
        if not is_news:
            return []
        scene.advance(now.at)
        return self._judge_actors(scene, now.at)

    def interrupt(self, camera: str, reason: Reason = "camera_lost") -> list[AlertEvent]:
        """Ends the alerts about what a camera shows, at a break in its stream or at the end."""
        if scene := self._scenes.get(camera):
            scene.interrupt()
        return self._end(self._about_pictures(camera), reason)

    def connection(self, now: RuleTime, offline: bool) -> list[AlertEvent]:
        """Judges the rules about a camera being offline. Call it often for each camera."""
        found = {"": Match([], None, [])} if offline else {}
        return self._judge(now, True, lambda _: found, CameraScene(now.camera, now.source))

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

    def waits(self) -> dict[str, dict[str, Wait]]:
        """Returns the waits of the rules that there are, by camera and rule."""
        waits: dict[str, dict[str, Wait]] = {}
        for (camera, name), wait in (self._waits | self._running_waits(self._incidents)).items():
            if name in self._settings.rules:
                waits.setdefault(camera, {})[name] = wait
        return waits

    def restore_waits(self, waits: dict[str, dict[str, Wait]]) -> None:
        """Takes what `waits` returned before a restart."""
        self._waits = {(camera, name): wait for camera, rules in waits.items() for name, wait in rules.items()}

    def cannot_tell(self, camera: str) -> dict[str, str]:
        """Returns why, for each rule that has no evidence at this camera now."""
        scene, title = self._scenes.get(camera), self._settings.title(camera)
        rules = ((name, rule) for name, rule in self._rules_at(camera) if not rule.offline)
        return {name: why for name, rule in rules if (why := _why_blind(rule, scene, title))}

    def cameras(self) -> set[str]:
        return {*self._scenes, *(camera for camera, _ in self._moments)}

    def _scene(self, camera: str, source: str) -> CameraScene:
        if camera not in self._scenes:
            self._scenes[camera] = CameraScene(camera, source)
        return self._scenes[camera]

    def _rules_at(self, camera: str) -> Iterator[tuple[str, RuleSettings]]:
        own = self._settings.camera(camera)
        return ((name, rule) for name, rule in self._settings.rules.items() if applies(rule, camera, own))

    def _about_pictures(self, camera: str) -> list[tuple[str, str]]:
        return [key for key, each in self._incidents.items() if key[0] == camera and not each.rule.offline]

    def _judge_actors(self, scene: CameraScene, at: float) -> list[AlertEvent]:
        clock = scene.now = scene.now if scene.present else max(scene.now, at)
        utc = None if scene.utc_offset is None else clock + scene.utc_offset
        now, own = RuleTime(scene.camera, scene.source, clock, clock, utc), self._settings.camera(scene.camera)
        events = self._judge(now, False, lambda rule: matches(rule, scene, own), scene)
        if self._on_scene:
            self._on_scene(scene, self._settings)
        scene.forget_late_names()
        return events if scene.watching else events + self._end(self._about_pictures(scene.camera), "camera_lost")

    def _judge(
        self, now: RuleTime, about_outages: bool, find: Callable[[RuleSettings], dict[str, Match]], scene: CameraScene
    ) -> list[AlertEvent]:
        self._moments[now.camera, about_outages], events = now, []
        for name, rule in self._rules_at(now.camera):
            if rule.offline != about_outages:
                continue
            key = now.camera, name
            if rule.waits and _is_paused(rule, scene):
                events += self._end({key} & self._incidents.keys(), "camera_lost")
                continue
            # That nobody came by night must not count towards the morning.
            if rule.is_about_absence and not is_on(rule, now.utc, self._settings.timezone):
                events += self._end({key} & self._incidents.keys(), "off_hours")
                self._waits.pop(key, None)
                continue
            incidents, found, wait = self._incidents.pop(key, None), find(rule), self._waits.pop(key, None)
            if incidents or found:
                incidents = incidents or Incidents(name, rule, self._settings.title(now.camera))
                wait = wait if wait and wait.goes_on(rule, now.wall) else None
                events += incidents.judge(found, now, self._why_off(name, rule, now.utc), scene, wait)
            if incidents:
                self._incidents[key] = incidents
        return events

    def _why_off(self, name: str, rule: RuleSettings, utc: float | None) -> Reason | None:
        if not self._is_armed(name):
            return "disarmed"
        return None if is_on(rule, utc, self._settings.timezone) else "off_hours"

    def _end(self, keys: Iterable[tuple[str, str]], reason: Reason) -> list[AlertEvent]:
        ended = {key: self._incidents.pop(key) for key in list(keys)}
        self._waits |= self._running_waits(ended)
        moments = self._moments
        return [event for key, each in ended.items() for event in each.end(moments[key[0], each.rule.offline], reason)]

    def _running_waits(self, incidents: dict[tuple[str, str], Incidents]) -> dict[tuple[str, str], Wait]:
        waiting = ((key, each) for key, each in incidents.items() if each.rule.waits)
        return {key: wait for key, each in waiting if (wait := each.wait(self._moments[key[0], False]))}


def _is_paused(rule: RuleSettings, scene: CameraScene) -> bool:
    """Whether a rule that waits learns nothing now, either way."""
    is_tampered = scene.picture.tampering is not None and not rule.tampered
    return not scene.watching or is_tampered or bool(rule.state and not scene.picture.state_for(*rule.wanted_state))


def _why_blind(rule: RuleSettings, scene: CameraScene | None, title: str) -> str | None:
    """Returns why the rule has no evidence. Rules about actors go on at a camera that is only blurred or turned."""
    if scene is None or not scene.watching:
        return f"the camera {title} shows no picture"
    tampering, (name, value) = scene.picture.tampering, rule.wanted_state
    if tampering and not rule.tampered and (tampering == "covered" or rule.waits):
        return f"the camera {title} is {tampering}"
    if rule.waits and not rule.tampered and not scene.picture.is_clear:
        return f"the camera {title} does not show its usual view"
    if rule.state and plain(value) != UNKNOWN and not scene.picture.is_sure(name):
        return f"the state {name} is unknown at the camera {title}"
    return None
