"""One actor as the labeler knows it: its last looks, and what they agree on."""

import math
from collections import Counter, deque
from dataclasses import dataclass, field

import numpy as np

from sensor.actors.kinds import Kind
from sensor.config.phrases import Phrases
from sensor.core.steps import Vector
from sensor.naming.actor_views import ActorView
from sensor.naming.lessons import Lessons
from sensor.naming.looks import ALONE, REACH, Looks, LookSpace, joined
from sensor.naming.subjects import KINDS
from sensor.naming.twins import COURSE_LOOKS

LIKENESS_SHARE = 0.2  # of its looks, in which a passer-by may have been taken for it
PERSON_EVERY = 3  # looks; unless more than one in so many shows a person, the detector alone is not believed
HINDSIGHT_SECONDS = 0.4  # a look so recent was of the same descent
DEEP_PLUNGE = 0.45  # of its height, which is more than bending over or sitting down


@dataclass
class Member:
    view: ActorView  # the newest
    looks: deque[Looks] = field(default_factory=lambda: deque(maxlen=REACH + 1))
    course: deque[Looks] = field(default_factory=lambda: deque(maxlen=COURSE_LOOKS + 1))  # more of them, for marks
    kinds: deque[Kind] = field(default_factory=lambda: deque(maxlen=REACH + 1))  # as the labeler saw it
    looked_at: float = -math.inf
    count: int = 0  # of all its looks
    counted: int = 0  # of its looks, those that count for proposals
    as_person: int = 0  # of its looks
    has_walked: bool = False
    was_dropping: bool = False  # at the last look
    _scores: tuple[Phrases, int, Vector] | None = None

    @property
    def kind(self) -> Kind:
        """Where the detector does not know, the labeler may."""
        if self.view.kind != "other" or len(self.kinds) <= REACH:
            return self.view.kind
        kind, votes = Counter(self.kinds).most_common(1)[0]
        return kind if votes > REACH else "other"

    @property
    def is_a_likeness(self) -> bool:
        """The detector can be certain that a tree's trunk is a person. It never moves, and the labeler sees nobody."""
        unseen = self.count > REACH and self.as_person <= LIKENESS_SHARE * self.count
        return self.view.kind == "person" and not (self.view.active or self.has_walked) and unseen

    def take(self, look: Looks, seen_as: Kind | None, time: float) -> None:
        """`seen_as` is None from a labeler that cannot tell kinds."""
        self.kinds.append(seen_as or "other")
        self.as_person += seen_as in (None, "person")
        kinds = {self.view.kind, self.kind}
        if self.view.ridden:
            kinds.add("person")
        elif not self.view.trusted and self.as_person <= self.count / PERSON_EVERY:
            kinds.discard("person")
        look["kinds"], look["number"] = sum(1 << KINDS.index(kind) for kind in kinds), self.count
        if self.was_dropping and time - self.looked_at < HINDSIGHT_SECONDS and self.view.movement.plunge > DEEP_PLUNGE:
            # The last picture was of the same descent, and only now is it known how far that goes.
            last = self.looks[-1]["movement"]
            last[:] = look["movement"] if self.view.movement.drop > last[0, 0] else last
        self.looks.append(look)
        self.course.append(look)
        self.looked_at, self.count, self.was_dropping = time, self.count + 1, self.view.is_dropping

    def scores(self, space: LookSpace, phrases: Phrases) -> Vector:
        """Of its last looks."""
        if self._scores is None or self._scores[0] is not phrases or self._scores[1] != self.count:
            self._scores = phrases, self.count, space.scores(joined(self.looks), phrases)
        return self._scores[2]

    def evidence(self, space: LookSpace, phrases: Phrases, lessons: Lessons | None = None) -> Vector:
        """What two of its last three looks agree on, so one look neither begins an action nor ends it."""
        scores = self.scores(space, phrases)
        scores = np.sort(lessons.of_looks(scores, joined(self.course), phrases) if lessons else scores, axis=0)
        return np.asarray(scores[-2] if len(scores) > 1 else ALONE * scores[0], np.float32)
