"""From a camera's events to its counts."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensor.counts.counter import ActorCounter
from sensor.counts.figures import PICTURE, add_tallies
from sensor.rules.schedule import unix_time
from sensor.rules.stage import RuleStage
from tests.rules.yard import STEP, Yard, settings_with, standing

TEN = int(unix_time("2026-07-01T10:00", "Europe/Berlin"))
PORCH, GATE = ("porch", ""), ("", "gate")
ACROSS = np.linspace(0.35, 0.65, 9).tolist()


class CountedYard(Yard):
    def __init__(self, utc=TEN):
        super().__init__("", utc)
        self.counter, self.settings = ActorCounter(), settings_with("").model_copy(update={"rules": {}})
        self.stage = RuleStage(self.settings, on_scene=self.counter.note)
        self.wait(STEP)

    def total(self, final=True):
        total = {}
        for tallies in self.counter.unstored(final).hours.values():
            add_tallies(total, tallies)
        return total

    def people(self, place):
        return self.total()[place].of("person")


def test_crossings_count_by_direction_and_kind_with_no_rule_and_no_alert():
    yard = CountedYard()
    yard.enter("a", standing(0.35))
    yard.walk("a", *ACROSS, *ACROSS[::-1], *ACROSS)
    yard.enter("dog", standing(0.35, 0.6), "animal", "dog")
    yard.walk("dog", *ACROSS, y=0.6)
    found = {kind: (each.left, each.right) for kind, each in yard.total()[GATE].kinds.items()}
    assert (found, yard.told) == ({"person": (1, 2), "animal": (0, 1)}, [])


def test_a_new_id_for_someone_who_was_hidden_is_the_same_visit_and_no_second_crossing():
    yard = CountedYard()
    yard.enter("a", standing(0.35))
    yard.walk("a", *ACROSS)
    yard.lose("a")
    yard.wait(3)
    yard.enter("b", standing(0.67))
    yard.wait(5)
    people = yard.people(PICTURE)
    assert (people.visits, people.peak, people.dwell, yard.people(GATE).right) == (1, 1, 10.25, 1)


@pytest.mark.parametrize(("away", "visits"), [(2, 1), (20, 2)])
def test_a_step_out_of_a_zone_is_the_same_visit_and_is_no_time_in_it(away, visits):
    yard = CountedYard()
    yard.enter("a", standing(0.3))
    for zones, seconds in ((["porch"], 10), ([], away), (["porch"], 10), ([], 1)):
        yard.change("a", zones=zones)
        yard.wait(seconds)
    people = yard.people(PORCH)
    assert people.visits == visits and people.dwell == pytest.approx(20, abs=2 * STEP)


def test_time_counts_in_the_hour_in_which_it_is_spent_and_a_visit_in_that_of_its_start():
    yard = CountedYard(TEN - 10.1)
    yard.enter("a", standing(0.3))
    yard.wait(30)
    before, after = (yard.counter.unstored().hours["yard", hour][PICTURE] for hour in (TEN - 3600, TEN))
    assert (before.watched, after.watched) == pytest.approx((9.85, 20.15))
    assert [(each.visits, each.seconds, each.dwell) for each in (before.of("person"), after.of("person"))] == [
        pytest.approx((1, 9.85, 30)),
        pytest.approx((0, 20.15, 0)),
    ]


def test_the_peak_is_of_those_who_were_there_together_and_not_of_a_doubled_box():
    yard = CountedYard()
    for actor, x in zip("abc", (0.1, 0.3, 0.7), strict=True):
        yard.enter(actor, standing(x))
    yard.wait(STEP)
    yard.lose("c")
    yard.wait(5)
    assert yard.people(PICTURE).peak == 2


def test_someone_whose_kind_is_known_late_counts_as_that_kind_only():
    yard = CountedYard()
    yard.enter("a", standing(0.35), "other")
    yard.walk("a", *ACROSS)
    assert not yard.total(final=False)[GATE].kinds
    yard.change("a", kind="person")
    yard.wait(1)
    total = yard.total(final=False)
    assert [*total[PICTURE].kinds, *total[GATE].kinds] == ["person"] * 2 and total[GATE].of("person").right == 1


@pytest.mark.parametrize("view", ["covered", "blurred", "turned"])
def test_a_broken_stream_tampering_and_the_time_before_a_zone_was_drawn_are_not_watched(view):
    yard = CountedYard()
    yard.wait(10)
    yard.break_off(100)
    yard.wait(10 + STEP)
    yard.state("view", view)
    yard.wait(100)
    yard.state("view", "clear")
    camera = yard.settings.cameras["yard"]
    drawn = camera.model_copy(update={"zones": camera.zones | {"new": camera.zones["porch"]}})
    yard.stage.configure(yard.settings.model_copy(update={"cameras": {"yard": drawn}}))
    yard.wait(10)
    watched = {place: tally.watched for place, tally in yard.total().items()}
    assert watched == {PICTURE: 30, PORCH: 30, GATE: 30, ("new", ""): 10}


def test_the_heat_map_has_the_time_where_the_feet_were():
    yard = CountedYard()
    yard.enter("a", standing(0.26, 1.0))
    yard.wait(10)
    ((key, cells),) = yard.counter.unstored().maps.items()
    assert key == ("yard", TEN - 10 * 3600, "person") and cells[26, 12] == cells.sum() == 10


DEEDS = st.sampled_from(["enter", "lose", "put", "hide", "zone", "wait", "break", "store"])


@given(st.lists(st.tuples(DEEDS, st.integers(0, 9)), min_size=20, max_size=60))
def test_the_figures_agree_with_each_other_and_do_not_depend_on_when_they_are_stored(moves):
    def play(stores):
        yard, present, stored = CountedYard(TEN - 20), [], {}
        for index, (move, number) in enumerate(moves):
            actor = present[number % len(present)] if present else None
            if move == "enter" or actor is None:
                present.append(str(index))
                yard.enter(present[-1], standing(0.05 + number / 10))
            elif move == "lose":
                present.remove(actor)
                yard.lose(actor)
            elif move in ("put", "hide"):
                yard.put(actor, standing(0.05 + number / 10) if move == "put" else None)
            elif move == "zone":
                yard.change(actor, zones=["porch"] * (number % 2))
            elif move == "break":
                yard.break_off(number)
                present.clear()
            elif move == "store" and stores:
                add_tallies(stored, yard.total(final=False))
                yard.counter.unstored().clear()
            yard.wait(number if move == "wait" else STEP)
        return add_tallies(stored, yard.total())

    total = play(stores=True)
    assert total == play(stores=False)
    everywhere, porch = total[PICTURE].of("person"), total[PORCH].of("person")
    assert (everywhere.dwell, porch.dwell) == (everywhere.seconds, porch.seconds)
    assert porch.seconds <= everywhere.seconds <= everywhere.visits * total[PICTURE].watched
    assert porch.peak <= everywhere.peak <= everywhere.visits
