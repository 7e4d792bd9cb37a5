"""Writes the shipped vectors of the fixed vocabulary, which spare every first start minutes of embedding.

    python -m benchmarks.vocabulary

Run it after changing models/vocabularies/, the captions in naming/scorers/meanings.py, or SigLIP's revision.
Sentences that are already shipped keep their vectors; delete the file to compute them all again.
"""

import numpy as np

from sensor.config.loading import load_settings
from sensor.config.phrases import default_phrases
from sensor.core import logs
from sensor.inference.runtime import Runtime
from sensor.inference.siglip import TextTower, shipped_vectors_path
from sensor.inference.store import ModelStore
from sensor.naming.encoders.siglip import SCALE
from sensor.naming.scorers.image_text import ImageTextScorer


def fixed_sentences():
    """All that a start with the default phrases asks for. Which they are does not depend on the answers."""
    asked, noise = set(), np.random.default_rng(0)

    def note(sentences):
        asked.update(sentences)
        return noise.standard_normal((len(sentences), 768), np.float32)

    ImageTextScorer("", note, SCALE).prepare(default_phrases())
    return sorted(asked)


def main():
    logs.configure()
    settings, path, sentences = load_settings(), shipped_vectors_path(), fixed_sentences()
    known = {}
    if path.exists():
        with np.load(path) as table:
            known = dict(zip(table["sentences"].tolist(), table["vectors"], strict=True))
    if new := [sentence for sentence in sentences if sentence not in known]:
        tower = TextTower(ModelStore(settings.models_dir), Runtime.of(settings))
        known.update(zip(new, tower.compute(new), strict=True))
    vectors = np.array([known[sentence] for sentence in sentences], np.float16)
    np.savez_compressed(path, sentences=np.array(sentences), vectors=vectors)
    print(f"{path}: {len(sentences)} sentences, {len(new)} of them new, {path.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
