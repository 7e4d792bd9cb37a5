"""The rules, when the labeler speaks later than the pipeline."""

import pytest

from sensor.rules.scene import CameraScene
from tests.rules.yard import Yard, lying, standing
from tests.support.events import new_event

FALL = "falling down"
FALLS, SMOKE = f'actions = ["{FALL}"]', 'actions = ["smoke"]'


def named(phrase, actor=None):
    return [{"name": phrase, "score": 0.9, "actor": actor, "box": lying(0.3)}]


@pytest.mark.parametrize("new_id", [False, True])
def test_a_fall_that_is_named_while_its_actor_is_hidden_alerts(new_id):
    yard = Yard(FALLS)
    yard.enter("a", standing(0.3))
    yard.wait(3)
    yard.put("a", None)
    yard.wait(0.5)
    if new_id:
        yard.enter("b", lying(0.3))
        yard.wait(0.5)
    yard.change("a", actions=[FALL])
    yard.wait(3)
    yard.lose("a")
    yard.wait(20)
    yard.push("labeled", start=1, actions=named(FALL, "a"))
    yard.wait(20)
    assert ([alert.action for alert in yard.alerts], yard.reasons) == ([FALL], ["ended"])


def test_a_second_fall_that_is_named_late_is_a_second_alert():
    yard = Yard(FALLS)
    yard.enter("a", standing(0.3))
    yard.change("a", actions=[FALL])
    yard.wait(40)
    yard.change("a", actions=[])
    yard.wait(15)
    yard.push("labeled", start=30, actions=named(FALL, "a"))  # still the first
    yard.wait(100)
    assert len(yard.alerts) == 1
    yard.lose("a")
    yard.push("labeled", start=yard.now - 3, actions=named(FALL, "a"))
    assert len(yard.alerts) == 2


def test_a_late_name_needs_its_own_actor_to_have_been_in_the_zone():
    yard = Yard('zones = ["porch"]\nactions = ["running"]')
    yard.enter("a", standing(0.3))
    yard.enter("b", standing(0.7))
    yard.change("a", zones=["porch"])
    yard.wait(2)
    yard.change("a", zones=[])
    yard.push("labeled", zones=["porch"], actions=named("running", "b") + named("running", "a"))
    assert [alert.actors for alert in yard.alerts] == [["a"]]


@pytest.mark.parametrize("broke", [False, True])
def test_a_final_name_does_not_repeat_the_alert_of_its_proposal(broke):
    yard = Yard(SMOKE)
    yard.push("started", id="p")
    yard.push("updated", id="p", actions=named("smoke"))
    yard.wait(5)
    if broke:
        yard.told += yard.stage.interrupt("yard")
    yard.push("closed", id="p")
    yard.wait(15)
    yard.push("labeled", id="p", actions=named("smoke"))
    yard.wait(15)
    assert (len(yard.alerts), yard.reasons) == (1, ["camera_lost" if broke else "ended"])


def test_a_final_name_alerts_though_the_next_proposal_is_named_already():
    yard = Yard(SMOKE)
    yard.push("updated", id="next", actions=named("rain"))
    yard.push("labeled", id="p", actions=named("smoke"))
    assert [alert.action for alert in yard.alerts] == ["smoke"]


def test_what_passes_from_an_actor_to_the_whole_view_is_one_incident():
    yard = Yard(f"{SMOKE}\nfor_seconds = 20")
    yard.enter("a", standing(0.3))
    yard.change("a", actions=["smoke"])
    yard.wait(2)
    yard.change("a", actions=[])
    yard.push("updated", id="p", actions=named("smoke"))
    yard.wait(60)
    assert [alert.at for alert in yard.alerts] == [20]


def test_a_name_from_the_stream_before_does_not_set_the_clock():
    yard = Yard(SMOKE)
    yard.now = 5000.0
    yard.push("started", id="old")
    yard.told += yard.stage.interrupt("yard")
    yard.now = 1.0  # its source was changed
    yard.push("started", id="new")
    yard.told += yard.stage.push(new_event("labeled", "yard", id="old", at=5000.0, actions=named("smoke")))
    yard.wait(15)
    assert yard.reasons == ["ended"]


@pytest.mark.parametrize("endings", [["closed", "labeled"], ["cancelled"]])
def test_nothing_is_kept_of_a_named_proposal_that_is_over(endings):
    """The paper's proposer cancels proposals that have been named."""
    scene = CameraScene("yard", "")
    scene.note(new_event("updated", "yard", id="p", actions=named("smoke")), {})
    for ending in endings:
        scene.note(new_event(ending, "yard", id="p"), {})
    scene.forget_late_names()
    assert scene == CameraScene("yard", scene.source)
