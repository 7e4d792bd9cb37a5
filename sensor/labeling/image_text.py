"""Names a proposal by comparing its pictures with the phrases in SigLIP's space."""

from collections.abc import Sequence

import numpy as np

from sensor.events import Embedding
from sensor.inference.siglip import ImageTower, TextTower
from sensor.labeling.evidence import Evidence
from sensor.labeling.labeler import Naming
from sensor.resources import vocabulary
from sensor.steps import Vector

TEMPLATES = ("a photo of a person {}.", "a video of {}.")
SHARPNESS = 117.3  # SigLIP's learnt scale from cosines to logits


class ImageTextLabeler:
    def __init__(self, images: ImageTower, texts: TextTower) -> None:
        self._images = images
        self._texts = texts
        self._vectors: dict[tuple[str, ...], Vector] = {}
        self.provider = images.provider

    def prepare(self, phrases: Sequence[str]) -> Vector:
        """The phrases' vectors, then those of the everyday actions that they compete with."""
        key = tuple(phrases)
        if key not in self._vectors:
            rivals = [*phrases, *(other for other in vocabulary("everyday") if other not in phrases)]
            vectors = self._texts.embed([template.format(phrase) for phrase in rivals for template in TEMPLATES])
            means = vectors.reshape(len(rivals), len(TEMPLATES), -1).mean(axis=1)
            self._vectors[key] = means / np.linalg.norm(means, axis=1, keepdims=True)
        return self._vectors[key]

    def name(self, evidence: Evidence, phrases: Sequence[str], hurry: bool) -> Naming:
        moments = evidence.moments
        if hurry:
            moments = [moments[len(moments) // 2]]
        embedding = self._images.embed([moment.picture for moment in moments]).mean(axis=0)
        embedding /= np.linalg.norm(embedding)
        logits = SHARPNESS * self.prepare(phrases) @ embedding
        shares = np.exp(logits - logits.max())
        shares /= shares.sum()
        labels = sorted(zip(phrases, shares.tolist(), strict=False), key=lambda label: -label[1])
        action = labels[0][0] if shares.argmax() < len(phrases) else None
        return Naming(labels, action, embedding=Embedding("siglip", embedding.astype(np.float16).tobytes()))
