"""Makes proposals without looking at the video. A result means little unless it beats them."""

import math
from statistics import median

import numpy as np

from sensor.evaluation.segments import ByVideo, Segment, match
from sensor.evaluation.truth import Truth

# The grid is given its best chance: these multiples of the median annotation are tried.
GRID_MULTIPLES = 2 ** (np.arange(-4, 9) / 4)
SHORTEST_GRID = 0.25  # seconds
USUAL_ACTION = 5.0  # seconds, for a set with no annotation


def random_segments(truth: Truth, like: ByVideo) -> ByVideo:
    """Returns as many segments in each video as `like` has, and at least one, with random ends and scores."""
    random = np.random.default_rng(0)
    return {
        name: [
            Segment(min(a, b) * video.duration, max(a, b) * video.duration, score)
            for a, b, score in random.random((len(like.get(name, [])) or 1, 3)).tolist()
        ]
        for name, video in truth.videos.items()
    }


def grid(truth: Truth, seconds: float) -> ByVideo:
    return {
        name: [
            Segment(index * seconds, min((index + 1) * seconds, video.duration), 1 / (index + 1))
            for index in range(math.ceil(video.duration / seconds))
        ]
        for name, video in truth.videos.items()
    }


def best_grid_seconds(truth: Truth) -> float:
    """Returns the segment length whose grid has the best F1."""
    lengths = [segment.end - segment.start for segments in truth.segments.values() for segment in segments]
    if not lengths:
        return USUAL_ACTION

    def half_f1(seconds: float) -> float:
        found = grid(truth, seconds)
        matches = sum(len(match(true, found[name])) for name, true in truth.segments.items())
        return matches / (len(lengths) + sum(map(len, found.values())))

    return float(max((median(lengths) * GRID_MULTIPLES).round(2).clip(SHORTEST_GRID).tolist(), key=half_f1))
