"""Chooses which tracks of a container are read, and finds where its video lies on a player's timeline."""

import re

import av
from av import AudioStream, VideoStream
from av.container import InputContainer
from av.stream import Disposition

STILL_SECONDS = 0.2  # a track that is no longer is a thumbnail
MIN_LEAD, MAX_LEAD = 0.25, 30.0  # seconds before the first picture; less is a codec's delay, and more a foreign clock


def is_still(container: InputContainer) -> bool:
    return container.format.name == "image2" or container.format.name.endswith("_pipe")


def video_stream(container: InputContainer) -> VideoStream | None:
    # FFmpeg also plays text files, stills and a song's cover as video.
    if container.format.name in ("tty", "bin", "adf", "idf") or is_still(container):
        return None
    moving = [stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic]
    return max((stream for stream in moving if stream.codec_context is not None), key=_merit, default=None)


def _merit(stream: VideoStream) -> tuple[bool, ...]:
    """Ranks a track: moving video comes first. In MPEG-TS, a single picture shows only by having no frame rate."""
    is_thumbnail = stream.frames == 1 or (_own_seconds(stream) or STILL_SECONDS) < STILL_SECONDS
    return not is_thumbnail, bool(stream.disposition & Disposition.default), bool(stream.average_rate)


def sound_stream(container: InputContainer) -> AudioStream | None:
    known = [stream for stream in container.streams.audio if stream.codec_context is not None]
    return max(known, key=lambda stream: bool(stream.disposition & Disposition.default), default=None)


def lead(container: InputContainer, first_stamp: float) -> float:
    """Returns when a player shows the first picture. After a cut between key frames, that is some seconds in."""
    begins_at_zero = container.format.name.startswith(("mov", "matroska"))
    seconds = first_stamp - (0.0 if begins_at_zero else (container.start_time or 0) / av.time_base)
    return seconds if MIN_LEAD < seconds <= MAX_LEAD else 0.0


def declared_end(container: InputContainer, stream: VideoStream) -> float | None:
    """Returns when the file says that its video ends. Its sound may go on for longer."""
    # FFmpeg shortens a cut AVI's duration to fit the file, but keeps the header's count of frames.
    if container.format.name == "avi" and stream.frames and stream.time_base:
        return float(stream.frames * stream.time_base)
    seconds = _own_seconds(stream)
    if seconds is None and container.duration and len(container.streams) == 1:
        seconds = container.duration / av.time_base
    return None if seconds is None else lead(container, _start(stream)) + seconds


def _own_seconds(stream: VideoStream) -> float | None:
    tag = re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", stream.metadata.get("DURATION", ""))
    if tag and stream.container.format.name.startswith("matroska"):  # it is the time of the end
        return int(tag[1]) * 3600 + int(tag[2]) * 60 + float(tag[3]) - _start(stream)
    return float(stream.duration * stream.time_base) if stream.duration and stream.time_base else None


def _start(stream: VideoStream) -> float:
    return float((stream.start_time or 0) * (stream.time_base or 0))
