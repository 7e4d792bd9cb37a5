"""Names and opens the files of one recording's clips and drawn copy, in folders that other commands may write to.

Each video says in its metadata which recording it shows, and replaces only a video of the same recording.
"""

import itertools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av

from sensor.analysis.inputs import InputFile, digest
from sensor.capture.encoding import Mp4Writer
from sensor.capture.pyav import open_input
from sensor.core.files import replacing


class VideoFiles:
    def __init__(self, recording: InputFile, topic: str | None) -> None:
        self._label = recording.label
        self.mark = digest(recording.label, recording.state, topic)

    def place(self, wanted: Path) -> Path:
        """Returns the path to write to. If another file has the wanted name, `cam.….mp4` becomes `cam-2.….mp4`."""
        rest = wanted.name.removeprefix(self._label)
        others = (wanted.with_name(f"{self._label}-{number}{rest}") for number in itertools.count(2))
        return next(path for path in itertools.chain([wanted], others) if not os.path.lexists(path) or self._owns(path))

    @contextmanager
    def writer(self, wanted: Path) -> Iterator[Mp4Writer]:
        """Writes to a draft that is named after the recording's mark, which tells it from other commands' drafts."""
        with (
            replacing(
                wanted.with_name(f"{self.mark}.mp4"), lambda draft, _: draft.replace(self._claim(wanted))
            ) as draft,
            Mp4Writer(draft, comment=self.mark) as writer,
        ):
            yield writer

    def _claim(self, wanted: Path) -> Path:
        while True:
            try:
                (path := self.place(wanted)).touch(exist_ok=False)  # only one of two commands can
            except FileExistsError:
                if not self._owns(path):
                    continue
            return path

    def _owns(self, path: Path) -> bool:
        if not path.is_file():
            return False
        try:
            with open_input(f"file:{path}", format="mp4") as video:
                return video.metadata.get("comment") == self.mark
        except av.FFmpegError:
            return False
