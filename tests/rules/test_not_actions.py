"""Rules about what an actor does not show."""

import pytest

from sensor.config.defined_phrases import lost_phrase
from sensor.core.errors import InputError
from tests.rules.yard import Yard, settings_with, standing

HAT, VEST = "wearing a hard hat", "a safety vest"
RULE = f'not_actions = ["{HAT}"]\n'


def yard_with(rule):
    yard = Yard(rule)
    yard.enter("a", standing(0.3))
    yard.wait(20)
    return yard


def test_it_holds_from_when_it_is_known_until_the_phrase_is_named():
    yard = yard_with(RULE + "for_seconds = 3")
    yard.change("a", not_actions=[HAT.title()])
    yard.wait(2)
    assert yard.alerts == []
    yard.wait(2)
    (alert,) = yard.alerts
    assert (alert.start, alert.action) == (20, None)
    assert alert.text == "A person has been in view for 3 s, and is not wearing a hard hat"
    yard.change("a", not_actions=[], actions=[HAT])
    yard.wait(11)
    assert yard.reasons == ["ended"]


def test_all_of_its_phrases_must_be_absent():
    yard = yard_with(f'not_actions = ["{HAT}", "{VEST}"]')
    yard.change("a", not_actions=[HAT])
    assert yard.alerts == []
    yard.change("a", not_actions=[HAT, VEST])
    assert [alert.text for alert in yard.alerts] == [f"A person is not {HAT} or seen as “{VEST}”"]


def test_an_action_alone_is_not_enough_even_if_it_is_late_or_of_the_whole_view():
    yard = yard_with(RULE + 'actions = ["digging"]')
    yard.push("updated", actions=[{"name": "digging", "score": 0.9, "actor": None, "box": None}])
    yard.put("a", None)
    yard.wait(1)
    yard.change("a", actions=["digging"])
    assert yard.alerts == []
    yard.walk("a", 0.3)
    yard.change("a", not_actions=[HAT])
    assert [alert.text for alert in yard.alerts] == [f"A person who is not {HAT} is digging"]


def test_its_phrase_is_watched_for_and_cannot_lose_its_definition():
    settings = settings_with(RULE)
    assert settings.phrases("yard")[-1].name == HAT
    assert lost_phrase(settings.rules["r"], settings, [("yard", HAT)]) == ("yard", HAT)


@pytest.mark.parametrize(
    ("rule", "fault"),
    [
        (RULE + f'actions = ["{HAT.upper()}"]', "in both actions and not_actions"),
        (RULE + "offline = true", "move not_actions to a rule of its own"),
        ('not_actions = ["a hat | 0.4"]', "give only the phrase here"),
    ],
)
def test_a_rule_that_cannot_come_true_is_refused(rule, fault):
    with pytest.raises(InputError, match=fault):
        settings_with(rule)
