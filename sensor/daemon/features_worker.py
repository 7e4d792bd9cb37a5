"""The features process as the main process sees it."""

import logging
import time

from sensor.actors.detector_choice import detector_name
from sensor.config.settings import Settings
from sensor.core.events import Event, StepFeatures, Tracks
from sensor.daemon.alarm import Alarm
from sensor.daemon.camera_worker import CameraWorker
from sensor.daemon.labeler_worker import LabelerWorker
from sensor.daemon.messages import Configure, Noted, Ready, WatchReport
from sensor.daemon.publisher import Publisher
from sensor.daemon.troubles import Trouble
from sensor.daemon.worker import Post, Worker
from sensor.naming.jobs import WatchedCues
from sensor.pipeline.camera import Outcome
from sensor.storage.actor_paths import PathWriter
from sensor.storage.media import MediaFolder

log = logging.getLogger(__name__)


class FeaturesWorker(Worker):
    module = "sensor.daemon.features_process"
    max_busy = 30.0  # seconds for one step of every camera

    def __init__(
        self,
        settings: Settings,
        post: Post,
        publisher: Publisher,
        labeler: LabelerWorker,
        alarm: Alarm,
        cameras: dict[str, CameraWorker],
    ) -> None:
        super().__init__("features", post, settings.log_format)
        self.skipping = Trouble(
            "features: steps are skipped, so short actions may be missed; watch fewer or smaller streams",
            "features: no more steps are skipped",
        )
        self.few_looks = Trouble(
            "features: the detector is behind, so actors are found late or mixed up; watch fewer busy cameras",
            "features: the detector has caught up",
        )
        self.detector_provider: str | None = None
        self._settings = settings
        self._publisher = publisher
        self._labeler = labeler
        self._alarm = alarm
        self._cameras = cameras
        self._watched: WatchedCues | None = None
        self._paths = PathWriter(MediaFolder(settings.data_folder()))
        labeler.on_answer, labeler.on_cues = alarm.note_answer, self._watch_for

    def configure(self, settings: Settings) -> None:
        self._settings = settings
        self.send(Configure(settings))

    def watch(self, camera: CameraWorker) -> None:
        self.send(camera.watch_order(self._alarm.resume(camera.order.camera)), camera.ring.descriptor)

    def on_start(self) -> None:
        self.send(Configure(self._settings))
        if self._watched:
            self.send(self._watched)
        for camera in self._cameras.values():
            self.watch(camera)

    def on_message(self, message: object) -> None:
        match message:
            case Ready(provider, detector_provider):
                log.info("%s runs on %s", self._settings.backbone, provider)
                if detector_provider:
                    log.info("%s runs on %s", detector_name(self._settings), detector_provider)
                self.detector_provider = detector_provider
            case Outcome():
                if message.broke:
                    self._alarm.stream_broke(message.camera)
                    self._labeler.queue.stream_broke(message.camera)
                if message.scene and message.camera in self._cameras:
                    self._cameras[message.camera].use_scene(message.scene)
                self._alarm.keep(message)
                for event in self._publisher.actors.events(message.events):
                    self._pass_on(event)
                for job in message.jobs:
                    self._labeler.add(job, self._alarm.picture_for(job))
            case Noted():
                self._publisher.stamps.note(message)
            case StepFeatures():
                self._publisher.announce(message)
            case WatchReport(cameras, step_seconds, few_looks):
                if few_looks:
                    self.few_looks.seen(time.monotonic())
                for name in cameras.keys() & self._cameras.keys():
                    self._cameras[name].note(cameras[name])
                    if now := cameras[name].now:
                        self._alarm.advance(now)
                    if cameras[name].skipped:
                        self.skipping.seen(time.monotonic())
                for seconds in step_seconds:
                    self._publisher.latencies.labels("step").observe(seconds)

    def _watch_for(self, watched: WatchedCues) -> None:
        self._watched = watched
        self.send(watched)

    def _pass_on(self, event: Event) -> None:
        if self._settings.camera(event.camera).record:
            self._paths.put([event])
        if isinstance(event, Tracks):
            self._publisher.note_tracks(event, announce=self._settings.tracks.publish)
        else:
            self._publisher.publish(event)

    def on_exit(self) -> None:
        if self._stopping:
            self._paths.finish()
        self._alarm.pipelines_died()
        self._publisher.end_interrupted()
