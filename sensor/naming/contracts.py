"""What a labeler consists of. To add one, write an encoder, choose a scorer, and list a `Labeler` in the registry."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from sensor.actors.kinds import Kind
from sensor.config.phrases import Phrases
from sensor.config.settings import Settings
from sensor.core.steps import Vector
from sensor.inference.cards import Card
from sensor.naming.cues.switches import Needs
from sensor.naming.observations import Observations
from sensor.naming.subjects import Subject

GENERAL_SCORE = 0.95  # of a phrase that names only a kind, such as "a person": the tracker has settled that

Screen = Callable[[Vector], bool]


def always(_: Vector) -> bool:
    """The screen that lets every model run."""
    return True


class Encoder(Protocol):
    """A model of pictures. It knows nothing of phrases."""

    provider: str  # what it runs on, for the log

    def observe(self, subject: Subject, is_promising: Screen) -> Vector:
        """Returns one vector for the subject's picture and frames, in the form that its scorer takes.

        An encoder with a cheap model and a dear one runs the dear one only if the cheap one's vector `is_promising`.
        """


class Scorer(ABC):
    """Compares observations with phrases. It needs no model of pictures, so search and previews use it too."""

    name: str  # is stored with each record, since vectors compare only within one scorer; it begins "LABELER/"
    dtype: np.dtype[Any]  # of an observation: `FIELDS`, and the fields that hold the encoder's vector
    places: Vector | None = None  # orthonormal rows that span what its vectors say about the setting, if it knows
    centre: Vector | None = None  # the mean of unrelated pictures, as wide as `places`
    names_states = False  # its encoder's vectors compare by their cosine, with each other and with `embed_phrases`

    @abstractmethod
    def prepare(self, phrases: Phrases) -> Needs:
        """Does the slow work ahead of time, and refuses a phrase that it cannot understand."""

    @abstractmethod
    def fill(self, observation: Observations, vector: Vector) -> None:
        """Puts an encoder's vector into a table of one row, whose other fields are set."""

    @abstractmethod
    def score(self, observations: Observations, phrases: Phrases, rough: bool = False) -> Vector:
        """Returns observations × phrases, from 0 to 1. No score depends on another observation or another phrase.

        Rough scores may be far quicker, and need only be in nearly the same order.
        """

    def fill_portrait(self, observation: Observations, vector: Vector) -> None:
        """Adds the vector of the subject's portrait. Only a scorer that switches on `ATTIRE` is given one."""
        raise NotImplementedError

    def embed_phrases(self, phrases: Sequence[str]) -> Vector:
        """Returns a unit vector for each phrase of a state. Only a scorer that `names_states` is asked."""
        raise NotImplementedError

    def vectors(self, observations: Observations) -> Vector | None:
        """Returns the vectors that `fill` took, if they can be averaged and compared. Marks need that."""
        return None

    def kind_of(self, vector: Vector) -> Kind | None:
        """Returns what kind of actor a vector shows, if the scorer can tell kinds apart."""
        return None

    def objects(self, observations: Observations, phrases: Phrases, index: int) -> list[str] | None:
        """Returns the objects that add most to the score of one phrase, if the scorer goes by objects."""
        return None


@dataclass(frozen=True)
class Labeler:
    """An entry of the registry. Making one must load no model, since every process reads it."""

    open_encoder: Callable[[Settings], Encoder]
    open_scorer: Callable[[Settings], Scorer]
    threshold: float = 0.3  # for phrases that have none of their own
    # How many frames of a moving subject its encoder takes, up to `history.RECENT_FRAMES`. With 1, it gets none.
    frames: Callable[[Settings], int] = lambda _: 1
    cards: Callable[[Settings], list[Card]] = lambda _: []  # the models to pull before it is opened
    # Loads ahead of time what would stop every thread of the process if it were loaded for a new phrase.
    warm_up: Callable[[Settings], None] = lambda _: None
    # It names every proposal by its whole view too, and sees all of a proposal's pictures as one subject.
    averages_view: bool = False
    reuses_backbone: Callable[[Settings], bool] = lambda _: False  # its vectors are the backbone's object scores
