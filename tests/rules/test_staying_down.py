"""Someone who is down stays so for the rules until they are seen up, whatever else fails."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.rules.yard import Yard, lying, standing

FALL, LYING = "falling down", "lying on the floor"
FALLS, STAYS = f'actions = ["{FALL}"]', f'actions = ["{FALL}"]\nfor_seconds = 20'
NOON = 1_800_000_000.0


def fallen(rule, late=0.0):
    """The fall is seen at 4 s, and its names come `late`."""
    yard = Yard(rule, NOON)
    yard.enter("a", standing(0.3))
    yard.wait(3)
    yard.put("a", lying(0.3))
    yard.wait(1 + late)
    yard.change("a", actions=[FALL], seen_at=4.0)
    yard.wait(1)
    yard.change("a", actions=[], seen_at=5.0)
    return yard


def times(yard):
    return [(alert.start, alert.at) for alert in yard.alerts]


@pytest.mark.parametrize("late", [0, 3.5, 15])
def test_a_late_name_keeps_the_time_of_the_fall_and_the_clock_of_staying_down(late):
    alarm, stays = fallen(FALLS, late), fallen(STAYS, late)
    for yard in (alarm, stays):
        yard.wait(60 - yard.now)
        assert yard.reasons == []
        yard.put("a", standing(0.3))
        yard.wait(15)
        assert (yard.told[-1].reason, yard.told[-1].end) == ("ended", 60)
    assert (times(alarm), times(stays)) == ([(4, 4 + late)], [(4, 24)])


def test_how_long_an_action_lasted_leaves_out_the_wait_for_its_names():
    yard = Yard('actions = ["waving"]')
    yard.enter("a", standing(0.3))
    yard.wait(10)
    yard.change("a", actions=["waving"], seen_at=2.0)
    yard.wait(9)
    yard.change("a", actions=[], seen_at=5.0)
    yard.wait(15)
    assert [(event.start, getattr(event, "end", None)) for event in yard.told] == [(2, None), (2, 5)]


def test_a_fall_that_only_its_proposal_names_holds_too():
    yard = Yard(STAYS)
    yard.enter("a", standing(0.3))
    yard.wait(3)
    yard.put("a", lying(0.3))
    yard.wait(8)
    yard.push("labeled", start=0, end=5, actions=[{"name": FALL, "score": 0.9, "actor": "a", "box": lying(0.3)}])
    yard.wait(30)
    assert (times(yard), yard.reasons) == ([(3.25, 23.25)], [])


def test_what_was_done_long_before_a_fall_does_not_hold():
    yard = Yard('actions = ["walking"]\nfor_seconds = 20')
    yard.enter("a", standing(0.3))
    yard.change("a", actions=["walking"])
    yard.wait(5)
    yard.put("a", lying(0.3))
    yard.wait(1)
    yard.change("a", actions=[FALL])
    yard.wait(60)
    assert yard.told == []


@pytest.mark.parametrize(("phrase", "reasons"), [(LYING, []), ("waving", ["ended"])])
def test_lying_holds_until_they_are_up_but_what_else_they_do_there_does_not(phrase, reasons):
    yard = Yard(f'actions = ["{phrase}"]')
    yard.enter("a", lying(0.3))
    yard.wait(10)
    yard.change("a", actions=[phrase])
    yard.wait(2)
    yard.change("a", actions=[])
    yard.wait(60)
    assert yard.reasons == reasons
    yard.put("a", standing(0.3))
    yard.wait(15)
    assert yard.reasons == ["ended"]


def test_a_fall_from_a_bed_holds():
    yard = Yard(STAYS)
    yard.enter("a", lying(0.3, 0.6))
    yard.change("a", actions=["sleeping"])
    yard.wait(60)
    yard.put("a", lying(0.3, 0.8))
    yard.wait(1)
    yard.change("a", actions=[FALL, "sleeping"])
    yard.wait(1)
    yard.change("a", actions=["sleeping"])
    yard.wait(30)
    assert (times(yard), yard.reasons) == ([(61, 81)], [])


@pytest.mark.parametrize(("withheld_after", "alerts"), [(1, 1), (10, 0)], ids=["a twin's look", "a new mark"])
def test_only_a_mark_that_is_made_meanwhile_ends_what_was_named(withheld_after, alerts):
    yard = Yard(f'actions = ["{LYING}"]\nfor_seconds = 20')
    yard.enter("a", lying(0.3))
    yard.change("a", actions=[LYING])
    yard.wait(withheld_after)
    yard.change("a", actions=[], withheld=[{"name": LYING, "score": 0.9}])
    yard.wait(60)
    assert len(yard.alerts) == alerts


def box(x, width, height, feet=0.8):
    return [x - width / 2, feet - height, x + width / 2, feet]


def test_someone_who_stumbles_and_stands_further_back_is_up_and_their_next_fall_alerts():
    yard = Yard(FALLS)
    yard.enter("a", standing(0.3))
    for low, up in ((box(0.3, 0.09, 0.2), box(0.3, 0.055, 0.26)), (lying(0.3), lying(0.3))):
        yard.wait(3)
        yard.put("a", low)
        yard.wait(1)
        yard.change("a", actions=[FALL])
        yard.wait(1)
        yard.change("a", actions=[])
        yard.put("a", up)
        yard.wait(30)
    assert [event.type for event in yard.told] == ["alert", "cleared", "alert"]


def test_someone_who_waves_and_goes_out_below_the_picture_is_not_lost_and_the_next_one_does_not_wave():
    yard, heights = Yard('actions = ["waving"]', NOON), [0.5, 0.45, 0.38, 0.3, 0.22, 0.15]
    yard.enter("a", box(0.5, 0.13, 0.5, 1))
    yard.change("a", actions=["waving"])
    for height in heights:
        yard.put("a", box(0.5, 0.13, height, 1))
        yard.wait(0.25)
    yard.lose("a")
    yard.wait(60)
    yard.enter("b", box(0.5, 0.13, 0.15, 1))
    yard.wait(5)
    assert (len(yard.alerts), yard.reasons, yard.stage.descents("yard")) == (1, ["ended"], [])


def test_a_late_name_holds_though_they_have_tried_to_rise_meanwhile():
    yard = Yard(STAYS)
    yard.enter("a", standing(0.3))
    for place, seconds in ((standing(0.3), 3), (lying(0.3), 6), (box(0.3, 0.16, 0.18), 2), (lying(0.3), 1)):
        yard.put("a", place)
        yard.wait(seconds)
    yard.change("a", actions=[FALL], seen_at=4.0)
    yard.change("a", actions=[], seen_at=5.0)
    yard.wait(30)
    assert (times(yard), yard.reasons) == ([(4, 24)], [])


def test_the_wait_for_a_name_is_not_time_spent_down():
    yard = Yard(STAYS)
    yard.enter("a", standing(0.3))
    for place, seconds in ((standing(0.3), 3), (lying(0.3), 3), (standing(0.3), 22)):
        yard.put("a", place)
        yard.wait(seconds)
    yard.change("a", actions=[FALL], seen_at=4.0, box=lying(0.3))
    yard.wait(0.25)
    yard.change("a", actions=[], seen_at=7.0)
    yard.wait(30)
    assert yard.told == []


def test_one_wrong_box_is_not_getting_up():
    yard = fallen(STAYS)
    for box in (lying(0.3), standing(0.3), lying(0.3)):
        yard.put("a", box)
        yard.wait(0.5 if box == standing(0.3) else 12)
    assert (times(yard), yard.reasons) == ([(4, 24)], [])


def test_a_helper_who_hides_them_gives_no_all_clear():
    yard = fallen(FALLS)
    yard.put("a", None)
    yard.wait(1)
    yard.enter("helper", standing(0.3))
    yard.wait(60)
    yard.put("helper", standing(0.7))
    yard.put("a", lying(0.3))
    yard.wait(30)
    assert (len(yard.alerts), yard.reasons) == (1, [])


@pytest.mark.parametrize(("first_box", "reason"), [(lying(0.3), "ended"), (standing(0.3), "actor_lost")])
def test_only_someone_who_was_seen_down_gives_the_all_clear_by_standing(first_box, reason):
    yard = fallen(FALLS)
    yard.put("a", None)
    yard.wait(1)
    yard.enter("b", first_box)
    yard.wait(3)
    yard.lose("a", end=5)
    yard.put("b", standing(0.3))
    yard.wait(15)
    assert yard.reasons == [reason]


def test_a_second_id_that_is_named_lying_long_after_raises_no_second_alert():
    yard = fallen(f'actions = ["{FALL}", "{LYING}"]')
    yard.enter("b", lying(0.35), "other")
    yard.wait(10)
    yard.change("b", kind="person", actions=[LYING])
    yard.wait(30)
    assert (len(yard.alerts), yard.reasons) == (1, [])


def test_a_second_id_on_the_same_body_carries_the_clock_and_raises_no_second_alert():
    yard = fallen(STAYS)
    yard.enter("b", lying(0.31))
    yard.wait(1)
    yard.change("b", actions=[FALL])
    yard.put("a", None)
    yard.wait(30)
    yard.lose("a", end=6)
    yard.wait(30)
    assert (times(yard), yard.reasons) == ([(4, 24)], [])
    yard.put("b", standing(0.3))
    yard.wait(15)
    assert yard.reasons == ["ended"]


def test_losing_sight_of_them_is_no_all_clear_and_finding_them_again_keeps_the_time():
    yard = fallen(FALLS)
    yard.lose("a")
    yard.wait(60)
    assert yard.reasons == ["actor_lost"]
    yard.enter("b", lying(0.3))
    yard.wait(2)
    assert [alert.start for alert in yard.alerts] == [4, 4]


@pytest.mark.parametrize(
    ("box", "away", "fires"),
    [(lying(0.3), 7, True), (standing(0.3), 7, False), (lying(0.7), 7, False), (lying(0.3), 3600, False)],
    ids=["still there", "up again", "elsewhere", "an hour later"],
)
@pytest.mark.parametrize("restarts", [False, True])
def test_the_clock_outlasts_a_break_only_for_whoever_still_lies_there(box, away, fires, restarts):
    yard = fallen(STAYS)
    yard.break_off(0 if restarts else away)
    yard = yard.restarted(STAYS, away) if restarts else yard
    yard.enter("b", box)
    yard.wait(30)
    assert [(alert.start_utc - NOON, alert.at - alert.start) for alert in yard.alerts] == fires * [
        (4, 12 if restarts else 20)
    ]


def test_a_later_fall_in_the_same_place_has_its_own_clock():
    yard = fallen(STAYS)
    yard.break_off(7)
    yard.enter("b", standing(0.3))
    yard.wait(2)
    yard.put("b", lying(0.3))
    yard.wait(1)
    yard.change("b", actions=[FALL])
    yard.wait(30)
    assert times(yard) == [(15, 35)]


def test_someone_who_comes_after_an_alert_has_cleared_has_a_new_clock():
    yard = Yard("for_seconds = 5")
    yard.enter("a", standing(0.3))
    yard.wait(10)
    yard.lose("a")
    yard.wait(6)
    yard.enter("b", standing(0.3))
    yard.wait(10)
    assert (times(yard), yard.reasons) == ([(0, 5), (16, 21)], ["ended"])


FAULTS = st.tuples(st.sampled_from(["hide", "new id", "second id", "break", "names"]), st.integers(1, 30))


@given(st.floats(0, 12).map(round), st.lists(FAULTS, max_size=6))
def test_nothing_but_getting_up_ends_it(late, faults):
    yard, actor = fallen(STAYS, late), "a"
    for index, (fault, seconds) in enumerate(faults):
        if fault == "names":
            yard.change(actor, actions=[LYING] * (seconds % 2))
        elif fault == "break":
            yard.break_off(seconds)
        elif fault != "second id":
            yard.put(actor, None)
            yard.wait(seconds)
        if fault == "new id":
            yard.lose(actor, end=yard.now - seconds)
        if fault in ("break", "new id", "second id"):
            yard.enter(actor := str(index), lying(0.3))
        yard.put(actor, lying(0.3))
        yard.wait(1)
    yard.wait(30)
    assert "ended" not in yard.reasons and {alert.start for alert in yard.alerts} == {4}
    assert len(yard.alerts) == len(yard.reasons) + 1
