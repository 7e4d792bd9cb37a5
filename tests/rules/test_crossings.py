"""What is a crossing, and what is only a walk along the line."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensor.rules.crossings import Approach
from tests.rules.yard import Yard, standing

UPRIGHT, LEVEL = ((0.5, 0), (0.5, 1)), ((0, 0.6), (1, 0.6))


def crossings(line, places, start=0.0):
    approach, found = Approach(line, start), {}
    for step, (x, y) in enumerate(places):
        approach.step(standing(x, y), step / 4)
        found |= {approach.last: None} if approach.last else {}
    return [each.to for each in found]


@given(st.lists(st.floats(-1, 1), min_size=5, max_size=80))
def test_someone_who_strays_to_both_sides_of_a_line_crosses_it_at_most_once(strays):
    way = np.linspace(0.3, 0.9, len(strays))
    assert len(crossings(UPRIGHT, zip(0.5 + 0.055 * np.array(strays), way, strict=True))) <= 1
    assert len(crossings(LEVEL, zip(way, 0.6 + 0.07 * np.array(strays), strict=True))) <= 1


def test_legs_that_are_hidden_for_a_while_are_no_way_back_over_the_line():
    approach, found = Approach(LEVEL, 0.0), set()
    for step, feet in enumerate([0.59] * 4 + [0.63] * 4 + [0.48] * 4 + [0.63] * 4):
        approach.step([step / 20, 0.3, step / 20 + 0.06, feet], step / 4)
        found.add(approach.last)
    assert found == {None, ("right", 1.0)}


@pytest.mark.parametrize("depth", [0.52, 0.55, 0.8])
def test_someone_who_goes_in_and_comes_back_crosses_both_ways(depth):
    there = [(x, 0.8) for x in np.linspace(0.3, depth, 12)]
    assert crossings(UPRIGHT, (there + there[::-1]) * 2) == ["left", "right"] * 2


def test_someone_who_was_reported_only_past_the_line_has_crossed_it_if_they_came_into_view_before_it():
    places = [(x, 0.8) for x in np.arange(0.53, 0.7, 0.02)]
    assert (crossings(UPRIGHT, places, start=-1), crossings(UPRIGHT, places, start=0)) == (["left"], [])


@pytest.mark.parametrize(("beside", "alerts"), [(0.8, 1), (0.53, 0)])
def test_a_box_that_slips_over_the_line_onto_a_neighbour_is_no_crossing(beside, alerts):
    yard = Yard('crosses = "gate"')
    yard.enter("a", standing(0.48))
    yard.enter("b", standing(beside))
    yard.walk("a", *[0.48] * 4, *[0.525] * 4)
    assert len(yard.alerts) == alerts
