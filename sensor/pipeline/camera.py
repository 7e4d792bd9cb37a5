"""Turns one camera's steps into actors and proposals. `analyze`, `Watcher` and the daemon all run this object."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from time import monotonic
from typing import NamedTuple

from msgspec.structs import replace

from sensor.actors import boxes
from sensor.actors.detector import Detector, open_detector
from sensor.actors.lying import LyingPerson
from sensor.actors.reports import ActorReport, Reporter
from sensor.actors.scheduler import DetectorScheduler
from sensor.actors.sight import SceneSummary
from sensor.actors.stage import ActorStage
from sensor.config.cameras import stricter
from sensor.config.settings import Settings
from sensor.core.events import VIEW, Cancelled, Closed, Event, ObjectChange, Started, State
from sensor.core.steps import FRAME_RATE, Picture, Snapshot, Step, Vector
from sensor.features.backbone import Backbone, Features
from sensor.features.registry import open_backbone, step_format
from sensor.naming.cues.switches import ALL_SWITCHES, DROP
from sensor.naming.jobs import LabelJob
from sensor.pipeline.label_requests import LabelRequests
from sensor.privacy.blur import EmptyScene
from sensor.privacy.picture_filter import PictureFilter
from sensor.privacy.scene_learner import SceneLearner
from sensor.proposals.lifecycle import Lifecycle
from sensor.proposals.proposer import Decision, Interest
from sensor.proposals.registry import proposer_factory
from sensor.rules.incidents import RuleTime
from sensor.scene.memory import SceneMemory
from sensor.scene.objects import Change, ObjectStage, comparison_id
from sensor.scene.tampering import BLURRED, COVERED, TamperingStage

MAX_GAP_SECONDS = 5.0  # without a step, after which a proposal cannot go on
MEMORY_SECONDS = 10.0, 600.0  # until the scene's memory is first handed out, and between later times


class Models(NamedTuple):
    """The models that all cameras share."""

    backbone: Backbone
    detector: Detector | None

    @classmethod
    def open(cls, settings: Settings) -> "Models":
        return cls(open_backbone(settings), open_detector(settings))


class Feature(NamedTuple):
    """The backbone's vector for a step, with the time that its picture stands for."""

    start: float
    end: float
    vector: Vector


@dataclass
class Outcome:
    """Holds what became certain at a camera in one step, or at a break in its stream."""

    camera: str
    at: float
    events: list[Event | ActorReport] = field(default_factory=list)  # an `ActorTable` makes events of the reports
    jobs: list[LabelJob] = field(default_factory=list)
    snapshots: list[Snapshot] = field(default_factory=list)
    # The places of things before and after. An alert needs them at once, so they travel with the events.
    comparisons: list[Snapshot] = field(default_factory=list)
    memory: SceneMemory | None = None  # if it is time to store it
    scene: EmptyScene | None = None  # if the camera blurs, and what is known of its empty scene has changed
    feature: Feature | None = None
    broke: bool = False  # the stream broke before these events
    looked: bool = False  # the detector ran in this step
    now: RuleTime | None = None  # if the stream goes on

    def extend(self, other: "Outcome") -> None:
        self.events += other.events
        self.jobs += other.jobs
        self.snapshots += other.snapshots
        self.comparisons += other.comparisons
        self.memory = other.memory or self.memory
        self.at, self.feature, self.now = other.at, other.feature, other.now


