"""How well the motion measured in a whole view fits each manner of moving. A fit is a log of odds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensor.core.steps import Vector
from sensor.naming.manners import MANNERS

DROP = 0.09  # body lengths; where a descent starts to count for the actions that need one
DROP_WEIGHT = 30.0  # of fit, for each body length beyond that
DROP_LIMITS = -4.0, 2.5  # of fit, so that the picture still has a say
GOING_PACE = 0.1  # body lengths a second; between staying and going
VIGOROUS_PACE = 0.2  # between going and rushing


def view_fit(drop: NDArray[Any], pace: NDArray[Any]) -> Vector:
    """Along a new last axis."""
    down, up = (np.clip(DROP_WEIGHT * (way - DROP), *DROP_LIMITS) for way in (drop, -drop))
    haste = np.nan_to_num(np.log(np.clip(pace / GOING_PACE, 1 / 4, 4)))
    staying, going = np.minimum(-haste, 0), np.minimum(haste, 0)
    rushing = np.nan_to_num(np.log(np.clip(pace / VIGOROUS_PACE, 1 / 8, 2)))
    fits = {"still": staying, "lying": staying, "gentle": np.zeros_like(haste), "steady": going, "riding": going}
    fits |= {"running": rushing, "vigorous": rushing, "lowering": down, "falling": down, "rising": up, "climbing": up}
    return np.stack([fits[manner] for manner in MANNERS], axis=-1, dtype=np.float32)
