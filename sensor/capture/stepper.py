"""Resamples frames to 30 fps and groups them into steps. Only the frames that are used get converted."""

import math
from collections.abc import Iterable, Iterator

import numpy as np
from av import VideoFrame

from sensor.capture.clock import MAX_FRAME_GAP, USUAL_INTERVAL
from sensor.capture.scaling import Scaler
from sensor.capture.shapes import shown_size
from sensor.core.steps import FRAME_RATE, MAX_PICTURE_PIXELS, Picture, Step, StepFormat, nearest_tick


class Stepper:
    def __init__(self, form: StepFormat, max_repeats: float = math.inf) -> None:
        """A frame that stays for more than `max_repeats` steps leaves holes, where it would give a burst of them."""
        self._form = form
        self._max_repeats = max_repeats
        self._scalers = Scaler(), Scaler()
        self._showing: VideoFrame | None = None
        self._time = 0.0
        self._interval = USUAL_INTERVAL
        self._tick = 0  # the next 30th of a second that has no frame yet
        self._taken = self._wanted = 0  # frames in the step under way, and for it
        # Only a clip needs the step's frames. Each that is held keeps the decoder from reusing warm memory.
        self._frames: list[VideoFrame] = []

    def push(self, time: float, frame: VideoFrame) -> list[Step]:
        steps = self.flush() if time - self._time > MAX_FRAME_GAP else []
        if self._showing is None:
            self._tick = max(self._tick, nearest_tick(time))
            self._wanted = self._form.stride - self._form.lead  # so the first picture too lies amid what it stands for
        else:
            steps += self._show_until(time)
            self._interval = time - self._time or self._interval
        self._showing, self._time = frame, time
        return steps

    def flush(self) -> list[Step]:
        """Ends the stream, with a shorter step for what remains."""
        if self._showing is None:
            return []
        steps = self._show_until(self._time + self._interval)
        steps += [self._take_step(self._showing)] if self._taken else []
        self._showing, self._interval = None, USUAL_INTERVAL
        return steps

    def _show_until(self, time: float) -> list[Step]:
        assert self._showing is not None
        steps, until = [], nearest_tick(time)
        while self._tick < until:
            if self._form.clip_size:
                self._frames.append(self._showing)
            self._tick, self._taken = self._tick + 1, self._taken + 1
            if self._taken == self._wanted:
                steps.append(self._take_step(self._showing))
                self._wanted = self._form.stride
                # The holes are even, since the pipeline would take one long one for a break in the stream.
                due, allowed = (until - self._tick) // self._form.stride, self._max_repeats - len(steps)
                if due > allowed:
                    self._tick += int((due - allowed) // max(allowed, 1)) * self._form.stride
        return steps

    def _take_step(self, newest: VideoFrame) -> Step:
        start, self._taken = (self._tick - self._taken) / FRAME_RATE, 0
        frames, self._frames, clip = self._frames, [], None
        if self._form.clip_size:
            padding = [frames[-1]] * (self._form.stride - len(frames))
            clip = np.stack([self._square(frame, self._form.clip_size) for frame in frames + padding])
        return Step(start, self._tick / FRAME_RATE, self._picture(newest), clip)

    def _picture(self, frame: VideoFrame) -> Picture:
        return self._scalers[0].upright(frame, *shown_size(frame, MAX_PICTURE_PIXELS))

    def _square(self, frame: VideoFrame, size: int) -> Picture:
        width, height = shown_size(frame)
        scale = self._form.clip_short_side / min(width, height)
        small = self._scalers[1].upright(frame, round(width * scale), round(height * scale))
        top, left = (small.shape[0] - size) // 2, (small.shape[1] - size) // 2
        return small[top : top + size, left : left + size]


def steps_of(frames: Iterable[tuple[float, VideoFrame]], form: StepFormat) -> Iterator[Step]:
    stepper = Stepper(form)
    for time, frame in frames:
        yield from stepper.push(time, frame)
    yield from stepper.flush()
