"""The scorer for any model that puts pictures and sentences in one space, such as SigLIP.

A phrase's score is its share against the rivals: a fixed list of all else that could be happening. Each logit is what
the picture shows, plus how well the subject's cues fit that way of moving.
"""

import functools
from collections.abc import Callable, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensor.actors.cues import DEEP_DROP, Cues
from sensor.actors.kinds import Kind
from sensor.config.phrases import Phrases
from sensor.core.resources import vocabulary
from sensor.core.steps import Vector
from sensor.naming.contracts import GENERAL_SCORE, Scorer
from sensor.naming.cues.priors import MANNERS, Ramp, fits_of
from sensor.naming.cues.switches import ATTIRE, LIMBS, MAIN_SHARE, Needs
from sensor.naming.observations import FIELDS, KINDS, Flags, Observations, SubjectType, allowed, of_view
from sensor.naming.odds import log_sum_exp, share
from sensor.naming.scorers.attire import AttireScorer
from sensor.naming.scorers.meanings import Meaning, Meanings, Motion
from sensor.naming.teaching.examples import Example, Examples

# How many rivals a user's phrase weighs:
ACTOR_PRIOR = 5.0
VIEW_PRIOR = 6.5
THING_PRIOR = 1.0  # for a phrase that describes a thing, and no action

NEIGHBOUR_DOUBT = 1.0  # is taken off the logit of what one does alone, if another person's limbs may be in the picture
DROP_CENTRING = 0.5  # of its bias, that a phrase loses for someone who has dropped far; the drop rules out much already

# The video model's weight, by an actor's flailing or half its pace. If little moves, that model goes by the setting.
MOTION_SAY = Ramp((0.05, 0.4), fits=(0.3, 1.4), unknown=1)

VIEW_DOUBT = 0.2  # of the way to `Scale.clear_logit`, that the rivals' total is drawn in the whole view
SURE_KIND = 0.8  # the probability from which the encoder's word on an actor's kind is taken
REMEMBERED_LISTS = 4  # of phrases, whose tables are kept
ROWS_AT_ONCE = 128


class Scale(NamedTuple):
    """How a model's cosines become logits."""

    sharpness: float  # the factor
    floor: float = -np.inf  # the logit of "none of these", so that a picture which fits nothing names nothing
    clear_logit: float = 0.0  # the rivals' total for a whole view that clearly shows an action


class _Table(NamedTuple):
    """The meanings of a list of phrases, side by side."""

    vectors: list[Vector]  # not joined, since a copy for each list would be large
    weights: Vector  # as in `Meaning`
    firsts: NDArray[np.intp]  # where each phrase's vectors begin
    against_actor: Vector  # rivals × phrases: how much the rival counts against the phrase
    against_view: Vector
    ways: Vector  # phrases × the columns of `fits_of`
    priors: Vector  # subject types × phrases, as logarithms
    acts: Flags  # the phrase is about an action
    general: Flags
    lasts: Flags
    kinds: Flags


def row_type(width: int, motion_width: int = 0) -> np.dtype[Any]:
    """Returns the type of an observation. `total` is the rivals' logit, which spares a rough score most of the work."""
    vectors = ("vector", "i1", (width,)), ("motion", "i1", (motion_width,))
    portrait = ("portrait_scale", "<f4"), ("portrait", "i1", (width,))  # zeros, unless the subject had one
    return np.dtype([*FIELDS, ("total", "<f4"), ("scale", "<f4"), *vectors, *portrait])


def vectors_of(observations: Observations) -> Vector:
    """Returns the vectors of the pictures, without those of their motion."""
    return np.asarray(observations["vector"].astype(np.float32) * observations["scale"][:, None])


