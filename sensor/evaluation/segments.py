"""Defines a segment of time, and measures how segments overlap."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
MATCH_TIOU = 0.5


@dataclass(frozen=True, slots=True)
class Segment:
    start: float
    end: float
    score: float = 1.0
    label: str | None = None
    nearest: str | None = None  # the first-ranked phrase, whether or not it passed its threshold
    started_at: float | None = None  # when the sensor reported each end
    closed_at: float | None = None
    actions: tuple[str, ...] = ()  # every phrase that passed, of which `label` is the best


ByVideo = dict[str, list[Segment]]


def overlaps(rows: Sequence[Segment], columns: Sequence[Segment]) -> Floats:
    """Returns the seconds that each pair shares."""
    a, b = _bounds(rows)[:, None], _bounds(columns)[None]
    shared: Floats = np.minimum(a[..., 1], b[..., 1]) - np.maximum(a[..., 0], b[..., 0])
    return shared.clip(0)


def tious(rows: Sequence[Segment], columns: Sequence[Segment]) -> Floats:
    """Returns each pair's temporal intersection over union."""
    shared = overlaps(rows, columns)
    union = np.diff(_bounds(rows)) + np.diff(_bounds(columns)).T - shared
    return np.divide(shared, union, out=np.zeros_like(shared), where=union > 0)


def match(truth: Sequence[Segment], found: Sequence[Segment], named: bool = False) -> list[tuple[Segment, Segment]]:
    """Pairs true and found segments one to one, taking the best overlap first."""
    table = tious(truth, found)
    pairs: dict[int, int] = {}
    for row, column in sorted(np.argwhere(table >= MATCH_TIOU).tolist(), key=lambda pair: -table[*pair]):
        if row not in pairs and column not in pairs.values() and (not named or truth[row].label == found[column].label):
            pairs[row] = column
    return [(truth[row], found[column]) for row, column in pairs.items()]


def shares_covered(segments: Sequence[Segment], cover: Sequence[Segment]) -> Floats:
    """Returns how much of each segment lies inside any of `cover`, from 0 to 1."""
    merged: list[Segment] = []
    for part in sorted(cover, key=lambda part: part.start):
        if merged and part.start <= merged[-1].end:
            merged[-1] = Segment(merged[-1].start, max(merged[-1].end, part.end))
        else:
            merged.append(part)
    shares: Floats = overlaps(segments, merged).sum(axis=1) / np.diff(_bounds(segments)).ravel().clip(1e-9)
    return shares


def _bounds(segments: Sequence[Segment]) -> Floats:
    return np.array([(segment.start, segment.end) for segment in segments], np.float64).reshape(-1, 2)
