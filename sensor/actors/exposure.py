"""The models learnt from well-exposed photographs, so a dim picture is brightened for them."""

import cv2
import numpy as np

from sensor.core.arrays import quantile
from sensor.core.steps import Picture

DIM_LEVEL = 130  # of 255; a picture whose highlights are darker is brightened
BRIGHT_LEVEL = 210  # to which they are raised
MAX_GAIN = 4.0  # more would show mostly noise


def gain_for(picture: Picture) -> float:
    highlights = quantile(picture[::8, ::8], 0.99)
    return min(BRIGHT_LEVEL / max(highlights, 1), MAX_GAIN) if highlights < DIM_LEVEL else 1.0


def brightened(picture: Picture, gain: float) -> Picture:
    return picture if gain == 1 else np.asarray(cv2.convertScaleAbs(picture, alpha=gain), np.uint8)
