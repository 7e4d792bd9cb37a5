from collections import Counter, defaultdict

from hypothesis import given
from hypothesis import strategies as st

from sensor.outputs.storms import ALONE_WAITING, RuleRate, enqueue
from tests.support.events import new_event


def deliveries(rows):
    """Of (pause, rule, camera, whether the service works), as (time, message)."""
    queue, rates, now, sent = [], defaultdict(RuleRate), 0.0, []

    def drain(now):
        for message in [each for each in queue if each.due <= now]:
            queue.remove(message)
            sent.append((now, message))

    for seq, (pause, rule, camera, works) in enumerate(rows):
        now += pause
        enqueue(queue, rates[rule], new_event("alert", camera, rule=rule, at_utc=now, seq=seq), now)
        assert max(Counter(message.event["rule"] for message in queue).values()) <= ALONE_WAITING + 2
        if works:
            drain(now)
    drain(now + 600)
    assert not queue
    return sent


@given(
    st.lists(
        st.tuples(st.sampled_from([0, 1, 20, 100]), st.sampled_from("rs"), st.sampled_from("ab"), st.booleans()),
        min_size=20,
    )
)
def test_each_alert_is_told_once_and_the_first_of_a_rule_by_itself(rows):
    sent, told = [message for _, message in deliveries(rows)], Counter()
    for message in sent:
        told.update({(message.event["rule"], camera): count for camera, count in message.alerts.items()})
    assert told == Counter((rule, camera) for _, rule, camera, _ in rows)
    rules, alone = [row[1] for row in rows], [message.event["seq"] for message in sent if message.events == 1]
    assert all(rules.index(rule) in alone for rule in rules)


def test_an_hour_of_storm_is_a_dozen_messages_and_another_camera_is_heard_at_once():
    sent = deliveries([(1, "r", "b" if second == 1999 else "a", True) for second in range(3600)])
    assert len(sent) <= 16 and [time for time, message in sent if "b" in message.alerts] == [2000]


def test_every_camera_at_once_is_a_storm_too():
    assert [message.events for _, message in deliveries([(1, "r", f"c{n}", True) for n in range(30)])] == [1] * 10 + [
        20
    ]


def test_a_steady_trickle_is_no_storm():
    assert len(deliveries([(25, "r", "a", True)] * 50)) == 50
