"""Measures blur from the pictures alone."""

import cv2
import numpy as np

BLURRED, SHARP = 0.25, 0.5  # of its detail, that a part has at most, or at least


def detail_kept(picture, original, boxes):
    """For each box, the share of the original's fine detail that the picture has too: 1 in a copy, 0 without any."""
    height, width = picture.shape[:2]
    shown, true = _detail(picture), _detail(cv2.resize(original, (width, height), interpolation=cv2.INTER_AREA))
    shares = []
    for box in boxes:
        x0, y0, x1, y1 = np.rint(np.clip(box, 0, 1) * (width, height, width, height)).astype(int)
        part = np.s_[y0:y1, x0:x1]
        shares.append(float((shown[part] * true[part]).sum() / max(np.square(true[part]).sum(), 1e-6)))
    return shares


def _detail(picture):
    grey = cv2.cvtColor(np.ascontiguousarray(picture), cv2.COLOR_RGB2GRAY).astype(np.float32)
    return cv2.GaussianBlur(grey, (0, 0), 0.7) - cv2.GaussianBlur(grey, (0, 0), 1.5)
