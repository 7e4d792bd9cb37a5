"""What a proposer is: it takes a camera's steps in order, and returns what has become certain."""

from dataclasses import dataclass
from typing import Protocol

from sensor.actors.sight import SceneSummary
from sensor.config.settings import Settings
from sensor.core.steps import Box, Picture, Vector


@dataclass(frozen=True)
class StartDecision:
    start: float
    zones: tuple[str, ...] = ()


@dataclass(frozen=True)
class CloseDecision:
    start: float
    end: float
    score: float
    zones: tuple[str, ...] = ()


@dataclass(frozen=True)
class CancelDecision:
    start: float
    end: float


# Each StartDecision is followed by one CloseDecision or CancelDecision before the next. An episode lasts as long as
# each proposal starts where the last one closed, in the same list of decisions.
Decision = StartDecision | CloseDecision | CancelDecision


@dataclass(frozen=True)
class Interest:
    """What the picture alone says about a step."""

    needs_feature: bool = True  # if not, the backbone is spared
    box: Box | None = None  # around what differs from the empty scene, where that is known
    present: bool = True  # if not, the scene is empty, and its motion is not worth measuring
    zones: frozenset[str] = frozenset()  # that are touched now


class Proposer(Protocol):
    @property
    def is_sure(self) -> bool:
        """The open proposal has shown enough to be named."""

    def look(self, time: float, picture: Picture, sight: SceneSummary) -> Interest:
        """Called before `push` for each step of video, and never for stored features."""

    def push(self, start: float, end: float, feature: Vector | None) -> list[Decision]:
        """`feature` is None if `look` did not ask for one."""

    def flush(self) -> list[Decision]:
        """Ends the open proposal at a break in the stream. What was learnt of the camera is kept."""

    def configure(self, settings: Settings, camera: str) -> None:
        """Takes up a new sensitivity between two steps, and keeps what was learnt."""
