"""This process runs every camera's pipeline on one shared backbone and detector."""

import math
import time
from dataclasses import dataclass, field, replace

from sensor.actors.scheduler import DetectorScheduler
from sensor.capture.arrivals import Arrivals
from sensor.capture.push_log import unpack_notes
from sensor.capture.ring import MAX_BEHIND, Ring, RingEntry
from sensor.config.settings import Settings
from sensor.core.events import StepFeatures
from sensor.daemon.allocator import return_free_memory
from sensor.daemon.child import Parent, run_child
from sensor.daemon.messages import Configure, FeedReport, Noted, Ready, Stop, Unwatch, Watch, WatchReport
from sensor.daemon.scene_files import read_scene
from sensor.daemon.troubles import OnTheCpu
from sensor.features.registry import step_format
from sensor.inference.runtime import gpu_problem
from sensor.naming.cues.switches import ALL_SWITCHES
from sensor.naming.jobs import WatchedCues
from sensor.pipeline.camera import Models, Outcome, Pipeline, push_together
from sensor.storage.media import MediaFolder
from sensor.storage.snapshots import SnapshotWriter

POLL_SECONDS = 0.05  # while a step is overdue; a small part of a step, since it adds to the lag
JITTER_SECONDS = 0.01  # after the promptest arrival, by which most steps have come
REPORT_SECONDS = 1.0  # reports also move the rules' clock at a camera without events
# After one overrun, keep to the newest steps for a while: small, even gaps lose less than rare, long ones.
SHEDDING_SECONDS, MAX_BEHIND_SHEDDING = 10.0, 2


@dataclass
class Feed:
    ring: Ring
    pipeline: Pipeline
    source: str
    live: bool
    shedding_until: float = 0.0
    due_at: float = 0.0  # when the next step will be written, if it is prompt
    arrivals: Arrivals = field(default_factory=Arrivals)
    report: FeedReport = field(default_factory=FeedReport)

    def take(self, look_steps: int) -> RingEntry | None:
        """Returns the next entry, after skipping to the newest if the camera is too far behind.

        So many steps as `look_steps` arrive during one look of the detector, and are no sign of overload.
        """
        now = time.monotonic()
        limit = min(MAX_BEHIND_SHEDDING + look_steps, MAX_BEHIND) if now < self.shedding_until else MAX_BEHIND
        if self.live and self.ring.behind > limit:
            self.report.skipped += self.ring.skip_to_newest()
            self.shedding_until = now + SHEDDING_SECONDS
        entry = self.ring.read()
        self.report.skipped += entry is None
        if entry and entry.step:
            self.pipeline.captured(entry.step.end, self.arrivals.utc(entry.step.end, entry.written_at))
            start, end = entry.step.start, entry.step.end
            self.due_at = end + (end - start) + self.arrivals.delay(end, entry.written_at)
        elif entry:
            self.arrivals = Arrivals()
        return entry


