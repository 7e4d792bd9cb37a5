"""The rules in the daemon. Each alert has its picture stored and its clip begun before anyone hears of it."""

import copy
import logging
import time
from collections.abc import Callable, Iterable, Mapping

from msgspec.structs import replace

from sensor.actors.lying import LyingPerson
from sensor.assistant.stage import AssistantStage
from sensor.config.names import admits
from sensor.config.settings import Settings
from sensor.core.events import Alert, AlertEvent, Cleared, Event, Labeled, Reason, Tracks, actions_of
from sensor.core.steps import Picture
from sensor.core.unfinished import Unfinished
from sensor.daemon.camera_worker import CameraWorker
from sensor.daemon.count_keeper import CountKeeper
from sensor.daemon.first_sights import FirstSights, Sight
from sensor.daemon.lying_file import LyingFile
from sensor.daemon.scene_files import write_scene
from sensor.daemon.waits_file import WaitsFile
from sensor.naming.jobs import Answer, LabelJob, LiveJob
from sensor.pipeline.camera import Outcome
from sensor.rules.descents import UNSEEN_SECONDS
from sensor.rules.incidents import RuleTime
from sensor.rules.stage import RuleStage
from sensor.storage.alert_pictures import AlertPictures
from sensor.storage.arming import Arming
from sensor.storage.media import MediaFolder

log = logging.getLogger(__name__)

LISTED_RULES = 5  # by name in a message, which must stay short
UNFOUND_SECONDS = 20.0  # out of sight, which is longer than a helper who passes or a restart takes
SAME_MOMENT_SECONDS = 0.01  # times are rounded


