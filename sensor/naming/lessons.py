"""What one camera's marks teach: near twins of a wrong naming are withheld."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensor.config.names import plain
from sensor.config.phrases import Phrase, Phrases
from sensor.core.steps import Box, Vector
from sensor.naming.looks import Looks
from sensor.naming.records import Record
from sensor.naming.scoring import Space, odds_of
from sensor.naming.twins import Sample, Twins

LOOKS_A_MARK = 32  # its clearest, which bounds the cost of each comparison
FAINTER = 20.0  # of a mark's pictures, those with so many times less than its odds do not show what was named
RIGHT_LEEWAY = 1.5  # times the limits for twins, within which a right mark overrules a wrong one
WHOLE_PICTURE = 0.0, 0.0, 1.0, 1.0  # the place of a view in which nothing in particular moved


class Marked(NamedTuple):
    right: bool
    actors: Sequence[str | None]  # None is the whole view
    records: list[Record]
    view_boxes: Sequence[Sequence[float] | None]  # where the whole view showed it


class Lessons:
    def __init__(self, space: Space, marked: dict[str, Callable[[], list[Marked]]]) -> None:
        """`marked` gives each phrase's marks, by its plain name."""
        self._space, self._marked = space, marked
        self._learnt: dict[tuple[Phrase, bool], Twins | None] = {}

    def of_looks(self, scores: Vector, looks: Looks, phrases: Phrases) -> Vector:
        """Returns looks × phrases, with 0 for what is withheld. `looks` may begin with earlier ones than `scores`."""
        taught = self._taught(phrases, of_actors=True)
        if not taught or (seen := self._space.looks.seen(looks)) is None:
            return scores
        kept, earlier = scores.copy(), len(looks) - len(scores)
        for index, twins in taught.items():
            sample = Sample.of_looks(looks, seen.looks, np.pad(scores[:, index], (earlier, 0)))
            kept[twins.of_looks(sample)[earlier:].any(axis=1), index] = 0
        return kept

    def of_view(self, scores: Vector, record: bytes, box: Box | None, phrases: Phrases) -> Vector:
        """Returns the whole view's scores, with 0 for what is withheld."""
        taught = self._taught(phrases, of_actors=False)
        if not taught or (seen := self._space.seen(record)) is None:
            return scores
        kept = scores.copy()
        for index, twins in taught.items():
            kept[index] *= not twins.of_view(Sample(seen.looks, _places([box]), scores[[index]])).any()
        return kept

    def _taught(self, phrases: Phrases, of_actors: bool) -> dict[int, Twins]:
        marked = {index: phrase for index, phrase in enumerate(phrases) if plain(phrase.name) in self._marked}
        for phrase in marked.values():
            if (phrase, of_actors) not in self._learnt:
                self._learnt[phrase, of_actors] = self._learn(phrase, of_actors)
        return {index: twins for index, phrase in marked.items() if (twins := self._learnt[phrase, of_actors])}

    def _learn(self, phrase: Phrase, of_actors: bool) -> Twins | None:
        """Leaves out each wrong mark that has a twin which was marked right, since it has shown that it hides such."""
        samples: dict[bool, list[Sample]] = {False: [], True: []}
        for mark in self._marked[plain(phrase.name)]():
            samples[mark.right] += (self._of_actors if of_actors else self._of_views)(mark, phrase)
        if not (wrong := samples[False]):
            return None
        twins, overruled = Twins(wrong), np.zeros(len(wrong), bool)
        for right in samples[True]:
            if of_actors:
                overruled |= twins.of_looks(right, RIGHT_LEEWAY)[_show_it(right.scores, right.score)].any(axis=0)
            else:
                overruled |= twins.of_view(right, RIGHT_LEEWAY)[0]
        standing = [sample for sample, is_overruled in zip(wrong, overruled, strict=True) if not is_overruled]
        return Twins(standing) if standing else None

    def _of_actors(self, mark: Marked, phrase: Phrase) -> list[Sample]:
        """Returns one sample or none. The looks that led up to the naming are part of it."""
        space = self._space.looks
        looks = np.frombuffer(b"".join(record.looks for record in mark.records), space.dtype)
        looks = looks[np.isin(looks["actor"], [actor.encode() for actor in mark.actors if actor])]
        looks = np.frombuffer(b"".join(dict.fromkeys(look.tobytes() for look in looks)), space.dtype)  # records overlap
        if not len(looks):
            return []
        scores = space.scores(looks, (phrase,))[:, 0]
        rows = np.argsort(-scores, kind="stable")[:LOOKS_A_MARK]
        if (seen := space.seen(looks := looks[rows])) is None:
            return []
        return [Sample.of_looks(looks, seen.looks, scores[rows])]

    def _of_views(self, mark: Marked, phrase: Phrase) -> list[Sample]:
        """Returns the pictures of its records in which the whole view showed the phrase."""
        if not (views := [record.view for record in mark.records if record.view and None in mark.actors]):
            return []
        scores = self._space.scores(views, (phrase,))[:, 0]
        rows = np.flatnonzero(_show_it(scores, float(scores.max())))
        pictures = [seen.looks for row in rows if (seen := self._space.seen(views[row]))]
        if pictures and not mark.right:  # any part of a right one overrules, and a wrong one is compared as a whole
            pictures = [np.concatenate(pictures)]
        return [Sample(each, _places(mark.view_boxes), scores[rows]) for each in pictures]


def _show_it(scores: Vector, score: float) -> NDArray[np.bool_]:
    """Returns which pictures show a naming of that score. Above even odds they all do."""
    return np.asarray(odds_of(scores) >= min(float(odds_of(np.array([score]))[0]) / FAINTER, 1.0))


def _places(boxes: Sequence[Sequence[float] | None]) -> Vector:
    return np.array([box or WHOLE_PICTURE for box in boxes], np.float32).reshape(-1, 4)
