"""SVC-UAP as published: grow a segment block by block, until an SVC can tell the next block from it."""

import math

import numpy as np

from sensor.actors.sight import SceneSummary
from sensor.config.proposals import PaperSettings
from sensor.config.settings import Settings
from sensor.core.steps import Picture, Vector
from sensor.proposals.proposer import CancelDecision, CloseDecision, Decision, Interest, StartDecision
from sensor.proposals.rank_pooling import shuffle_distance
from sensor.proposals.svc import training_error

CHANCE_ERROR = 0.5  # scores an end that no test found


class PaperProposer:
    is_sure = True

    def __init__(self, settings: PaperSettings) -> None:
        self._settings = settings
        self._rows: list[Vector] = []
        self._spans: list[tuple[float, float]] = []

    def configure(self, settings: Settings, camera: str) -> None:
        """The published method has no zones and no sensitivity."""

    def look(self, time: float, picture: Picture, sight: SceneSummary) -> Interest:
        return Interest()

    def push(self, start: float, end: float, feature: Vector | None) -> list[Decision]:
        assert feature is not None
        self._rows.append(feature)
        self._spans.append((start, end))
        if len(self._rows) == 1:
            return [StartDecision(start)]
        settings = self._settings
        old = len(self._rows) - settings.block
        if old <= 0 or old % settings.block:
            return []
        rows = np.stack(self._rows)
        error = training_error(rows[:old], rows[old:], settings.kernel, settings.c)
        # Up to a block less one step can follow before the next test, or the end of the stream.
        longest = end - self._spans[0][0] + (settings.block - 1) * (end - start)
        if error >= settings.alpha and longest <= settings.max_seconds:
            return []
        return [self._end_segment(old, error), StartDecision(self._spans[0][0])]

    def flush(self) -> list[Decision]:
        return [self._end_segment(len(self._rows), CHANCE_ERROR)] if self._rows else []

    def _end_segment(self, length: int, error: float) -> Decision:
        rows, start, end = np.stack(self._rows[:length]), self._spans[0][0], self._spans[length - 1][1]
        del self._rows[:length], self._spans[:length]
        if self._settings.rank_threshold and shuffle_distance(rows) < self._settings.rank_threshold:
            return CancelDecision(start, end)
        return CloseDecision(start, end, math.exp(-error))
