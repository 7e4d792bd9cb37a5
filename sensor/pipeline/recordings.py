"""Runs the pipeline over recordings, in one process and as fast as it will go."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path

import numpy as np

from sensor.actors.detector import Detector, open_detector
from sensor.actors.detector_choice import detector_name
from sensor.assistant.stage import AssistantStage
from sensor.capture.bag import Bag
from sensor.capture.bag_paths import is_bag
from sensor.capture.pieces import Piece, Pieces
from sensor.capture.stepper import Stepper, steps_of
from sensor.config.address import Address
from sensor.config.settings import Settings
from sensor.core.errors import InputError
from sensor.core.events import Embedding, Event
from sensor.core.stamps import Stamps
from sensor.core.steps import Picture, Snapshot, Step, Vector
from sensor.counts.counter import ActorCounter
from sensor.features.backbone import Backbone
from sensor.features.registry import open_backbone, step_format
from sensor.features.stored import holds_features, read_features
from sensor.naming.cues.switches import ALL_SWITCHES
from sensor.naming.jobs import Answer, LabelJob, Named
from sensor.naming.namer import Namer
from sensor.pipeline.actor_table import ActorTable
from sensor.pipeline.camera import Models, Outcome, Pipeline
from sensor.pipeline.inline import completed, unanswered
from sensor.privacy.picture_filter import PictureFilter
from sensor.proposals.registry import proposer_factory
from sensor.rules.stage import RuleStage

log = logging.getLogger(__name__)

MAX_AHEAD_STEPS = 24
MAX_AHEAD_BYTES = 16_000_000  # of pictures; more would leave the caches themselves

Progress = Callable[[float, float | None], None]  # seconds done, and the total if it is known
Steps = Iterator[tuple[Step, float | None]]  # each with that total
Feed = Iterator[tuple[Outcome, float, float | None]]  # each outcome with its progress


class Analyzer:
    """Models load when they are first needed, so stored features need none."""

    def __init__(
        self,
        settings: Settings,
        on_feature: Callable[[Vector], None] | None = None,
        topic: str | None = None,
        apart: bool = False,
    ) -> None:
        """`on_feature` gets the feature of every step of video, idle or not. `topic` chooses among a bag's.

        With `apart`, each file starts with nothing learnt, whatever its camera.
        """
        self._on_feature, self._topic, self._apart = on_feature, topic, apart
        self._stamps = Stamps()  # of the file that is being read
        self._picture: Picture | None = None  # of its newest step
        self._settings = settings
        proposer_factory(settings)  # refuses an unknown one
        self._pipelines: dict[str, Pipeline] = {}
        self.stop = threading.Event()  # ends the current file early, as if it were cut there

    @cached_property
    def backbone(self) -> Backbone:
        backbone = open_backbone(self._settings)
        log.info("%s runs on %s", self._settings.backbone, backbone.provider)
        return backbone

    @cached_property
    def detector(self) -> Detector | None:
        if detector := open_detector(self._settings):
            log.info("%s runs on %s", detector_name(self._settings), detector.provider)
        return detector

    @cached_property
    def namer(self) -> Namer:
        return Namer(self._settings, keeps_surroundings=not self._apart, for_search=self._settings.data_dir is not None)

    def load_models(self, with_names: bool = True) -> None:
        """Loads the models ahead of the videos, so that a fault here is not reported for each of them."""
        _ = self.backbone, self.detector, with_names and self.namer

    def events(
        self,
        path: Path,
        camera: str,
        progress: Progress | None = None,
        start_utc: float | None = None,
        source: str | None = None,
        on_snapshot: Callable[[Snapshot], None] = lambda _: None,
        counter: ActorCounter | None = None,
        pieces: Sequence[Piece] = (),
    ) -> Iterator[Named]:
        """Returns all of a file's events. Consecutive files of one camera share what is learnt about it.

        `pieces` are the files of a recording that a recorder has cut up, of which `path` is the first.
        """
        rules = RuleStage(self._settings, on_scene=counter.note if counter else None)
        actors, assistant = ActorTable(), AssistantStage(self._settings)
        name = _without_pictures if holds_features(path) else self.namer.name
        cues = ALL_SWITCHES if holds_features(path) else self.namer.watched.at(camera)

        def stamped(events: Iterable[Event], embedding: Embedding | None = None) -> list[Named]:
            return [Named(self._stamps.onto(event), embedding) for event in events]

        try:
            for outcome in self.outcomes(path, camera, progress, start_utc, source, cues, pieces):
                for snapshot in (*outcome.snapshots, *outcome.comparisons):
                    on_snapshot(snapshot)
                for named in completed(outcome, actors, name, rules):
                    yield from stamped(assistant.push(named.event), named.embedding)
                assistant.see(camera, outcome.at, lambda: self.filter(camera).shown(self._picture))
                yield from stamped(assistant.settle(self.stop))
            yield from stamped(assistant.settle(self.stop, at_end=True))
        except InputError:
            yield from stamped(each for event in rules.interrupt(camera) for each in assistant.push(event))
            yield from stamped(assistant.settle(self.stop, at_end=True))
            raise
        finally:
            assistant.close()

    def outcomes(
        self,
        path: Path,
        camera: str,
        progress: Progress | None = None,
        start_utc: float | None = None,
        source: str | None = None,
        cues: frozenset[str] = ALL_SWITCHES,
        pieces: Sequence[Piece] = (),
    ) -> Iterator[Outcome]:
        """Returns a file's proposals and actors, with their naming left undone."""
        pipeline = self._pipeline(camera, source or Address("file", str(path)).shown)
        pipeline.watch_for(cues)
        self._stamps, self._picture = Stamps(), None
        if start_utc is not None:
            pipeline.captured(0.0, start_utc)
        rotate = self._settings.camera(camera).rotate
        if holds_features(path):
            feed = _feed_rows(read_features(path), step_format(self._settings).seconds, pipeline)
        elif is_bag(path):
            feed = self._feed_steps(self._bag_steps(path, rotate, pipeline, start_utc is None), pipeline)
        else:
            feed = self._feed_steps(self._steps(pieces or [Piece(path)], rotate), pipeline)
        yield from self._drain(feed, pipeline, progress)

    def filter(self, camera: str) -> PictureFilter:
        """Returns what applies a camera's `privacy`, with the empty scene that its last file has left."""
        pipeline = self._pipelines.get(camera)
        return pipeline.filter if pipeline else PictureFilter(self._settings.camera(camera).privacy)

    def row_outcomes(self, rows: Vector, seconds: float, camera: str) -> Iterator[Outcome]:
        """Returns the proposals in features that are already in memory, each of which lasts `seconds`."""
        pipeline = self._pipeline(camera, camera)
        return self._drain(_feed_rows(rows, seconds, pipeline), pipeline, None)

    def features(self, path: Path) -> Vector:
        """Returns one row of features for each step, and runs no proposer."""
        if holds_features(path):
            return read_features(path)
        rows, previous, form = [], None, step_format(self._settings)
        for step in (step for step, _ in self._steps([Piece(path)]) if not form.is_remnant(step)):
            rows.append(self.backbone.extract([(previous or step, step)])[0].vector)
            previous = step
        return np.stack(rows)

    def close(self) -> None:
        if "namer" in self.__dict__:
            self.namer.close()

    def _pipeline(self, camera: str, source: str) -> Pipeline:
        if self._apart or camera not in self._pipelines:
            for earlier in self._pipelines if "namer" in self.__dict__ else ():
                self.namer.forget(earlier)
            self._pipelines = {camera: Pipeline(self._settings, camera, source, self._on_feature is not None)}
        self._pipelines[camera].flush()  # a file that failed may have left something open
        self._pipelines[camera].play(source)
        return self._pipelines[camera]

    def _drain(self, feed: Feed, pipeline: Pipeline, progress: Progress | None) -> Iterator[Outcome]:
        for outcome, done, total in feed:
            yield outcome
            if progress:
                progress(done, total)
            if self.stop.is_set():
                break
        yield pipeline.flush()

    def _feed_steps(self, steps: Steps, pipeline: Pipeline) -> Feed:
        for step, duration in steps:
            outcome, self._picture = pipeline.push(step, Models(self.backbone, self.detector)), step.picture
            if self._on_feature and outcome.feature is not None:
                self._on_feature(outcome.feature.vector)
            yield outcome, step.end, duration

    def _steps(self, pieces: Sequence[Piece], rotate: int = 0) -> Steps:
        recording = Pieces(pieces, rotate=rotate)
        with closing(recording.frames()) as frames:
            for step in _read_ahead(steps_of(frames, step_format(self._settings))):
                yield step, recording.duration
        for damage in recording.damage:
            log.warning("%s", damage)

    def _bag_steps(self, path: Path, rotate: int, pipeline: Pipeline, by_its_clock: bool) -> Steps:
        bag, stepper = Bag(path, self._topic, rotate), Stepper(step_format(self._settings))
        log.info("reading %s of %s", bag.topic, path)
        for index, each in enumerate(bag.frames()):
            self._stamps.note(each.time, each.stamp, each.number)
            yield from ((step, bag.duration) for step in stepper.push(each.time, each.frame))
            if by_its_clock and each.utc is not None:
                pipeline.captured(each.time, each.utc)
            elif by_its_clock and index == 0 and self._settings.has_schedules():
                log.warning("%s has no Unix times, so the rules' hours and days are ignored; give its --start", path)
        yield from ((step, bag.duration) for step in stepper.flush())
        if bag.damage:
            log.warning("%s", bag.damage)


def _read_ahead(steps: Iterator[Step]) -> Iterator[Step]:
    """Decodes several steps at a time. Otherwise decoder and pipeline would evict each other from the caches."""
    waiting: deque[Step] = deque()
    for step in steps:
        waiting.append(step)
        if len(waiting) >= min(MAX_AHEAD_STEPS, MAX_AHEAD_BYTES / step.picture.nbytes):
            while waiting:
                yield waiting.popleft()
    yield from waiting


def _without_pictures(job: LabelJob) -> Answer:
    return unanswered(job, "stored features have no pictures")


def _feed_rows(rows: Vector, seconds: float, pipeline: Pipeline) -> Feed:
    for index, row in enumerate(rows):
        start, end = index * seconds, (index + 1) * seconds
        yield pipeline.push_feature(start, end, row), end, len(rows) * seconds
