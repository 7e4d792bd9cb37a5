"""A single box takes a way of its own, which must lead to the same."""

import numpy as np
import pytest

from sensor.actors import boxes


@pytest.mark.parametrize("measure", [boxes.shared, boxes.inside, boxes.overlap])
def test_one_box_gives_what_it_gives_among_many(measure):
    random = np.random.default_rng(0)
    corners = random.uniform(-0.2, 1, (30, 2))
    many = np.hstack([corners, corners + random.uniform(-0.05, 0.6, (30, 2))])  # some are inside out
    one_by_one = np.array([[measure(first, second) for second in many] for first in many])
    assert one_by_one.any() and np.array_equal(one_by_one, measure(many[:, None], many))