class Pipeline:
    def __init__(self, settings: Settings, camera: str, source: str, every_feature: bool = False) -> None:
        """With `every_feature` the backbone runs on idle steps too, for features that are saved or published."""
        self._settings, self._camera, self._cues = settings, camera, ALL_SWITCHES
        self._stage = ActorStage(settings, camera)
        self.filter, self._learner = PictureFilter(settings.camera(camera).privacy), SceneLearner(self._stage)
        self._tampering = TamperingStage()
        self._objects = ObjectStage(self._stage)
        self._proposer = proposer_factory(settings)(settings, camera)
        self._every_feature = every_feature
        self._requests = LabelRequests(settings, camera)
        self._previous: Step | None = None
        self._now, self._memory_due = 0.0, MEMORY_SECONDS[0]
        self._form = step_format(settings)
        self.play(source)

    @property
    def crowded(self) -> bool:
        """Whether there are more actors than it follows."""
        return self._stage.tracker.crowded

    @property
    def at(self) -> float:
        """Returns the end of the last step, as events give it."""
        return round(self._now, 3)

    @property
    def now(self) -> RuleTime | None:
        """Returns how far the camera has been watched, or None before the first step and after a break."""
        return RuleTime(self._camera, self._source, self.at, self.at, self._utc(self._now)) if self._previous else None

    def play(self, source: str) -> None:
        """Begins a source, before its first step. What was learnt about the camera is kept."""
        self._source = source
        self._lifecycle, self._reporter = Lifecycle(self._camera, source), Reporter(self._camera, source)
        self._utc_offset: float | None = None

    def expect(self, people: list[LyingPerson]) -> None:
        """Takes the places where people lay when this camera was last watched. Call it before the first step."""
        self._stage.expect(people)

    def restore(self, memory: SceneMemory | None) -> None:
        """Takes the last `memory` of an outcome from before a restart. Call it before the first step."""
        if memory and memory.source == self._source:
            self._tampering.restore(memory.view)
            self._objects.restore(memory.things)

    def watch_for(self, cues: frozenset[str]) -> None:
        """Takes the names of the cues that this camera's phrases need. Until it is called, every cue is watched."""
        self._cues = cues
        self._stage.watches_drops = DROP in cues

    def configure(self, settings: Settings) -> None:
        self._settings = settings
        # It still holds pictures that were taken under the earlier setting. A laxer one takes a new pipeline.
        self.filter.privacy = stricter(self.filter.privacy, settings.camera(self._camera).privacy)
        self._requests.configure(settings)
        self._stage.configure(settings, self._camera)
        self._proposer.configure(settings, self._camera)

    def captured(self, time: float, utc: float) -> None:
        """Ties stream time to the clock."""
        self._utc_offset = utc - time

    def has_gap_before(self, step: Step) -> bool:
        """Whether `push` will treat the stream as broken before this step, and flush first.

        It does if the step is very late. It also does once a turned view counts as usual, since that is no all-clear.
        """
        is_late = self._previous is not None and step.start - self._previous.end > MAX_GAP_SECONDS
        return is_late or self._tampering.has_new_aim

    def push(self, step: Step, models: Models) -> Outcome:
        return push_together([(self, step)], models, DetectorScheduler())[0]

    def push_feature(self, start: float, end: float, feature: Vector) -> Outcome:
        """Takes a stored feature, which comes without a picture, in place of a step."""
        self._now = end
        return self._publish(self._proposer.push(start, end, feature))

    def flush(self) -> Outcome:
        """Ends all that is open, at the end of the stream or at a break in it."""
        everyone_leaves = self._reporter.report([], self._now, self.at, self._utc_offset)
        outcome = Outcome(self._camera, self.at, [*everyone_leaves], broke=True)
        outcome.extend(self._publish(self._proposer.flush()))
        self._tell_of_things(self._objects.flush(self._now), outcome)
        outcome.memory = self._memory() if self._previous else None
        self._stage.interrupt()
        self._tampering.interrupt()
        self._previous, self._requests = None, LabelRequests(self._settings, self._camera)
        return outcome

    def _utc(self, time: float) -> float | None:
        return None if self._utc_offset is None else round(time + self._utc_offset, 3)

    def _flush_at_gap(self, step: Step) -> Outcome:
        return self.flush() if self.has_gap_before(step) else Outcome(self._camera, self.at)

    def _interest_in(self, step: Step) -> Interest:
        sight = self._stage.conclude()
        # A cover that stirs is no activity, and must not hold an episode open.
        sight = SceneSummary(settled=True) if self._tampering.is_covered else sight
        return self._proposer.look(step.time, step.picture, sight)

    def _learn_scene(self, step: Step, detector: Detector | None) -> EmptyScene | None:
        """Returns the empty scene for blurring, if this step has changed it."""
        if self.filter.privacy != "blur":
            return None
        before, self.filter.scene = self.filter.scene, self._learner.push(step.time, step.picture, detector)
        return None if self.filter.scene is before else self.filter.scene

    def _advance(self, step: Step, interest: Interest, features: Features | None) -> Outcome:
        # A change between two pictures is best placed half-way between them, and not at a step's edge.
        lead = self._form.lead / FRAME_RATE
        start, end = step.start + (lead if self._previous else 0), step.end + lead
        self._previous, self._now = step, step.end
        actors, vector = self._stage.tracker.actors, features.vector if features else None
        view_events = self._view_events(step)
        self._requests.push(step, self._stage, interest, features.objects if features else None, self._cues)
        if not self._tampering.is_undecided:  # or a cover could give a state a value before the rules know of it
            self._requests.offer_zones(step, self._stage)
        remnant = self._form.is_remnant(step)
        outcome = self._publish(
            [] if remnant else self._proposer.push(start, end, vector if interest.needs_feature else None)
        )
        outcome.feature = None if remnant or vector is None else Feature(start, end, vector)
        outcome.events += view_events
        frame = self._stage.frame
        frame = frame if frame and frame.camera is None else None  # while the camera moves, everyone seems to
        outcome.events += self._reporter.report(actors, step.time, self.at, self._utc_offset, frame)
        if self._tampering.reading not in (COVERED, BLURRED):  # a thing whose edges are lost would seem to be taken
            self._tell_of_things(self._objects.push(), outcome)
        if self._now >= self._memory_due or any(isinstance(each, State | ObjectChange) for each in outcome.events):
            outcome.memory, self._memory_due = self._memory(), self._now + MEMORY_SECONDS[1]
        outcome.now = self.now
        if actors and (shown := self.filter.shown(step.picture)) is not None:
            outcome.snapshots += self._reporter.snapshots(step.time, shown)
        started = self._lifecycle.open if self._proposer.is_sure else None  # a doubtful proposal is not named yet
        outcome.jobs += filter(
            None, [self._requests.live_job(started, interest.zones, self._now, self._source, self._utc)]
        )
        return outcome

    def _memory(self) -> SceneMemory | None:
        view = self._tampering.memory()
        return view and SceneMemory(self._source, view, self._objects.memory())

    def _view_events(self, step: Step) -> list[State]:
        stage = self._stage
        assert stage.frame is not None
        news = self._tampering.push(step.time, step.picture, stage.regions.visible, stage.frame.change, stage.people())
        if news is None:
            return []
        event = State(camera=self._camera, source=self._source, at=self.at, start=0, name=VIEW, value=news.value)
        return [replace(event, start=round(news.time, 3), start_utc=self._utc(news.time), end_utc=None)]

    def _tell_of_things(self, changes: list[Change], outcome: Outcome) -> None:
        for each in changes:
            outcome.events.append(
                ObjectChange(
                    camera=self._camera,
                    source=self._source,
                    at=self.at,
                    start=round(each.start, 3),
                    start_utc=self._utc(each.start),
                    end_utc=None,
                    object=each.object,
                    change=each.change,
                    box=list(boxes.plain(each.box)),
                    zones=sorted(self._stage.regions.zones_at(each.box)),
                    actors=each.actors,
                )
            )
            if (both := self.filter.side_by_side(each.pictures or ())) is not None:
                name = comparison_id(each.object, each.change)
                outcome.comparisons.append(Snapshot(name, name, both))

    def _publish(self, decisions: list[Decision]) -> Outcome:
        outcome = Outcome(self._camera, self.at, [*self._lifecycle.apply(decisions, self._now, self._utc)])
        # A proposal has a snapshot from its start, and gets a better one when all of it is known.
        for event in outcome.events:
            if isinstance(event, Started) and self._previous:
                outcome.snapshots += self._snapshots_of(event, self._previous.picture)
            elif isinstance(event, Cancelled):
                outcome.snapshots.append(Snapshot(event.episode, event.id, None))
            elif isinstance(event, Closed):
                job, picture = self._requests.final_job(event)
                outcome.jobs.append(job)
                outcome.snapshots += self._snapshots_of(event, picture)
        started = self._lifecycle.open
        self._requests.forget_before(started.start if started else None)
        return outcome

    def _snapshots_of(self, proposal: Started | Closed, picture: Picture | None) -> list[Snapshot]:
        shown = self.filter.shown(picture)
        return [] if shown is None else [Snapshot(proposal.episode, proposal.id, shown)]


