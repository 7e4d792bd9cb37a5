"""The main process's loop. Everything that changes the daemon's state runs in it, one thing at a time."""

import logging
import math
import queue
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace

from sensor.actors.boxes import Corners
from sensor.config.rules import RuleSettings
from sensor.config.settings import Settings
from sensor.core.errors import InputError, SensorError
from sensor.core.events import CLEAR, SENSOR_STOPPED, TAMPERED, VIEW, ActorEvent, Heartbeat
from sensor.core.steps import Picture
from sensor.daemon import systemd
from sensor.daemon.alarm import Alarm
from sensor.daemon.camera_worker import CameraWorker
from sensor.daemon.cameras import Cameras, check_sources
from sensor.daemon.features_worker import FeaturesWorker
from sensor.daemon.labeler_worker import LabelerWorker
from sensor.daemon.publisher import Publisher
from sensor.daemon.reloading import reloaded
from sensor.daemon.worker import Worker
from sensor.outputs.status import OutputStatus, Status
from sensor.outputs.zeromq import ZeroMqOutput
from sensor.rules.references import check_rules
from sensor.storage.arming import Arming
from sensor.storage.edits import EditedSettings
from sensor.storage.journal import Journal
from sensor.storage.limits import Limits
from sensor.storage.run_clock import RunClock
from sensor.web.listener import console_url

log = logging.getLogger(__name__)

TICK_SECONDS = 0.25  # between checks of the workers and cameras; messages do not wait for it
HEARTBEAT_SECONDS = 1.0
PAUSE_SECONDS = 3.0  # a longer gap between ticks means that this process stood still
STUCK_SECONDS = 15.0  # without a tick, after which the sensor does not count as alive
CAPTURE_GRACE_SECONDS = 1.5  # one that waits on a frozen camera would take 5 s, and has nothing to save
STOP_SECONDS = 20.0  # for all of the winding down; the files in deploy/ allow 30


def read_settings(edited: EditedSettings) -> Settings:
    settings = edited.read()
    check_rules(settings)
    return settings.model_copy(update={"data_dir": settings.data_folder()})


