"""Reads people's true boxes from a file in MOTChallenge's format."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sensor.core.errors import InputError
from sensor.core.steps import FRAME_RATE
from sensor.evaluation.footage import Footage
from sensor.evaluation.records import read_whole
from sensor.evaluation.segments import Floats
from sensor.evaluation.truth import Truth, Video

PEDESTRIAN = 1  # the class that MOT16 and later score


@dataclass(frozen=True)
class TrueTracks:
    frames: dict[int, dict[int, Floats]]  # each person's box, as fractions that may reach past the picture; from 0
    fps: float

    def at(self, time: float) -> dict[int, Floats]:
        """Returns the boxes in the frame that the sensor shows then, having resampled the video to 30 fps."""
        return self.frames.get(int((time + 0.5 / FRAME_RATE) * self.fps), {})

    def fully_in_view(self) -> dict[int, float]:
        """Returns when each person is first wholly inside the picture, for those who ever are."""
        times: dict[int, float] = {}
        for frame in sorted(self.frames):
            for person, box in self.frames[frame].items():
                if box.min() >= 0 and box.max() <= 1:
                    times.setdefault(person, frame / self.fps)
        return times


def read_true_tracks(truth: Truth, folder: Path, footage: dict[str, Footage]) -> dict[str, TrueTracks]:
    """Reads the tracks of each video that names a file of them, which lies relative to `folder`."""
    tracks = {}
    for name, video in truth.videos.items():
        if video.tracks and video.fps:
            path = footage[name].path if name in footage and footage[name].is_video else None
            size = video.size or _picture_size(name, video, path or folder / (video.file or name))
            tracks[name] = TrueTracks(_read_frames(folder / video.tracks, size), video.fps)
    return tracks


def _read_frames(path: Path, size: tuple[int, int]) -> dict[int, dict[int, Floats]]:
    frames: dict[int, dict[int, Floats]] = {}
    for number, line in enumerate(read_whole(path).splitlines(), 1):
        if not (cells := line.replace(",", " ").split()):
            continue
        try:
            frame, person, left, top, width, height, *more = values = list(map(float, cells))
            if frame < 1 or min(width, height) < 0 or not np.isfinite(values).all():
                raise ValueError
        except ValueError:
            columns = "frame (from 1), id, left, top, width, height"
            raise InputError(f"{path}, line {number}: not a box in MOTChallenge's format; write {columns}") from None
        # The 7th column is 0 for a box to leave out. Only files of nine columns have a class in the 8th.
        if more[:1] != [0] and (len(more) != 3 or more[1] == PEDESTRIAN):
            box = np.array([left, top, left + width, top + height]) / np.tile(size, 2)
            frames.setdefault(int(frame) - 1, {})[int(person)] = box
    return frames


def _picture_size(name: str, video: Video, path: Path) -> tuple[int, int]:
    from sensor.capture.recording import Recording

    if not path.is_file():
        raise InputError(f"{video.tracks} is in pixels, and {path} is absent; give {name} a size: [width, height]")
    with Recording(path) as recording:
        _, frame = next(recording.frames())
        return (frame.height, frame.width) if round(frame.rotation / 90) % 2 else (frame.width, frame.height)
