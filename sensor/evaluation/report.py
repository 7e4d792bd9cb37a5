"""Puts a report together, from the methods beside their baselines and from the scores of alarms and actors."""

import logging
from collections.abc import Collection, Mapping
from typing import Any

from sensor.evaluation.actors import kind_scores, track_scores
from sensor.evaluation.alarms import alarm_scores
from sensor.evaluation.baselines import best_grid_seconds, grid, random_segments
from sensor.evaluation.measures import Scoring, measure
from sensor.evaluation.observations import Observations
from sensor.evaluation.predictions import Methods
from sensor.evaluation.true_tracks import TrueTracks
from sensor.evaluation.truth import Truth

log = logging.getLogger(__name__)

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


def observed_report(
    truth: Truth,
    seen: Mapping[str, Observations],
    tracks: Mapping[str, TrueTracks],
    watched: Mapping[str, Collection[str]],
) -> Report:
    """Scores alarms, kinds and tracks, each only if both the events and the ground truth allow it."""
    report: Report = {}
    if watched or any(each.labeler_ran for each in seen.values()):
        report["alarms"] = alarm_scores(truth, seen, watched)
    if any(video.kinds is not None for video in truth.videos.values()):
        report["kinds"] = kind_scores(truth, seen)
    if tracked := [seen.get(name, Observations()) for name in truth.videos if name in tracks]:
        if any(each.sightings for each in tracked) and not any(each.places for each in tracked):
            log.warning("the events have no tracks, so IDF1 is left out; save them with 'analyze --json --tracks'")
        else:
            report["tracks"] = track_scores(truth, seen, tracks)
    return report
