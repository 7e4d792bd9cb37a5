"""Computes AR-AN and detection mAP, with the arithmetic of ActivityNet's own evaluator."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from sensor.evaluation.segments import ByVideo, Floats, Segment, tious

STANDARD_TIOUS = np.linspace(0.5, 0.95, 10)
CURVE_POINTS = 100


@dataclass(frozen=True)
class RecallCurve:
    proposals_per_video: Floats
    recall: Floats  # thresholds × points

    @property
    def average_recall(self) -> Floats:
        return np.asarray(self.recall.mean(axis=0))

    @property
    def auc(self) -> float:
        return float(np.trapezoid(self.average_recall, self.proposals_per_video) / self.proposals_per_video[-1])


def recall_curve(truth: ByVideo, found: ByVideo, thresholds: Floats, budget: float | None = 100) -> RecallCurve:
    """`budget` is the largest average number of proposals; None takes all of them.

    Each video spends a share of its own count, so a point of the curve is not a top-k.
    """
    truth = {name: segments for name, segments in truth.items() if segments}
    total = sum(map(len, found.values())) or 1
    budget = budget or total / len(truth)
    share = budget * len(truth) / total
    kept = {name: _best_first(found.get(name, []))[: int(len(found.get(name, [])) * share)] for name in truth}
    kept_total = sum(map(len, kept.values())) or 1
    fractions = np.arange(1, CURVE_POINTS + 1) / CURVE_POINTS * (budget * len(truth) / kept_total)
    recalled = np.zeros((len(thresholds), CURVE_POINTS))
    for name, proposals in kept.items():
        # Column k is each annotation's best overlap among the first k proposals.
        best = np.maximum.accumulate(np.pad(tious(truth[name], proposals), ((0, 0), (1, 0))), axis=1)
        counts = np.minimum((len(proposals) * fractions).astype(int), len(proposals))
        recalled += (best[:, counts] >= thresholds[:, None, None]).sum(axis=1)
    return RecallCurve(fractions * (kept_total / len(truth)), recalled / sum(map(len, truth.values())))


def detection_map(truth: ByVideo, found: ByVideo, thresholds: Floats) -> Floats:
    """Returns, at each threshold, the mean over the annotated classes of their average precision."""
    detections = _by_label(found)
    classes = [_average_precision(true, detections[label], thresholds) for label, true in _by_label(truth).items()]
    return np.asarray(np.mean(classes, axis=0))


def _average_precision(truth: ByVideo, found: ByVideo, thresholds: Floats) -> Floats:
    scores, hits = [], []
    for name, segments in found.items():
        ranked = _best_first(segments)
        scores += [segment.score for segment in ranked]
        hits += _hits(truth.get(name, []), ranked, thresholds)
    if not hits:
        return np.zeros(len(thresholds))
    right = np.array(hits)[np.argsort(-np.array(scores), kind="stable")]
    precision = right.cumsum(axis=0) / np.arange(1, len(right) + 1)[:, None]
    best_from_here = np.maximum.accumulate(precision[::-1])[::-1]
    return np.asarray((best_from_here * right).sum(axis=0) / sum(map(len, truth.values())))


def _hits(truth: list[Segment], ranked: list[Segment], thresholds: Floats) -> list[list[bool]]:
    """Each detection in turn takes the free annotation that it overlaps most."""
    if not truth:
        return [[False] * len(thresholds)] * len(ranked)
    free, hits = np.ones((len(thresholds), len(truth))), []
    for row in tious(ranked, truth):
        offered = row * free
        hit = offered.max(axis=1) >= thresholds
        free[hit, offered.argmax(axis=1)[hit]] = 0
        hits.append(hit.tolist())
    return hits


def _best_first(segments: list[Segment]) -> list[Segment]:
    return sorted(segments, key=lambda segment: -segment.score)


def _by_label(videos: ByVideo) -> dict[str | None, ByVideo]:
    classes: dict[str | None, ByVideo] = defaultdict(dict)
    for name, segments in videos.items():
        for segment in segments:
            classes[segment.label].setdefault(name, []).append(segment)
    return classes
