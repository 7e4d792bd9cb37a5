import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sensor.actors.cues import Cues
from sensor.naming.looks import ALONE, FIELDS, evidence
from sensor.naming.manners import MANNERS, actor_fit


def looks_of(*rows):
    looks = np.zeros(len(rows), FIELDS)
    looks["actor"], looks["number"] = zip(*rows, strict=True)
    return looks


def test_two_of_three_looks_at_one_actor_must_agree():
    looks = looks_of(("a", 0), ("a", 1), ("a", 2), ("a", 9), ("b", 10))
    scores = np.array([[0.9], [0.0], [0.8], [1.0], [1.0]], np.float32)
    assert evidence(looks, scores).ravel().round(2).tolist() == np.float32([0.09, 0, 0.8, 0.1, 0.1]).tolist()


@given(st.lists(st.floats(0, 0.2), min_size=1, max_size=12), st.data())
def test_one_look_never_makes_an_alarm(scores, data):
    scores[data.draw(st.integers(0, len(scores) - 1))] = 1.0
    agreed = evidence(looks_of(*(("a", number) for number in range(len(scores)))), np.float32(scores)[:, None])
    assert agreed.max() <= np.float32(max(0.2, ALONE))


def test_coming_up_again_speaks_against_a_fall_unless_the_drop_was_deep():
    def falling(drop, plunge):
        return actor_fit(np.array([Cues(drop, 0.3, plunge, 1.2, 0.3)]))[0, MANNERS.index("falling")]

    assert falling(0.35, 0.42) < falling(0.35, 0.35) - 2
    assert falling(0.7, 0.8) == falling(0.7, 0.7)


def test_thrashing_in_one_place_is_as_vigorous_as_moving_about():
    def vigorous(pace, flailing):
        return actor_fit(np.array([Cues(0.0, pace, 0.0, 0.7, flailing)]))[0, MANNERS.index("vigorous")]

    assert vigorous(0.05, 0.4) == vigorous(0.5, 0.4) > vigorous(0.05, 0.05) + 1
    assert vigorous(0.05, np.nan) == vigorous(0.05, 0.05)
