"""The pictures and phrases that a state was taught with, in the form in which they are compared."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from sensor.config.states import StateSettings
from sensor.config.zones import Polygon
from sensor.core.steps import Picture, Vector
from sensor.naming.states.pattern import ExamplePattern

Embed = Callable[[Picture], Vector]


@dataclass(eq=False)
class ExamplePicture:
    """A file does not say whether it is the camera's whole picture or a crop of the zone, so it is read as both."""

    pictures: list[Picture]  # the zone's part of it, and all of it unless the console took it
    patterns: list[ExamplePattern]
    _vectors: Vector | None = None

    def vectors(self, embed: Embed) -> Vector:
        """Returns the encoder's vectors. Most states never need them, so they are computed at the first call."""
        if self._vectors is None:
            self._vectors = np.stack([embed(picture) for picture in self.pictures])
        return self._vectors


@dataclass(frozen=True)
class TaughtState:
    """What is known of one state. It equals another that was taught the same."""

    settings: StateSettings
    polygon: Polygon | None  # None while its zone is missing
    pictures: dict[str, list[ExamplePicture]] = field(default_factory=dict)  # of the values that have any
    phrases: dict[str, Vector] = field(default_factory=dict, compare=False)  # the same, with a row for each phrase
