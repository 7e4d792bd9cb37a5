"""Writes the shipped vectors of the fixed vocabulary, which spare every first start minutes of embedding.

    python -m benchmarks.vocabulary

Run it after changing models/vocabularies/, the captions in naming/scorers/meanings.py, or a model's revision.
Sentences that are already shipped keep their vectors; delete a file to compute them all again.
"""

from unittest import mock

import numpy as np

from sensor.config.loading import load_settings
from sensor.config.phrases import default_phrases
from sensor.core import logs
from sensor.inference.text_tower import TextTower, shipped_vectors_path
from sensor.naming.encoders.siglip import open_scorer


def main():
    logs.configure()
    asked, embed = {"siglip": {}, "xclip": {}}, TextTower.embed

    def noting(tower, sentences):
        vectors = embed(tower, sentences)
        asked[tower._card.name].update(zip(sentences, vectors, strict=True))
        return vectors

    with mock.patch.object(TextTower, "embed", noting):
        open_scorer(load_settings()).prepare(default_phrases())
    for model, known in asked.items():
        path, sentences = shipped_vectors_path(model), sorted(known)
        vectors = np.array([known[sentence] for sentence in sentences], np.float16)
        np.savez_compressed(path, sentences=np.array(sentences), vectors=vectors)
        print(f"{path}: {len(sentences)} sentences, {path.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
