"""Has searches done by a process of their own, so that the daemon never holds the text model."""

from dataclasses import dataclass

from sensor.config.phrases import Phrase
from sensor.config.settings import Settings
from sensor.core.events import Event
from sensor.core.steps import Box
from sensor.storage.past import Selection
from sensor.web.consultant import Consultant


@dataclass(frozen=True)
class Question:
    settings: Settings
    phrase: Phrase
    chosen: Selection
    limit: int


@dataclass(frozen=True)
class Answer:
    hits: list[tuple[Event, float, str | None, Box | None]]  # as `naming.search.Hit`, which the daemon must not import
    threshold: float  # that the phrase has, unless it is given its own


class Searcher(Consultant[Question, Answer]):
    module, job = "sensor.web.search_process", "search"
