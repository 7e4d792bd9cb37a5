"""Applies one camera's marks: near twins of a naming that was marked wrong are withheld."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from sensor.config.names import plain
from sensor.config.phrases import Phrase, Phrases
from sensor.core.arrays import unit
from sensor.core.steps import Vector
from sensor.naming.contracts import Scorer
from sensor.naming.observations import Flags, Observations, of_view
from sensor.naming.odds import odds_of, score_of
from sensor.naming.surroundings import without_places
from sensor.naming.teaching.twins import Sample, Twins

ROWS_A_MARK = 32  # its clearest observations, which bounds the cost of each comparison
FAINTER = 20.0  # of a mark's pictures, those with so many times less than its odds do not show what was named
RIGHT_LEEWAY = 1.5  # times the limits for twins, within which a right mark overrules a wrong one
WHOLE_PICTURE = 0.0, 0.0, 1.0, 1.0  # the place of a view in which nothing in particular moved


class Marked(NamedTuple):
    """What one mark teaches."""

    right: bool
    actors: Sequence[str | None]  # None is the whole view
    records: list[Observations]
    view_boxes: Sequence[Sequence[float] | None]  # where the whole view showed it


class Lessons:
    def __init__(self, scorer: Scorer, marked: dict[str, Callable[[], list[Marked]]]) -> None:
        """`marked` gives each phrase's marks, by its plain name."""
        self._scorer, self._marked = scorer, marked
        self._learnt: dict[tuple[Phrase, bool], Twins | None] = {}

    def withheld(self, observations: Observations, scores: Vector, phrases: Phrases) -> Flags:
        """Returns observations × phrases. Actors are compared row by row, and the whole view's rows all together."""
        withheld, viewed = np.zeros(scores.shape, bool), of_view(observations)
        marked = [(index, phrase) for index, phrase in enumerate(phrases) if plain(phrase.name) in self._marked]
        if not marked or self._scorer.vectors(observations[:1]) is None:
            return withheld
        actors, views = observations[~viewed], observations[viewed]
        for index, phrase in marked:
            if len(actors) and (twins := self._twins(phrase, of_actors=True)):
                sample = Sample.of_actors(actors, self._vectors(actors), scores[~viewed, index])
                withheld[~viewed, index] = twins.of_actors(sample).any(axis=1)
            if len(views) and (twins := self._twins(phrase, of_actors=False)):
                places = _places([None if np.isnan(box[0]) else box for box in views["box"].tolist()])
                sample = Sample(self._vectors(views), places, _pooled([scores[viewed, index]]))
                withheld[viewed, index] = twins.of_view(sample).any()
        return withheld

    def _vectors(self, observations: Observations) -> Vector:
        vectors, places = self._scorer.vectors(observations), self._scorer.places
        assert vectors is not None
        return unit(vectors if places is None else without_places(vectors, places))

    def _twins(self, phrase: Phrase, of_actors: bool) -> Twins | None:
        if (phrase, of_actors) not in self._learnt:
            self._learnt[phrase, of_actors] = self._learn(phrase, of_actors)
        return self._learnt[phrase, of_actors]

    def _learn(self, phrase: Phrase, of_actors: bool) -> Twins | None:
        """Collects the wrong marks. One that has a twin marked right is left out, since it would hide real events."""
        samples: dict[bool, list[Sample]] = {False: [], True: []}
        for mark in self._marked[plain(phrase.name)]():
            samples[mark.right] += (self._of_actors if of_actors else self._of_views)(mark, phrase)
        if not (wrong := samples[False]):
            return None
        twins, overruled = Twins(wrong), np.zeros(len(wrong), bool)
        for right in samples[True]:
            if of_actors:
                overruled |= twins.of_actors(right, RIGHT_LEEWAY)[_show_it(right.scores, right.score)].any(axis=0)
            else:
                overruled |= twins.of_view(right, RIGHT_LEEWAY)[0]
        standing = [sample for sample, is_overruled in zip(wrong, overruled, strict=True) if not is_overruled]
        return Twins(standing) if standing else None

    def _of_actors(self, mark: Marked, phrase: Phrase) -> list[Sample]:
        """Returns one sample or none. The observations that led up to the naming are part of it."""
        actors = [actor.encode() for actor in mark.actors if actor]
        own = (row.tobytes() for record in mark.records for row in record[np.isin(record["actor"], actors)])
        rows = np.frombuffer(b"".join(dict.fromkeys(own)), self._scorer.dtype)  # records overlap
        if not len(rows):
            return []
        scores = self._scorer.score(rows, (phrase,))[:, 0]
        best = np.argsort(-scores, kind="stable")[:ROWS_A_MARK]
        return [Sample.of_actors(rows[best], self._vectors(rows[best]), scores[best])]

    def _of_views(self, mark: Marked, phrase: Phrase) -> list[Sample]:
        """Returns the pictures of its records in which the whole view showed the phrase."""
        views = [record[of_view(record)] for record in mark.records if None in mark.actors and of_view(record).any()]
        if not views:
            return []
        scores = _pooled([self._scorer.score(rows, (phrase,))[:, 0] for rows in views])
        showing = np.flatnonzero(_show_it(scores, float(scores.max())))
        pictures = [self._vectors(views[index]) for index in showing]
        if not mark.right:  # any part of a right one overrules, and a wrong one is compared as a whole
            pictures = [np.concatenate(pictures)]
        return [Sample(each, _places(mark.view_boxes), scores[showing]) for each in pictures]


def _pooled(groups: Sequence[Vector]) -> Vector:
    """Returns one score for each group of the whole view's scores."""
    return score_of(np.array([odds_of(scores).mean() for scores in groups]))


def _show_it(scores: Vector, score: float) -> Flags:
    """Returns which pictures show a naming of that score. Above even odds they all do."""
    return np.asarray(odds_of(scores) >= min(float(odds_of(np.array([score]))[0]) / FAINTER, 1.0))


def _places(boxes: Sequence[Sequence[float] | None]) -> Vector:
    return np.array([box or WHOLE_PICTURE for box in boxes], np.float32).reshape(-1, 4)