class Alarm:
    def __init__(
        self,
        settings: Settings,
        arming: Arming,
        cameras: Mapping[str, CameraWorker],
        unfinished: Unfinished,
        publish: Callable[[Event], None],
        hold: Callable[[Alert], None],
    ) -> None:
        self._arming, self._cameras, self._unfinished, self._publish = arming, cameras, unfinished, publish
        self.counts = CountKeeper(settings.data_folder())
        self._stage = RuleStage(settings, arming.is_armed, self.counts.counter.note)
        self.assistant = AssistantStage(settings, hold)
        self._pictures = AlertPictures(MediaFolder(settings.data_folder()))
        self._sights, self._lying = FirstSights(), LyingFile(settings.data_folder())
        self._waits = WaitsFile(settings.data_folder())
        self._stage.restore_waits(self._waits.stored)
        self.stopping = False
        self.configure(settings)

    def configure(self, settings: Settings) -> None:
        self._settings = settings
        self.assistant.configure(settings)
        self._tell(self._stage.configure(settings))

    def follow(self, event: Event) -> None:
        if not isinstance(event, AlertEvent):
            self.assistant.push(event)
            self._tell(self._stage.push(event), event)
        if isinstance(event, Tracks):
            self._show_assistant(event.camera, event.at)

    def resume(self, camera: str) -> list[LyingPerson]:
        """Takes up the clocks of whoever was down when this camera was last watched, and returns where they lay."""
        self._stage.restore(camera, copy.deepcopy(self._lying.descents(camera)))
        return self._lying.people(camera)

    def picture_for(self, job: LabelJob) -> Picture | None:
        """Returns the whole view at a job's moment, if its answer can raise an alert that would store it.

        Few of these are stored, so the camera's filter is applied only then.
        """
        camera, rules = self._cameras.get(job.camera), self._settings.rules.values()
        if camera and camera.records and isinstance(job, LiveJob) and any(rule.actions for rule in rules):
            return camera.ring.picture_at(job.at)
        return None

    def keep(self, outcome: Outcome) -> None:
        """Stores the scene's memory, and the places of things before and after. Call it ahead of the events."""
        records = outcome.camera in self._cameras and self._cameras[outcome.camera].records
        for comparison in outcome.comparisons if records else ():
            self._pictures.keep(comparison)
        if outcome.memory:  # its edges are a picture of sorts
            stores = records and self._settings.camera(outcome.camera).privacy == "off"
            write_scene(self._settings.data_folder(), outcome.camera, outcome.memory if stores else None)

    def note_answer(self, job: LiveJob, answer: Answer, picture: Picture) -> None:
        self._sights.note(job, answer, picture, lambda phrase: self._is_ruled(job.camera, phrase))

    def advance(self, now: RuleTime) -> None:
        self._tell(self._stage.advance(now))
        self._show_assistant(now.camera, now.at)

    def stream_broke(self, camera: str) -> None:
        reason: Reason = "stopped" if self.stopping or camera not in self._cameras else "camera_lost"
        self._tell(self._stage.interrupt(camera, reason))

    def pipelines_died(self) -> None:
        for camera in self._stage.cameras():
            self._tell(self._stage.interrupt(camera, "stopped"))

    def check_cameras(self) -> None:
        self._release(self.assistant.poll())
        for name in self._stage.cameras() - self._cameras.keys():
            self._tell(self._stage.forget(name))
        for name, camera in self._cameras.items():
            self._keep_descents(name, camera)
            if camera.status.state != "connecting" and not self.stopping:
                now = RuleTime(name, camera.status.source, time.monotonic(), camera.ring.stream_time(), time.time())
                self._tell(self._stage.connection(now, camera.status.state == "offline" and not camera.finished))
        self._waits.keep(self._stage.waits())
        self.counts.store_if_due()

    def stop(self) -> None:
        for camera in self._stage.cameras():
            self._tell(self._stage.forget(camera))
        self._release(self.assistant.flush(patient=False))
        self._waits.keep(self._stage.waits(), exactly=True)
        self.counts.close()

    def cannot_tell(self) -> dict[str, str]:
        """Returns why, for each rule that has no evidence at one of its cameras."""
        cameras = (name for name, camera in self._cameras.items() if not camera.finished)
        return {rule: why for camera in cameras for rule, why in self._stage.cannot_tell(camera).items()}

    def unjudged(self) -> str | None:
        """What to say while the labeler cannot keep up."""
        rules = self._settings.rules.items()
        names = [name for name, rule in rules if (rule.phrases or rule.state) and self._arming.is_armed(name)]
        shown = ", ".join(names[:LISTED_RULES]) + ", …" * (len(names) > LISTED_RULES)
        return f"rules: actions are judged late or not at all, so these may miss an alert: {shown}" if names else None

    def unfound(self) -> str | None:
        """What to say while someone whom a rule is about was last seen down, and is not seen now."""
        cameras = [
            camera
            for camera in self._cameras
            for descent in self._stage.descents(camera) or ()
            if UNFOUND_SECONDS < time.time() - descent.seen_at < UNSEEN_SECONDS
            and any(self._is_ruled(camera, phrase, armed=True) for phrase in descent.actions)
        ]
        return f"rules: someone was last seen down at {cameras[0]}, and is not seen now" if cameras else None

    def _is_ruled(self, camera: str, phrase: str, armed: bool = False) -> bool:
        """Whether a rule, or with `armed` one that is, is about this phrase at this camera."""
        rules = (rule for name, rule in self._settings.rules.items() if not armed or self._arming.is_armed(name))
        return any(rule.actions and admits(rule.actions, phrase) and admits(rule.cameras, camera) for rule in rules)

    def _keep_descents(self, name: str, camera: CameraWorker) -> None:
        if (descents := self._stage.descents(name)) is None:
            return
        descents = [each for each in descents if any(self._is_ruled(name, phrase) for phrase in each.actions)]
        if self._lying.is_due(name, descents):
            keeps_patches = camera.records and camera.order.privacy == "off"
            self._lying.write(name, descents, camera.ring.picture_at(camera.ring.last_end) if keeps_patches else None)

    def _tell(self, events: list[AlertEvent], cause: Event | None = None) -> None:
        for event in events:
            if isinstance(event, Alert):
                event = self._with_evidence(event, cause if cause and event.action in actions_of(cause) else None)
            self._release(self.assistant.push(event))

    def _release(self, events: Iterable[Event]) -> None:
        for event in events:
            if isinstance(event, Cleared) and (raised := self._unfinished.alert_so_far(event.alert)):
                event = replace(event, clip=raised.clip, start=raised.start, start_utc=raised.start_utc)
            self._publish(event)

    def _show_assistant(self, name: str, at: float) -> None:
        if camera := self._cameras.get(name):
            self.assistant.see(name, at, lambda: camera.picture_at(at))

    def _with_evidence(self, alert: Alert, naming: Event | None) -> Alert:
        """An alert that a `naming` has raised shows the moment that was named, however late that came."""
        camera, rule = self._cameras.get(alert.camera), self._settings.rules[alert.rule]
        if camera is None or rule.offline or not self._settings.camera(alert.camera).stores_pictures:
            return alert
        if naming and not rule.for_seconds and (sight := self._first_sight(alert, naming)):
            later = sight.at - alert.start if isinstance(naming, Labeled) else 0.0
            start_utc = round(alert.start_utc + later, 3) if isinstance(alert.start_utc, float) else None
            alert = replace(alert, start=round(alert.start + later, 3), start_utc=start_utc, box=sight.box)
            self._pictures.store(alert, camera.filter.shown(sight.picture.copy()))
            return replace(alert, clip=camera.clip_for(alert, sight.at))
        final = naming if isinstance(naming, Labeled) else None
        if final and not alert.actors:
            self._pictures.store(alert, self._pictures.snapshot_of(final))
        elif not self._pictures.store_comparison(alert, rule.object):
            in_view = all(self._unfinished.actor_so_far(actor) for actor in alert.actors)
            self._pictures.store(alert, camera.picture_at(alert.at) if in_view else None)
        return replace(alert, clip=final.episode if final and camera.records else camera.clip_for(alert, alert.at))

    def _first_sight(self, alert: Alert, naming: Event) -> Sight | None:
        """Returns it only if it is of this incident, and not of an earlier one or of the time before a zone."""
        if len(alert.actors) > 1 or alert.action is None:
            return None
        sight = self._sights.of(alert.camera, next(iter(alert.actors), None), alert.action)
        return sight if sight and alert.start - SAME_MOMENT_SECONDS <= sight.at <= naming.at else None
