"""What the namer remembers of one subject: its latest observations, and what they amount to."""

import math
from collections import deque
from dataclasses import dataclass, field

from sensor.actors.kinds import Kind
from sensor.core.steps import Vector
from sensor.naming.absences import Absences
from sensor.naming.contracts import Scorer
from sensor.naming.cues.switches import complete_descent
from sensor.naming.decider import Decider, Verdict
from sensor.naming.observations import Observations, SubjectType, joined, kind_bits, view_kind_bits
from sensor.naming.subjects import Subject

KEPT_OBSERVATIONS = 12  # enough for the decider at the fastest pace, and for comparing a series with marks
KIND_VOTES = 3  # observations in a row that must agree on a kind which the detector does not know
FALSE_PERSON_SHARE = 0.2  # of a false person's observations, in which a passer-by may have been taken for it
PERSON_EVERY = 3  # observations; unless more than one in so many shows a person, a doubtful detection is not believed
WALKING_PACE = 0.1  # heights a second; slow enough for someone who comes straight at the camera


@dataclass
class SubjectState:
    subject: Subject  # as it was offered last
    observed: Subject | None = None  # as it was observed last
    count: int = 0  # of all its observations
    counted: int = 0  # of those, the ones that count for proposals
    absences: Absences = field(default_factory=Absences)
    _observations: deque[Observations] = field(default_factory=lambda: deque(maxlen=KEPT_OBSERVATIONS))
    _seen_as: deque[Kind] = field(default_factory=lambda: deque(maxlen=KIND_VOTES))
    _as_person: int = 0  # observations in which the encoder saw a person
    _has_walked: bool = False
    _decided: tuple[Decider, Vector, Verdict] | None = None

    @property
    def waited(self) -> float:
        """The seconds since it was last observed."""
        return self.subject.time - self.observed.time if self.observed else math.inf

    @property
    def observations(self) -> Observations:
        return joined(self._observations)

    @property
    def kind(self) -> Kind:
        """The detector's kind, or the encoder's where the detector does not know."""
        is_clear = len(self._seen_as) == KIND_VOTES and len(set(self._seen_as)) == 1
        return self._seen_as[0] if self.subject.kind == "other" and is_clear else self.subject.kind

    @property
    def is_false_person(self) -> bool:
        """Whether it never moves and the encoder sees nobody. The detector can be certain of a tree's trunk."""
        unseen = self.count >= KIND_VOTES and self._as_person <= FALSE_PERSON_SHARE * self.count
        return self.subject.kind == "person" and not (self.subject.active or self._has_walked) and unseen

    def offer(self, subject: Subject) -> None:
        self.subject = subject
        self._has_walked |= subject.active and subject.cues.pace > WALKING_PACE

    def take(self, observation: Observations, seen_as: Kind | None) -> None:
        """Completes and keeps an observation of the subject. `seen_as` is None from a scorer that tells no kinds."""
        self._seen_as.append(seen_as or "other")
        self._as_person += seen_as in (None, "person")
        observation["kinds"], observation["number"] = self._kind_bits(), self.count
        if self._observations:
            complete_descent(self._observations[-1], self.subject.cues, self.subject.time)
        self._observations.append(observation)
        self.observed, self._decided = self.subject, None
        self.count, self.counted = self.count + 1, self.counted + self.subject.counts

    def decide(self, scorer: Scorer, decider: Decider) -> tuple[Vector, Verdict]:
        """Returns the scores of its newest observation, and the verdict. It must have been observed."""
        if self._decided is None or self._decided[0] is not decider:
            observations = self.observations
            scores = scorer.score(observations, decider.phrases)
            self._decided = decider, scores[-1], decider.update(observations, scores)
        return self._decided[1:]

    def _kind_bits(self) -> int:
        if self.subject.type == SubjectType.VIEW:
            return view_kind_bits(self.subject.shows_nobody)
        kinds = {self.subject.kind, self.kind}
        if self.subject.ridden:
            kinds.add("person")
        elif not self.subject.trusted and self._as_person <= self.count / PERSON_EVERY:
            kinds.discard("person")
        return kind_bits(kinds)
