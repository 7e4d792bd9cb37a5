"""How the camera itself has moved between two pictures."""

import cv2
import numpy as np

from sensor.actors import boxes, grid
from sensor.actors.boxes import Corners
from sensor.core.steps import Picture

SIZE = np.array([320, 180])  # pixels, at which the POINTS are followed
POINTS = np.stack(np.meshgrid(np.linspace(12, 308, 12), np.linspace(10, 170, 8)), -1).reshape(-1, 2).astype(np.float32)
MIN_POINTS = 12  # of the 96, that must agree on one movement
STEADY_PIXELS = 0.35  # a smaller mean shift is noise
AGREEING_PIXELS = 2  # a point that ends further from where the camera takes it has moved by itself
OWN_LEVELS = 20  # by which a cell must change beyond what the camera explains


def camera_motion(before: Picture, after: Picture, occupied: grid.Mask) -> Corners | None:
    """The affine map from places in the one to the other, as fractions. None if it stood still, or nothing fits."""
    old, new = (
        cv2.resize(grid.grey(picture), SIZE.tolist(), interpolation=cv2.INTER_AREA) for picture in (before, after)
    )
    x, y = (POINTS / SIZE * (grid.WIDTH, grid.HEIGHT)).astype(int).T
    free = ~occupied[y, x]
    points = POINTS[free] if free.sum() >= 2 * MIN_POINTS else POINTS
    ends, found, _ = cv2.calcOpticalFlowPyrLK(old, new, points, points.copy(), winSize=(15, 15), maxLevel=3)
    points, ends = points[found.ravel() > 0], ends[found.ravel() > 0]
    if len(points) < MIN_POINTS:
        return None
    moved, agreeing = cv2.estimateAffinePartial2D(points, ends, ransacReprojThreshold=AGREEING_PIXELS)
    if moved is None or agreeing.sum() < MIN_POINTS:
        return None
    if np.abs(cv2.transform(POINTS[None], moved) - POINTS).mean() < STEADY_PIXELS:
        return None
    return np.asarray(moved * [*SIZE, 1] / SIZE[:, None])


def own_motion(before: Picture, after: Picture, camera: Corners | None) -> grid.Mask:
    """The cells that have changed although the camera's movement is taken out."""
    old, new = grid.shrink(before), grid.shrink(after)
    if camera is not None:
        sides = grid.SIDES[:2]
        to_cells = camera * sides[:, None] / [*sides, 1]
        old = cv2.warpAffine(old, to_cells, sides.tolist(), new.copy(), borderMode=cv2.BORDER_TRANSPARENT)
    return np.asarray(grid.excess_over(new, old) > OWN_LEVELS)


def carried(box: Corners, camera: Corners | None) -> Corners:
    """Where something that kept still is now."""
    if camera is None:
        return box
    middle, half = boxes.centre(box), boxes.size(box) / 2
    middle, half = camera[:, :2] @ middle + camera[:, 2], half * np.diag(camera)
    return np.concatenate([middle - half, middle + half])
