"""Says what a picture shows, as far as proposals depend on it."""

import math
from dataclasses import dataclass

from sensor.core.steps import Box


@dataclass(frozen=True)
class SceneSummary:
    present: bool = False
    moving: bool = False
    box: Box | None = None  # around all that is present
    zones: frozenset[str] = frozenset()
    since: float = math.inf  # when the first of them showed
    sure: bool = False  # one of them is an actor, and so no passing flicker
    action_age: float | None = None  # an actor's cues show that a new action began so many seconds ago
    busy: bool = False  # more than a few actors move
    starved: bool = False  # other cameras leave it little of the models' time
    camera_moves: bool = False  # or shows another place
    settled: bool = False  # what was there has become part of the scene
    fresh: bool = True  # if not, the picture came too soon to be looked at, and this is the last one's
