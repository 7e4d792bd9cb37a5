"""Motion priors: how well the cues of an observation fit each manner of moving. A fit is added to a phrase's logit.

Every rival in `models/vocabularies/rivals.toml` is listed under a manner, and a phrase moves like its nearest rivals.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensor.actors.cues import Cues
from sensor.core.steps import Vector
from sensor.naming.observations import Observations, of_view

MANNERS = (
    *("still", "lying", "gentle", "steady", "riding", "running", "vigorous", "jumping"),
    *("lowering", "falling", "rising", "climbing", "approaching", "receding"),
)
# One picture of these manners shows another, and only the cues tell them apart.
LOOKS_LIKE = {"falling": "lying", "jumping": "still", "approaching": "steady", "receding": "steady"}
USUAL_CUES = Cues(drop=0.0, pace=0.2, plunge=0.0, width_ratio=0.45, flailing=0.2)  # stands in for what is unknown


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
DOES_NOT_RUN = Ramp((1.0, 1.5), fits=(0, -3))
ROLLS = Ramp((0.15, 0.7), fits=(-4, 0.5))
RUNS = Ramp((0.6, 1.25), fits=(-3.5, 3.5), unknown=-1)
IS_NOT_STILL = Ramp((0.05, 0.3), fits=(-1.5, 0))
DOES_NOT_WALK_ON = Ramp((0.6, 0.9), fits=(0, -2.5))
CLIMBS_SLOWLY = Ramp((0.3, 0.7), fits=(-1, -4))  # low at any pace, so the picture must make the case
STRUGGLES_IN_PLACE = Ramp((0.3, 0.7), fits=(0, -3))  # those who only pass each other go somewhere

# By how far its head has gone down, as a share of its height.
CHANGES_HEIGHT = Ramp((0.05, 0.2), fits=(-4, 2))
DOES_NOT_PLUNGE = Ramp((0.35, 0.55), fits=(0, -2))
DROPS_SUDDENLY = Ramp((0.12, 0.3), fits=(-9, 0))  # through a tilted lens, a walker looks like a fall in one picture
DROPS_FAR = Ramp((0.3, 0.55), fits=(0, 2.8))
REBOUNDS = Ramp((0.02, 0.06), fits=(0, -3))  # by how far it has come up again, as after flopping onto a sofa
MAY_BE_SEATED = Ramp((0.4, 0.55), fits=(1, 0))  # the share of that which counts, by its drop

# By its width over its height.
IS_FLAT = Ramp((0.6, 1.2), fits=(-7, 0.5), unknown=-1.5)
IS_NOT_UPRIGHT = Ramp((0.5, 1.0), fits=(-6, 0), unknown=-4)  # a box that jumps to another person stays narrow

# By how much its outline changes, from 0 to 1.
CHANGES_SHAPE = Ramp((0.02, 0.1), fits=(-4, 0))  # a box that is drawn anew around someone seated has the same pixels
STIRS_IN_PLACE = Ramp((0.2, 0.35), fits=(-1.5, 0), unknown=-1.5)  # two who grapple go nowhere, and are not still
THRASHES = Ramp((0.25, 0.55), fits=(-1.5, 4))


# By how far it bounces, as a share of its height, and by how fast it grows.
BOUNCES = Ramp((0.03, 0.15), fits=(-6, 1.5), unknown=-6)
GROWS = Ramp((0.02, 0.1), fits=(-8, 3), unknown=-8)

# For what takes two people:
WITH_COMPANY = -0.9  # most who are side by side only pass
WITHOUT_COMPANY = -4.5

# The whole view has only two cues, from optical flow, in lengths of the body that moves most:
VIEW_DROP = 0.09  # where a descent starts to count for the actions that need one
VIEW_DROP_WEIGHT = 30.0  # of fit, for each body length beyond that
VIEW_DROP_LIMITS = -4.0, 2.5  # of fit, so that the picture still has a say
UNSEEN_BOUNCE = -2.0  # the fit of a jump, which these cues cannot see
VIEW_STRUGGLE = -2.0  # the fit of a struggle, which they cannot see either
GOING_PACE = 0.1  # a second; between staying and going
VIGOROUS_PACE = 0.2  # between going and rushing


def fits_of(observations: Observations) -> Vector:
    """Returns a row for each observation: its fit to each of the MANNERS, to what takes two, and to a struggle."""
    fits, viewed = np.zeros((len(observations), len(MANNERS) + 2), np.float32), of_view(observations)
    cues = observations["cues"].astype(np.float32)
    if viewed.any():
        fits[viewed, : len(MANNERS)] = _view_fits(cues[viewed, 0], cues[viewed, 1])
        fits[viewed, len(MANNERS) :] = WITH_COMPANY, VIEW_STRUGGLE
    if not viewed.all():
        company = np.where(observations["in_company"][~viewed], WITH_COMPANY, WITHOUT_COMPANY)
        fits[~viewed] = np.column_stack([_actor_fits(cues[~viewed]), company, _struggle_fit(cues[~viewed])])
    return fits


def _view_fits(drop: Vector, pace: Vector) -> Vector:
    down, up = (np.clip(VIEW_DROP_WEIGHT * (way - VIEW_DROP), *VIEW_DROP_LIMITS) for way in (drop, -drop))
    haste = np.nan_to_num(np.log(np.clip(pace / GOING_PACE, 1 / 4, 4)))
    staying, going = np.minimum(-haste, 0), np.minimum(haste, 0)
    rushing = np.nan_to_num(np.log(np.clip(pace / VIGOROUS_PACE, 1 / 8, 2)))
    fits = {"still": staying, "lying": staying, "gentle": np.zeros_like(haste), "steady": going, "riding": going}
    fits |= {"running": rushing, "vigorous": rushing, "lowering": down, "falling": down, "rising": up, "climbing": up}
    unseen = np.full_like(haste, VIEW_DROP_LIMITS[0])
    fits |= {"jumping": rushing + UNSEEN_BOUNCE, "approaching": unseen, "receding": unseen}
    return np.stack([fits[manner] for manner in MANNERS], axis=-1, dtype=np.float32)


def _actor_fits(cues: Vector) -> Vector:
    drop, pace, plunge, wide, flailing, bounce, growth = cues.T
    log_pace, sudden = np.log(np.maximum(pace, 1e-3)), np.minimum(drop, plunge)
    staying = STAYS.of_log(log_pace)
    fits = {
        "still": staying,
        "lying": staying + IS_FLAT.of(wide),
        "gentle": staying / 2,
        "steady": GOES.of_log(log_pace) + DOES_NOT_RUN.of_log(log_pace),
        "riding": ROLLS.of_log(log_pace),
        "running": RUNS.of_log(log_pace),
        "vigorous": np.maximum(IS_NOT_STILL.of_log(log_pace), STIRS_IN_PLACE.of(flailing)),
        "jumping": BOUNCES.of(bounce) + staying,
        "approaching": GROWS.of(growth),
        "receding": GROWS.of(-growth),
        "lowering": CHANGES_HEIGHT.of(drop) + DOES_NOT_PLUNGE.of(plunge),
        "falling": DROPS_SUDDENLY.of(sudden)
        + DROPS_FAR.of(sudden)
        + REBOUNDS.of(plunge - drop) * MAY_BE_SEATED.of(drop)
        + DOES_NOT_WALK_ON.of_log(log_pace)
        + IS_NOT_UPRIGHT.of(wide)
        + CHANGES_SHAPE.of(flailing),
        "rising": CHANGES_HEIGHT.of(-drop),
        "climbing": CLIMBS_SLOWLY.of_log(log_pace),
    }
    return np.stack([fits[manner] for manner in MANNERS], axis=-1, dtype=np.float32)


def _struggle_fit(cues: Vector) -> Vector:
    """Returns the fit to what two people do vigorously: they thrash about in one place."""
    _, pace, _, _, flailing, *_ = np.where(np.isnan(cues), USUAL_CUES, cues).T
    return np.asarray(THRASHES.of(flailing) + STRUGGLES_IN_PLACE.of(pace), np.float32)
