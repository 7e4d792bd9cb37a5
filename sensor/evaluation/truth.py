"""Reads ground truth in ActivityNet's format, and tells which of its videos a file is."""

import operator
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePath
from typing import Self

from pydantic import Field, PositiveInt, model_validator

from sensor.actors.kinds import Kind
from sensor.config.cameras import CameraName
from sensor.core.errors import InputError
from sensor.core.steps import Box
from sensor.evaluation.records import JsonModel, Span, read_objects
from sensor.evaluation.segments import ByVideo, Segment


class Annotation(JsonModel):
    segment: Span
    label: str = "action"


class Video(JsonModel):
    duration: float = Field(gt=0, le=31 * 86400)
    annotations: tuple[Annotation, ...]
    subset: str = ""
    file: str | None = None
    camera: CameraName | None = None  # recordings of one camera share what is learnt about it
    boxes: tuple[Box, ...] = ()  # the actor in each frame
    kinds: frozenset[Kind] | None = None  # of all that moves in it
    unsure: frozenset[str] = frozenset()  # phrases and kinds that are neither right nor wrong in it
    tracks: str | None = None  # a file of people's boxes in MOTChallenge's format
    fps: float | None = Field(None, gt=0)  # at which that file counts frames
    size: tuple[PositiveInt, PositiveInt] | None = None  # the width and height that its pixels are of

    @model_validator(mode="after")
    def _times_its_tracks(self) -> Self:
        if self.tracks and not self.fps:
            raise ValueError("its tracks count frames; add the video's frame rate as 'fps'")
        return self


class _File(JsonModel):
    database: dict[str, Video] = Field(min_length=1)


@dataclass(frozen=True)
class Truth:
    videos: dict[str, Video]

    @cached_property
    def segments(self) -> ByVideo:
        return {
            name: [Segment(*note.segment, label=note.label) for note in video.annotations]
            for name, video in self.videos.items()
        }

    @property
    def hours(self) -> float:
        return sum(video.duration for video in self.videos.values()) / 3600

    def video_of(self, source: str) -> str:
        """Returns the video that an id, or a file's name or path, means, or `source` itself if there is none."""
        path = PurePath(source)
        spellings = (
            source,
            self._filed(path),
            video_id(source),
            video_id(path.stem),
            self._filed(path.parent / path.stem),
        )
        return next((name for name in spellings if name and name in self.videos), source)

    def videos_of(self, sources: Iterable[str]) -> dict[str, str]:
        """Returns the video that each source means. Sources in different folders are never the same video."""
        names = {source: self.video_of(source) for source in sources}
        folders: dict[str, set[PurePath]] = defaultdict(set)
        for source, name in names.items():
            folders[name].add(PurePath(source).parent)
        for source, name in names.items():
            if len(folders[name]) > 1:
                if (own := PurePath(self.videos[name].file or name).parent) not in folders[name]:
                    raise InputError(f"several folders have a video like {source}; give its path in the ground truth")
                names[source] = name if PurePath(source).parent == own else source
        return names

    def without(self, names: Iterable[str]) -> "Truth":
        left_out = set(names)
        return Truth({name: video for name, video in self.videos.items() if name not in left_out})

    def _filed(self, path: PurePath) -> str | None:
        """Returns the one video whose file has that name, and whose folders agree as far as both are given."""
        folders = path.parent.parts[::-1]
        found = self._by_file.get(path.name, {})
        agreeing = [name for name, own in found.items() if all(map(operator.eq, own, folders))]
        agreeing = [name for name in agreeing if found[name] == folders] or agreeing
        return agreeing[0] if len(agreeing) == 1 else None

    @cached_property
    def _by_file(self) -> dict[str, dict[str, tuple[str, ...]]]:
        """Maps a file's name, and its stem, to the folders of each video with such a file, innermost first."""
        found: dict[str, dict[str, tuple[str, ...]]] = defaultdict(dict)
        for name, file in ((name, PurePath(video.file)) for name, video in self.videos.items() if video.file):
            found[file.name][name] = found[file.stem][name] = file.parent.parts[::-1]
        return found


def video_id(stem: str) -> str:
    """Removes the "v_" that ActivityNet's files have before the YouTube id in its ground truth."""
    return stem[2:] if re.fullmatch(r"v_[\w-]{11}", stem) else stem


def read_truth(path: Path, subset: str | None = None, usual_subset: str | None = None) -> Truth:
    """Reads one subset. If the file has several, `subset` chooses, or else `usual_subset`."""
    objects = read_objects(path)
    if len(objects) != 1 or "database" not in objects[0]:
        raise InputError(f"{path} has no 'database'; give ground truth in ActivityNet's format")
    videos = _File.checked(objects[0], str(path)).database
    subsets = sorted({video.subset.lower() for video in videos.values()})
    wanted = (subset or (subsets[0] if len(subsets) == 1 else usual_subset) or "").lower()
    if wanted not in subsets:
        raise InputError(f"{path} has the subsets {', '.join(subsets)}; choose one with --subset")
    return Truth({name: video for name, video in videos.items() if video.subset.lower() == wanted})
