"""Draws what can be done to a camera, and what only looks like it, onto pictures of a scene.

Each act takes the scene as floats, the seconds since the act began, and another scene. It returns what the lens sees.
"""

import functools

import cv2
import numpy as np

WIDTH, HEIGHT = 320, 180
X, Y = (each[..., None].astype(np.float32) for each in np.meshgrid(np.linspace(0, 1, WIDTH), np.linspace(0, 1, HEIGHT)))
SPOT = np.exp(-3 * ((X - 0.5) ** 2 + (Y - 0.6) ** 2))  # as a lamp beside the lens lights a scene
ZOOM = 1.35  # leaves a margin of the footage into which the camera can turn
ACT_SECONDS = 1.5


def film(scene, act, seconds, other=None, seed=0):
    """Returns the camera's picture, with noise and a burnt-in clock. Before its act, `seconds` is negative."""
    seen = act(scene.astype(np.float32), seconds, other)
    gain = np.interp(seen.mean(), (10, 60), (4, 1.5))  # a camera amplifies a dark picture, and its noise
    grain = np.roll(_grain(), (seed * 7919 + round(seconds * 30) ** 2 * 31) % _grain().size)
    picture = np.clip(seen + np.float32(gain) * grain, 0, 255).astype(np.uint8)
    return cv2.putText(picture, f"2026-03-01 18:30:{int(seconds) % 60:02}", (6, 14), 0, 0.4, (255, 255, 255))


def aimed(scene, right=0.0, down=0.0, degrees=0.0):
    """Returns the view of a camera that has turned by so much of its own picture."""
    height, width = scene.shape[:2]
    turn = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), degrees, ZOOM)
    turn[:, 2] -= (right - 0.1) * WIDTH, down * HEIGHT
    turn[:, :2] *= WIDTH / width, HEIGHT / height
    return cv2.warpAffine(scene, turn, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT)


@functools.cache
def _grain():
    return np.random.default_rng(0).standard_normal((HEIGHT, WIDTH, 1), np.float32)


@functools.cache
def _blotches(pixels, seed=1):
    field = cv2.GaussianBlur(np.random.default_rng(seed).standard_normal((HEIGHT, WIDTH), np.float32), (0, 0), pixels)
    return (field / field.std())[..., None]


def _colour(*levels):
    return np.array(levels, np.float32)


def _done(seconds, takes=ACT_SECONDS):
    return min(max(seconds / takes, 0.0), 1.0)


def _behind(scene, cover, seconds):
    return np.where(_done(seconds) * 1.01 > X, cover, aimed(scene))


def _out_of_focus(picture, share):
    return cv2.GaussianBlur(picture, (0, 0), share * WIDTH) if share else picture


def untouched(scene, seconds, other):
    return aimed(scene)


def tape(scene, seconds, other):
    return _behind(scene, _colour(3, 3, 3), seconds)


def noisy_cover(scene, seconds, other):
    grain = np.roll(_blotches(0.8), round(seconds * 30) ** 2 * 17)
    return _behind(scene, _colour(26, 22, 30) + 8 * grain, seconds)


def paper(scene, seconds, other):
    return _behind(scene, _colour(215, 210, 195) * (0.6 + 0.4 * SPOT) + 3 * _blotches(4), seconds)


def hand(scene, seconds, other):
    fingers = np.abs(np.sin(9 * X + 3 * Y + 0.4 * np.sin(1.3 * seconds)))
    return _behind(scene, _out_of_focus(_colour(190, 105, 85) * (0.35 + 0.65 * fingers) * SPOT, 0.015), seconds)


def cloth(scene, seconds, other):
    weave = np.sin(150 * X + 2 * _blotches(20)) + np.sin(90 * Y)
    return _behind(scene, _colour(70, 85, 130) * (1 + 0.12 * weave + 0.15 * _blotches(18, 2)), seconds)


