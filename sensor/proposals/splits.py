"""Whether a segment's past and present can be told apart: a kernel scan, which a classifier must confirm."""

import numpy as np

from sensor.proposals.history import Matrix

RIDGE = 1.0  # the SVC's regularisation, in units of a row's kernel with itself


def gains(kernel: Matrix) -> Matrix:
    """How much of the rows' scatter a split before each row but the first would explain."""
    rows = len(kernel)
    sums = kernel.cumsum(axis=0).cumsum(axis=1)
    before = np.arange(1, rows)
    within, across, total = sums.diagonal()[:-1], sums[:-1, -1], sums[-1, -1]
    return np.asarray(within / before + (total - 2 * across + within) / (rows - before) - total / rows)


def held_out_error(kernel: Matrix, split: int) -> float:
    """The balanced leave-one-out error of a least-squares SVC, which has a closed form."""
    rows = len(kernel)
    is_new = np.arange(rows) >= split
    labels = np.where(is_new, 1.0, -1.0)
    share = np.where(is_new, rows - split, split) / rows
    inverse = np.linalg.inv(kernel + 1 + np.diag(2 * RIDGE * share))  # the 1 is the intercept
    wrong = (labels - inverse @ labels / inverse.diagonal()) * labels <= 0
    return float(wrong[is_new].mean() + wrong[~is_new].mean()) / 2
