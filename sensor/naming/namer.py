"""The naming stage as `analyze` and the daemon use it: a job in, names out."""

from dataclasses import dataclass

import numpy as np

from sensor.actors.kinds import Kind
from sensor.config.phrases import Phrase, Phrases
from sensor.config.settings import Settings
from sensor.core.events import Action, Embedding, Name, PlacedAction, ScoredPhrase, Updated, labeled, unnamed, updated
from sensor.core.steps import Vector
from sensor.naming import records
from sensor.naming.actor_views import ActorView
from sensor.naming.cast import Cast
from sensor.naming.jobs import ActorName, Answer, FinalJob, LabelJob, LiveJob, Named
from sensor.naming.labeler import Naming, Request
from sensor.naming.looks import Looks
from sensor.naming.records import Record, Sighted
from sensor.naming.registry import open_labeler
from sensor.naming.scoring import Space
from sensor.naming.surroundings import Surroundings
from sensor.naming.surroundings_store import SurroundingsStore

LABELS_PER_EVENT = 5
MAX_ACTIONS = 64  # in one event; the best of each phrase comes first
MAX_CAMERAS = 256  # `analyze` has one for each file


@dataclass
class _Camera:
    cast: Cast
    said: tuple[str, set[str], list[str]] | None = None  # the last `updated`: its id, actions and zones
    view: tuple[str, Phrases, Sighted, Naming] | None = None  # the open proposal's last whole view


class Namer:
    def __init__(self, settings: Settings) -> None:
        self._labeler = open_labeler(settings)
        self._space = self._labeler.space
        self.provider = self._labeler.provider
        self._surroundings = SurroundingsStore(settings.data_dir)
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
        thresholds = thresholds_of(phrases, settings, self._space)
        surroundings = self._surroundings.of(job.camera) if settings.labeling.scene_correction else None
        if isinstance(job, FinalJob):
            return Answer(self._name_final(job, camera, phrases, thresholds, surroundings, hurry))
        camera.cast.advance(job.stream, job.time, job.present, job.views)
        camera.cast.look(job.views, phrases, thresholds, hurry, lambda view: self._see(view, surroundings))
        actors, sightings = [], []
        for actor, member in camera.cast.members.items():
            if member.looks:
                scores, box = member.evidence(self._space.looks, phrases), member.view.box
                passing = _passing(scores, thresholds)[:MAX_ACTIONS]
                actions = [Action(phrases[index].name, _rounded(scores[index])) for index in passing]
                if len(member.looks) > 1:  # after a restart of the labeler, one look must not end what was named
                    actors.append(ActorName(actor, job.at, member.kind, list(box), actions, member.is_a_likeness))
                sightings += [Sighted(actor, scores, [box] * len(phrases))] if member.view.counts else []
        if job.proposal is None:
            return Answer(None, actors)
        self._look_at_view(job, job.proposal, camera, phrases, surroundings, hurry)
        view = camera.view if camera.view and camera.view[:2] == (job.proposal.id, phrases) else None
        name = name_of(sightings + ([view[2]] if view else []), phrases, thresholds, view[3].objects if view else {})
        news = job.proposal.id, {action.name for action in name.actions}, job.proposal.zones
        told = camera.said is not None and camera.said[0] == job.proposal.id
        if camera.said == news or not (name.labels and (told or job.due or name.actions)):
            return Answer(None, actors)
        camera.said = news
        return Answer(Named(updated(job.proposal, name)), actors)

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
            camera.view = proposal.id, phrases, Sighted(None, scores, [naming.box] * len(phrases)), naming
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
        looks = camera.cast.record(job.stream, event.start, event.end, phrases, thresholds)
        if job.evidence and job.evidence.views:
            request = Request(job.evidence, phrases, "closed", event.id, (event.start, event.end), surroundings, hurry)
            naming = self._labeler.name(request)
        elif not len(looks):
            return Named(unnamed(event, "no pictures" if job.evidence else "the labeler was too far behind"))
        if surroundings and surroundings.learn():
            self._surroundings.changed(job.camera)
        record = Record(naming.record or b"", job.nobody, looks.tobytes())
        name = name_of(records.sightings(self._space, record, phrases, naming.box), phrases, thresholds, naming.objects)
        return Named(labeled(event, name), Embedding(self._space.name, record.packed()))


def threshold_of(phrase: Phrase, settings: Settings, space: Space) -> float:
    return next(
        value for value in (phrase.threshold, settings.labeling.threshold, space.threshold) if value is not None
    )


def thresholds_of(phrases: Phrases, settings: Settings, space: Space) -> Vector:
    return np.array([threshold_of(phrase, settings, space) for phrase in phrases], np.float32)


def name_of(
    sightings: list[Sighted],
    phrases: Phrases,
    thresholds: Vector,
    objects: dict[int, list[str]],
    top: int = LABELS_PER_EVENT,
) -> Name:
    """A phrase has the score of whoever shows it best. The action is among the labels even if it ranks low."""
    if not sightings:
        return Name(None, [], None, [])
    table = np.stack([sighting.scores for sighting in sightings])
    scores, best = table.max(axis=0), table.argmax(axis=0)
    order: list[int] = np.argsort(-scores, kind="stable").tolist()
    action = next(iter(_passing(scores, thresholds)), None)
    shown = order[:top] if action is None or action in order[:top] else [*order[: top - 1], action]
    labels = [ScoredPhrase(phrases[index].name, _rounded(scores[index]), objects.get(index)) for index in shown]

    def box(row: int, index: int) -> list[float] | None:
        corners = sightings[row].boxes[index]
        return [round(side, 3) for side in corners] if corners else None

    pairs = [(row, index) for row, own in enumerate(table) for index in _passing(own, thresholds)]
    pairs.sort(key=lambda pair: (pair[0] != best[pair[1]], -table[pair]))
    actions = [
        PlacedAction(phrases[index].name, _rounded(table[row, index]), sightings[row].actor, box(row, index))
        for row, index in pairs[:MAX_ACTIONS]
    ]
    main = order[0] if action is None else action
    return Name(None if action is None else phrases[action].name, labels, box(best[main], main), actions)


def _passing(scores: Vector, thresholds: Vector) -> list[int]:
    """Best first. A phrase that cannot be said of something does not pass even a threshold of 0."""
    order = np.argsort(-scores, kind="stable")
    return list(order[(scores[order] >= thresholds[order]) & (scores[order] > 0)].tolist())


def _rounded(score: float) -> float:
    return float(f"{score:.4g}")
