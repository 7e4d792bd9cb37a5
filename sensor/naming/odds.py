"""Converts between logits, odds and scores."""

import numpy as np

from sensor.core.steps import Vector


def log_sum_exp(logits: Vector, axis: int) -> Vector:
    top = logits.max(axis=axis, keepdims=True)
    return np.asarray(np.log(np.exp(logits - top).sum(axis=axis)) + top.squeeze(axis), np.float32)


def share(own: Vector, others: Vector) -> Vector:
    """Returns the probability of the first of two logits."""
    return np.asarray(np.exp(own - np.logaddexp(own, others)), np.float32)


def odds_of(scores: Vector) -> Vector:
    return np.asarray(scores / np.maximum(1 - scores, 1e-6), np.float32)


def score_of(odds: Vector) -> Vector:
    return np.asarray(odds / (1 + odds), np.float32)
