"""What one camera's marks teach: a naming that looks like a wrong one is withheld."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensor.config.names import plain
from sensor.config.phrases import Phrase, Phrases
from sensor.core.steps import Vector
from sensor.naming.likeness import Seen
from sensor.naming.looks import Looks
from sensor.naming.records import Record
from sensor.naming.scoring import Space, odds_of

# Looks alone would take a real fall for a false one in the same room, so the pictures must also show the same.
ALIKE_LOOKS = 0.78  # the cosine of two pictures' looks
ALIKE_SENSE = 0.7  # and of what they show
SAME_PICTURE = 0.97  # the cosine of looks from which an actor is withheld, however clear its naming
CLEARER = 12.0  # a naming with so many times the odds of the wrong one is let through
FAINTER = 20.0  # of a mark's pictures, those with so many times less than its best odds were not what it is about
CLEAR_ODDS = 0.3  # a picture with more is kept in any case
PICTURES_A_MARK = 12  # its clearest, which bounds the cost of each comparison


class Marked(NamedTuple):
    right: bool
    actors: Sequence[str | None]  # None is the whole view
    records: list[Record]


class _Sample(NamedTuple):
    seen: Seen
    odds: Vector  # for each of its pictures, the best of the mark's


@dataclass(frozen=True)
class _Lesson:
    wrong: _Sample
    right: _Sample | None

    def doubts(self, seen: Seen, scores: Vector, of_actors: bool) -> NDArray[np.bool_]:
        looks, senses = seen.looks @ self.wrong.seen.looks.T, seen.senses @ self.wrong.seen.senses.T
        # All the whole views of one camera look the same.
        no_clearer = (odds_of(scores)[:, None] <= CLEARER * self.wrong.odds) | (of_actors & (looks >= SAME_PICTURE))
        nearness = np.where((looks >= ALIKE_LOOKS) & (senses >= ALIKE_SENSE) & no_clearer, looks + senses, 0).max(
            axis=1
        )
        if self.right is None:
            return np.asarray(nearness > 0)
        to_right = seen.looks @ self.right.seen.looks.T + seen.senses @ self.right.seen.senses.T
        return np.asarray(nearness > to_right.max(axis=1).clip(0) + 1e-4)


class Lessons:
    def __init__(self, space: Space, marked: dict[str, Callable[[], list[Marked]]]) -> None:
        """`marked` gives each phrase's marks, by its plain name."""
        self._space, self._marked = space, marked
        self._learnt: dict[tuple[Phrase, bool], _Lesson | None] = {}

    def of_looks(self, scores: Vector, looks: Looks, phrases: Phrases) -> Vector:
        """Looks × phrases, with 0 for what is withheld."""
        return self._kept(scores, lambda: self._space.looks.seen(looks), phrases, True)

    def of_view(self, scores: Vector, record: bytes, phrases: Phrases) -> Vector:
        """A phrase is withheld if most of the view's pictures are like a wrong one."""
        if not self._marked or (seen := self._space.seen(record)) is None:
            return scores
        kept = self._kept(np.tile(scores, (len(seen.looks), 1)), lambda: seen, phrases, False)
        return np.asarray(scores * ((kept > 0).mean(axis=0) > 0.5), np.float32)

    def _kept(self, scores: Vector, see: Callable[[], Seen | None], phrases: Phrases, of_actors: bool) -> Vector:
        marked = [index for index, phrase in enumerate(phrases) if plain(phrase.name) in self._marked]
        if not marked or (seen := see()) is None:
            return scores
        kept = scores.copy()
        for index in marked:
            if lesson := self._lesson(phrases[index], of_actors):
                kept[lesson.doubts(seen, scores[:, index], of_actors), index] = 0
        return kept

    def _lesson(self, phrase: Phrase, of_actors: bool) -> _Lesson | None:
        if (phrase, of_actors) not in self._learnt:
            samples: dict[bool, list[_Sample]] = {False: [], True: []}
            for mark in self._marked[plain(phrase.name)]():
                samples[mark.right] += filter(None, [(self._of_actors if of_actors else self._of_views)(mark, phrase)])
            wrong, right = (_joined(samples[verdict]) for verdict in (False, True))
            self._learnt[phrase, of_actors] = _Lesson(wrong, right) if wrong else None
        return self._learnt[phrase, of_actors]

    def _of_actors(self, mark: Marked, phrase: Phrase) -> _Sample | None:
        space = self._space.looks
        looks = np.frombuffer(b"".join(record.looks for record in mark.records), space.dtype)
        looks = looks[np.isin(looks["actor"], [actor.encode() for actor in mark.actors if actor])]
        if not len(looks) or (seen := space.seen(looks)) is None:
            return None
        odds = odds_of(space.scores(looks, (phrase,))[:, 0])
        best = np.argsort(-odds, kind="stable")[:PICTURES_A_MARK]
        second = odds[best[:2]].min()  # it took two looks to name it
        rows = best[odds[best] >= min(second / FAINTER, CLEAR_ODDS)].tolist()
        return _Sample(seen.only(rows), np.full(len(rows), odds.max(), np.float32))

    def _of_views(self, mark: Marked, phrase: Phrase) -> _Sample | None:
        samples = []
        for view in (record.view for record in mark.records if record.view and None in mark.actors):
            if seen := self._space.seen(view):
                odds = odds_of(self._space.scores([view], (phrase,))[:, 0])
                samples.append(_Sample(seen, odds.repeat(len(seen.looks))))
        return _joined(samples)


def _joined(samples: list[_Sample]) -> _Sample | None:
    if not samples:
        return None
    return _Sample(Seen.joined([each.seen for each in samples]), np.concatenate([each.odds for each in samples]))
