import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sensor.config.proposals import PaperSettings
from sensor.proposals import paper
from sensor.proposals.proposer import CancelDecision, CloseDecision, StartDecision
from sensor.proposals.rank_pooling import dynamics, shuffle_distance
from sensor.proposals.svc import training_error


def decide(rows, seconds=1, **options):
    proposer = paper.PaperProposer(PaperSettings.model_validate(options))
    decisions = [d for i, row in enumerate(rows) for d in proposer.push(i * seconds, (i + 1) * seconds, row)]
    return [decision for decision in decisions + proposer.flush() if not isinstance(decision, StartDecision)]


def plateaus(*lengths, seed=0):
    noise = np.random.default_rng(seed).normal(0, 0.05, (sum(lengths), 4))
    return (np.repeat(np.eye(4)[: len(lengths)] * 3, lengths, axis=0) + noise).astype(np.float32)


def test_errors_on_full_blocks_and_rank_pooling_match_the_authors_program(data, monkeypatch):
    features = np.load(data / "svc-uap" / "features.npz")
    trace = []

    def traced(old, new, *arguments):
        trace.append([len(old), len(new), training_error(old, new, *arguments)])
        return trace[-1][2]

    monkeypatch.setattr(paper, "training_error", traced)
    for case in json.loads((data / "svc-uap" / "expected.json").read_text()):
        rows = features[case["name"]]
        trace.clear()
        decide(rows, block=case["N"], c=case["C"], alpha=case["alpha"], max_seconds=7200)
        assert len(trace) == max(0, len(rows) // case["N"] - 1)
        assert np.ravel(trace) == pytest.approx(np.ravel(case["cer_trace"][: len(trace)]))
        assert np.linalg.norm(dynamics(rows)) == pytest.approx(case["rank_pool_norm_whole"], rel=1e-3)


@pytest.mark.parametrize(("kernel", "c"), [("linear", 0.1), ("rbf", 0.1)])
def test_the_block_that_causes_a_split_opens_the_next_proposal(kernel, c):
    decisions = decide(plateaus(32, 24, 19), kernel=kernel, c=c, alpha=0.01)
    assert decisions == [
        CloseDecision(0, 32, 1.0),
        CloseDecision(32, 56, 1.0),
        CloseDecision(56, 75, pytest.approx(np.exp(-0.5))),
    ]


def test_the_filter_is_seeded_and_drops_what_has_no_dynamics():
    assert shuffle_distance(plateaus(9, 9)) == shuffle_distance(plateaus(9, 9)) > 1
    still = np.ones((20, 4), np.float32)
    assert decide(still) == [CancelDecision(0, 20)]
    assert isinstance(decide(still, rank_threshold=0)[0], CloseDecision)


def test_presets():
    assert PaperSettings.model_validate({}).model_dump(include={"block", "alpha", "c", "rank_threshold"}) == {
        "block": 8,
        "alpha": 0.09,
        "c": 0.019306,
        "rank_threshold": 0.1,
    }
    assert [(d.start, d.end) for d in decide(plateaus(256, 300), preset="activitynet")] == [(0, 256), (256, 556)]


@settings(max_examples=15)
@given(st.lists(st.integers(1, 300), min_size=1, max_size=3), st.integers(0, 9))
def test_segments_tile_the_stream_and_stay_under_a_minute(lengths, seed):
    decisions = decide(plateaus(*lengths, seed=seed), 8 / 30)
    assert [d.start for d in decisions] == [0, *(d.end for d in decisions[:-1])]
    assert decisions[-1].end == pytest.approx(sum(lengths) * 8 / 30)
    assert max(d.end - d.start for d in decisions) <= 60.001
