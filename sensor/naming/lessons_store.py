"""Keeps each camera's lessons in step with the marks in the data folder, whoever makes them."""

import functools
import logging
from collections import defaultdict
from collections.abc import Callable

from sensor.config.names import plain
from sensor.config.settings import Settings
from sensor.core.errors import SensorError
from sensor.core.events import Embedding
from sensor.naming.lessons import Lessons, Marked
from sensor.naming.records import Record
from sensor.naming.scoring import Space
from sensor.storage.marks import Mark, Marks, Version

log = logging.getLogger(__name__)

TAUGHT_MARKS = 200  # the newest, for each camera and phrase


def marked(space: Space, mark: Mark, samples: list[Embedding]) -> Marked:
    """Returns what a mark teaches. Samples that another labeler made are left out."""
    records = [Record.unpacked(each.vector, space.view_bytes) for each in samples if each.space == space.name]
    return Marked(mark.right, mark.actors, records, mark.view_boxes)


class LessonsStore:
    def __init__(self, settings: Settings, space: Space) -> None:
        folder = settings.teaching_dir()
        self._marks, self._space = Marks(folder) if folder else None, space
        self._may_write = settings.data_dir is not None
        self._known: dict[str, tuple[Version | None, list[Mark], Lessons]] = {}
        self._none = Lessons(space, {})
        self._problem = ""

    def of(self, camera: str, recall: Callable[[Mark], Record | None]) -> Lessons:
        """`recall` gives what the labeler still knows of a mark, whose proposal may not have been stored yet."""
        if self._marks is None or (version := self._marks.version()) is None:
            return self._none
        checked, known, lessons = self._known.get(camera, (None, [], self._none))
        if version != checked:
            try:
                if (marks := self._marks.in_force(camera)) != known:
                    old = {mark.mark for mark in known}
                    for mark in marks:
                        if self._may_write and mark.mark not in old and (record := recall(mark)):
                            self._marks.add_samples(mark.mark, [Embedding(self._space.name, record.packed())])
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
        return Lessons(self._space, dict(loaders))

    def _load(self, marks: list[Mark]) -> list[Marked]:
        assert self._marks is not None
        try:
            return [marked(self._space, mark, self._marks.samples(mark.mark)) for mark in marks]
        except SensorError as error:
            self._complain(error)
            return []

    def _complain(self, error: SensorError) -> None:
        if str(error) != self._problem:
            log.warning("marks are not applied: %s", error)
        self._problem = str(error)
