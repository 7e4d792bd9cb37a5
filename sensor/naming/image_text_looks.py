"""Scores phrases against the looks at an actor, in SigLIP's space."""

import numpy as np

from sensor.actors.kinds import Kind
from sensor.config.phrases import Phrases
from sensor.core.steps import Vector
from sensor.naming.examples import Examples
from sensor.naming.likeness import Likeness, Seen
from sensor.naming.looks import FIELDS, GENERAL_SCORE, Looks, allowed
from sensor.naming.manners import MANNERS, actor_fit, struggle_fit
from sensor.naming.meanings import CASE_WEIGHT, SHARPNESS, Meaning, Meanings
from sensor.naming.scoring import log_sum_exp, share
from sensor.naming.subjects import KINDS

WIDTH = 768  # of SigLIP's vectors
LOOK_PRIOR = 5.0  # how many rivals a user's phrase weighs
THING_PRIOR = 1.0  # the same for one that describes a thing, and no action
WITH_COMPANY = -0.9  # added to the logit of what takes two; most who are side by side only pass
WITHOUT_COMPANY = -4.5  # the same for someone alone
SURE_KIND = 0.8  # the probability from which the labeler's word on an actor's kind is taken
# In a picture that fits nothing well, the movement alone must not decide. A phrase loses this share of what the
# rivals' total logit lacks to that of a usual picture.
LOOK_DOUBT = 0.3
USUAL_LOGIT = 10.0


class ImageTextLooks:
    dtype = np.dtype([*FIELDS, ("total", "<f4"), ("scale", "<f4"), ("vector", "i1", WIDTH)])

    def __init__(self, meanings: Meanings, likeness: Likeness, examples: Examples) -> None:
        self._meanings, self._likeness, self._examples = meanings, likeness, examples
        self._struggles = meanings.of_two * meanings.moves("vigorous")

    def fill(self, look: Looks, vector: Vector) -> None:
        look["scale"] = scale = np.abs(vector).max() / 127
        look["vector"] = np.rint(vector / scale)
        look["total"] = log_sum_exp(self._rival_logits(look), axis=1)

    def kind_of(self, vector: Vector) -> Kind:
        """`other` unless the picture leaves little doubt."""
        things = self._meanings.is_thing
        logits = SHARPNESS * self._meanings.rivals[things] @ vector
        shares = np.exp(logits - log_sum_exp(logits, axis=0)) @ self._meanings.kinds[things]
        return KINDS[shares.argmax()] if shares.max() > SURE_KIND else "other"

    def scores(self, looks: Looks, phrases: Phrases) -> Vector:
        logits = self._rival_logits(looks).astype(np.float64)
        top = logits.max(axis=1, keepdims=True)
        against = np.stack([self._against(meaning) for meaning in self._meanings.of(phrases)], axis=1)
        return self._shares(looks, phrases, np.log(np.exp(logits - top) @ against + 1e-300) + top)

    def estimates(self, looks: Looks, phrases: Phrases) -> Vector:
        return self._shares(looks, phrases, looks["total"][:, None], exact=False)

    def seen(self, looks: Looks) -> Seen:
        return self._likeness.of(vectors_of(looks))

    def _against(self, meaning: Meaning) -> Vector:
        """The tracker has settled that a van is a vehicle, so the road around it says nothing against that."""
        if meaning.describes and not meaning.kinds[KINDS.index("other")]:
            return np.asarray(meaning.against * self._meanings.kinds[:, meaning.kinds].any(axis=1))
        # One picture cannot tell a fight from a mugging, so neither speaks against the other.
        return np.asarray(meaning.against * (1 - _struggle(meaning) * self._struggles))

    def _shares(self, looks: Looks, phrases: Phrases, rivals: Vector, exact: bool = True) -> Vector:
        meanings, views = self._meanings.of(phrases), _views(looks)
        firsts = np.cumsum([0, *(len(meaning.vectors) for meaning in meanings[:-1])])
        logits = views @ np.concatenate([meaning.vectors for meaning in meanings]).T
        own = np.logaddexp.reduceat(logits + np.concatenate([meaning.weights for meaning in meanings]), firsts, axis=1)
        lying = log_sum_exp(views @ self._meanings.rivals[self._meanings.moves("lying") > 0].T, axis=1)
        own = np.logaddexp(own, lying[:, None] + np.log([CASE_WEIGHT * each.aftermath + 1e-30 for each in meanings]))
        own += actor_fit(looks["movement"]) @ np.stack([meaning.manner for meaning in meanings]).T
        own += np.outer(_company_fit(looks), [meaning.of_two for meaning in meanings])
        own += np.outer(struggle_fit(looks["movement"]), [_struggle(meaning) for meaning in meanings])
        lack = (
            USUAL_LOGIT - log_sum_exp(views @ self._meanings.rivals[~self._meanings.is_thing].T, axis=1) if exact else 0
        )
        own -= np.outer(LOOK_DOUBT * np.maximum(lack, 0), [not meaning.describes for meaning in meanings])
        own += np.log([THING_PRIOR if meaning.describes else LOOK_PRIOR for meaning in meanings])
        scores = np.where([meaning.general for meaning in meanings], GENERAL_SCORE, share(own, rivals))
        scores = np.asarray(scores * allowed(looks, np.stack([meaning.kinds for meaning in meanings])), np.float32)
        return self._examples.raised(scores, lambda: vectors_of(looks), phrases, "actor")

    def _rival_logits(self, looks: Looks) -> Vector:
        logits = _views(looks) @ self._meanings.rivals.T + actor_fit(looks["movement"]) @ self._meanings.manners.T
        logits += np.outer(struggle_fit(looks["movement"]), self._struggles)
        return np.asarray(logits + np.outer(_company_fit(looks), self._meanings.of_two), np.float32)


def _struggle(meaning: Meaning) -> float:
    return meaning.of_two * float(meaning.manner[MANNERS.index("vigorous")])


def _company_fit(looks: Looks) -> Vector:
    return np.where(looks["in_company"], WITH_COMPANY, WITHOUT_COMPANY).astype(np.float32)


def vectors_of(looks: Looks) -> Vector:
    return np.asarray(looks["vector"].astype(np.float32) * looks["scale"][:, None])


def _views(looks: Looks) -> Vector:
    return np.asarray(looks["vector"].astype(np.float32) * (SHARPNESS * looks["scale"][:, None]))
