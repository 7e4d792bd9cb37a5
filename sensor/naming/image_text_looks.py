"""Scores phrases against the looks at an actor, in SigLIP's space."""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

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
DOWN_SHARE = 0.5  # of a phrase's manner, from which it says that someone falls or lies
REMEMBERED_LISTS = 4  # of phrases, whose tables are kept


class _Table(NamedTuple):
    """The meanings of a list of phrases, side by side."""

    vectors: list[Vector]  # not joined, since a copy for each list would be large
    weights: Vector  # of all those
    firsts: NDArray[np.intp]  # where each phrase's begin
    against: Vector  # rivals × phrases
    ways: Vector  # phrases × the columns of `_fits`
    aftermaths: Vector  # logarithms
    priors: Vector  # logarithms
    acts: NDArray[np.bool_]
    general: NDArray[np.bool_]
    kinds: NDArray[np.bool_]


class ImageTextLooks:
    dtype = np.dtype([*FIELDS, ("total", "<f4"), ("scale", "<f4"), ("vector", "i1", WIDTH)])

    def __init__(self, meanings: Meanings, likeness: Likeness, examples: Examples) -> None:
        self._meanings, self._likeness, self._examples = meanings, likeness, examples
        self._struggles = meanings.of_two * meanings.moves("vigorous")
        self._rival_ways = np.column_stack([meanings.manners, meanings.of_two, self._struggles])
        self._things, self._lying = meanings.rivals[meanings.is_thing], meanings.moves("lying") > 0
        self._table = functools.lru_cache(maxsize=REMEMBERED_LISTS)(self._table_of)

    def fill(self, look: Looks, vector: Vector) -> None:
        look["scale"] = scale = np.abs(vector).max() / 127
        look["vector"] = np.rint(vector / scale)
        look["total"] = log_sum_exp(_views(look) @ self._meanings.rivals.T + _fits(look) @ self._rival_ways.T, axis=1)

    def kind_of(self, vector: Vector) -> Kind:
        """`other` unless the picture leaves little doubt."""
        logits = SHARPNESS * (self._things @ vector)
        shares = np.exp(logits - log_sum_exp(logits, axis=0)) @ self._meanings.kinds[self._meanings.is_thing]
        return KINDS[shares.argmax()] if shares.max() > SURE_KIND else "other"

    def scores(self, looks: Looks, phrases: Phrases) -> Vector:
        table, views, fits = self._table(phrases), _views(looks), _fits(looks)
        shown = views @ self._meanings.rivals.T
        logits = (shown + fits @ self._rival_ways.T).astype(np.float64)
        top = logits.max(axis=1, keepdims=True)
        rivals = np.log(np.exp(logits - top) @ table.against + 1e-300) + top
        lack = np.maximum(USUAL_LOGIT - log_sum_exp(shown[:, ~self._meanings.is_thing], axis=1), 0)
        own = _own_logits(table, views, fits, shown[:, self._lying]) - np.outer(LOOK_DOUBT * lack, table.acts)
        return self._finished(share(own, rivals), looks, phrases, table)

    def estimates(self, looks: Looks, phrases: Phrases) -> Vector:
        table, views = self._table(phrases), _views(looks)
        own = _own_logits(table, views, _fits(looks), views @ self._meanings.rivals[self._lying].T)
        return self._finished(share(own, looks["total"][:, None]), looks, phrases, table)

    def seen(self, looks: Looks) -> Seen:
        return self._likeness.of(vectors_of(looks))

    def down_phrases(self, phrases: Phrases) -> frozenset[str]:
        shares = self._table(phrases).ways[:, [MANNERS.index("falling"), MANNERS.index("lying")]].sum(axis=1)
        return frozenset(phrases[index].name for index in np.flatnonzero(shares > DOWN_SHARE))

    def _against(self, meaning: Meaning) -> Vector:
        """The tracker has settled that a van is a vehicle, so the road around it says nothing against that."""
        if meaning.describes and not meaning.kinds[KINDS.index("other")]:
            return np.asarray(meaning.against * self._meanings.kinds[:, meaning.kinds].any(axis=1))
        # One picture cannot tell a fight from a mugging, so neither speaks against the other.
        return np.asarray(meaning.against * (1 - _struggle(meaning) * self._struggles))

    def _table_of(self, phrases: Phrases) -> _Table:
        meanings = self._meanings.of(phrases)
        return _Table(
            vectors=[meaning.vectors for meaning in meanings],
            weights=np.concatenate([meaning.weights for meaning in meanings]),
            firsts=np.cumsum([0, *(len(meaning.vectors) for meaning in meanings[:-1])]),
            against=np.stack([self._against(meaning) for meaning in meanings], axis=1),
            ways=np.array([[*meaning.manner, meaning.of_two, _struggle(meaning)] for meaning in meanings]),
            aftermaths=np.log([CASE_WEIGHT * meaning.aftermath + 1e-30 for meaning in meanings]),
            priors=np.log([THING_PRIOR if meaning.describes else LOOK_PRIOR for meaning in meanings]),
            acts=np.array([not meaning.describes for meaning in meanings]),
            general=np.array([meaning.general for meaning in meanings]),
            kinds=np.stack([meaning.kinds for meaning in meanings]),
        )

    def _finished(self, shares: Vector, looks: Looks, phrases: Phrases, table: _Table) -> Vector:
        scores = np.asarray(np.where(table.general, GENERAL_SCORE, shares) * allowed(looks, table.kinds), np.float32)
        return self._examples.raised(scores, lambda: vectors_of(looks), phrases, "actor")


def _own_logits(table: _Table, views: Vector, fits: Vector, lying: Vector) -> Vector:
    """Looks × phrases. `lying` has the logits of the rivals that show that."""
    own = np.logaddexp.reduceat(views @ np.concatenate(table.vectors).T + table.weights, table.firsts, axis=1)
    own = np.logaddexp(own, log_sum_exp(lying, axis=1)[:, None] + table.aftermaths)
    return np.asarray(own + fits @ table.ways.T + table.priors)


def _struggle(meaning: Meaning) -> float:
    return meaning.of_two * float(meaning.manner[MANNERS.index("vigorous")])


def _fits(looks: Looks) -> Vector:
    """How well each look fits each manner, what takes two, and a struggle."""
    company = np.where(looks["in_company"], WITH_COMPANY, WITHOUT_COMPANY).astype(np.float32)
    return np.column_stack([actor_fit(looks["movement"]), company, struggle_fit(looks["movement"])])


def vectors_of(looks: Looks) -> Vector:
    return np.asarray(looks["vector"].astype(np.float32) * looks["scale"][:, None])


def _views(looks: Looks) -> Vector:
    return np.asarray(looks["vector"].astype(np.float32) * (SHARPNESS * looks["scale"][:, None]))
