"""Which changes of light make the detector look at a still scene again."""

import numpy as np
import pytest

from tests.actors.world import Figure, Street
from tests.proposals.world import WIDTH

BODY = Figure(0.25, height=0.1, width=0.3, score=0, turned_score=0.95)
LEFT_SIDE = (np.arange(WIDTH) < WIDTH / 2)[:, None]


def switched(before, after):
    return lambda time: before if time < 9.9 else after


@pytest.mark.parametrize(("before", "after"), [(1, 0.7), (0.7, 1), (1, np.array([0.7, 0.7, 1.1]))])
def test_another_exposure_or_tint_of_a_well_lit_empty_scene_costs_no_look(before, after):
    street = Street().watch(lambda time: [], 20, light=switched(before, after))
    assert max(street.looks + street.turned_looks) < 2


@pytest.mark.parametrize(("before", "after"), [(0.3, 1), (np.where(LEFT_SIDE, 0.4, 0.7), 1)], ids=["dim", "shadow"])
def test_what_was_badly_lit_is_searched_again(before, after):
    street = Street().watch(
        lambda time: [BODY._replace(turned_score=0.95 * (time > 9.9))], 20, light=switched(before, after)
    )
    assert [10 < event["at"] < 14 for event in street.of("appeared") if event["kind"] == "person"] == [True]


def test_someone_who_comes_with_the_change_of_light_is_looked_at_at_once():
    street = Street().watch(lambda time: [Figure(0.5)] * (time > 9.9), 20, light=switched(0.7, 1))
    assert 9.9 < street.looks[1] < 10.1 and len(street.of("appeared")) == 1
