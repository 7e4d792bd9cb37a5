"""Objects2action's embedding of a description of several words: their average, or their Fisher vector."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sensor.core.arrays import unit
from sensor.core.steps import Vector

COMPONENTS = 2  # the paper's k
FILLERS = {"a", "an", "the", "of", "to", "in", "on", "at", "with", "and", "or", "is", "their", "someone", "something"}


def spaced(text: str) -> str:
    """`BlowDryHair` and `blow_dry_hair` both become three words."""
    return re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|_+", " ", text).strip().lower()


def split_words(text: str) -> list[str]:
    words = re.findall(r"\w+", re.sub(r"['\u2019]s\b", "", spaced(text)))
    return [word for word in words if word not in FILLERS]


def average(words: Vector) -> Vector:
    return unit(words.mean(axis=0))


@dataclass(frozen=True)
class FisherEncoder:
    """PCA to half the width, then a Gaussian mixture with diagonal covariances."""

    centre: Vector
    axes: Vector
    weights: Vector
    means: Vector
    deviations: Vector

    @classmethod
    def fit(cls, words: Vector) -> "FisherEncoder":
        from sklearn.decomposition import PCA
        from sklearn.mixture import GaussianMixture

        pca = PCA(min(max(words.shape[1] // 2, 1), len(words) - 1), svd_solver="covariance_eigh")
        reduced = pca.fit_transform(words.astype(np.float64))
        mixture = GaussianMixture(COMPONENTS, covariance_type="diag", random_state=0).fit(reduced)
        parts = pca.mean_, pca.components_, mixture.weights_, mixture.means_, np.sqrt(mixture.covariances_)
        return cls(*(part.astype(np.float32) for part in parts))

    def parts(self) -> list[Vector]:
        return [self.centre, self.axes, self.weights, self.means, self.deviations]

    @classmethod
    def from_flat_parts(cls, parts: Sequence[Vector]) -> "FisherEncoder":
        centre, axes, weights, means, deviations = parts
        return cls(
            centre, axes.reshape(-1, len(centre)), weights, *(x.reshape(COMPONENTS, -1) for x in (means, deviations))
        )

    def gradients(self, words: Vector, variance: bool) -> Vector:
        """Returns one row for each word. A description's Fisher vector is the sum of its words' rows."""
        u = (((words - self.centre) @ self.axes.T)[:, None] - self.means) / self.deviations
        logs = np.log(self.weights) - np.log(self.deviations).sum(axis=1) - 0.5 * (u**2).sum(axis=2)
        responsibility = np.exp(logs - np.logaddexp.reduce(logs, axis=1, keepdims=True))
        scale = (responsibility / np.sqrt(self.weights))[..., None]
        parts = [scale * u, scale * (u**2 - 1) / np.sqrt(2)] if variance else [scale * u]
        return np.concatenate(parts, axis=1, dtype=np.float32).reshape(len(words), -1)


def fisher(gradients: Vector) -> Vector:
    total = gradients.sum(axis=0)
    return unit(np.sign(total) * np.sqrt(np.abs(total)))
