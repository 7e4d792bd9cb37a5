"""A labeler as another package would write it: a video model of width 24, which tells only left from right."""

import zlib

import numpy as np

from sensor.naming.contracts import Labeler
from sensor.naming.scorers.image_text import ImageTextScorer, Scale

WIDTH = 24


def embed_sentences(sentences):
    vectors = np.array([np.random.default_rng(zlib.crc32(text.encode())).normal(0, 0.1, WIDTH) for text in sentences])
    vectors[:, 0] = [("rightwards" in text) - ("leftwards" in text) for text in sentences]
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


class Direction:
    provider = "a toy"

    def __init__(self, settings):
        pass

    def observe(self, subject, is_promising):
        frames = subject.frames or [subject.picture]
        first, last = (np.nonzero(frame.max(axis=2) < 100)[1] for frame in (frames[0], frames[-1]))
        vector = np.zeros(WIDTH, np.float32)
        vector[0] = np.sign(last.mean() - first.mean()) if len(first) and len(last) else 0
        return vector


LABELER = Labeler(
    Direction, lambda settings: ImageTextScorer("toy/1", embed_sentences, Scale(20)), 0.5, frames=lambda settings: 4
)
