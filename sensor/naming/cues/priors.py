"""Motion priors: how well the cues of an observation fit each manner of moving. A fit is added to a phrase's logit.

Every rival in `models/vocabularies/rivals.toml` is listed under a manner, and a phrase moves like its nearest rivals.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensor.actors.cues import LYING_RATIO
from sensor.core.steps import Vector
from sensor.naming.observations import Flags, Observations, of_view

MANNERS = (
    *("still", "seated", "lying", "gentle", "steady", "riding", "running", "vigorous", "jumping"),
    *("lowering", "falling", "rising", "climbing", "approaching", "receding"),
)
# One picture of these manners shows another, and only the cues tell them apart.
LOOKS_LIKE = {"falling": "lying", "rising": "seated", "jumping": "still", "approaching": "steady", "receding": "steady"}


class Ramp(NamedTuple):
    """A fit that goes evenly from one value to another between two values of a measure, and is level outside them."""

    between: tuple[float, float]
    fits: tuple[float, float]
    unknown: float = 0  # where the measure cannot be told

    def of(self, measure: NDArray[Any]) -> NDArray[Any]:
        return np.where(np.isnan(measure), self.unknown, np.interp(measure, self.between, self.fits))

    def of_log(self, log_measure: NDArray[Any]) -> NDArray[Any]:
        """Returns the fit for the logarithm of a measure. It goes evenly by ratios, as suits a pace."""
        low, high = self.between
        return Ramp((math.log(low), math.log(high)), self.fits, self.unknown).of(log_measure)


# By pace, in its own heights a second. People walk at 0.4 to 0.9, and jog from 1.1.
STAYS = Ramp((0.15, 0.6), fits=(0, -3))
GOES = Ramp((0.06, 0.3), fits=(-2, 0.5))
ROLLS = Ramp((0.15, 0.7), fits=(-4, 0.5))
RUNS = Ramp((0.6, 1.25), fits=(-3.5, 3.5), unknown=-1)
DOES_NOT_WALK_ON = Ramp((0.6, 0.9), fits=(0, -2.5))
CLIMBS_SLOWLY = Ramp((0.3, 0.7), fits=(-1, -4))  # low at any pace, so the picture must make the case

# By how far its head has gone down or up, as a share of its height.
LOWERS = Ramp((0.05, 0.2), fits=(-4, 2))
RISES = Ramp((0.1, 0.3), fits=(-4, 1))
STAYS_LOW = Ramp((0.15, 0.25), fits=(0, -5))  # someone who has risen is shown as they were before, but sits no more
DOES_NOT_PLUNGE = Ramp((0.35, 0.55), fits=(0, -2))
DROPS_SUDDENLY = Ramp((0.12, 0.3), fits=(-9, 0))  # through a tilted lens, a walker looks like a fall in one picture
DROPS_FAR = Ramp((0.3, 0.55), fits=(0, 2.8))
REBOUNDS = Ramp((0.02, 0.06), fits=(0, -3))  # by how far it has come up again, as after flopping onto a sofa
MAY_BE_SEATED = Ramp((0.4, 0.55), fits=(1, 0))  # the share of that which counts, by its drop

# By its width over its height.
IS_FLAT = Ramp((0.6, 1.2), fits=(-7, 0.5), unknown=-1.5)
SPREADS_LIMBS = Ramp((0.35, 0.55), fits=(-3, 0), unknown=-1.5)  # two who only pass each other stay narrow
IS_NOT_UPRIGHT = Ramp((0.5, 1.0), fits=(-6, 0), unknown=-4)  # a box that jumps to another person stays narrow

# By how many times its width over its height has grown. Whoever stoops behind a counter was not seen standing tall.
WIDENS = Ramp((1.4, 1.9), fits=(-2.5, 0))
BEHIND_ANOTHER = 1.25  # times as much is needed beside another person, who may be hiding its legs

# By how much its outline changes, from 0 to 1.
CHANGES_SHAPE = Ramp((0.02, 0.1), fits=(-4, 0))  # a box that is drawn anew around someone seated has the same pixels
STIRS = Ramp((0.15, 0.35), fits=(-4, 0), unknown=-1.5)
THRASHES = Ramp((0.25, 0.5), fits=(-3, 5), unknown=-3)  # for what two people do vigorously


# By how far it bounces, as a share of its height, and by how fast it grows.
BOUNCES = Ramp((0.03, 0.15), fits=(-6, 1.5), unknown=-6)
GROWS = Ramp((0.02, 0.1), fits=(-8, 3), unknown=-8)

# For what takes two people:
WITH_COMPANY = -0.9  # most who are side by side only pass
WITHOUT_COMPANY = -4.5
IN_A_CROWD = Ramp((2, 12), fits=(0, -2.5))  # by the people in view; among many, some two always seem to touch

# The whole view has only two cues, from optical flow, in lengths of the body that moves most:
VIEW_DROP = 0.09  # where a descent starts to count for the actions that need one
VIEW_DROP_WEIGHT = 30.0  # of fit, for each body length beyond that
VIEW_DROP_LIMITS = -4.0, 2.5  # of fit, so that the picture still has a say
UNSEEN_BOUNCE = -2.0  # the fit of a jump, which these cues cannot see
VIEW_STRUGGLE = -2.0  # the fit of a struggle, which they cannot see either
GOING_PACE = 0.2  # a second; what is slower stays, and what is much faster rushes


def fits_of(observations: Observations) -> Vector:
    """Returns a row for each observation: its fit to each of the MANNERS, to what takes two, and to a struggle."""
    fits, viewed = np.zeros((len(observations), len(MANNERS) + 2), np.float32), of_view(observations)
    cues = observations["cues"].astype(np.float32)
    if viewed.any():
        fits[viewed, : len(MANNERS)] = _view_fits(cues[viewed, 0], cues[viewed, 1])
        fits[viewed, len(MANNERS) :] = WITH_COMPANY, VIEW_STRUGGLE
    if not viewed.all():
        fits[~viewed] = _actor_fits(cues[~viewed], observations["in_company"][~viewed])
    return fits


def _view_fits(drop: Vector, pace: Vector) -> Vector:
    down, up = (np.clip(VIEW_DROP_WEIGHT * (way - VIEW_DROP), *VIEW_DROP_LIMITS) for way in (drop, -drop))
    haste = np.nan_to_num(np.log(np.clip(pace / GOING_PACE, 1 / 4, 4)))
    staying, going = np.minimum(-haste, 0), np.minimum(haste, 0)
    rushing = np.nan_to_num(np.log(np.clip(pace / GOING_PACE, 1 / 8, 2)))
    fits = {
        "still": staying,
        "seated": staying,
        "lying": staying,
        "gentle": np.zeros_like(haste),
        "steady": going,
        "riding": going,
    }
    fits |= {"running": rushing, "vigorous": rushing, "lowering": down, "falling": down, "rising": up, "climbing": up}
    unseen = np.full_like(haste, VIEW_DROP_LIMITS[0])
    fits |= {"jumping": rushing + UNSEEN_BOUNCE, "approaching": unseen, "receding": unseen}
    return np.stack([fits[manner] for manner in MANNERS], axis=-1, dtype=np.float32)


def _actor_fits(cues: Vector, in_company: Flags) -> Vector:
    drop, pace, plunge, wide, flailing, bounce, growth, was_wide, crowd = cues.T
    log_pace, sudden = np.log(np.maximum(pace, 1e-3)), np.minimum(drop, plunge)
    staying = STAYS.of_log(log_pace)
    # Someone who rolls out of bed was as wide before.
    widening = np.where(was_wide > LYING_RATIO, np.nan, wide / was_wide / np.where(in_company, BEHIND_ANOTHER, 1))
    fits = {
        "still": staying,
        "seated": staying + STAYS_LOW.of(-drop),
        "lying": staying + IS_FLAT.of(wide),
        "gentle": staying / 2,
        "steady": GOES.of_log(log_pace),
        "riding": ROLLS.of_log(log_pace),
        "running": RUNS.of_log(log_pace),
        "vigorous": STIRS.of(flailing),
        "jumping": BOUNCES.of(bounce) + staying,
        "approaching": GROWS.of(growth),
        "receding": GROWS.of(-growth),
        "lowering": LOWERS.of(drop) + DOES_NOT_PLUNGE.of(plunge),
        "falling": DROPS_SUDDENLY.of(sudden)
        + DROPS_FAR.of(sudden)
        + REBOUNDS.of(plunge - drop) * MAY_BE_SEATED.of(drop)
        + DOES_NOT_WALK_ON.of_log(log_pace)
        + IS_NOT_UPRIGHT.of(wide)
        + WIDENS.of(widening)
        + CHANGES_SHAPE.of(flailing),
        "rising": RISES.of(-drop) + DOES_NOT_WALK_ON.of_log(log_pace),
        "climbing": CLIMBS_SLOWLY.of_log(log_pace),
    }
    company = np.where(in_company, WITH_COMPANY, WITHOUT_COMPANY) + IN_A_CROWD.of_log(np.log(np.maximum(crowd, 1)))
    struggle = THRASHES.of(flailing) + SPREADS_LIMBS.of(wide)
    return np.stack([*(fits[manner] for manner in MANNERS), company, struggle], axis=-1, dtype=np.float32)
