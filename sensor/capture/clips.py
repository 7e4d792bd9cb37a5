"""Writes each episode's clip from the packet buffer of the main stream, or else from that of the watched stream."""

import logging
import math
import queue
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

import av

from sensor.capture.main_stream import MainStream
from sensor.capture.packet_buffer import PacketBuffer, Piece
from sensor.capture.parts import Blur, Part
from sensor.storage.media import MediaFolder, remove

log = logging.getLogger(__name__)

MARGIN_SECONDS = 3.0  # before and after the episode
PART_SECONDS = 60.0  # after which the next key frame begins a new file
POLL_SECONDS, TURN_SECONDS = 0.1, 0.25  # a turn is one clip's, so that it cannot hold up the others
TRIAL_SECONDS = 2.0  # of converting, before its speed is judged
AHEAD_SECONDS = 1.0  # two streams that end together differ by less
TROUBLE_SECONDS = 60.0  # for which a gap in a clip is reported as a problem
CANNOT_KEEP_UP = (
    "its clips have gaps, as they cannot be written in real time; set the camera to H.264, or to a smaller size"
)


@dataclass
class _Clip:
    episode: str
    reached: float  # stream time
    end: float = math.inf
    is_over: bool = False
    buffer: PacketBuffer | None = None
    last: Piece | None = None  # that was taken from the buffer
    part: Part | None = None
    previous: Part | None = None
    busy: float = 0.0  # seconds spent on the part

    def close_part(self) -> None:
        if self.part is not None:
            self.part.close()
            self.previous, self.part, self.busy = self.part, None, 0.0


class ClipRecorder:
    """Any thread may give orders. They are carried out by `work`, which after `start` has a thread of its own."""

    def __init__(
        self, media: MediaFolder, watched: PacketBuffer, main: MainStream | None = None, blur: Blur | None = None
    ) -> None:
        self._media, self._watched, self._main, self._blur = media, watched, main, blur
        self._clips: dict[str, _Clip] = {}  # two overlap when one episode closely follows another
        self._orders: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._trouble: str | None = None
        self._gap_at = -math.inf
        self._closes_at = math.inf
        self._thread = threading.Thread(target=self._run, daemon=True)

    @property
    def problem(self) -> str | None:
        if self._main and (cause := self._main.problem):
            return f"clips come from the watched stream, not from record_source: {cause}"
        return CANNOT_KEEP_UP if time.monotonic() - self._gap_at < TROUBLE_SECONDS else None

    def begin(self, episode: str, start: float) -> None:
        self._orders.put(lambda: self._begin(episode, start))

    def end(self, episode: str, end: float) -> None:
        self._orders.put(lambda: self._end(episode, end))

    def discard(self, episode: str) -> None:
        self._orders.put(lambda: self._discard(episode))

    def start(self) -> None:
        self._thread.start()

    def close(self, seconds: float) -> None:
        """Writes what is left, for at most so many seconds, and closes the files."""
        self._closes_at = time.monotonic() + seconds
        self._orders.put(lambda: None)
        self._thread.join()

    def work(self) -> bool:
        """Carries out the orders, writes a little of each clip, and returns whether more is waiting."""
        while not self._orders.empty():
            self._orders.get()()
        waiting = [self._advance(clip) for clip in self._clips.values()]
        self._clips = {episode: clip for episode, clip in self._clips.items() if not clip.is_over}
        self._watched.is_in_use = bool(self._clips)
        return any(waiting)

    def _run(self) -> None:
        while True:
            is_closing = self._closes_at < math.inf
            try:
                is_waiting = self.work()
            except Exception:
                log.exception("cannot record a clip")
                self._clips, is_waiting = {}, False
            if is_closing and (not is_waiting or time.monotonic() > self._closes_at):
                break
            if not self._clips and not is_closing:
                self._orders.get()()
            elif not is_waiting:
                time.sleep(POLL_SECONDS)
        for clip in self._clips.values():
            clip.close_part()

    def _begin(self, episode: str, start: float) -> None:
        if episode in self._clips:
            self._clips[episode].close_part()
        self._clips[episode] = _Clip(episode, start - MARGIN_SECONDS)

    def _end(self, episode: str, end: float) -> None:
        if episode in self._clips:
            self._clips[episode].end = end + MARGIN_SECONDS

    def _discard(self, episode: str) -> None:
        if episode in self._clips:
            self._clips.pop(episode).close_part()
        for part in self._media.clips(episode):
            remove(part.path)

    def _advance(self, clip: _Clip) -> bool:
        if (buffer := self._best_buffer(clip)) is not clip.buffer:
            clip.close_part()
            clip.buffer, clip.last = buffer, None
        tracks, began = buffer.tracks, time.monotonic()
        for piece in buffer.after(clip.last.number) if clip.last else buffer.since(clip.reached):
            if piece.time > clip.end and not piece.is_sound:
                clip.close_part()
                clip.is_over = True
                return False
            if time.monotonic() - began > TURN_SECONDS:
                return True
            self._write(clip, piece)
        if clip.part and clip.part.tracks is not tracks and clip.part.tracks is not buffer.tracks:
            clip.close_part()
        return False

    def _best_buffer(self, clip: _Clip) -> PacketBuffer:
        main, part = self._main, clip.part
        if main is None:
            return self._watched
        if not main.is_usable:  # if both have ended, the watched one has nothing to add
            is_ahead = self._watched.time > clip.reached + AHEAD_SECONDS
            return main.buffer if clip.buffer is main.buffer and not is_ahead else self._watched
        if clip.buffer is not main.buffer:
            pieces = main.buffer.since(clip.reached)
            covers = pieces and pieces[0].time <= clip.reached and pieces[0].tracks is main.buffer.tracks
            return main.buffer if covers else self._watched
        if part and part.is_converted and clip.busy > max(TRIAL_SECONDS, clip.reached - part.start):
            main.give_up_converting()
            return self._watched
        return main.buffer

    def _write(self, clip: _Clip, piece: Piece) -> None:
        began, last, part = time.monotonic(), clip.last, clip.part
        if last and last.tracks is piece.tracks and piece.number != last.number + 1:
            self._gap_at = began
        if part and (part.tracks is not piece.tracks or (piece.is_key and piece.time - part.start >= PART_SECONDS)):
            clip.close_part()
        clip.last, clip.reached = piece, clip.reached if piece.is_sound else piece.time
        try:
            if piece.is_key and clip.part is None:
                if clip.previous and clip.previous.start >= piece.time:  # the other stream's part holds all of it
                    remove(clip.previous.path)
                path = self._media.make_room_for(self._media.clip(clip.episode, piece.time))
                clip.part = Part(path, piece, self._blur)
            if clip.part is not None:
                clip.part.write(piece)
                clip.busy += time.monotonic() - began
        except (av.FFmpegError, OSError, ValueError) as error:
            clip.close_part()
            trouble = getattr(error, "strerror", None) or str(error)
            if trouble != self._trouble:
                log.warning("cannot record a clip: %s", trouble)
            self._trouble = trouble
