"""Finds each annotated video in a folder of videos or .npy files, or in ActivityNet's HDF5 file of C3D features."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sensor.capture.folders import VIDEO_ENDINGS
from sensor.core.errors import InputError
from sensor.core.steps import Vector
from sensor.evaluation.truth import Truth
from sensor.features.stored import checked_rows, holds_features, read_features

HDF5_ENDINGS = (".hdf5", ".h5")
# A video is preferred to features saved beside it, which give neither names nor idle time.
ENDINGS = (*VIDEO_ENDINGS, ".npy")
HDF5_DATASET = "c3d_features"


@dataclass(frozen=True)
class Footage:
    path: Path
    group: str | None = None  # in an HDF5 file

    @property
    def is_video(self) -> bool:
        return self.group is None and not holds_features(self.path)

    def rows(self) -> Vector:
        if self.group is None:
            return read_features(self.path)
        with _open_hdf5(self.path) as file:
            return checked_rows(lambda: file[f"{self.group}/{HDF5_DATASET}"][()], f"{self.group} in {self.path}")


def holds_footage(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in HDF5_ENDINGS


def find_footage(path: Path, truth: Truth) -> dict[str, Footage]:
    """Returns the footage of each annotated video, and leaves out those that are absent."""
    if path.is_dir():
        files = [file for file in sorted(path.rglob("*")) if file.suffix.lower() in ENDINGS]
        files.sort(key=lambda file: ENDINGS.index(file.suffix.lower()), reverse=True)
        found = {truth.video_of(str(file.relative_to(path))): Footage(file) for file in files}
        listed = {name: path / video.file for name, video in truth.videos.items() if video.file}
        found |= {name: Footage(file) for name, file in listed.items() if file.exists()}
    else:
        with _open_hdf5(path) as file:
            found = {truth.video_of(group): Footage(path, group) for group in file}
    if not found.keys() & truth.videos.keys():
        example = next(iter(truth.videos))
        raise InputError(f"{path} has none of the ground truth's videos, such as {example}; check it, and --subset")
    return {name: found[name] for name in truth.videos if name in found}


def _open_hdf5(path: Path) -> Any:
    try:
        import h5py
    except ImportError:
        raise InputError(f"reading {path} needs h5py; run: pip install 'action-sensor[hdf5]'") from None
    try:
        return h5py.File(path)
    except OSError as error:
        raise InputError(f"cannot read {path} as HDF5 ({str(error).splitlines()[0]}); check the file") from None