def spray(scene, seconds, other):
    done = _done(seconds, 4)
    paint = np.clip(done * (0.92 + 0.1 * _blotches(6)), 0, 1)
    return (1 - paint) * _out_of_focus(aimed(scene), 0.02 * done) + paint * _colour(110, 30, 30)


def defocus(scene, seconds, other):
    return _out_of_focus(aimed(scene), 0.01 * _done(seconds))


def grease(scene, seconds, other):
    return _out_of_focus(aimed(scene), 0.03 * _done(seconds)) * (1 - 0.3 * _done(seconds)) + 40 * _done(seconds)


def turned_away(scene, seconds, other):
    return aimed(other.astype(np.float32)) if _done(seconds) == 1 else aimed(scene, _done(seconds))


def turned_a_fifth(scene, seconds, other):
    return aimed(scene, 0.2 * _done(seconds))


def tilted(scene, seconds, other):
    return aimed(scene, 0, 0.2 * _done(seconds, 3))


def twisted(scene, seconds, other):
    return aimed(scene, degrees=25 * _done(seconds))


def night_mode(scene, seconds, other):
    """Infrared shows leaves and dark cloth bright, lights what is near, and is a little out of focus."""
    if seconds < 0:
        return aimed(scene)
    grey = np.clip(aimed(scene) @ _colour(-0.2, 1.5, -0.4), 0, 255)
    lit = _out_of_focus(255 * (grey / 255) ** 0.7, 0.003)[..., None] * SPOT**2
    return np.repeat(lit, 3, axis=2) * (seconds > 1)  # it is black while the filter swings


def _unlit(scene):
    return aimed(scene) * (0.04 + 0.12 * X * X)


def light_off(scene, seconds, other):
    return aimed(scene) if seconds < 0 else _unlit(scene)


def light_on(scene, seconds, other):
    return _unlit(scene) if seconds < 0 else aimed(scene)


def dusk(scene, seconds, other):
    return aimed(scene) * 0.1 ** _done(seconds, 25)


def lorry(scene, seconds, other):
    """Its side hides all of the view for 6 s."""
    along = seconds / 1.5 - X
    side = (
        _colour(225, 225, 230) - 150 * (np.sin(14 * along) > 0.9) - 120 * ((abs(Y - 0.4) < 0.1) & (along % 0.6 < 0.4))
    )
    return np.where((along > 0) & (along < 5), side, aimed(scene)).astype(np.float32)


def doorbell(scene, seconds, other):
    """A head and shoulders hide two thirds of the view, and the exposure follows them."""
    across = X - 0.5 - 0.02 * np.sin(seconds) - 1.2 * (1 - _done(seconds))
    head = (across / 0.27) ** 2 + ((Y - 0.25) / 0.5) ** 2 < 1
    shoulders = (across / 0.5) ** 2 + ((Y - 1) / 0.6) ** 2 < 1
    figure = np.where(head, _colour(180, 130, 110), _colour(35, 40, 60)) * (1 + 0.1 * _blotches(5))
    return np.where(head | shoulders, figure, aimed(scene)) * (1 + 0.3 * _done(seconds))


def shaking(scene, seconds, other):
    return aimed(scene, *(0.015 * _done(seconds) * np.sin([7 * seconds, 11 * seconds])))


def nudged(scene, seconds, other):
    return aimed(scene, 0.03 * _done(seconds), 0.02 * _done(seconds))


def always_panning(scene, seconds, other):
    return aimed(scene, 0.1 + 0.2 * np.sin(seconds / 4))


TAMPERING = {
    **dict.fromkeys((tape, noisy_cover, paper, hand, cloth), ("covered",)),
    spray: ("covered", "blurred"),  # a trace of the scene shows through the paint
    **dict.fromkeys((defocus, grease), ("blurred",)),
    **dict.fromkeys((turned_away, turned_a_fifth, tilted, twisted), ("turned",)),
}
HARMLESS = night_mode, light_off, light_on, dusk, lorry, doorbell, shaking, nudged, always_panning
