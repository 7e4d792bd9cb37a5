"""Calibrated rank pooling: whether a segment's features run in an order."""

import numpy as np

from sensor.proposals.history import Matrix


def order_strength(distances: Matrix) -> float:
    """In standard deviations above the same rows shuffled, so that length and noise add nothing.

    Rank pooling's first gradient step sums the rows, each weighted by its centred rank. The squared
    length of that sum has a known mean and spread over all shuffles, so none has to be drawn.
    """
    rows = len(distances)
    means = distances.mean(axis=0)
    gram = (means + means[:, None] - distances - means.mean()) / 2
    mean = np.trace(gram) / max(rows - 1, 1)
    spread = np.sqrt(2 * max(np.square(gram).sum() - mean**2 * (rows - 1), 0) / max(rows**2 - 1, 1))
    if spread < 1e-9:
        return 0.0
    ranks = np.arange(rows) - (rows - 1) / 2
    return float((ranks @ gram @ ranks / (ranks @ ranks) - mean) / spread)
