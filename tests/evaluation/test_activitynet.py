import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensor.evaluation.activitynet import STANDARD_TIOUS, detection_map, recall_curve
from sensor.evaluation.predictions import from_results
from sensor.evaluation.segments import Segment
from sensor.evaluation.truth import read_truth

segments = st.builds(
    lambda start, length, score, label: Segment(start, start + length, score, label),
    st.integers(0, 30),
    st.integers(1, 10),
    st.floats(0, 1),
    st.sampled_from("ab"),
)
videos = st.dictionaries(st.sampled_from("xyz"), st.lists(segments, min_size=1, max_size=6), min_size=1)


@pytest.mark.parametrize("index", range(7))
def test_matches_activitynets_own_evaluator(data, index):
    folder = data / "evaluator"
    case = json.loads((folder / "expected.json").read_text())[index]
    truth = read_truth(folder / case["gt"], case["subset"]).segments
    found, thresholds = from_results(json.loads((folder / case["pred"]).read_text()), ""), np.array(case["tiou"])
    if case["task"] == "detection":
        assert detection_map(truth, found, thresholds) == pytest.approx(case["mAP"], abs=1e-9)
        return
    curve = recall_curve(truth, found, thresholds, case["max_avg_nr_proposals"])
    assert 100 * curve.auc == pytest.approx(case["auc_percent"], abs=1e-9)
    assert curve.average_recall == pytest.approx(case["avg_recall"], abs=1e-9)
    assert curve.proposals_per_video == pytest.approx(case["proposals_per_video"], abs=1e-9)
    assert curve.recall[:, -1] == pytest.approx(case["recall_at_last_point"], abs=1e-9)


def test_one_exact_proposal_a_video_reaches_the_highest_auc():
    truth = {"x": [Segment(1, 2)], "y": [Segment(3, 9)]}
    assert recall_curve(truth, truth, STANDARD_TIOUS).auc == pytest.approx(0.99)
    assert recall_curve(truth, {}, STANDARD_TIOUS).auc == 0


def test_a_second_detection_of_one_annotation_is_false():
    truth = {"x": [Segment(0, 10, label="a"), Segment(20, 30, label="a")]}
    found = {"x": [Segment(0, 10, 0.9, "a"), Segment(0, 9, 0.8, "a"), Segment(20, 30, 0.7, "a")]}
    assert detection_map(truth, found, np.array([0.5])) == pytest.approx([(1 + 2 / 3) / 2])


@given(videos, videos)
def test_recall_rises_with_proposals_and_falls_with_the_threshold(truth, found):
    recall = recall_curve(truth, found, STANDARD_TIOUS).recall
    assert (np.diff(recall, axis=1) >= 0).all()
    assert (np.diff(recall, axis=0) <= 0).all()


@given(videos)
def test_the_truth_itself_has_full_precision(truth):
    assert detection_map(truth, truth, STANDARD_TIOUS) == pytest.approx(np.ones(10))
