import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensor.core.events import as_map
from sensor.evaluation.activitynet import STANDARD_TIOUS
from sensor.evaluation.baselines import best_grid_seconds, grid, random_segments
from sensor.evaluation.measures import Scoring, measure
from sensor.evaluation.predictions import from_events
from sensor.evaluation.segments import Segment, match
from sensor.evaluation.truth import Truth, Video
from sensor.proposals.lifecycle import Lifecycle
from sensor.proposals.proposer import CancelDecision, CloseDecision, StartDecision

spans = st.lists(st.builds(lambda a, b: Segment(a, a + b), st.integers(0, 40), st.integers(1, 10)), max_size=8)


def truth_of(*annotations, duration=3600):
    notes = [{"segment": (start, end), "label": label} for start, end, label in annotations]
    return Truth({"v": Video(duration=duration, annotations=notes)})


def named(start, end, name):
    return Segment(start, end, label=name, nearest=name)


def scores(truth, *found, alarm=None):
    return measure(truth, {"v": list(found)}, Scoring(STANDARD_TIOUS, alarm=alarm))


def test_the_best_overlap_is_matched_first():
    assert match([Segment(0, 10)], [Segment(0, 6), Segment(0, 9)]) == [(Segment(0, 10), Segment(0, 9))]


@given(spans, spans)
def test_matching_is_one_to_one(truth, found):
    pairs = match(truth, found)
    assert len({id(a) for a, _ in pairs}) == len({id(b) for _, b in pairs}) == len(pairs)
    assert len(match(truth, truth)) == len(truth)


def test_f1_recall_and_delays():
    late = Segment(0, 7.2, started_at=0.5, closed_at=12)
    result = scores(truth_of((0, 10, "a"), (20, 30, "a")), late, Segment(20, 22), Segment(50, 60))
    assert (result["f1"], result["recall"], result["ar"]) == (40, 50, 25)
    assert (result["started_delay"], result["closed_delay"]) == (0.5, 2)
    assert (result["false_events"], result["false_per_hour"]) == (1, 1)
    assert "named_f1" not in result


def test_overlapping_annotations_do_not_cover_twice():
    assert scores(truth_of((0, 4, "a"), (0, 4, "b")), Segment(0, 10))["false_events"] == 1
    assert scores(truth_of((0, 3, "a"), (7, 10, "b")), Segment(0, 10))["false_events"] == 0


def test_a_set_without_annotations_still_counts_false_events():
    result = scores(truth_of(duration=1800), Segment(0, 1))
    assert (result["false_per_hour"], result["recall"]) == (2, None)


def test_a_name_below_its_threshold_ranks_but_does_not_match():
    truth = truth_of((0, 10, "a"), (10, 20, "b"), (20, 30, "c"), (30, 30.5, "d"))
    result = scores(truth, named(0, 10, "a"), Segment(10, 20, nearest="b"), named(20, 30, "a"))
    assert result["named_f1"] == pytest.approx(200 / 7, abs=1e-3)
    assert result["names_right"] == pytest.approx(200 / 3, abs=1e-3)


def test_an_alarm_that_starts_too_early_is_false():
    truth = truth_of((10, 12, "fall"), (30, 32, "fall"))
    result = scores(truth, named(9, 11, "fall"), named(25, 31, "fall"), named(40, 41, "sit"), alarm="fall")
    assert (result["to_catch"], result["caught"], result["false_alarms"]) == (2, 1, 1)


def test_an_episode_runs_from_its_first_started_to_its_last_closed():
    lifecycle = Lifecycle("door", "door.mp4")
    decisions = {
        1.5: [StartDecision(1)],
        5: [CloseDecision(1, 4, 0.2), StartDecision(4)],
        9: [CloseDecision(4, 7, 0.8)],
        21: [StartDecision(20)],
        23: [CancelDecision(20, 22)],
    }
    events = [as_map(event) for at, batch in decisions.items() for event in lifecycle.apply(batch, at)]
    methods = from_events([*events, {**events[1], "type": "labeled", "action": "a", "at": 30}])
    assert methods["episodes"] == {"door.mp4": [Segment(1, 7, 0.8, started_at=1.5, closed_at=9)]}
    assert [(part.label, part.closed_at) for part in methods["proposals"]["door.mp4"]] == [("a", 5), (None, 9)]


def test_the_baselines_are_blind_and_repeatable():
    truth = truth_of((0, 4, "a"), (4, 8, "a"), (8, 12, "a"), duration=13)
    assert len(match(truth.segments["v"], grid(truth, best_grid_seconds(truth))["v"])) == 3
    assert grid(truth, 4)["v"][-1].end == 13
    assert random_segments(truth, truth.segments) == random_segments(truth, grid(truth, 5))


def test_an_alarm_counts_behind_a_better_phrase():
    when = {"source": "v", "id": "1", "episode": "1", "start": 10, "end": 12, "at": 13, "score": 1}
    both = [{"name": "lie", "score": 0.9}, {"name": "fall", "score": 0.7}]
    found = from_events([{"type": "labeled", "action": "lie", "labels": both, "actions": both, **when}])["proposals"]
    assert scores(truth_of((10, 12, "fall")), *found["v"], alarm="fall")["caught"] == 1
