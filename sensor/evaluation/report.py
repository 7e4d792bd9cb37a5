"""Methods scored beside the baselines."""

from typing import Any

from sensor.evaluation.baselines import best_grid_seconds, grid, random_segments
from sensor.evaluation.measures import Scoring, measure
from sensor.evaluation.predictions import Methods
from sensor.evaluation.truth import Truth

Report = dict[str, Any]


def temporal_report(truth: Truth, methods: Methods, scoring: Scoring) -> Report:
    seconds = best_grid_seconds(truth)
    baselines = {"random": random_segments(truth, like=next(iter(methods.values()))), "grid": grid(truth, seconds)}
    return {
        "videos": len(truth.videos),
        "tiou": scoring.thresholds.round(4).tolist(),
        "grid_seconds": seconds,
        "scores": {name: measure(truth, found, scoring) for name, found in (methods | baselines).items()},
    }
