"""Reads a recording again, once its events are known, for its clips, its alerts' pictures and its drawn copy."""

import itertools
import logging
import math
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

import av
from av import VideoFrame
from msgspec.structs import replace

from sensor.analysis.drawing import Painter, upright
from sensor.analysis.event_file import read_events
from sensor.analysis.inputs import InputFile
from sensor.analysis.plan import Plan
from sensor.analysis.stored_clips import StoredClip
from sensor.analysis.video_files import VideoFiles
from sensor.capture.bag import Bag
from sensor.capture.bag_paths import is_bag
from sensor.capture.blurred_frames import FrameBlur
from sensor.capture.clips import MARGIN_SECONDS
from sensor.capture.encoding import Mp4Writer
from sensor.capture.packet_buffer import PacketBuffer
from sensor.capture.pieces import Pieces
from sensor.core.errors import SensorError
from sensor.core.events import Alert, AlertEvent, Cleared, Idle, Labeled
from sensor.core.steps import MAX_PICTURE_PIXELS, StepFormat
from sensor.pipeline.recordings import Progress
from sensor.privacy.blur import EmptyScene
from sensor.storage.alert_pictures import AlertPictures
from sensor.storage.media import MediaFolder

log = logging.getLogger(__name__)

MAX_AT_ONCE = 4  # encoders; further clips that overlap these wait for another reading
HALF_A_STEP = StepFormat().seconds / 2  # a decision comes this long after the picture that its box belongs to

Frames = Iterator[tuple[float, VideoFrame]]
Writer = Mp4Writer | StoredClip
Span = tuple[float, float]  # a start and an end, in stream time


@dataclass(frozen=True)
class Cut:
    start: float
    end: float
    open_writer: Callable[[PacketBuffer], AbstractContextManager[Writer]]
    paint: Callable[[float, VideoFrame], VideoFrame] = lambda _, frame: frame


class _Stopped(Exception):
    """This is raised at a stop, so that the unfinished files are removed as it passes."""


def with_clip(event: AlertEvent, standing: dict[str, str]) -> AlertEvent:
    """Names the folder of an alert's clip, and keeps `standing`, the folders of the standing alerts, up to date.

    Alerts that stand together share one clip, or a crowd's video would be encoded once for each person in it.
    """
    if isinstance(event, Cleared):
        return replace(event, clip=standing.pop(event.alert))
    return replace(event, clip=standing.setdefault(event.alert, next(iter(standing.values()), event.alert)))


def write_videos(
    recording: InputFile,
    plan: Plan,
    event_file: IO[bytes],
    media: MediaFolder | None,
    progress: Progress,
    stop: threading.Event,
    scene: EmptyScene | None = None,
) -> list[Path]:
    """Writes all videos, and returns the files that the user asked for, without those that went into `media`."""
    if stop.is_set() or not (media or plan.clips or plan.drawn):
        return []
    if (privacy := plan.settings.camera(recording.camera).privacy) == "no-pictures":
        if plan.clips or plan.drawn:
            log.warning('no video of %s is written, since its camera has privacy = "no-pictures"', recording.path)
        return []
    events = [
        each.event for each in read_events(event_file) if isinstance(each.event, Idle | Alert | Cleared | Labeled)
    ]
    spans, clips, video_files = _spans(events), plan.clip_files(recording, events), plan.video_files(recording)
    cuts = [Cut(*spans[key], partial(_writer_for, video_files, file)) for key, file in clips.items()]
    if drawn := plan.drawn_file(recording):
        painter = Painter((named.event for named in read_events(event_file)), events)
        cuts.append(Cut(0.0, math.inf, partial(_writer_for, video_files, drawn), paint=painter.paint))
    alerts = [event for event in events if media and isinstance(event, Alert)]
    if media:
        cuts += [Cut(*span, partial(_stored_clip, media, key)) for key, span in _shared(spans, alerts).items()]
    rotate = plan.settings.camera(recording.camera).rotate
    try:
        for one_pass in _passes(cuts):
            buffer = PacketBuffer(rotate=rotate)
            with closing(_frames(recording, plan.topic, rotate, buffer, progress, stop)) as read:
                needed = cuts if alerts else one_pass
                frames: Frames = read
                if privacy == "blur":  # the writers get a buffer without packets, so they can copy none
                    frames, buffer = _blurred(read, needed, FrameBlur(scene)), PacketBuffer()
                until = max(cut.end for cut in needed)
                _cut(_storing_alert_pictures(frames, alerts, media) if media else frames, one_pass, until, buffer)
            alerts = []
    except _Stopped:
        return []
    except av.FFmpegError as error:
        raise SensorError(f"cannot write a clip of {recording.path}: {error.strerror}; check the free space") from None
    return list(filter(Path.exists, map(video_files.place, filter(None, (*clips.values(), drawn)))))