class ImageTextScorer(Scorer):
    names_states = True

    def __init__(
        self,
        name: str,
        embed_sentences: Callable[[Sequence[str]], Vector],
        scale: Scale,
        read_example: Callable[[str], Example] | None = None,
        centre: Vector | None = None,
        motion: Motion | None = None,
    ) -> None:
        """`embed_sentences` returns unit vectors as wide as the encoder's. Examples need `read_example`."""
        self.name, self._scale, self.centre = name, scale, centre
        self._meanings = meanings = Meanings(embed_sentences, centre, motion)
        self.dtype = row_type(len(meanings.centre), motion.width if motion else 0)
        places = meanings.embed(vocabulary("places")) - meanings.centre
        self.places: Vector = np.linalg.svd(places, full_matrices=False)[2][: len(meanings.centre) // 2]
        self._examples = Examples(scale.sharpness * meanings.rivals, self.places, read_example)
        self._attire = AttireScorer(embed_sentences)
        struggles = meanings.of_two * meanings.moves("vigorous")
        self._rival_ways = np.column_stack([meanings.manners, meanings.of_two, struggles])
        self._things = meanings.rivals[meanings.is_thing]
        self._table = functools.lru_cache(maxsize=REMEMBERED_LISTS)(self._table_of)

    def prepare(self, phrases: Phrases) -> Needs:
        self._examples.prepare(phrases)
        table = self._table(phrases)
        needs = Needs.of(table.ways[:, : len(MANNERS)], table.ways[:, len(MANNERS)], table.general, table.lasts)
        more = {LIMBS: table.acts.any(), ATTIRE: self._attire.prepare(phrases)}
        cues = needs.cues | {cue for cue, is_needed in more.items() if is_needed}
        kinds = np.asarray(table.kinds.any(axis=0)) | any(phrase.examples for phrase in phrases)
        return needs._replace(cues=cues, kinds=frozenset(compress(KINDS, kinds)))

    def fill_portrait(self, observation: Observations, vector: Vector) -> None:
        observation["portrait_scale"], levels = _quantised(vector)
        observation["portrait"] = levels[: self.dtype["portrait"].shape[0]]

    def fill(self, observation: Observations, vector: Vector) -> None:
        observation["scale"], levels = _quantised(vector)
        observation["vector"], observation["motion"] = np.split(levels, self.dtype["vector"].shape)
        logits = self._logits(observation, fits_of(observation))
        observation["total"] = self._doubted(
            log_sum_exp(logits[:, ~self._meanings.is_thing], axis=1), of_view(observation)
        )

    def score(self, observations: Observations, phrases: Phrases, rough: bool = False) -> Vector:
        table, fits = self._table(phrases), fits_of(observations)
        types, viewed = observations["type"], of_view(observations)
        wordings = self._products(observations, np.concatenate(table.vectors)) + table.weights[viewed.astype(int)]
        own = np.log(np.add.reduceat(np.exp(wordings, dtype=np.float64), table.firsts, axis=1)).astype(np.float32)
        own += fits @ table.ways.T + table.priors[types]
        own -= NEIGHBOUR_DOUBT * np.outer(observations["in_company"], table.acts * (1 - table.ways[:, len(MANNERS)]))
        scores = share(own, observations["total"][:, None] if rough else self._rivals(observations, fits, table))
        scores[np.outer(types == SubjectType.ACTOR, table.general)] = GENERAL_SCORE
        possible = allowed(observations, table.kinds)
        scores *= possible
        self._attire.overwrite(scores, observations, self._portrait_logits, phrases)
        # Examples may show any kind of actor, whatever the words of their phrase say.
        self._examples.raise_scores(scores, observations, vectors_of, phrases)
        return np.asarray(scores * (possible | (types == SubjectType.ACTOR)[:, None]))

    def embed_phrases(self, phrases: Sequence[str]) -> Vector:
        return self._meanings.embed_plainly(phrases)

    def vectors(self, observations: Observations) -> Vector:
        return np.asarray(np.hstack([observations["vector"], observations["motion"]]) * observations["scale"][:, None])

    def kind_of(self, vector: Vector) -> Kind:
        """Returns `other` unless the picture leaves little doubt."""
        logits = self._scale.sharpness * (self._things @ vector[: self._things.shape[1]])
        shares = np.exp(logits - log_sum_exp(logits, axis=0)) @ self._meanings.kinds[self._meanings.is_thing]
        return KINDS[shares.argmax()] if shares.max() > SURE_KIND else "other"

    def _products(self, observations: Observations, texts: Vector) -> Vector:
        """Returns observations × texts, as logits. The texts' vectors are as `Meanings.scored` makes them."""
        width, cues = self.dtype["vector"].shape[0], Cues(*observations["cues"].T)
        say = MOTION_SAY.of(np.maximum(cues.flailing, np.nan_to_num(cues.pace) / 2)).astype(np.float32)
        products = _times(observations["vector"], texts[:, :width])
        products += say[:, None] * _times(observations["motion"], texts[:, width:-1])
        products *= observations["scale"][:, None]
        centring = np.where(np.minimum(cues.drop, cues.plunge) > DEEP_DROP, DROP_CENTRING, 1).astype(np.float32)
        centring[of_view(observations)] = 0  # the bias is largely the setting, which is part of the action there
        return np.asarray(self._scale.sharpness * (products + np.outer(centring, texts[:, -1])))

    def _logits(self, observations: Observations, fits: Vector) -> Vector:
        """Returns observations × rivals."""
        return np.asarray(self._products(observations, self._meanings.scored_rivals) + fits @ self._rival_ways.T)

    def _portrait_logits(self, observations: Observations, rows: Flags, texts: Vector) -> Vector:
        """Returns those rows × texts. A picture stands in for a missing portrait."""
        portrayed = observations["portrait_scale"] > 0
        levels = observations["vector"][rows]
        levels[portrayed[rows]] = observations["portrait"][rows & portrayed]
        scales = np.where(portrayed, observations["portrait_scale"], observations["scale"])[rows]
        return np.asarray(self._scale.sharpness * scales[:, None] * _times(levels, texts))

    def _rivals(self, observations: Observations, fits: Vector, table: _Table) -> Vector:
        """Returns observations × phrases: the total logit of all that speaks against the phrase."""
        logits, viewed = self._logits(observations, fits).astype(np.float64), of_view(observations)
        top = logits.max(axis=1, keepdims=True)
        weights, totals = np.exp(logits - top), np.empty((len(logits), len(table.acts)))
        totals[viewed], totals[~viewed] = weights[viewed] @ table.against_view, weights[~viewed] @ table.against_actor
        rivals = np.log(totals + 1e-300) + top
        return np.asarray(np.where(table.acts, self._doubted(rivals, viewed[:, None]), rivals))

    def _doubted(self, rivals: Vector, viewed: Flags) -> Vector:
        """Raises the rivals' logits in a picture that fits nothing well, where the least bad phrase is no answer."""
        drawn = rivals + VIEW_DOUBT * (self._scale.clear_logit - rivals)
        return np.asarray(np.where(viewed, drawn, np.logaddexp(rivals, self._scale.floor)))

    def _table_of(self, phrases: Phrases) -> _Table:
        meanings = self._meanings.of(phrases)
        acts = np.array([not meaning.describes for meaning in meanings])
        of_two = np.array([meaning.of_two > MAIN_SHARE for meaning in meanings])
        priors = np.where(acts, ACTOR_PRIOR, THING_PRIOR), ACTOR_PRIOR * of_two, np.where(acts, VIEW_PRIOR, THING_PRIOR)
        with np.errstate(divide="ignore"):  # a weight of 0 rules out
            return _Table(
                vectors=[meaning.vectors for meaning in meanings],
                weights=np.hstack([meaning.weights for meaning in meanings]),
                firsts=np.cumsum([0, *(len(meaning.vectors) for meaning in meanings[:-1])]),
                against_actor=np.stack([meaning.against[0] for meaning in meanings], axis=1),
                against_view=np.stack([meaning.against[1] for meaning in meanings], axis=1),
                ways=np.array([[*meaning.manner, meaning.of_two, _struggle(meaning)] for meaning in meanings]),
                priors=np.log(priors),
                acts=acts,
                general=np.array([meaning.general for meaning in meanings]),
                lasts=np.array([meaning.lasts for meaning in meanings]),
                kinds=np.stack([meaning.kinds for meaning in meanings]),
            )


def _times(levels: NDArray[np.int8], texts: Vector) -> Vector:
    """Returns `levels @ texts.T`. A few rows at a time become floats, so that they stay in the processor's cache."""
    products = np.empty((len(levels), len(texts)), np.float32)
    for first in range(0, len(levels), ROWS_AT_ONCE):
        rows = slice(first, first + ROWS_AT_ONCE)
        np.matmul(levels[rows].astype(np.float32), texts.T, out=products[rows])
    return products


def _quantised(vector: Vector) -> tuple[float, Vector]:
    """Returns a scale, and the vector in whole multiples of it that each fit a byte."""
    scale = max(np.abs(vector).max(), 1e-9) / 127
    return scale, np.rint(vector / scale)


def _struggle(meaning: Meaning) -> float:
    """Returns how much a phrase is something that two people do vigorously."""
    return meaning.of_two * float(meaning.manner[MANNERS.index("vigorous")])
