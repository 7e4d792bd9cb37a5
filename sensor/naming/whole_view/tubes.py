"""Tubes: the boxes that the tracker gave one figure during a proposal or a clip."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sensor.actors import boxes
from sensor.actors.boxes import Corners
from sensor.core.steps import Box
from sensor.naming.whole_view.figures import Figure
from sensor.naming.whole_view.flow import Stir

Rows = NDArray[np.float64]

SAME_TUBE = 0.5  # the mean overlap above which the weaker of two is suppressed
MIN_SUPPORT = 0.05  # of all the movement; a figure with less gets no tube
THING_WEIGHT = 0.3  # of its weight, that is left to a horse under its rider or a door that swings


@dataclass(frozen=True)
class Trace:
    """What is remembered of a step once its picture is gone."""

    time: float
    seconds: float  # since the one before; 0 if motion was not measured
    aspect: float  # the picture's width over its height
    figures: dict[Hashable, tuple[Figure, Stir]]
    change: tuple[Figure, Stir] | None = None  # all that moved, as one figure
    amount: float = 0.0  # of change
    camera_moved: bool = False


@dataclass(frozen=True)
class Tube:
    rows: Rows  # t, x0, y0, x1, y1
    support: float  # its share of all the movement
    weight: float = 1.0  # its claim to be the one whom the view is about
    size: float = 1.0  # its longer side, in picture heights
    fixed_camera: bool = True
    id: Hashable = None  # its figure's

    def boxes_at(self, times: Rows) -> Corners:
        return np.stack([np.interp(times, self.rows[:, 0], side) for side in self.rows[:, 1:].T], axis=-1)

    def box_at(self, time: float) -> Box:
        x0, y0, x1, y1 = self.boxes_at(np.array(time)).tolist()
        return x0, y0, x1, y1


def tubes_of(traces: Sequence[Trace], limit: int) -> list[Tube]:
    """Returns tubes, weightiest first. If the tracker follows nothing that moves, one is around all that does."""
    paths: defaultdict[Hashable, list[tuple[Trace, Figure, Stir]]] = defaultdict(list)
    for trace in traces:
        for figure, stir in trace.figures.values():
            paths[figure.id].append((trace, figure, stir))
    if not (amount := sum(trace.amount for trace in traces)):
        return []
    moving = [path for path in paths.values() if sum(stir.amount for *_, stir in path) >= MIN_SUPPORT * amount]
    moving = moving or [[(trace, *trace.change) for trace in traces if trace.change]]
    return sorted((_tube(path, amount) for path in moving), key=lambda tube: -tube.weight)[:limit]


def suppress(tubes: Sequence[Tube], scores: Sequence[float]) -> list[int]:
    """Returns the indices of the tubes that non-maximum suppression leaves, best first."""
    kept: list[int] = []
    for index in sorted(range(len(tubes)), key=lambda index: -scores[index]):
        times, corners = tubes[index].rows[:, 0], tubes[index].rows[:, 1:]
        if all(boxes.overlap(corners, tubes[other].boxes_at(times)).mean() <= SAME_TUBE for other in kept):
            kept.append(index)
    return kept


def _tube(path: Sequence[tuple[Trace, Figure, Stir]], amount: float) -> Tube:
    rows = np.array([(trace.time, *figure.box) for trace, figure, _ in path])
    sides = boxes.size(rows[:, 1:]) * [path[0][0].aspect, 1]
    support = min(sum(stir.amount for *_, stir in path) / amount, 1.0)
    personhood = float(np.mean([figure.sureness * (figure.kind == "person") for _, figure, _ in path]))
    return Tube(
        rows,
        support,
        weight=support * max(personhood**2, THING_WEIGHT),
        size=max(float(np.percentile(sides.max(axis=1), 75)), 0.01),
        fixed_camera=sum(trace.camera_moved for trace, *_ in path) < len(path) / 2,
        id=path[0][1].id,
    )
