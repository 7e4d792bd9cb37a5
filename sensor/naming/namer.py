"""The naming stage as `analyze` and the daemon use it: a job in, names out."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sensor.actors.kinds import Kind
from sensor.config.phrases import Phrases
from sensor.config.settings import Settings
from sensor.core.events import Embedding, Updated, labeled, unnamed, updated
from sensor.core.steps import Vector
from sensor.naming import records
from sensor.naming.actor_views import ActorView
from sensor.naming.cast import Cast
from sensor.naming.jobs import ActorName, Answer, FinalJob, LabelJob, LiveJob, Named
from sensor.naming.labeler import Naming, Request
from sensor.naming.lessons import Lessons
from sensor.naming.lessons_store import LessonsStore
from sensor.naming.looks import Looks
from sensor.naming.member import Member
from sensor.naming.names import actions_in, name_of
from sensor.naming.records import Record, Sighted
from sensor.naming.registry import open_labeler
from sensor.naming.surroundings import Surroundings
from sensor.naming.surroundings_store import SurroundingsStore
from sensor.naming.thresholds import thresholds_of
from sensor.storage.marks import Mark

RECALLED_SECONDS = 3.0  # before a marked naming began, since its first look came earlier
MAX_CAMERAS = 256  # `analyze` has one for each file


class _View(NamedTuple):
    proposal: str
    phrases: Phrases
    scores: Vector
    naming: Naming

    def sighted(self, lessons: Lessons | None) -> Sighted:
        record, scores = self.naming.record, self.scores
        kept = lessons.of_view(scores, record, self.naming.box, self.phrases) if lessons and record else scores
        return Sighted(None, kept, [self.naming.box] * len(self.phrases), scores)


@dataclass
class _Camera:
    cast: Cast
    lessons: Lessons | None = None
    said: tuple[str, set[str], set[str], list[str]] | None = None  # the last `updated`: id, actions, withheld, zones
    view: _View | None = None  # the open proposal's last

    def recall(self, mark: Mark) -> Record | None:
        """What a mark is about may be in no stored proposal yet."""
        looks = self.cast.recalled(mark.actors, mark.start - RECALLED_SECONDS, mark.end or math.inf)
        is_open = self.view is not None and None in mark.actors and mark.end is None
        view = self.view.naming.record if self.view and is_open else None
        return Record(view or b"", looks=looks) if looks or view else None


class Namer:
    def __init__(self, settings: Settings, keeps_surroundings: bool = True) -> None:
        self._labeler = open_labeler(settings)
        self._space = self._labeler.space
        self.provider = self._labeler.provider
        self._surroundings = SurroundingsStore(settings.data_dir if keeps_surroundings else None)
        self._lessons = LessonsStore(settings, self._space)
        self._cameras: dict[str, _Camera] = {}
        self.configure(settings)

    def configure(self, settings: Settings) -> None:
        """Takes up new phrases. The old ones stay if it raises, and until it returns: `name` may run meanwhile."""
        for camera in (None, *settings.cameras):
            self._space.prepare(settings.phrases(camera))
        self._settings = settings

    def name(self, job: LabelJob, hurry: bool = False) -> Answer:
        """A final job always gets its `labeled`."""
        settings = self._settings
        known = self._cameras.pop(job.camera, None)
        camera = self._cameras[job.camera] = known or _Camera(Cast(self._space.looks))
        if len(self._cameras) > MAX_CAMERAS:
            del self._cameras[next(iter(self._cameras))]
        phrases = settings.phrases(job.camera)
        thresholds = thresholds_of(phrases, settings)
        surroundings = self._surroundings.of(job.camera) if settings.labeling.scene_correction else None
        camera.lessons = self._lessons.of(job.camera, camera.recall)
        if isinstance(job, FinalJob):
            return Answer(self._name_final(job, camera, phrases, thresholds, surroundings, hurry))
        camera.cast.advance(job.stream, job.time, job.present, job.views)
        camera.cast.look(job.views, phrases, thresholds, hurry, lambda view: self._see(view, surroundings))
        actors, sightings, down = [], [], self._space.looks.down_phrases(phrases)
        for actor, member in camera.cast.members.items():
            if member.looks:
                untaught, box = member.evidence(self._space.looks, phrases), member.view.box
                scores = member.evidence(self._space.looks, phrases, camera.lessons)
                sighting = Sighted(actor, scores, [box] * len(phrases), untaught)
                actions = actions_in(sighting, phrases, thresholds)
                if len(member.looks) > 1:  # after a restart of the labeler, one look must not end what was named
                    told_of = ActorName(actor, job.at, member.kind, list(box), *actions, member.is_a_likeness, down)
                    actors.append(told_of)
                if job.proposal and member.view.counts and camera.cast.takes_part(actor, job.proposal.start):
                    sightings.append(sighting)
        if job.proposal is None:
            return Answer(None, actors)
        self._look_at_view(job, job.proposal, camera, phrases, surroundings, hurry)
        view = camera.view if camera.view and camera.view[:2] == (job.proposal.id, phrases) else None
        sightings += [view.sighted(camera.lessons)] if view else []
        name = name_of(sightings, phrases, thresholds, view.naming.objects if view else {})
        news = job.proposal.id, {a.name for a in name.actions}, {a.name for a in name.withheld}, job.proposal.zones
        told = camera.said is not None and camera.said[0] == job.proposal.id
        if camera.said == news or not (name.labels and (told or job.due or name.actions or name.withheld)):
            return Answer(None, actors)
        camera.said = news
        return Answer(Named(updated(job.proposal, name)), actors)

    def forget(self, camera: str) -> None:
        """Frees the memory of a camera that is watched no more."""
        self._cameras.pop(camera, None)
        self._surroundings.forget(camera)

    def close(self) -> None:
        """Called once, when no job will follow."""
        self._surroundings.save()

    def _see(self, view: ActorView, surroundings: Surroundings | None) -> tuple[Looks, Kind | None]:
        look = np.zeros(1, self._space.looks.dtype)
        look["actor"], look["box"], look["movement"] = view.actor, view.box, view.movement
        look["in_company"] = view.in_company
        return look, self._labeler.look(view.picture, look, surroundings)

    def _look_at_view(
        self,
        job: LiveJob,
        proposal: Updated,
        camera: _Camera,
        phrases: Phrases,
        surroundings: Surroundings | None,
        hurry: bool,
    ) -> None:
        if job.evidence and job.evidence.views:
            span = proposal.start, proposal.at
            naming = self._labeler.name(Request(job.evidence, phrases, "open", proposal.id, span, surroundings, hurry))
            scores = records.for_the_view(self._space, naming.scores, job.nobody, phrases)
            camera.view = _View(proposal.id, phrases, scores, naming)
        elif job.due:  # actors explain the picture now
            camera.view = None

    def _name_final(
        self,
        job: FinalJob,
        camera: _Camera,
        phrases: Phrases,
        thresholds: Vector,
        surroundings: Surroundings | None,
        hurry: bool,
    ) -> Named:
        event, naming = job.event, Naming(np.zeros(0, np.float32))
        looks = camera.cast.record(job, phrases, thresholds)
        if job.evidence and job.evidence.views:
            request = Request(job.evidence, phrases, "closed", event.id, (event.start, event.end), surroundings, hurry)
            naming = self._labeler.name(request)
        elif not len(looks) and job.witness:
            looks, seen_as = self._see(job.witness, surroundings)
            Member(job.witness).take(looks, seen_as, event.end)
        elif not len(looks):
            return Named(unnamed(event, "no pictures" if job.evidence else "the labeler was too far behind"))
        if surroundings and surroundings.learn():
            self._surroundings.changed(job.camera)
        record = Record(naming.record or b"", job.nobody, looks.tobytes())
        sightings = records.sightings(self._space, record, phrases, naming.box, camera.lessons)
        name = name_of(sightings, phrases, thresholds, naming.objects)
        return Named(labeled(event, name), Embedding(self._space.name, record.packed()))
