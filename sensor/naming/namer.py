"""The naming stage: it takes any camera's job, and returns names. `analyze`, `Watcher` and the daemon all run it."""

from dataclasses import replace
from typing import NamedTuple

from sensor.config.names import among
from sensor.config.settings import Settings
from sensor.core.events import State, labeled, no_name
from sensor.naming.camera_namer import CameraNamer
from sensor.naming.contracts import Encoder, Scorer
from sensor.naming.cues.switches import VISIBILITY
from sensor.naming.jobs import Answer, LabelJob, LiveJob, Named, WatchedCues
from sensor.naming.registry import labeler_of
from sensor.naming.states.example_files import taught_states
from sensor.naming.states.state_namer import StateNamer
from sensor.naming.surroundings import SurroundingsStore
from sensor.naming.teaching.lessons_store import LessonsStore

MAX_CAMERAS = 256  # `analyze` has one for each file


class _Parts(NamedTuple):
    """The labeler's models, and what has been learnt with them."""

    scorer: Scorer
    encoder: Encoder
    surroundings: SurroundingsStore
    lessons: LessonsStore

    @classmethod
    def open(cls, settings: Settings, keeps_surroundings: bool) -> "_Parts":
        labeler, folder = labeler_of(settings), settings.data_dir if keeps_surroundings else None
        scorer = labeler.open_scorer(settings)  # first, so that the two models are not in memory together
        surroundings = SurroundingsStore(folder, settings.labeler, scorer.places, scorer.centre)
        return cls(scorer, labeler.open_encoder(settings), surroundings, LessonsStore(settings, scorer))


class Namer:
    def __init__(self, settings: Settings, keeps_surroundings: bool = True, for_search: bool = False) -> None:
        """With `for_search`, its records are stored, so it also observes actors that no phrase asks about."""
        self._keeps_surroundings, self._for_search = keeps_surroundings, for_search
        self._parts: _Parts | None = None  # until there is a phrase or a state
        self._cameras: dict[str, CameraNamer] = {}
        self._state_namers: dict[str, StateNamer] = {}  # by camera
        self.configure(settings)

    @property
    def provider(self) -> str:
        return self._parts.encoder.provider if self._parts else "nothing, since there are no phrases"

    def configure(self, settings: Settings) -> None:
        """Takes up new settings. The old ones stay if it raises, and until it returns: `name` may run meanwhile."""
        if settings.needs_labeler() and not self._parts:
            self._parts = _Parts.open(settings, self._keeps_surroundings)

        def cues_at(camera: str) -> frozenset[str]:
            if not (self._parts and (phrases := settings.phrases(camera))):
                return frozenset()
            cues = self._parts.scorer.prepare(phrases).cues
            return cues | {VISIBILITY} if settings.negated_phrases(camera) else cues

        # A camera that has no section in the settings is watched for the phrases of rules too.
        ruled = [
            name for rule in settings.rules.values() for name in rule.cameras if not among(settings.cameras, [name])
        ]
        cues: dict[str | None, frozenset[str]] = {name: cues_at(name) for name in settings.cameras}
        cues[None] = cues_at("").union(*map(cues_at, ruled))
        parts = self._parts
        states = {name: taught_states(settings, name, parts.scorer) for name in settings.cameras} if parts else {}
        self._settings, self._states, self.watched = settings, states, WatchedCues(cues)

    def name(self, job: LabelJob, hurry: bool = False) -> Answer:
        """Answers a job. A final one always gets its `labeled`."""
        answer = self._name_actions(job, hurry)
        return replace(answer, states=self._name_states(job, hurry)) if isinstance(job, LiveJob) else answer

    def _name_states(self, job: LiveJob, hurry: bool) -> list[State]:
        if not (self._parts and (states := self._states.get(job.camera))):
            self._state_namers.pop(job.camera, None)
            return []
        namer = self._state_namers.get(job.camera)
        if namer is None or namer.stream != job.stream:
            namer = self._state_namers[job.camera] = StateNamer(self._parts.encoder, job.stream)
        return namer.name(job, states, hurry)

    def _name_actions(self, job: LabelJob, hurry: bool) -> Answer:
        settings, parts = self._settings, self._parts
        if not (parts and settings.phrases(job.camera)):
            return self._without_phrases(job)
        known = self._cameras.pop(job.camera, None)
        camera = self._cameras[job.camera] = known or CameraNamer(parts.encoder, parts.scorer, self._for_search)
        if len(self._cameras) > MAX_CAMERAS:
            del self._cameras[next(iter(self._cameras))]
        camera.surroundings = parts.surroundings.of(job.camera) if settings.labeling.scene_correction else None
        camera.use(settings, job.camera, parts.lessons.of(job.camera, camera.recall))
        if isinstance(job, LiveJob):
            return camera.name_live(job, hurry)
        named = camera.name_closed(job, hurry)
        if camera.surroundings and camera.surroundings.learn():
            parts.surroundings.changed(job.camera)
        return Answer(named)

    def _without_phrases(self, job: LabelJob) -> Answer:
        if not isinstance(job, LiveJob):
            return Answer(Named(labeled(job.event, no_name())))
        known = self._cameras.pop(job.camera, None)
        return Answer(None, known.withdrawn(job.at) if known else [])

    def forget(self, camera: str) -> None:
        """Frees the memory of a camera that is watched no more."""
        self._cameras.pop(camera, None)
        self._state_namers.pop(camera, None)
        if self._parts:
            self._parts.surroundings.forget(camera)

    def close(self) -> None:
        """Saves what was learnt. Call it when no job will follow."""
        if self._parts:
            self._parts.surroundings.save()
