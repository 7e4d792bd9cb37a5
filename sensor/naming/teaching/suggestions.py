"""Counts a phrase's right and wrong marks, and suggests a threshold from them."""

import math
from collections.abc import Sequence
from typing import Any

from sensor.storage.marks import Mark

LEAST_MARKS = 3  # fewer may be chance
LOSS_WEIGHT = 5  # a missed event costs as much as so many false alarms
HIGHEST_UNCHECKED = 0.6  # without a right mark, nothing shows what a higher threshold would lose
MARGIN = 0.02  # of score, between a threshold and the marks on either side, since no naming comes again exactly


def record_of(marks: Sequence[Mark], threshold: float) -> dict[str, Any]:
    scored = [(mark.score, mark.right) for mark in marks if mark.score is not None]
    suggestion = _suggestion([s for s, right in scored if right], [s for s, right in scored if not right], threshold)
    right = sum(mark.right for mark in marks)
    return {"phrase": marks[0].phrase, "right": right, "wrong": len(marks) - right, "suggestion": suggestion}


def _suggestion(right: list[float], wrong: list[float], now: float) -> dict[str, Any] | None:
    """Of the thresholds that would have done best, suggests the one nearest to the present one."""

    def cost(threshold: float) -> int:
        return sum(score >= threshold for score in wrong) + LOSS_WEIGHT * sum(score < threshold for score in right)

    highest = 0.99 if right else HIGHEST_UNCHECKED
    above, below = (math.ceil(100 * (s + MARGIN)) for s in wrong), (math.floor(100 * (s - MARGIN)) for s in right)
    choices = {hundredths / 100 for hundredths in (*above, *below) if 5 <= hundredths <= 100 * highest}
    best = min(choices, key=lambda threshold: (cost(threshold), abs(threshold - now)), default=now)
    if len(right) + len(wrong) < LEAST_MARKS or cost(best) >= cost(now):
        return None
    removes, loses = (sum(now <= score < best for score in scores) for scores in (wrong, right))
    return {"threshold": best, "removes": removes, "loses": loses}
