"""Measures one method's segments. Shares are percentages, and None means that there is nothing to measure."""

from dataclasses import dataclass
from statistics import median
from typing import Any

import numpy as np

from sensor.evaluation.activitynet import detection_map, recall_curve
from sensor.evaluation.segments import ByVideo, Floats, Segment, match, overlaps, shares_covered, tious
from sensor.evaluation.truth import Truth

Scores = dict[str, Any]

SHORTEST_NAMED = 1.0  # seconds; shorter annotations do not count for "names right"
EARLIEST_ALARM = 1.5  # seconds before the annotation


@dataclass(frozen=True)
class Scoring:
    thresholds: Floats
    max_proposals: int = 100
    alarm: str | None = None  # the phrase whose catches and false alarms are counted


def percent(part: float, whole: float = 1) -> float | None:
    return round(100 * float(part) / whole, 4) if whole else None


def measure(truth: Truth, found: ByVideo, scoring: Scoring) -> Scores:
    videos = [(true, found.get(name, [])) for name, true in truth.segments.items()]
    pairs = [pair for true, segments in videos for pair in match(true, segments)]
    true_count, found_count = sum(len(true) for true, _ in videos), sum(len(segments) for _, segments in videos)
    false_events = sum(int((shares_covered(segments, true) < 0.5).sum()) for true, segments in videos)
    scores: Scores = {
        "annotations": true_count,
        "found": found_count,
        "f1": percent(2 * len(pairs), true_count + found_count),
        "precision": percent(len(pairs), found_count),
        "recall": percent(len(pairs), true_count),
        "false_events": false_events,
        "false_per_hour": round(false_events / truth.hours, 2),
        "started_delay": median_seconds(
            [seen.started_at - true.start for true, seen in pairs if seen.started_at is not None]
        ),
        "closed_delay": median_seconds(
            [seen.closed_at - true.end for true, seen in pairs if seen.closed_at is not None]
        ),
    }
    if true_count:
        scores |= _recalls(truth.segments, found, scoring)
    if any(segment.nearest for _, segments in videos for segment in segments):
        if true_count:
            precisions = detection_map(truth.segments, found, scoring.thresholds)
            scores["named_f1"] = percent(2 * sum(len(match(*v, named=True)) for v in videos), true_count + found_count)
            scores["map"], scores["map_by_tiou"] = percent(precisions.mean()), list(map(percent, precisions))
            verdicts = [right for video in videos for right in _names_right(*video)]
            scores["names_right"] = percent(sum(verdicts), len(verdicts))
        if scoring.alarm:
            counts = np.sum([_alarms(*video, scoring.alarm) for video in videos], axis=0).tolist()
            scores |= dict(zip(("to_catch", "caught", "false_alarms"), counts, strict=True))
    return scores


def _recalls(truth: ByVideo, found: ByVideo, scoring: Scoring) -> Scores:
    best = np.concatenate([tious(true, found.get(name, [])).max(axis=1, initial=0) for name, true in truth.items()])
    curve = recall_curve(truth, found, scoring.thresholds, scoring.max_proposals)
    hundred = curve if scoring.max_proposals == 100 else recall_curve(truth, found, scoring.thresholds)
    return {
        "ar": percent((best >= scoring.thresholds[:, None]).mean()),
        "ar_at_50": percent(hundred.average_recall[49]),
        "ar_at_100": percent(hundred.average_recall[99]),
        "auc": percent(curve.auc),
        "curve": {"an": curve.proposals_per_video.round(4).tolist(), "ar": list(map(percent, curve.average_recall))},
    }


def _names_right(truth: list[Segment], found: list[Segment]) -> list[bool]:
    """Annotations may overlap, so any label that holds for most of one is right for it."""

    def is_right(annotation: Segment) -> bool:
        shared = overlaps([annotation], found)[0]
        if not shared.any():
            return False
        name = found[shared.argmax()].nearest
        return bool(shares_covered([annotation], [true for true in truth if true.label == name])[0] > 0.5)

    return [is_right(true) for true in truth if round(true.end - true.start, 6) >= SHORTEST_NAMED]


def _alarms(truth: list[Segment], found: list[Segment], phrase: str) -> tuple[int, int, int]:
    events, alarms = ([each for each in side if phrase in (each.label, *each.actions)] for side in (truth, found))
    lead = np.subtract.outer([event.start for event in events], [alarm.start for alarm in alarms])
    catches = (overlaps(events, alarms) > 0) & (lead <= EARLIEST_ALARM)
    return len(events), int(catches.any(axis=1).sum()), int((~catches.any(axis=0)).sum())


def median_seconds(seconds: list[float]) -> float | None:
    return round(median(seconds), 3) if seconds else None
