"""The parts of a picture that the detector can look at. A smaller one shows distant actors larger."""

import itertools
from functools import lru_cache

from sensor.core.steps import Box

WHOLE: Box = (0.0, 0.0, 1.0, 1.0)
ZOOMS = 0.5, 0.7  # a window's height, of the picture's; pictures have no detail left for smaller ones
INPUT_ASPECT = 1.5  # the width over the height of a detector's input, more or less
WIDE_ASPECT = 1.2  # a wider picture is near enough to that for its windows to keep its shape


@lru_cache(maxsize=16)
def windows(aspect: float) -> list[Box]:
    """The smallest first. Those of one size overlap by half or more."""
    found = []
    for down in ZOOMS:
        across = down if aspect > WIDE_ASPECT else min(1.0, down * INPUT_ASPECT / aspect)
        for x, y in itertools.product((0.5, 0, 1), repeat=2):
            left, top = x * (1 - across), y * (1 - down)
            found.append((left, top, left + across, top + down))
    return [*dict.fromkeys(found), WHOLE]
