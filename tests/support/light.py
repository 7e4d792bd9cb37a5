"""Changes of light, which can be laid over any picture."""

import cv2
import numpy as np


def _gain(picture, shape, blur, colour):
    """Multiplies the part that `shape` paints by `colour`. `blur` is a share of the picture's width."""
    height, width = picture.shape[:2]
    part = cv2.fillPoly(np.zeros((height, width), np.float32), [np.int32(np.array(shape) * (width, height))], 1)
    part = cv2.blur(part, (max(1, round(blur * width)),) * 2)
    return picture * (1 + part[..., None] * (np.float32(colour) - 1))


def switch(picture):
    return picture * np.float32([0.5, 0.45, 0.35])


def sun(picture):
    return _gain(picture, [(0.45, 0.55), (0.62, 0.52), (0.72, 0.8), (0.52, 0.85)], 0.006, (1.6, 1.5, 1.3))


def lamp(picture):
    return _gain(picture, [(0.15, 0.35), (0.4, 0.35), (0.4, 0.7), (0.15, 0.7)], 0.15, (1.7, 1.5, 1.1))


def shadow(picture):
    return _gain(picture, [(0.2, 0.45), (0.42, 0.4), (0.5, 0.62), (0.25, 0.7)], 0.01, (0.5, 0.52, 0.6))


def night_mode(picture):
    """Materials change their brightness, and the camera's own lamp lights the middle most."""
    across = np.linspace(-1, 1, picture.shape[1], dtype=np.float32)
    return np.dstack([(picture @ np.float32([0.7, 0.1, 0.2])) * (0.9 - 0.4 * across**2)] * 3)


LIGHTS = {light.__name__: light for light in (switch, sun, lamp, shadow, night_mode)}
