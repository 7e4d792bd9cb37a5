"""Writes the shipped vectors of the fixed vocabulary, which spare every first start minutes of embedding.

    python -m benchmarks.vocabulary

Run it after changing models/vocabularies/, the captions in naming/scorers/meanings.py, or a model's revision.
Sentences that are already shipped keep their vectors.
"""

from unittest import mock

import numpy as np

from sensor.cli.demo import ACTIONS
from sensor.config.loading import load_settings
from sensor.config.phrases import default_phrases
from sensor.core import logs
from sensor.inference.runtime import Runtime
from sensor.inference.store import ModelStore
from sensor.inference.text_tower import TextTower, shipped_vectors_path
from sensor.naming.encoders.siglip import MOTION_WIDTH, WIDTH, open_scorer

WIDTHS = {"siglip": WIDTH, "xclip": MOTION_WIDTH}


def fixed_sentences(model):
    """Returns all that the default phrases and the demo ask of a model. That does not depend on its answers."""
    asked, noise = {name: set() for name in WIDTHS}, np.random.default_rng(0)

    def note(tower, sentences):
        asked[tower._card.name].update(sentences)
        return noise.standard_normal((len(sentences), WIDTHS[tower._card.name]), np.float32)

    settings = load_settings(None, {"actions": ACTIONS}, environment={})
    with mock.patch.object(TextTower, "embed", note):
        open_scorer(settings).prepare(default_phrases() + settings.phrases(None))
    return sorted(asked[model])


def main():
    logs.configure()
    settings = load_settings()
    for model in WIDTHS:
        path, sentences = shipped_vectors_path(model), fixed_sentences(model)
        vectors = TextTower(ModelStore(settings.models_dir), Runtime.of(settings), model).embed(sentences)
        np.savez_compressed(path, sentences=np.array(sentences), vectors=vectors.astype(np.float16))
        print(f"{path}: {len(sentences)} sentences, {path.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
