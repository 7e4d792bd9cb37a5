"""A video file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Self

import av
from av import VideoFrame

from sensor.capture.clock import recorded_times
from sensor.capture.decoding import Decoder, video_stream
from sensor.capture.stepper import Stepper
from sensor.errors import InputError
from sensor.steps import Step, StepFormat


class Recording:
    """Read it once, inside `with`. Afterwards `damage` says what could not be read, if anything."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.damage: str | None = None
        if not path.exists():
            raise InputError(f"{path} does not exist; check the path")
        if path.is_dir():
            raise InputError(f"{path} is a folder; name the files in it, as in {path / '*.mp4'}")
        try:
            # Without "file:", FFmpeg reads a name such as "12:30.mp4" as a protocol.
            self._container = av.open(f"file:{path}", metadata_errors="ignore")
        except av.FFmpegError as error:
            raise self._unreadable(error.strerror or "unknown format") from None
        stream = video_stream(self._container)
        if stream is None:
            self._container.close()
            raise self._unreadable("it has no video track")
        self._stream = stream
        self.decoder = Decoder(self._container, stream)
        self.duration: float | None = None
        if stream.duration and stream.time_base:
            self.duration = float(stream.duration * stream.time_base)
        elif self._container.duration:
            self.duration = self._container.duration / av.time_base

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._container.close()

    def frames(self) -> Iterator[tuple[float, VideoFrame]]:
        time, gap = None, 0.0
        for new_time, frame in recorded_times(self._readable_frames()):
            time, gap = new_time, new_time - (time or 0.0)
            yield time, frame
        if time is None:
            raise self._unreadable("no frame could be decoded")
        declared = max(self.duration or 0.0, self._seconds_in_frame_count())
        if time + gap < declared - 1:
            self.damage = f"{self.path} is cut short: read {time:.1f} s of {declared:.1f} s"
        elif self.decoder.broken_frames:
            self.damage = f"{self.path} is damaged: left out {self.decoder.broken_frames} broken frames"

    def steps(self, form: StepFormat) -> Iterator[Step]:
        stepper = Stepper(form)
        for time, frame in self.frames():
            yield from stepper.push(time, frame)
        yield from stepper.flush()

    def _seconds_in_frame_count(self) -> float:
        """FFmpeg shortens a cut AVI's duration to fit the file, but keeps the header's count."""
        if self._container.format.name != "avi" or not self._stream.time_base:
            return 0.0
        return float(self._stream.frames * self._stream.time_base)

    def _readable_frames(self) -> Iterator[tuple[float | None, VideoFrame]]:
        try:
            yield from self.decoder.frames()
        except av.FFmpegError as error:
            self.damage = f"{self.path} is cut short: {error.strerror}"

    def _unreadable(self, cause: str) -> InputError:
        return InputError(f"cannot read {self.path} as video ({cause}); give a video file, such as an MP4 or MKV")
