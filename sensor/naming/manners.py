"""Manners of moving, and how well a measured movement fits each. A fit is a log of odds."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensor.core.steps import Vector

MANNERS = (
    *("still", "lying", "gentle", "steady", "riding", "running", "vigorous"),
    *("lowering", "falling", "rising", "climbing"),
)
USUAL_MOVEMENT = 0.0, 0.2, 0.0, 0.45, 0.2  # stands in for what cannot be told


def actor_fit(movement: NDArray[Any]) -> Vector:
    """For rows of `actors.trail.Movement`. People walk at 0.4 to 0.9 of their height a second, and jog from 1.1."""
    drop, pace, plunge, wide, flailing = movement.astype(np.float32).T
    log_pace = np.log(np.maximum(pace, 1e-3))

    def ramp(measure: Vector, low: float, high: float, start: float, end: float, unknown: float = 0) -> NDArray[Any]:
        return np.where(np.isnan(measure), unknown, np.interp(measure, (low, high), (start, end)))

    def by_pace(slow: float, fast: float, start: float, end: float, unknown: float = 0) -> NDArray[Any]:
        return ramp(log_pace, math.log(slow), math.log(fast), start, end, unknown)

    sudden = np.minimum(drop, plunge)
    staying = by_pace(0.15, 0.6, 0, -3)
    fits = {
        "still": staying,
        "lying": staying + ramp(wide, 0.6, 1.2, -7, 0.5, unknown=-1.5),
        "gentle": staying / 2,
        "steady": by_pace(0.06, 0.3, -2, 0.5) + by_pace(1.0, 1.5, 0, -3),
        "riding": by_pace(0.15, 0.7, -4, 0.5),
        "running": by_pace(0.8, 1.25, -3.5, 3.5, unknown=-1),
        "vigorous": by_pace(0.05, 0.3, -1.5, 0),
        "lowering": ramp(drop, 0.05, 0.2, -4, 2) + ramp(plunge, 0.35, 0.55, 0, -2),
        # Down, fast, no longer upright, and not walking on. A box that jumps from one person to another stays narrow,
        # and one that the detector draws anew around someone seated has no change in its pixels.
        "falling": ramp(sudden, 0.12, 0.3, -9, 0)
        + ramp(sudden, 0.3, 0.55, 0, 2.8)
        + by_pace(0.6, 0.9, 0, -2.5)
        + ramp(wide, 0.5, 1.0, -6, 0, unknown=-5.5)
        + ramp(flailing, 0.02, 0.1, -4, 0),
        "rising": ramp(-drop, 0.05, 0.2, -4, 2),
        "climbing": by_pace(0.3, 0.7, -1, -4),
    }
    return np.stack([fits[manner] for manner in MANNERS], axis=-1, dtype=np.float32)


def struggle_fit(movement: NDArray[Any]) -> Vector:
    """For what two do vigorously. They thrash about in one place, with their limbs out.

    Those who only pass each other go somewhere, and those in a queue stand straight.
    """
    _, pace, _, wide, flailing = np.where(np.isnan(movement), USUAL_MOVEMENT, movement).T
    fit = np.interp(flailing, (0.08, 0.28), (-2.5, 0.5)) + np.interp(pace, (0.3, 0.7), (0, -3))
    return np.asarray(fit + np.interp(wide, (0.3, 0.55), (-1.3, 0.2)), np.float32)