def _spans(events: list[Idle | Alert | Cleared | Labeled]) -> dict[str, Span]:
    """Returns each clip's start and end, by episode or alert. An alert that was named late lasts until it fired."""
    fired = {event.alert: event.at for event in events if isinstance(event, Alert)}
    spans = {event.episode: (event.start, event.end) for event in events if isinstance(event, Idle)}
    spans |= {e.alert: (e.start, max(e.end, fired[e.alert])) for e in events if isinstance(e, Cleared)}
    return {key: (max(0.0, start - MARGIN_SECONDS), end + MARGIN_SECONDS) for key, (start, end) in spans.items()}


def _shared(spans: dict[str, Span], alerts: list[Alert]) -> dict[str, Span]:
    """Returns the span of each clip in the data folder. That of a shared one covers all its alerts."""
    folders, shared = {alert.alert: alert.clip for alert in alerts}, dict[str, Span]()
    for key, (start, end) in spans.items():
        first, last = shared.get(folder := folders.get(key) or key, (start, end))
        shared[folder] = min(first, start), max(last, end)
    return shared


def _writer_for(video_files: VideoFiles, path: Path, _: PacketBuffer) -> AbstractContextManager[Mp4Writer]:
    return video_files.writer(path)


def _stored_clip(media: MediaFolder, key: str, buffer: PacketBuffer) -> AbstractContextManager[StoredClip]:
    return closing(StoredClip(media, key, buffer))


def _passes(cuts: list[Cut]) -> list[list[Cut]]:
    """Groups the cuts into passes over the recording, so that no pass needs too many encoders at once."""
    passes: list[list[Cut]] = []
    for cut in sorted(cuts, key=lambda cut: cut.start):
        free = (one_pass for one_pass in passes if sum(other.end > cut.start for other in one_pass) < MAX_AT_ONCE)
        if (one_pass := next(free, None)) is None:
            passes.append(one_pass := [])
        one_pass.append(cut)
    return passes


def _frames(
    recording: InputFile,
    topic: str | None,
    rotate: int,
    buffer: PacketBuffer,
    progress: Progress,
    stop: threading.Event,
) -> Generator[tuple[float, VideoFrame], None, None]:
    source = Bag(recording.path, topic, rotate) if is_bag(recording.path) else Pieces(recording.pieces, buffer, rotate)
    with closing(source.frames()) as frames:
        for time, frame, *_ in frames:
            if stop.is_set():
                raise _Stopped
            progress(time, source.duration)
            buffer.show(time, frame)
            yield time, frame


def _blurred(frames: Frames, cuts: list[Cut], blur: FrameBlur) -> Frames:
    """Leaves out the frames that are in no cut, since blurring costs more than reading."""
    until = max(cut.end for cut in cuts)
    for time, frame in itertools.takewhile(lambda each: each[0] < until, frames):
        if any(cut.start <= time < cut.end for cut in cuts):
            yield time, blur(frame)


def _storing_alert_pictures(frames: Frames, alerts: list[Alert], media: MediaFolder) -> Frames:
    """Passes the frames on, and stores each alert's picture when its time comes."""
    alerts = [alert for alert in alerts if not media.snapshot(alert.alert, alert.alert).exists()]  # a thing's has one
    waiting, pictures, frame = deque(sorted(alerts, key=lambda alert: alert.at)), AlertPictures(media), None
    for time, frame in frames:
        while waiting and waiting[0].at - HALF_A_STEP <= time:
            pictures.store(waiting.popleft(), upright(frame, MAX_PICTURE_PIXELS))
        yield time, frame
    for alert in waiting:
        pictures.store(alert, upright(frame, MAX_PICTURE_PIXELS) if frame else None)


def _cut(frames: Frames, cuts: list[Cut], until: float, buffer: PacketBuffer) -> None:
    waiting, under_way = deque(cuts), list[tuple[Cut, Writer, ExitStack]]()
    with ExitStack() as all_files:
        for time, frame in frames:
            for cut, writer, files in [each for each in under_way if each[0].end <= time]:
                files.close()
                under_way.remove((cut, writer, files))
            if time >= until:
                break
            while waiting and waiting[0].start <= time:
                cut, files = waiting.popleft(), all_files.enter_context(ExitStack())
                under_way.append((cut, files.enter_context(cut.open_writer(buffer)), files))
            for cut, writer, _ in under_way:
                writer.write(time, cut.paint(time, frame))
