from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensor.config.alerts import WebhookSettings
from sensor.outputs.webhook_filter import ActionFilter
from tests.support.events import new_event


def alerts(events, **settings):
    chooser, sent = ActionFilter(WebhookSettings(url="http://127.0.0.1/", secret="s", **settings), {}), []
    for fields in events:
        event = new_event(fields.get("type", "labeled"), **{"action": "Falling", "at_utc": 0, **fields})
        if chooser.select(event):
            chooser.start_cooldown(event)
            sent.append(fields)
    return sent


@pytest.mark.parametrize(
    ("rule", "fields", "fires"),
    [
        ({}, {"type": "updated"}, True),
        ({}, {"action": None}, False),
        ({}, {"type": "closed"}, False),
        ({"cameras": ["door", "yard"]}, {}, True),
        ({"cameras": ["doo"]}, {}, False),
        ({"zones": ["porch"]}, {"zones": ["path", "porch"]}, True),
        ({"zones": ["porch"]}, {"zones": []}, False),
        ({"zones": ["porch"]}, {"zones": None}, False),
        ({"actions": "running,  falling "}, {}, True),
        ({"actions": ["running"], "cameras": ["door"]}, {}, False),
    ],
)
def test_choosing(rule, fields, fires):
    assert bool(alerts([fields], **rule)) == fires


def test_once_for_an_action_in_an_episode_until_the_cool_down_is_over():
    loud = [{"type": "updated"}, {"action": "running", "at_utc": 2}, {"episode": "f", "at_utc": 3}, {"at_utc": 60}]
    assert alerts([*loud[:3], {"at_utc": 4}, {"at_utc": 59}, loud[3], {"at_utc": 61}], cooldown_seconds=60) == loud


@given(st.lists(st.tuples(st.integers(0, 100), st.sampled_from("ab"), st.sampled_from("xy"))))
def test_every_name_is_covered_by_a_recent_alert_and_no_two_are_close(rows):
    events = [{"at_utc": at, "episode": episode, "action": action} for at, episode, action in sorted(rows)]
    sent = alerts(events, cooldown_seconds=20)
    for at, *key in rows:
        times = [alert["at_utc"] for alert in sent if [alert["episode"], alert["action"]] == key]
        assert any(0 <= at - time < 20 for time in times)
        assert all(later - earlier >= 20 for earlier, later in pairwise(times))
