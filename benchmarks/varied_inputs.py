"""Varied pictures or clips, whichever a model takes, for calibrating its int8 form and for checking it."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from benchmarks.frames import VIEWS, varied_pictures
from sensor.core.steps import Picture, Vector
from sensor.inference.cards import Input
from sensor.inference.pixels import clip_tensor, resized, to_tensor

LONGEST_CLIP = 2.5  # seconds


def varied_inputs(videos: Sequence[Path], count: int, wanted: Input) -> list[tuple[str, Picture]]:
    """Each comes with the name of its view. A clip is its frames in one array."""
    if not wanted.frames:
        return varied_pictures(videos, count)
    random = np.random.default_rng(0)
    clips = []
    for index in range(count):
        frames = _random_clip(videos[index * len(videos) // count], wanted.frames, random)
        view = list(VIEWS)[index % len(VIEWS)]
        seen = [VIEWS[view](frame, np.random.default_rng(index)) for frame in frames]  # one seed, so one crop
        clips.append((view, np.stack([resized(frame, wanted.size) for frame in seen])))
    return clips


def batch_tensor(inputs: Sequence[Picture], wanted: Input) -> Vector:
    return (
        np.stack([clip_tensor(list(clip), wanted) for clip in inputs]) if wanted.frames else to_tensor(inputs, wanted)
    )


def _random_clip(video: Path, count: int, random: np.random.Generator) -> list[Picture]:
    capture = cv2.VideoCapture(str(video))
    total = capture.get(cv2.CAP_PROP_FRAME_COUNT)
    length = int(min(total, random.uniform(0.3, 1) * LONGEST_CLIP * capture.get(cv2.CAP_PROP_FPS)))
    capture.set(cv2.CAP_PROP_POS_FRAMES, int(random.uniform(0, 0.9) * (total - length)))
    frames = [frame for found, frame in (capture.read() for _ in range(length)) if found]
    if not frames:
        raise SystemExit(f"cannot read a clip of {video}")
    return [cv2.cvtColor(frames[at], cv2.COLOR_BGR2RGB) for at in np.linspace(0, len(frames) - 1, count, dtype=int)]
