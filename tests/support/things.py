"""Footage in which a thing is left and taken, cut together from the `sofa` camera."""

import numpy as np

from tests.support.video import read_pictures

FPS = 25
BAG = 0.43, 0.58  # its centre, where it lies


def sofa_scenes(data):
    """Returns the visit in which a man leaves a bag, and a second each of the room with the bag and without it."""
    visit = read_pictures(data / "cameras" / "sofa.mp4")
    cut, sitting = round(0.8 * visit[0].shape[1]), visit[6 * FPS : 7 * FPS]

    def without_him(at_the_side):
        return [np.hstack([at_the_side[n % len(at_the_side)][:, :cut], sitting[n][:, cut:]]) for n in range(FPS)]

    return visit, without_him(visit[-8:]), without_him(visit[:6])
