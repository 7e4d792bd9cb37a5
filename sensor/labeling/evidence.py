"""The bounded sample of pictures that an open proposal keeps for its labeler."""

from dataclasses import dataclass

import numpy as np

from sensor.steps import Box, Picture, Vector

KEPT_MOMENTS = 24
RECENT_MOMENTS = 8  # never thinned, because a boundary may still fall among them
PICTURES_PER_PROPOSAL = 4


@dataclass(frozen=True)
class Moment:
    time: float
    picture: Picture
    box: Box | None = None
    objects: Vector | None = None


@dataclass(frozen=True)
class Evidence:
    moments: list[Moment]


class EvidenceKeeper:
    """Holds the last steps in full, and older ones ever more thinly."""

    def __init__(self) -> None:
        self._moments: list[Moment] = []

    def push(self, moment: Moment) -> None:
        self._moments.append(moment)
        if len(self._moments) > KEPT_MOMENTS:
            older = np.array([kept.time for kept in self._moments[:-RECENT_MOMENTS]])
            del self._moments[1 + int(np.argmin(older[2:] - older[:-2]))]

    def forget_before(self, time: float | None) -> None:
        """With None no proposal is open, and only what one could still be dated back to is kept."""
        if time is None:
            del self._moments[:-RECENT_MOMENTS]
        else:
            self._moments = [moment for moment in self._moments if moment.time >= time]

    def between(self, start: float, end: float) -> Evidence:
        inside = [moment for moment in self._moments if start <= moment.time <= end]
        if not inside:
            return Evidence([])
        wanted = start + (end - start) * (np.arange(PICTURES_PER_PROPOSAL) + 0.5) / PICTURES_PER_PROPOSAL
        times = np.array([moment.time for moment in inside])
        return Evidence([inside[index] for index in np.unique(np.abs(times - wanted[:, None]).argmin(axis=1))])