def push_together(
    batch: Sequence[tuple[Pipeline, Step]], models: Models, scheduler: DetectorScheduler, budget: int | None = None
) -> list[Outcome]:
    """Takes one step of each of several cameras, and calls each model once for all of them.

    The detector gets at most `budget` looks, or with None all that the cameras request.
    """
    outcomes = [pipeline._flush_at_gap(step) for pipeline, step in batch]
    stages = {pipeline._camera: pipeline._stage for pipeline, _ in batch}
    requests = [pipeline._stage.notice(step.time, step.picture) for pipeline, step in batch]
    granted = scheduler.pick(filter(None, requests), budget)
    looks = [stages[request.camera].look_at(request) for request in granted]
    began = monotonic()
    found = models.detector.detect(looks) if looks and models.detector else []
    scheduler.spent(granted, budget, monotonic() - began, monotonic())
    for request, detections in zip(granted, found, strict=False):
        stages[request.camera].see(request, detections)
    interests = [pipeline._interest_in(step) for pipeline, step in batch]
    windows = [
        (pipeline._previous or step, step)
        for (pipeline, step), interest in zip(batch, interests, strict=True)
        if interest.needs_feature or pipeline._every_feature
    ]
    features = iter(models.backbone.extract(windows) if windows else ())
    spare = models.detector if budget is None or len(granted) < budget else None  # blurring takes no actor's look
    for (pipeline, step), interest, outcome in zip(batch, interests, outcomes, strict=True):
        outcome.scene = pipeline._learn_scene(step, spare)
        spare = None if outcome.scene and budget is not None else spare  # live cameras take turns
        outcome.looked = any(request.camera == pipeline._camera for request in granted)
        has_features = interest.needs_feature or pipeline._every_feature
        outcome.extend(pipeline._advance(step, interest, next(features) if has_features else None))
    return outcomes
