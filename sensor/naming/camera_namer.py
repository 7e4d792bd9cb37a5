"""Names the subjects of one camera.

For each job the scheduler picks subjects, the encoder observes them, the scorer scores the observations, and the
decider says what holds.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from sensor.actors.kinds import Kind
from sensor.config.names import among
from sensor.config.settings import Settings
from sensor.core.events import Embedding, Name, Updated, labeled, unnamed, updated
from sensor.core.steps import Vector
from sensor.naming import records
from sensor.naming.contracts import Encoder, Scorer, Screen, always
from sensor.naming.cues.switches import ATTIRE
from sensor.naming.decider import Decider, Verdict, Withholder
from sensor.naming.jobs import ActorName, Answer, FinalJob, LiveJob, Named
from sensor.naming.names import LABELS_PER_EVENT, actions_in, name_of
from sensor.naming.observation_log import ObservationLog, thinned
from sensor.naming.observations import KINDS, Observations, SubjectType, joined, kind_bits, of_view, view_kind_bits
from sensor.naming.registry import decider_for
from sensor.naming.scheduler import Budget, EncoderScheduler
from sensor.naming.state import SubjectState
from sensor.naming.subjects import Subject
from sensor.naming.surroundings import Surroundings
from sensor.storage.marks import Mark

FIRST_UPDATE_SECONDS = 2.0  # from a proposal's start, after which it gets an `updated` even without an action
LOST_SECONDS = 3.0  # without being offered, which is longer than for someone who only keeps still
RECALLED_SECONDS = 3.0  # before a marked naming began, since its first observation came earlier


@dataclass
class CameraNamer:
    """Names the subjects of one camera. Call `use` before anything else."""

    encoder: Encoder
    scorer: Scorer
    for_search: bool = False
    surroundings: Surroundings | None = None
    decider: Decider = field(init=False)
    _settings: Settings | None = None
    _negated: list[str] = field(default_factory=list)  # the phrases of the rules' `not_actions`
    _states: dict[str, SubjectState] = field(default_factory=dict)
    _log: ObservationLog = field(default_factory=ObservationLog)
    _budget: Budget = field(default_factory=Budget)
    _clock: tuple[str, float] = ("", 0.0)  # the stream and the time of the last live job
    _told: tuple[str, set[str], set[str], list[str]] | None = None  # the last `updated`: id, actions, withheld, zones

    def use(self, settings: Settings, camera: str | None, marks: Withholder | None = None) -> None:
        """Takes up the camera's phrases and marks. Verdicts are made anew only if either has changed."""
        if settings is not self._settings or marks is not self.decider.marks:
            self._settings, self.decider = settings, decider_for(settings.phrases(camera), settings, self.scorer, marks)
            self._negated = settings.negated_phrases(camera)

    def name_live(self, job: LiveJob, hurry: bool) -> Answer:
        stream, time = self._clock
        self._budget.refill(max(job.time - time, 0) if job.stream == stream else math.inf)
        self._clock = job.stream, job.time
        self._states = {id: state for id, state in self._states.items() if id in job.present}
        for subject in job.subjects:
            self._states.setdefault(subject.id, SubjectState(subject)).offer(subject)
        self._log.note_offers(job.subjects, job.time)
        scheduler, offered = self._scheduler(hurry), [self._states[subject.id] for subject in job.subjects]
        for request in scheduler.pick(scheduler.requests(offered, self.scorer), self._budget):
            state = self._states[request.id]
            observation, seen_as = self._observe(state.subject, scheduler)
            state.take(observation, seen_as)
            if self._negated:
                state.absences.update(
                    self._negated, state.subject, *state.decide(self.scorer, self.decider), self.decider
                )
            self._log.add(job.stream, state.subject, observation)
        verdicts = self._verdicts()
        # After a restart of the namer, one observation must not end what was named.
        actors = [
            self._actor_name(job.at, each) for id, each in verdicts.items() if each.actor and self._states[id].count > 1
        ]
        return Answer(self._update(job, job.proposal, verdicts) if job.proposal else None, actors)

    def name_closed(self, job: FinalJob, hurry: bool) -> Named:
        event, views, parts = job.event, job.views or [], []
        in_a_film = any(view.hand_held for view in views)
        if (rows := self._log.of_actors(job.stream, event.start, event.end, in_a_film)) is not None:
            parts.append(thinned(rows, self.scorer.score(rows, self.decider.phrases), self.decider))
        if views:
            parts.append(self.observe_views(views, self._log.of_view(job.stream, event.start, event.end), hurry))
        elif not parts and job.witness and not self._scheduler(hurry=False).has_use_for(job.witness):
            parts.append(self._row(job.witness, None))
        elif not parts and job.witness:
            observation, seen_as = self._observe(job.witness, self._scheduler(hurry))
            SubjectState(job.witness).take(observation, seen_as)
            parts.append(observation)
        if not parts:
            return Named(unnamed(event, "the labeler was too far behind" if job.views is None else "no pictures"))
        record = joined(parts)
        return Named(labeled(event, self.name_record(record)), Embedding(self.scorer.name, records.pack(record)))

    def withdrawn(self, at: float) -> list[ActorName]:
        """Returns a name without actions for each actor, for when the camera's last phrase is taken away."""
        actors = (each for each in self._states.values() if each.subject.type == SubjectType.ACTOR)
        return [ActorName(each.subject.id, at, each.kind, list(each.subject.box or ()), []) for each in actors]

    def name_record(self, record: Observations, top: int = LABELS_PER_EVENT) -> Name:
        return name_of(self.summarize(record), self.decider, self._objects(record[of_view(record)]), top)

    def summarize(self, record: Observations) -> list[Verdict]:
        return self.decider.summarize(record, self.scorer.score(record, self.decider.phrases))

    def observe_views(
        self, views: list[Subject], earlier: Sequence[Observations] = (), hurry: bool = False
    ) -> Observations:
        """Returns a row for each view: the mean of its own vector and of the `earlier` observations nearest to it."""
        near: list[list[Vector]] = [[] for _ in views]
        for row in earlier:
            if (vectors := self.scorer.vectors(row)) is not None:
                near[int(np.argmin([abs(view.time - row["time"][0]) for view in views]))].append(vectors[0])
        for index in self._scheduler(hurry).pick_views(views, [bool(each) for each in near]):
            others = [] if views[index].haste.fleeting else near[index]  # a brief moment is not averaged with others
            near[index] = [self._corrected(views[index], self._encode(views[index], always)), *others]
        rows = joined([self._row(view, _mean(each)) for view, each in zip(views, near, strict=True) if each])
        rows["number"], rows["kinds"] = np.arange(len(rows)), view_kind_bits(views[0].shows_nobody)
        return rows

    def recall(self, mark: Mark) -> Observations | None:
        """Returns what is still known of a marked naming, which may be in no stored proposal yet."""
        actors = [actor for actor in mark.actors if actor or mark.end is None]  # a closed view has its record
        rows = self._log.recall(actors, mark.start - RECALLED_SECONDS, mark.end or math.inf)
        return joined(rows) if rows else None

    def _scheduler(self, hurry: bool) -> EncoderScheduler:
        return EncoderScheduler(self.decider, hurry, self.for_search)

    def _observe(self, subject: Subject, scheduler: EncoderScheduler) -> tuple[Observations, Kind | None]:
        def is_promising(vector: Vector) -> bool:
            row = self._row(subject, self._corrected(subject, vector))
            row["kinds"] = kind_bits(KINDS)
            return scheduler.is_promising(subject, self.scorer.score(row, self.decider.phrases)[0])

        vector = self._encode(subject, is_promising)
        row = self._row(subject, self._corrected(subject, vector))
        if subject.portrait is not None and ATTIRE in self.decider.needs.cues:
            portrait = replace(subject, picture=subject.portrait, frames=[])
            self.scorer.fill_portrait(row, self.encoder.observe(portrait, always))
        return row, self.scorer.kind_of(vector)

    def _encode(self, subject: Subject, is_promising: Screen) -> Vector:
        vector = self.encoder.observe(subject, is_promising) if subject.vector is None else subject.vector
        if self.surroundings and not subject.hand_held:
            self.surroundings.note(vector, subject.close_up)
        return vector

    def _corrected(self, subject: Subject, vector: Vector) -> Vector:
        if self.surroundings and not subject.hand_held:
            return self.surroundings.corrected(vector, subject.close_up)
        return vector

    def _row(self, subject: Subject, vector: Vector | None) -> Observations:
        """Returns an observation of no kind yet. Without a vector it stays so, and scores 0 for every phrase."""
        row = np.zeros(1, self.scorer.dtype)
        row["type"], row["actor"], row["time"] = subject.type, next(iter(subject.actors), ""), subject.time
        row["box"], row["cues"], row["in_company"] = subject.box or np.nan, subject.cues, subject.in_company
        if vector is not None:
            self.scorer.fill(row, vector)
        return row

    def _verdicts(self) -> dict[str, Verdict]:
        """Returns a verdict for each observed actor and whole view. What a pair does, both of its actors do."""
        states = {id: state for id, state in self._states.items() if state.count}
        verdicts = {
            id: state.decide(self.scorer, self.decider)[1]._replace(
                boxes=[state.subject.box] * len(self.decider.phrases)
            )
            for id, state in states.items()
        }
        for id, state in states.items():
            if state.subject.type == SubjectType.PAIR:
                pair = verdicts.pop(id)
                for actor in verdicts.keys() & state.subject.actors:
                    own = verdicts[actor]
                    scores, untaught = np.maximum(own.scores, pair.scores), np.maximum(own.untaught, pair.untaught)
                    verdicts[actor] = own._replace(scores=scores, untaught=untaught)
        return verdicts

    def _actor_name(self, at: float, verdict: Verdict) -> ActorName:
        state, down = self._states[verdict.actor or ""], self.decider.down_phrases
        box, (actions, withheld) = list(state.subject.box or ()), actions_in(verdict, self.decider)
        absent = among(self._negated, sorted(state.absences.absent - {action.name for action in actions}))
        return ActorName(state.subject.id, at, state.kind, box, actions, withheld, state.is_false_person, down, absent)

    def _update(self, job: LiveJob, proposal: Updated, verdicts: dict[str, Verdict]) -> Named | None:
        """Returns the open proposal's `updated`, if it says something new."""
        # Whoever was lost before the proposal began may have long stopped what they were doing.
        since, view = min(proposal.start, job.time - LOST_SECONDS), self._states.get(proposal.id)
        taking_part = [
            verdict
            for id, verdict in verdicts.items()
            if id == proposal.id or (self._states[id].subject.counts and self._log.took_part(id, since))
        ]
        scheduler, phrases = self._scheduler(hurry=False), len(self.decider.phrases)
        if not taking_part and job.subjects and not any(map(scheduler.has_use_for, job.subjects)):
            nothing = np.zeros(phrases, np.float32)  # which is known without an observation
            taking_part = [Verdict(None, nothing, [None] * phrases, nothing)]
        name = name_of(
            taking_part, self.decider, self._objects(view.observations[-1:] if view and view.count else None)
        )
        news = proposal.id, {each.name for each in name.actions}, {each.name for each in name.withheld}, proposal.zones
        is_due = proposal.at - proposal.start >= FIRST_UPDATE_SECONDS or (self._told or [None])[0] == proposal.id
        if self._told == news or not (name.labels and (is_due or name.actions or name.withheld)):
            return None
        self._told = news
        return Named(updated(proposal, name))

    def _objects(self, views: Observations | None) -> Callable[[int], list[str] | None]:
        """Returns a function that gives the objects in the whole view which are behind a phrase."""
        if views is None or not len(views):
            return lambda _: None
        return lambda index: self.scorer.objects(views, self.decider.phrases, index)


def _mean(vectors: list[Vector]) -> Vector:
    """Returns their mean direction, at their mean length."""
    total = np.sum(vectors, axis=0)
    return np.asarray(total * np.linalg.norm(vectors, axis=1).mean() / max(np.linalg.norm(total), 1e-12), np.float32)
