"""Clips of episodes, copied from the camera's own packets without encoding them again."""

import logging
import math
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction

import av
from av import Packet, VideoStream

from sensor.capture.clock import MAX_FRAME_GAP, MIN_INTERVAL, USUAL_INTERVAL
from sensor.storage.media import MediaFolder, remove

log = logging.getLogger(__name__)

MARGIN_SECONDS = 3.0  # before and after the episode
PART_SECONDS = 60.0
KEPT_SECONDS, KEPT_BYTES = 12.0, 32 * 2**20  # news of an episode comes a few seconds after its start
TIME_BASE = Fraction(1, 90_000)
# Written in fragments, a part plays while it grows and after a crash. Closing it makes it an ordinary MP4.
MP4_OPTIONS = {"movflags": "hybrid_fragmented+frag_keyframe+delay_moov", "flush_packets": "1"}


@dataclass(frozen=True)
class _Packet:
    time: float  # stream time, to within the decoder's delay
    data: bytes
    is_key: bool
    decode_at: float  # the camera's own clock, with its jumps taken out
    show_after: float


class _Part:
    def __init__(self, path: str, template: VideoStream, first: _Packet) -> None:
        self.first = first
        self._file = av.open(f"file:{path}", "w", "mp4", options=MP4_OPTIONS)
        self._stream = self._file.add_stream_from_template(template, opaque=True)
        if template.codec_context.name == "hevc":
            self._stream.codec_context.codec_tag = "hvc1"  # Safari plays no other

    def write(self, kept: _Packet) -> None:
        packet = Packet(kept.data)
        packet.stream, packet.time_base, packet.is_keyframe = self._stream, TIME_BASE, kept.is_key
        packet.dts = round((kept.decode_at - self.first.decode_at) / TIME_BASE)
        packet.pts = packet.dts + round(kept.show_after / TIME_BASE)
        self._file.mux(packet)

    def close(self) -> None:
        with suppress(av.FFmpegError):  # the fragments before the failure still play
            self._file.close()


@dataclass
class _Clip:
    start: float
    end: float = math.inf
    begun: bool = False
    part: _Part | None = None

    def close_part(self) -> None:
        if self.part is not None:
            self.part.close()
            self.part = None


class ClipRecorder:
    def __init__(self, media: MediaFolder, clock: Callable[[], float]) -> None:
        """`clock` gives the stream time of packets that come before a connection's first frame."""
        self.time: float | None = None  # of the latest frame
        self._clock = clock
        self._media = media
        self._recent: deque[list[_Packet]] = deque()  # runs that each begin with a key frame
        self._recent_bytes = 0
        self._clips: dict[str, _Clip] = {}  # two overlap when one episode closely follows another
        self._stamp: float | None = None
        self._decode_at = 0.0
        self._trouble: str | None = None

    def begin(self, episode: str, start: float) -> None:
        self._clips[episode] = _Clip(start - MARGIN_SECONDS)

    def end(self, episode: str, end: float) -> None:
        if episode in self._clips:
            self._clips[episode].end = end + MARGIN_SECONDS

    def discard(self, episode: str) -> None:
        if episode in self._clips:
            self._clips.pop(episode).close_part()
        for part in self._media.clips(episode):
            remove(part.path)

    def take(self, packet: "Packet[VideoStream]") -> None:
        kept = self._keep(packet)
        for episode, clip in list(self._clips.items()):
            for pending in [kept] if clip.begun else self._since(clip.start):
                if pending.time <= clip.end:  # the next packet may come after an outage
                    self._write(episode, clip, pending, packet.stream)
            clip.begun = True
            if kept.time > clip.end:
                self._clips.pop(episode).close_part()

    def interrupt(self) -> None:
        """Packets of the next connection may be in another format, so they go into a new part."""
        for clip in self._clips.values():
            clip.close_part()
        self._recent.clear()
        self._recent_bytes, self._stamp, self.time = 0, None, None

    def _keep(self, packet: "Packet[VideoStream]") -> _Packet:
        time = self._clock() if self.time is None else self.time
        unit = float(packet.time_base or 0)
        stamp = None if packet.dts is None else packet.dts * unit
        if packet.stream.codec_context.name == "mjpeg":  # over HTTP its stamps are invented
            stamp = time
        step = math.nan if stamp is None or self._stamp is None else stamp - self._stamp
        self._stamp = stamp
        self._decode_at += step if MIN_INTERVAL < step <= MAX_FRAME_GAP else USUAL_INTERVAL
        delay = (packet.pts - packet.dts) * unit if packet.pts is not None and packet.dts is not None else 0.0
        kept = _Packet(time, bytes(packet), packet.is_keyframe, self._decode_at, delay if 0 < delay < 2 else 0.0)

        recent = self._recent
        if kept.is_key:
            recent.append([])
        if recent:
            recent[-1].append(kept)
            self._recent_bytes += len(kept.data)
        while self._recent_bytes > KEPT_BYTES or (len(recent) > 1 and recent[1][0].time < kept.time - KEPT_SECONDS):
            self._recent_bytes -= sum(len(old.data) for old in recent.popleft())
        return kept

    def _since(self, time: float) -> list[_Packet]:
        runs = list(self._recent)
        first = max((index for index, run in enumerate(runs) if run[0].time <= time), default=0)
        return [packet for run in runs[first:] for packet in run]

    def _write(self, episode: str, clip: _Clip, packet: _Packet, template: VideoStream) -> None:
        try:
            if packet.is_key and (clip.part is None or packet.time - clip.part.first.time >= PART_SECONDS):
                clip.close_part()
                path = self._media.make_room_for(self._media.clip(episode, packet.time))
                clip.part = _Part(str(path), template, packet)
            if clip.part is not None:
                clip.part.write(packet)
        except (av.FFmpegError, OSError, ValueError) as error:
            clip.close_part()
            trouble = getattr(error, "strerror", None) or str(error)
            if trouble != self._trouble:
                log.warning("cannot record a clip: %s", trouble)
            self._trouble = trouble
