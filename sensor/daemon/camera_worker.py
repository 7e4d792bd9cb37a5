"""Stands for one camera in the main process, with its capture process, its ring and its state."""

import logging
import time
from collections import deque
from collections.abc import Callable

from msgspec.structs import replace

from sensor.actors.boxes import Corners
from sensor.actors.lying import LyingPerson
from sensor.actors.tracker import MAX_ACTORS
from sensor.capture.push_log import FrameNote
from sensor.capture.ring import Ring
from sensor.core.events import Alert, Cancelled, Closed, EpisodeEvent, Event, Idle, Started, StatusChange
from sensor.core.steps import Picture
from sensor.core.unfinished import Unfinished
from sensor.daemon.messages import BeginClip, CameraState, CaptureReport, EndClip, FeedReport, Play, UseScene, Watch
from sensor.daemon.troubles import Trouble
from sensor.daemon.worker import Post, Worker
from sensor.outputs.status import CameraStatus
from sensor.privacy.blur import EmptyScene
from sensor.privacy.picture_filter import PictureFilter

log = logging.getLogger(__name__)

BEFORE_ALERT_SECONDS, AFTER_ALERT_SECONDS = 5.0, 10.0  # of a clip outside any episode
KEPT_EPISODES = 32  # that have ended, for an alert whose name comes late
TROUBLE_SECONDS = 60.0  # repeated trouble is logged as one count for this long