class Daemon:
    def __init__(
        self,
        settings: Settings,
        edited: EditedSettings,
        journal: Journal,
        wire: ZeroMqOutput,
        clock: RunClock,
        limits: Limits,
    ) -> None:
        self.settings = settings
        self.journal = journal
        self.clock = clock
        self.outputs: dict[str, OutputStatus] = {}
        # Asked at each tick what is wrong. An answer makes the sensor degraded, and leaves it ready.
        self.watchdogs: list[Callable[[], str | None]] = []
        self._edited, self._limits = edited, limits
        self._inbox: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()  # safe in signal handlers
        post = self._inbox.put
        self._publisher = publisher = Publisher(settings.name, journal, wire)
        self.latencies = publisher.latencies
        self._cameras = Cameras(lambda order: CameraWorker(order, post, settings.log_format, publisher.publish))
        publisher.followers.append(lambda event: self._cameras.follow(event, journal.unfinished))
        self.arming = Arming(settings.data_folder())
        self.arming.note_rules(edited.layers.rules)
        self._alarm = Alarm(
            settings, self.arming, self._cameras.watched, journal.unfinished, publisher.publish, journal.hold
        )
        publisher.followers.append(self._alarm.follow)
        self._labeler = LabelerWorker(settings, post, publisher)
        self._features = FeaturesWorker(settings, post, publisher, self._labeler, self._alarm, self._cameras.watched)
        self._stop_requests = 0
        self._watching = False
        self._ticked_at = self._beat_at = time.monotonic()
        self._status = Status(problems=["starting"])

    def start(self) -> None:
        """Call it before the outputs start, so that the ends of what a crashed run left open go to its destinations."""
        self._publisher.end_everything()
        self._features.start()
        self._labeler.start()

    def run(self) -> None:
        """Runs until `stop` is called, or the last recording has ended."""
        models = (self._features, self._labeler)
        self._turn_until(
            lambda: self._stop_requests > 0 or all(w.ready for w in models) or any(w.failure for w in models)
        )
        for worker in models:
            if worker.failure:
                raise worker.failure
        if self._stop_requests:
            return
        self._watching = True
        self._edited.accepted(self.settings)
        self._cameras.apply(self.settings, self._features)
        systemd.notify("READY=1")
        log.info("watching %s; events on %s", ", ".join(self._cameras.watched) or "no camera", self.settings.bind)
        if self.settings.http != "off":
            advice = "" if self.settings.has_sources() else " (add a camera there)"
            log.info("the console is at %s%s", console_url(self.settings.http), advice)
        self._turn_until(lambda: self._stop_requests > 0 or self._all_finished())
        self._wind_down()

    def kill_workers(self) -> None:
        for worker in self._workers():
            worker.kill()

    def stop(self) -> None:
        """Asks the loop to wind down. A second call cuts that short."""
        self._stop_requests += 1
        self._inbox.put(lambda: None)

    def status(self) -> Status:
        return replace(self._status, alive=time.monotonic() - self._ticked_at < STUCK_SECONDS)

    def actors(self) -> list[ActorEvent]:
        return self._publisher.actors.present()

    def unused_rules(self) -> list[RuleSettings]:
        return self._edited.unused_rules()

    def picture(self, camera: str, sharp: Corners | None = None) -> Picture | None:
        worker = self._cameras.watched.get(camera)
        return worker.newest_picture(sharp) if worker else None

    def reload(self) -> Future[None]:
        done: Future[None] = Future()
        self._inbox.put(lambda: self._reload(done))
        return done

    def _reload(self, done: Future[None]) -> None:
        def conclude(refusal: str | None) -> None:
            if refusal:
                log.error("keeping the old settings: %s", refusal)
                done.set_exception(InputError(refusal))
                return
            self.settings = settings
            self._edited.accepted(settings)
            self.arming.note_rules(self._edited.layers.rules)
            self._alarm.configure(settings)
            self._features.configure(settings)
            if self._watching:
                self._cameras.apply(settings, self._features)
            log.info("reloaded the settings")
            done.set_result(None)

        try:
            settings = reloaded(self.settings, read_settings(self._edited))
            check_sources(settings)
        except SensorError as error:
            conclude(str(error))
        else:
            self._labeler.propose(settings, conclude)

    def _all_finished(self) -> bool:
        cameras = self._cameras.watched.values()  # a replica whose share is empty waits for one
        return bool(cameras) and all(camera.finished and not camera.ring.behind for camera in cameras)

    def _wind_down(self) -> None:
        """Stops one stage after another, so that each open proposal is closed and then named."""
        systemd.notify("STOPPING=1")
        self._watching, self._alarm.stopping = False, True
        now, cameras = time.monotonic(), self._cameras.workers()

        def wait(done: Callable[[], bool], seconds: float = STOP_SECONDS) -> None:
            self._turn_until(lambda: done() or self._stop_requests > 1, now + seconds)

        for camera in cameras:
            camera.retire(SENSOR_STOPPED)
        wait(lambda: not any(camera.running for camera in cameras), CAPTURE_GRACE_SECONDS)
        self._features.stop()
        wait(lambda: not self._features.running)
        wait(lambda: self._labeler.idle)
        self._labeler.stop()
        wait(lambda: not (self._labeler.running and self._labeler.ready))
        self._labeler.refuse_proposed("the sensor stopped before the new settings were ready")
        self._turn_until(lambda: self._stop_requests > 0 or not self._alarm.assistant.is_waiting)  # a recording ended
        self._alarm.stop()
        self._publisher.end_everything("the sensor stopped before it was named")
        self._publisher.announce(Heartbeat())

    def _turn_until(self, done: Callable[[], bool], deadline: float = math.inf) -> None:
        while not done() and time.monotonic() < deadline:
            try:
                task = self._inbox.get(timeout=max(0.0, self._ticked_at + TICK_SECONDS - time.monotonic()))
            except queue.Empty:
                pass
            else:
                task()
            if time.monotonic() - self._ticked_at >= TICK_SECONDS:
                self._tick()

    def _tick(self) -> None:
        now = time.monotonic()
        paused, self._ticked_at = now - self._ticked_at > PAUSE_SECONDS, now
        for worker in self._workers():
            worker.supervise(paused)
        self._labeler.dispatch()
        self._cameras.tidy()
        self._alarm.check_cameras()
        if now >= self._beat_at:
            self._beat_at = max(self._beat_at + HEARTBEAT_SECONDS, now)
            self._limits.follow(self.settings)
            self.clock.tick()
            self.journal.limits, _ = self._limits.journal()
            self.journal.maintain()
            if self._watching and self._features.ready:
                self.journal.note_watching()
            self._publisher.announce(Heartbeat())
            systemd.notify("WATCHDOG=1")
        self._status = self._take_stock()

    def _workers(self) -> list[Worker]:
        return [self._features, self._labeler, *self._cameras.workers()]

    def _take_stock(self) -> Status:
        models, cameras = (self._features, self._labeler), self._cameras.watched
        problems = [f"{w.name}: {w.failure or 'starting'}" for w in models if not w.ready]
        problems += filter(None, [self.journal.problem])
        ready = self._watching and not problems
        problems += dict.fromkeys(worker.gpu_problem for worker in models if worker.gpu_problem)
        troubles = [self._features.skipping, self._features.few_looks, self._labeler.lagging, self._labeler.giving_up]
        problems += (overload := list(filter(None, (trouble.check(time.monotonic()) for trouble in troubles))))
        if overload or (self._watching and not self._labeler.ready):
            problems += filter(None, [self._alarm.unjudged()])
        problems += filter(None, [self._alarm.unfound(), self._alarm.assistant.problem, self._alarm.counts.problem])
        problems += filter(None, (camera.crowded.check(time.monotonic()) for camera in cameras.values()))
        views = {state.camera: state.value for state in self.journal.unfinished.states() if state.name == VIEW}
        for name, camera in cameras.items():
            if camera.status.state == "offline":
                problems.append(f"camera {name}: {camera.status.reason}")
            elif views.get(name) in TAMPERED:
                problems.append(f"camera {name}: its view is {views[name]}")
            elif camera.status.clip_problem:
                problems.append(f"camera {name}: {camera.status.clip_problem}")
        problems += filter(None, [self.journal.loss.text(self.clock)])
        outputs = self.outputs.copy()
        problems += [f"{name}: {output.problem}" for name, output in outputs.items() if output.problem]
        problems += filter(None, (watchdog() for watchdog in self.watchdogs))
        providers = {worker.name: worker.provider for worker in models} | {"detector": self._features.detector_provider}
        return Status(
            ready=ready,
            problems=problems,
            cameras={name: replace(each.status, view=views.get(name, CLEAR)) for name, each in cameras.items()},
            cannot_tell=self._alarm.cannot_tell(),
            providers={name: provider for name, provider in providers.items() if provider},
            restarts={worker.name: worker.restarts for worker in self._workers()},
            queues={
                "steps": sum(camera.ring.behind for camera in cameras.values()),
                "labels": len(self._labeler.queue),
                "messages": self._inbox.qsize(),
                **{name: max(0, self.journal.seq - output.seq) for name, output in outputs.items()},
            },
            seq=self.journal.seq,
            stored=self.journal.problem is None,
        )
