from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from sensor.outputs.outbox import ALONE_WAITING, Outbox
from tests.support.events import new_event


def deliveries(rows):
    """Of (pause, rule, camera, whether the service works), as (time, letter)."""
    outbox, now, sent = Outbox(), 0.0, []

    def drain(now):
        while letter := outbox.next_due(now):
            outbox.letters.remove(letter)
            sent.append((now, letter))

    for seq, (pause, rule, camera, works) in enumerate(rows):
        now += pause
        outbox.add(new_event("alert", camera, rule=rule, at_utc=now, seq=seq), now)
        assert max(Counter(letter.latest["rule"] for letter in outbox.letters).values()) <= ALONE_WAITING + 2
        if works:
            drain(now)
    drain(now + 600)
    assert not outbox.letters
    return sent


@given(
    st.lists(
        st.tuples(st.sampled_from([0, 1, 20, 100]), st.sampled_from("rs"), st.sampled_from("ab"), st.booleans()),
        min_size=20,
    )
)
def test_each_alert_is_told_once_and_the_first_of_a_rule_by_itself(rows):
    sent, told = [letter for _, letter in deliveries(rows)], Counter()
    for letter in sent:
        told.update({(letter.latest["rule"], camera): count for camera, count in letter.alerts.items()})
    assert told == Counter((rule, camera) for _, rule, camera, _ in rows)
    rules, alone = [row[1] for row in rows], [letter.latest["seq"] for letter in sent if letter.events == 1]
    assert all(rules.index(rule) in alone for rule in rules)


def test_an_hour_of_storm_is_a_dozen_messages_and_another_camera_is_heard_at_once():
    sent = deliveries([(1, "r", "b" if second == 1999 else "a", True) for second in range(3600)])
    assert len(sent) <= 16 and [time for time, letter in sent if "b" in letter.alerts] == [2000]


def test_every_camera_at_once_is_a_storm_too():
    assert [letter.events for _, letter in deliveries([(1, "r", f"c{n}", True) for n in range(30)])] == [1] * 10 + [20]


def test_a_steady_trickle_is_no_storm():
    assert len(deliveries([(25, "r", "a", True)] * 50)) == 50