class Feeds:
    def __init__(self, parent: Parent, settings: Settings) -> None:
        self._parent = parent
        self._settings = settings
        self._models = Models.open(settings)
        self._form, self._scheduler = step_format(settings), DetectorScheduler()
        Pipeline(settings, "", "")  # its imports are slow, and would stall the first camera
        self._snapshots = SnapshotWriter(MediaFolder(settings.data_folder()))
        self._feeds: dict[str, Feed] = {}
        self._watched = WatchedCues({None: ALL_SWITCHES})
        self._step_seconds: list[float] = []

    def run(self) -> None:
        self._parent.send(
            Ready(self._models.backbone.provider, self._models.detector.provider if self._models.detector else None)
        )
        reported_at = time.monotonic()
        while True:
            message, descriptor = self._parent.receive(self._seconds_to_wait())
            match message:
                case None:
                    self._take_turn(self._feeds)
                case Watch():
                    assert descriptor is not None
                    self._watch(message, descriptor)
                case Unwatch():
                    self._unwatch(message.camera)
                case Configure():
                    self._settings = message.settings
                    for feed in self._feeds.values():
                        feed.pipeline.configure(self._settings)
                case WatchedCues():
                    self._watched = message
                    for camera, feed in self._feeds.items():
                        feed.pipeline.watch_for(message.at(camera))
                case Stop():
                    for camera in list(self._feeds):
                        self._unwatch(camera)
                    self._snapshots.finish()
                    return
            if time.monotonic() - reported_at >= REPORT_SECONDS:
                self._report()
                reported_at = time.monotonic()

    def _seconds_to_wait(self) -> float:
        """Returns the time until a step can be there, since every needless waking costs CPU."""
        if any(feed.ring.behind for feed in self._feeds.values()):
            return 0.0
        due_at = min((feed.due_at for feed in self._feeds.values()), default=0.0)
        return min(max(due_at + JITTER_SECONDS - time.monotonic(), POLL_SECONDS), REPORT_SECONDS)

    def _watch(self, order: Watch, descriptor: int) -> None:
        pipeline = Pipeline(self._settings, order.camera, order.source, self._settings.features.publish)
        pipeline.expect(order.lying)
        pipeline.restore(read_scene(self._settings.data_folder(), order.camera) if order.live else None)
        pipeline.watch_for(self._watched.at(order.camera))
        self._feeds[order.camera] = Feed(Ring(descriptor, self._form), pipeline, order.source, order.live)

    def _unwatch(self, camera: str) -> None:
        feed = self._feeds.pop(camera)
        for _ in range(feed.ring.behind):
            if feed.ring.behind:
                self._take_turn({camera: feed})
        self._send(camera, feed.pipeline.flush())
        feed.ring.close()

    def _take_turn(self, feeds: dict[str, Feed]) -> None:
        """Takes one step from each camera that has one, so that overload falls on all alike."""
        self._parent.turned()
        began, batch = time.monotonic(), []
        look_steps = math.ceil(self._scheduler.look_seconds / self._form.seconds)
        for camera, feed in feeds.items():
            entry = feed.take(look_steps) if feed.ring.behind else None
            if entry and entry.step:
                batch.append((camera, feed, entry.step, entry.written_at))
                if entry.notes:
                    self._parent.send(Noted(camera, feed.source, unpack_notes(entry.notes)))
            elif entry:
                self._send(camera, feed.pipeline.flush())
        if not batch:
            return
        steps = [(feed.pipeline, step) for _, feed, step, _ in batch]
        live_times = [written_at for _, feed, _, written_at in batch if feed.live]
        outcomes = push_together(steps, self._models, self._scheduler, self._looks_allowed(live_times))
        ended = time.monotonic()
        for (camera, feed, _, written_at), outcome in zip(batch, outcomes, strict=True):
            feed.report.steps, feed.report.lag = feed.report.steps + 1, ended - written_at
            feed.report.looks += outcome.looked
            feed.report.crowded |= feed.pipeline.crowded
            self._step_seconds.append((ended - began) / len(batch))
            if self._settings.features.publish and outcome.feature is not None:
                start, end, vector = outcome.feature
                self._parent.send(
                    StepFeatures(camera=camera, start=start, end=end, vector=vector.astype("<f4").tobytes())
                )
            self._send(camera, outcome)

    def _looks_allowed(self, live_times: list[float]) -> int | None:
        """Returns the detector's budget for a turn whose live steps were written at these times."""
        if not any(feed.live for feed in self._feeds.values()):
            return None  # files alone can wait for every look, and so give the events of `analyze`
        now = time.monotonic()
        skipping = any(now < feed.shedding_until for feed in self._feeds.values())
        return self._scheduler.budget(now - min(live_times, default=now), now, skipping)

    def _send(self, camera: str, outcome: Outcome) -> None:
        if outcome.snapshots and self._settings.camera(camera).record:
            for snapshot in outcome.snapshots:
                self._snapshots.put(snapshot)
        if outcome.events or outcome.jobs or outcome.broke or outcome.memory or outcome.scene:
            self._parent.send(replace(outcome, snapshots=[], feature=None))

    def _report(self) -> None:
        cameras = {camera: replace(feed.report, now=feed.pipeline.now) for camera, feed in self._feeds.items()}
        self._parent.send(WatchReport(cameras, self._step_seconds, self._scheduler.is_scarce(time.monotonic())))
        self._step_seconds = []
        for feed in self._feeds.values():
            feed.report = FeedReport(lag=feed.report.lag)


def watch(parent: Parent) -> None:
    order, _ = parent.receive(timeout=60)
    assert isinstance(order, Configure)
    with parent.taking_time():
        feeds = Feeds(parent, order.settings)
    return_free_memory()
    if problem := gpu_problem():
        parent.send(OnTheCpu(problem))
    feeds.run()


if __name__ == "__main__":
    run_child(watch)
