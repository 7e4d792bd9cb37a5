import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensor.config.phrases import Phrase
from sensor.naming.cues.switches import BRIEF_SECONDS, USUAL_SECONDS, Needs
from sensor.naming.decider import Decider
from sensor.naming.observations import FIELDS, SubjectType
from sensor.naming.state import KEPT_OBSERVATIONS

PHRASES = Phrase(name="falling"), Phrase(name="waving")
NEEDS = Needs(frozenset(), np.array([BRIEF_SECONDS, USUAL_SECONDS]), np.zeros(2, bool))
DECIDER = Decider(PHRASES, np.float32([0.3, 0.3]), NEEDS)
seeds, gaps = st.integers(0, 2**16), st.floats(0.19, 1.0)


def series(times, actor="a", subject=SubjectType.ACTOR):
    rows = np.zeros(len(times), FIELDS)
    rows["type"], rows["actor"], rows["number"], rows["time"] = subject, actor, np.arange(len(times)), times
    return rows


def both(scores):
    return np.float32(scores)[:, None].repeat(2, axis=1)


def live(times, scores):
    """Returns observations × phrases: whether each is named, from as many observations as the namer keeps."""
    rows, kept = series(times), (slice(max(end - KEPT_OBSERVATIONS, 0), end) for end in range(1, len(times) + 1))
    return np.array([DECIDER.update(rows[part], scores[part]).scores >= DECIDER.thresholds for part in kept])


@given(seeds, gaps, st.floats(1, 9))
def test_halving_the_observations_delays_a_name_but_does_not_change_it(seed, gap, start):
    random, times = np.random.default_rng(seed), np.arange(0, 25, gap)
    happens, phrase = (times > start) & (times < start + 5), random.integers(2)
    scores = random.uniform(0, 0.29, (len(times), 2)).astype(np.float32)
    scores[happens, phrase] = random.uniform(0.31, 1, happens.sum())
    half = slice(random.integers(2), None, 2)
    often, seldom = live(times, scores), live(times[half], scores[half])
    for named in (often, seldom):
        assert named[:, phrase].any() and not named[:, 1 - phrase].any() and not named[-1].any()
        assert np.count_nonzero(np.diff(named[:, phrase])) == 2  # it begins once, and ends once
    delay = times[half][seldom[:, phrase]][0] - times[often[:, phrase]][0]
    assert -1e-6 <= delay <= 3 * gap


@given(st.floats(0.19, 0.45), st.integers(0, 9))
def test_what_shows_for_less_than_its_seconds_is_not_named_however_often_it_is_observed(gap, first):
    times = np.arange(0, 9, gap)
    shows = (times >= times[first]) & (times < times[first] + USUAL_SECONDS - 0.01)
    assert not live(times, both(shows))[:, 1].any()


@given(st.lists(st.floats(0, 0.2), min_size=1, max_size=12), gaps, st.data())
def test_one_observation_neither_begins_a_name_nor_ends_it(scores, gap, data):
    times, odd = gap * np.arange(len(scores) + 6), data.draw(st.integers(0, len(scores) - 1))
    scores = both([0] * 6 + scores)
    scores[6 + odd] = 1
    assert not live(times, scores).any() and live(times, 1 - scores)[6:].all()
    assert DECIDER.summarize(series(times), scores)[0].scores.max() < 0.3


@given(seeds, gaps, st.integers(2, 30))
def test_a_record_names_exactly_what_was_named_live(seed, gap, count):
    times, scores = gap * np.arange(count), np.random.default_rng(seed).random((count, 2), np.float32) ** 4
    (verdict,) = DECIDER.summarize(series(times), scores)
    assert (verdict.scores >= 0.3).tolist() == live(times, scores).any(axis=0).tolist()


@pytest.mark.parametrize(("field", "value"), [("actor", "b"), ("type", SubjectType.PAIR), ("number", 9)])
def test_only_observations_of_one_unbroken_series_bear_each_other_out(field, value):
    rows = series([0, 1])
    assert DECIDER.evidence(rows, both([1, 1])).max() == 1
    assert DECIDER.evidence(rows, both([1, 1]), owners=np.array([0, 1])).max() < 0.3
    rows[field][1] = value
    assert DECIDER.evidence(rows, both([1, 1])).max() < 0.3


def test_the_whole_view_is_pooled_and_sways_the_actors():
    def verdicts(view):
        rows = np.concatenate([series([0, 1]), series([0, 1], "", SubjectType.VIEW)])
        return {each.actor: each.scores[0] for each in DECIDER.summarize(rows, both([0.4, 0.4, *view]))}

    assert verdicts([0.8, 0])[None] == pytest.approx(2 / 3)
    assert verdicts([0, 0])["a"] < 0.1 < 0.4 < verdicts([0.4, 0.4])["a"]


def test_what_marks_withhold_keeps_its_untaught_score():
    class Marks:
        def withheld(self, observations, scores, phrases):
            return np.tile([True, False], (len(scores), 1))

    taught = Decider(PHRASES, DECIDER.thresholds, NEEDS, Marks())
    rows, scores = series([0, 1]), both([0.5, 0.5])
    for verdict in (taught.update(rows, scores), *taught.summarize(rows, scores)):
        assert (verdict.scores.tolist(), verdict.untaught.tolist()) == ([0, 0.5], [0.5, 0.5])


def test_earlier_twins_of_a_mark_do_not_hide_what_the_whole_view_shows_now():
    class Marks:
        def withheld(self, observations, scores, phrases):
            return np.full(scores.shape, np.mean(observations["number"] < 5) > 0.5)

    taught, rows = Decider(PHRASES, DECIDER.thresholds, NEEDS, Marks()), series(range(7), "", SubjectType.VIEW)
    assert [taught.update(rows[:count], both([0.9] * count)).scores.any() for count in (5, 7)] == [False, True]
