"""The rules in the daemon. Each alert has its picture stored and its clip begun before anyone hears of it."""

import logging
import time
from collections.abc import Callable, Mapping

from msgspec.structs import replace

from sensor.config.settings import Settings
from sensor.core.events import Alert, AlertEvent, Event, Labeled, Reason, actions_of
from sensor.core.unfinished import Unfinished
from sensor.daemon.camera_worker import CameraWorker
from sensor.rules.incidents import Moment
from sensor.rules.stage import RuleStage
from sensor.storage.alert_pictures import AlertPictures
from sensor.storage.arming import Arming
from sensor.storage.media import MediaFolder

log = logging.getLogger(__name__)

LISTED_RULES = 5  # by name in a message, which must stay short


class Alarm:
    def __init__(
        self,
        settings: Settings,
        arming: Arming,
        cameras: Mapping[str, CameraWorker],
        unfinished: Unfinished,
        publish: Callable[[Event], None],
    ) -> None:
        self._arming, self._cameras, self._unfinished, self._publish = arming, cameras, unfinished, publish
        self._stage = RuleStage(settings, arming.is_armed)
        self._pictures = AlertPictures(MediaFolder(settings.data_folder()))
        self.stopping = False
        self.configure(settings)

    def configure(self, settings: Settings) -> None:
        self._settings = settings
        self._tell(self._stage.configure(settings))

    def follow(self, event: Event) -> None:
        if not isinstance(event, AlertEvent):
            self._tell(self._stage.push(event), event if isinstance(event, Labeled) else None)

    def advance(self, camera: str, at: float) -> None:
        self._tell(self._stage.advance(camera, at))

    def stream_broke(self, camera: str) -> None:
        reason: Reason = "stopped" if self.stopping or camera not in self._cameras else "camera_lost"
        self._tell(self._stage.interrupt(camera, reason))

    def pipelines_died(self) -> None:
        for camera in self._stage.cameras():
            self._tell(self._stage.interrupt(camera, "stopped"))

    def check_cameras(self) -> None:
        for name in self._stage.cameras() - self._cameras.keys():
            self._tell(self._stage.forget(name))
        for name, camera in self._cameras.items():
            if camera.status.state != "connecting" and not self.stopping:
                now = Moment(name, camera.status.source, time.monotonic(), camera.ring.stream_time(), time.time())
                self._tell(self._stage.connection(now, camera.status.state == "offline" and not camera.finished))

    def stop(self) -> None:
        for camera in self._stage.cameras():
            self._tell(self._stage.forget(camera))

    def unjudged(self) -> str | None:
        """What to say while the labeler cannot keep up."""
        names = [name for name, rule in self._settings.rules.items() if rule.actions and self._arming.is_armed(name)]
        shown = ", ".join(names[:LISTED_RULES]) + ", …" * (len(names) > LISTED_RULES)
        return f"rules: actions are judged late or not at all, so these may miss an alert: {shown}" if names else None

    def _tell(self, events: list[AlertEvent], named: Labeled | None = None) -> None:
        """`named` is the proposal whose final name has caused them."""
        for event in events:
            if isinstance(event, Alert):
                event = self._with_evidence(event, named if named and event.action in actions_of(named) else None)
            elif raised := self._unfinished.alert_so_far(event.alert):
                event = replace(event, clip=raised.clip, start=raised.start, start_utc=raised.start_utc)
            self._publish(event)

    def _with_evidence(self, alert: Alert, named: Labeled | None) -> Alert:
        """What only a final name tells of is over by now, so its time, its picture and its clip are the proposal's."""
        camera, rule = self._cameras.get(alert.camera), self._settings.rules[alert.rule]
        if named and named.start < alert.start:
            alert = replace(alert, start=named.start, start_utc=named.start_utc)
        if camera is None or rule.offline or not self._settings.camera(alert.camera).record:
            return alert
        if named and not alert.actors:
            self._pictures.store(alert, self._pictures.snapshot_of(named))
        else:
            in_view = all(self._unfinished.actor_so_far(actor) for actor in alert.actors)
            self._pictures.store(alert, camera.ring.picture_at(alert.at) if in_view else None)
        return replace(alert, clip=named.episode if named and camera.records else camera.clip_for(alert))
