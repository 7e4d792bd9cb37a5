"""Which looks count as near twins of marked ones."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sensor.core.arrays import unit
from sensor.naming.teaching.twins import Sample, Twins

LOOKS = 6
BOX = np.array([0.1, 0.6, 0.3, 0.8], np.float32)
seeds, scores = st.integers(0, 2**16), st.floats(0.01, 0.999)


def sample(vectors, score, box=BOX, upright=True):
    lags = np.arange(LOOKS) - np.arange(LOOKS)[:, None]
    boxes = np.broadcast_to(box, (LOOKS, 4))
    return Sample(vectors, boxes, np.full(LOOKS, score, np.float32), lags, np.full(LOOKS, upright))


def pictures(seed):
    return unit(np.random.default_rng(seed).normal(size=(LOOKS, 768)).astype(np.float32))


@given(seeds, scores, scores, st.floats(0.4, 0.7))
def test_the_same_pictures_are_twins_in_their_place_and_nowhere_else(seed, score, other_score, shift):
    marked = sample(pictures(seed), score)
    twins, moved = Twins([marked]), sample(pictures(seed), other_score, BOX + np.float32([shift, 0, shift, 0]))
    assert twins.of_actors(marked).all() and twins.of_view(marked).all()
    assert not twins.of_actors(moved).any() and not twins.of_view(moved).any()


@given(seeds, scores, st.integers(1, LOOKS))
def test_what_looks_different_is_no_twin_though_all_before_it_was_the_same(seed, score, different):
    vectors = np.concatenate([pictures(seed)[different:], pictures(seed + 1)[:different]])
    twins, naming = Twins([sample(pictures(seed), score)]), sample(vectors, score)
    assert not twins.of_actors(naming)[-different:].any() and not twins.of_view(naming).any()


@given(seeds, st.floats(0.3, 0.999), scores)
def test_beside_the_place_nothing_is_a_twin_if_either_naming_is_clear(seed, clear, other):
    beside = BOX + np.float32([0.2, 0, 0.2, 0])
    for marked, named in ((clear, other), (other, clear)):
        assert not Twins([sample(pictures(seed), marked)]).of_actors(sample(pictures(seed), named, beside)).any()


def test_beside_the_place_a_faint_naming_is_a_twin_only_of_someone_upright():
    twins, beside = Twins([sample(pictures(0), 0.05)]), BOX + np.float32([0.2, 0, 0.2, 0])
    assert twins.of_actors(sample(pictures(0), 0.05, beside)).all()
    assert not twins.of_actors(sample(pictures(0), 0.05, beside, upright=False)).any()


def test_a_passer_by_is_a_twin_on_the_same_path_though_the_looks_fall_between_the_marked_ones():
    def walk(first):
        return sample(pictures(0), 0.9, BOX + np.outer(0.1 * (first + np.arange(LOOKS)), [1, 0, 1, 0]))

    assert Twins([walk(0)]).of_actors(walk(0.5)).all()
