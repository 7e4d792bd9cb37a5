"""Keeps each camera's lessons in step with the marks in the data folder, whoever makes them."""

import functools
import logging
from collections import defaultdict
from collections.abc import Callable

from sensor.config.names import plain
from sensor.config.settings import Settings
from sensor.core.errors import SensorError
from sensor.core.events import Embedding
from sensor.naming import records
from sensor.naming.contracts import Scorer
from sensor.naming.observations import Observations
from sensor.naming.teaching.lessons import Lessons, Marked
from sensor.storage.marks import Mark, Marks, Version

log = logging.getLogger(__name__)

TAUGHT_MARKS = 200  # the newest, for each camera and phrase


def marked(scorer: Scorer, mark: Mark, samples: list[Embedding]) -> Marked:
    """Returns what a mark teaches. Samples that another labeler made are left out."""
    own = [records.unpack([each.vector], scorer.dtype)[0] for each in samples if each.space == scorer.name]
    return Marked(mark.right, mark.actors, own, mark.view_boxes)


class LessonsStore:
    def __init__(self, settings: Settings, scorer: Scorer) -> None:
        folder = settings.teaching_dir()
        self._marks, self._scorer = Marks(folder) if folder else None, scorer
        self._may_write = settings.data_dir is not None
        self._known: dict[str, tuple[Version | None, list[Mark], Lessons | None]] = {}
        self._problem = ""

    def of(self, camera: str, recall: Callable[[Mark], Observations | None]) -> Lessons | None:
        """Returns a camera's lessons. `recall` gives what is still known of a mark whose proposal is not stored yet."""
        if self._marks is None or (version := self._marks.version()) is None:
            return None
        checked, known, lessons = self._known.get(camera, (None, [], None))
        if version != checked:
            try:
                if (marks := self._marks.in_force(camera)) != known:
                    old = {mark.mark for mark in known}
                    for mark in marks:
                        if self._may_write and mark.mark not in old and (record := recall(mark)) is not None:
                            self._marks.add_samples(mark.mark, [Embedding(self._scorer.name, records.pack(record))])
                    known, lessons = marks, self._lessons(marks)
            except SensorError as error:
                self._complain(error)
                return lessons  # and the next job tries again
            self._known[camera] = version, known, lessons
        return lessons

    def _lessons(self, marks: list[Mark]) -> Lessons:
        by_phrase = defaultdict(list)
        for mark in marks:
            by_phrase[plain(mark.phrase)].append(mark)
        loaders = {name: functools.partial(self._load, own[:TAUGHT_MARKS]) for name, own in by_phrase.items()}
        return Lessons(self._scorer, dict(loaders))

    def _load(self, marks: list[Mark]) -> list[Marked]:
        assert self._marks is not None
        try:
            return [marked(self._scorer, mark, self._marks.samples(mark.mark)) for mark in marks]
        except SensorError as error:
            self._complain(error)
            return []

    def _complain(self, error: SensorError) -> None:
        if str(error) != self._problem:
            log.warning("marks are not applied: %s", error)
        self._problem = str(error)