class CameraWorker(Worker):
    module = "sensor.daemon.capture_process"
    max_busy = 45.0  # it may wait that long for a key frame

    def __init__(self, order: Play, post: Post, log_format: str, publish: Callable[[Event], object]) -> None:
        super().__init__(f"camera {order.camera}", post, log_format)
        self.order = order
        self.ring = Ring.create(order.form)
        self.filter = PictureFilter(order.privacy)
        self.status = CameraStatus(order.address.shown)
        self.crowded = Trouble(
            f"{self.name}: it shows more than {MAX_ACTORS} actors, and the others are not followed; mask part of it",
            f"{self.name}: all its actors are followed again",
        )
        self.finished = False
        self.retired = False  # it is being stopped for good
        self.records = False
        self._publish = publish
        self._clip: Started | None = None  # where the recording of an episode began
        self._recorded: deque[tuple[str, float, float]] = deque(maxlen=KEPT_EPISODES)  # id, start and end
        self._alert_clip, self._alert_clip_end = "", -1.0
        self._log = logging.LoggerAdapter(log, {"camera": order.camera})
        self._was_online = False
        self._logged = (0, 0)
        self._logged_at = -TROUBLE_SECONDS

    def watch_order(self, lying: list[LyingPerson]) -> Watch:
        return Watch(self.order.camera, self.status.source, self.order.address.kind != "file", lying)

    def newest_picture(self, sharp: Corners | None = None) -> Picture | None:
        """Returns what may be shown of the camera now, unless any of the box `sharp` is blurred in that."""
        entry = self.ring.newest()
        if not (entry and entry.step) or (sharp is not None and not self.filter.is_sharp(entry.step.picture, sharp)):
            return None
        return self.filter.shown(entry.step.picture)

    def picture_at(self, at: float) -> Picture | None:
        """Returns what may be shown of the step that is nearest to this time."""
        return self.filter.shown(self.ring.picture_at(at))

    def use_scene(self, scene: EmptyScene) -> None:
        self.filter.scene = scene
        self.send(UseScene(scene))

    def retire(self, reason: str) -> None:
        self.retired = True
        self.stop()
        if self.status.state == "online":
            self._change_state("offline", reason, logging.DEBUG)

    def follow(self, event: EpisodeEvent, unfinished: Unfinished) -> None:
        """Tells the capture process when an episode's clip begins and ends. `unfinished` has seen the event already."""
        if self._clip is None or self._clip.episode != event.episode:
            if isinstance(event, Started) and self.records:
                self._clip = event
                self.send(BeginClip(event.episode, event.start))
        elif isinstance(event, Cancelled):
            so_far = unfinished.episode_so_far(event.episode)
            if so_far is None or so_far.end <= self._clip.start:  # the clip holds no proposal
                self.send(EndClip(event.episode, event.end if event.episode == self._alert_clip else None))
                self._clip = None
        elif isinstance(event, Idle) or (isinstance(event, Closed) and not self.records):
            self._recorded.append((event.episode, self._clip.start, float(event.end)))
            self._clip = None
            self.send(EndClip(event.episode, float(event.end)))

    def clip_for(self, alert: Alert, moment: float) -> str | None:
        """Returns the episode whose clip shows that moment. If there is none, as for a left bag, it begins a clip."""
        if past := next((episode for episode, start, end in self._recorded if start <= moment <= end), None):
            return past
        if self._clip:
            self._alert_clip, self._alert_clip_end = self._clip.episode, -1.0
        elif not self.records:
            return None
        elif alert.at > self._alert_clip_end - AFTER_ALERT_SECONDS / 2:
            self._alert_clip, self._alert_clip_end = alert.alert, alert.at + AFTER_ALERT_SECONDS
            self.send(BeginClip(alert.alert, moment - BEFORE_ALERT_SECONDS))
            self.send(EndClip(alert.alert, self._alert_clip_end))
        return self._alert_clip

    def note(self, report: FeedReport) -> None:
        self.status.steps += report.steps
        self.status.skipped_steps += report.skipped
        self.status.looks += report.looks
        self.status.lag = round(report.lag, 3)
        if report.crowded:
            self.crowded.seen(time.monotonic())

    def on_start(self) -> None:
        self.send(self.order, self.ring.descriptor)
        if self.filter.scene:
            self.use_scene(self.filter.scene)

    def on_message(self, message: object) -> None:
        if self.retired:
            return
        match message:
            case CameraState(online=True, first=first):
                self.status.reconnects += self._was_online
                self._was_online = True
                self._change_state("online", None, logging.INFO, first)
            case CameraState(_, reason, finished):
                self.finished = finished
                self._change_state("offline", reason, logging.INFO if finished else logging.WARNING)
            case CaptureReport(fps, broken_frames, cause, clip_problem):
                self.status.fps = round(fps, 1)
                self.status.broken_frames += broken_frames
                self.status.broken_because = cause
                self._note_clips(clip_problem)

    def on_exit(self) -> None:
        if not self.retired:
            self.ring.write(None)  # with the writer dead, nobody else would close its proposal
            self._change_state("offline", "its capture process stopped", logging.WARNING)

    def log_trouble(self) -> None:
        counts = (self.status.skipped_steps, self.status.broken_frames)
        if counts == self._logged or time.monotonic() - self._logged_at < TROUBLE_SECONDS:
            return
        if skipped := counts[0] - self._logged[0]:
            self._log.warning(
                "skipped %d steps because the sensor is overloaded; watch fewer or smaller streams", skipped
            )
        if broken := counts[1] - self._logged[1]:
            cause = self.status.broken_because or "if this goes on, check the network"
            self._log.warning("left out %d broken frames; %s", broken, cause)
        self._logged, self._logged_at = counts, time.monotonic()

    def _note_clips(self, problem: str | None) -> None:
        if problem and problem != self.status.clip_problem:
            self._log.warning("%s", problem)
        elif self.status.clip_problem and not problem:
            self._log.info("its clips are recorded as they should be again")
        self.status.clip_problem = problem

    def _change_state(self, state: str, reason: str | None, level: int, first: FrameNote | None = None) -> None:
        status = self.status
        if (state, reason) != (status.state, status.reason):
            self._log.log(level, "%s is %s%s", status.source, state, f": {reason}" if reason else "")
        changed, status.state, status.reason, status.fps = state != status.state, state, reason, 0.0
        if changed:
            camera, at = self.order.camera, round(self.ring.stream_time(), 3)
            change = StatusChange(camera=camera, source=status.source, at=at, state=state, reason=reason)
            self._publish(replace(change, stamp=first.stamp, frame=first.frame) if first else change)
