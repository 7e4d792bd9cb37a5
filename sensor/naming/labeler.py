"""What a labeler is: it takes a proposal's evidence, and scores the user's phrases."""

from dataclasses import dataclass, field
from typing import Literal, Protocol

from sensor.actors.kinds import Kind
from sensor.config.phrases import Phrases
from sensor.core.steps import Box, Picture, Vector
from sensor.naming.evidence import Evidence
from sensor.naming.looks import Looks
from sensor.naming.scoring import Space
from sensor.naming.surroundings import Surroundings


@dataclass(frozen=True)
class Request:
    evidence: Evidence
    phrases: Phrases
    stage: Literal["open", "closed", "clip"] = "clip"  # a whole clip gets every view, and leaves no record
    proposal: str = ""
    span: tuple[float, float] = (0.0, 0.0)
    surroundings: Surroundings | None = None
    hurry: bool = False  # work is piling up: look at as few pictures as will do


@dataclass(frozen=True)
class Naming:
    scores: Vector  # one for each phrase
    box: Box | None = None
    record: bytes | None = None  # for later searches, and for marks
    objects: dict[int, list[str]] = field(default_factory=dict)  # those behind a phrase, by its index


class Labeler(Protocol):
    provider: str

    @property
    def space(self) -> Space: ...

    def objects_in(self, picture: Picture) -> Vector | None:
        """For a step that no backbone has seen; None from a labeler with no use for them."""

    def look(self, picture: Picture, look: Looks, surroundings: Surroundings | None) -> Kind | None:
        """Puts what it sees of an actor into the look, and says what that seems to be, if it can tell."""

    def name(self, request: Request) -> Naming: ...
