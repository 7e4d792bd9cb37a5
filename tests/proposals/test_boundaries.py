"""The default proposer on features alone."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensor.proposals.order import order_strength
from sensor.proposals.splits import RIDGE, gains, held_out_error
from tests.proposals.world import ROOM, STEP, Camera, near, room, with_person


def actions(lengths, width=64, noise=0.5, seed=0):
    random = np.random.default_rng(seed)
    return np.vstack([random.normal(size=width) + noise * random.normal(size=(rows, width)) for rows in lengths])


def squared_distances(rows):
    return np.square(rows[:, None] - rows).sum(axis=2)


@pytest.mark.parametrize(("width", "scale"), [(16, 1), (324, 1e-3), (4096, 1e4)])
def test_boundaries_fall_on_the_step_for_any_backbone(width, scale):
    lengths = [21, 13, 35, 10, 18]
    camera = Camera().read(scale * actions(lengths, width))
    edges = np.cumsum([0, *lengths]) * STEP
    assert near(camera.spans("closed"), *pairwise(edges), within=0.01)
    assert all(event["at"] - event["end"] <= 2 for event in camera.of("closed"))


@pytest.mark.parametrize("step", [1 / 30, 4 / 30, 16 / 30, 1])
def test_boundaries_at_other_strides(step):
    camera = Camera().read(actions([round(8 / step)] * 3), step)
    assert near(camera.spans("closed"), (0, 8), (8, 16), (16, 24), within=0.21)


@pytest.mark.parametrize("width", [8, 324, 2048])
def test_noise_gives_no_proposal(width):
    camera = Camera().read(actions([900], width))
    assert camera.of("closed") == []
    assert camera.of("cancelled")


def test_constant_features_give_no_proposal():
    assert Camera().read(np.zeros((100, 8))).read(np.ones((100, 16))).of("closed") == []


def test_a_slow_change_under_the_noise_is_kept():
    drift = np.linspace(-0.15, 0.15, 100)[:, None] * np.random.default_rng(1).normal(size=64)
    assert near(Camera().read(actions([100]) + drift).spans("closed"), (0, 100 * STEP))


def test_a_brief_action_scores_below_lasting_ones():
    first, brief, last = (event["score"] for event in Camera().read(actions([30, 9, 30])).of("closed"))
    assert brief < min(first, last)


@pytest.mark.parametrize(("rows", "width"), [(12, 500), (60, 10), (200, 100)])
def test_order_of_noise_is_calibrated_whatever_the_length(rows, width):
    random = np.random.default_rng(0)
    distances = squared_distances(9 * random.normal(size=(rows, width)))
    strengths = [order_strength(distances[np.ix_(*[random.permutation(rows)] * 2)]) for _ in range(300)]
    assert np.mean(strengths) == pytest.approx(0, abs=0.2)
    assert np.std(strengths) == pytest.approx(1, abs=0.25)


def test_gains_are_the_scatter_that_each_split_removes():
    rows = actions([5, 7])

    def scatter(part):
        return np.square(part - part.mean(axis=0)).sum()

    expected = [scatter(rows) - scatter(rows[:split]) - scatter(rows[split:]) for split in range(1, 12)]
    assert gains(rows @ rows.T) == pytest.approx(expected)


def test_held_out_error_is_that_of_refitting_without_each_row():
    kernel = np.exp(-squared_distances(actions([12, 8], width=4, noise=2)) / 30)
    labels = np.repeat([-1, 1], [12, 8])
    system = kernel + 1 + np.diag(2 * RIDGE * np.repeat([0.6, 0.4], [12, 8]))
    wrong = []
    for row in range(20):
        rest = np.arange(20) != row
        wrong.append(system[row, rest] @ np.linalg.solve(system[np.ix_(rest, rest)], labels[rest]) * labels[row] < 0)
    assert 0 < held_out_error(kernel, 12) == pytest.approx((np.mean(wrong[:12]) + np.mean(wrong[12:])) / 2)


def assert_orderly(camera, duration):
    started, last_end = None, 0
    for event in camera.events:
        if event["type"] == "started":
            assert started is None
            assert last_end <= event["start"] <= event["at"]
            started = event
        elif event["type"] != "idle":
            assert (event["id"], event["start"]) == (started["id"], started["start"])
            assert event["start"] < event["end"] <= event["at"] <= duration + 0.001
            if event["type"] == "closed":
                assert event["end"] - event["start"] <= 60.001
                assert 0 <= event["score"] <= 1
                last_end = event["end"]
            started = None
    assert started is None


@given(st.lists(st.integers(1, 120), min_size=1, max_size=4), st.sampled_from([1 / 30, STEP, 1, 7]), st.floats(0, 3))
def test_any_features_give_orderly_events(lengths, step, noise):
    assert_orderly(Camera().read(actions(lengths, 8, noise), step), sum(lengths) * step)


VIEWS = [ROOM, ROOM * 0, room(5), with_person(ROOM, 0.3), with_person(ROOM, 0.36), with_person(room(5), 0.5)]


@given(
    st.lists(st.tuples(st.sampled_from(range(len(VIEWS))), st.sampled_from([1, 1, 2, 12])), min_size=1, max_size=14),
    st.sampled_from([0.1, STEP, 1, 5]),
)
def test_any_pictures_give_orderly_events(script, step):
    views = [view for view, steps in script for _ in range(steps)]
    duration = len(views) * step
    assert_orderly(Camera().watch(lambda time: VIEWS[views[int(time / step)]], duration, step=step), duration)
