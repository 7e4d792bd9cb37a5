"""The sensor inside another program, for a robot that already has its frames."""

import logging
import math
import operator
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
from av import VideoFrame
from numpy.typing import NDArray

from sensor.capture.arrivals import Arrivals
from sensor.capture.clock import USUAL_INTERVAL, is_unix_time
from sensor.capture.grey import GreyScaler
from sensor.capture.shapes import rotated
from sensor.capture.stepper import Stepper
from sensor.config.loading import load_settings
from sensor.config.phrases import Phrases
from sensor.core.events import EventMap, FrameId
from sensor.features.registry import step_format
from sensor.naming.registry import labeler_of
from sensor.pipeline.chain import Chain
from sensor.pipeline.handover import Handover
from sensor.pipeline.inbox import Inbox
from sensor.pipeline.preparation import pull_models
from sensor.rules.references import check_rules

log = logging.getLogger(__name__)


class Watcher:
    """One camera's pipeline. It starts no process, listens on no port, and journals nothing. Any thread may call it.

    Keywords are settings, as in the TOML file; `data_dir` keeps what is learnt about the surroundings.
    All work happens inside `push`. With `background` it happens on a thread, which skips what it has no time for.
    """

    def __init__(
        self, camera: str = "camera", *, config: str | Path | None = None, background: bool = False, **settings: Any
    ) -> None:
        chosen = load_settings(Path(config) if config else None, settings)
        check_rules(chosen, [camera])
        pull_models(chosen)
        if background and chosen.needs_labeler():
            labeler_of(chosen).warm_up(chosen)
        self._camera, self._first_settings, self._settings = camera, chosen, chosen
        self._stepper = Stepper(step_format(chosen))
        self._grey = GreyScaler()
        self._inbox = Inbox(chosen.name, chosen.tracks.publish)
        self._chain = Chain(chosen, camera, self._inbox)
        self._handover = Handover() if background else None
        self._reader = ThreadPoolExecutor(1, "action-sensor-phrases")  # its thread starts with the first change
        self._lock = threading.Lock()  # keeps frames and endings in order
        self._closed = False
        self._arrivals = Arrivals()
        self._origin = math.inf
        self._time, self._utc = -USUAL_INTERVAL, 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """The last events are kept for `poll`."""
        self._end(for_good=True)
        self._inbox.raise_failure()

    @property
    def actors(self) -> list[EventMap]:
        """Who is there, by the events returned so far: each one's last, with its newest `box`, `stamp` and `frame`."""
        return self._inbox.actors()

    @property
    def alerts(self) -> list[EventMap]:
        """The `alert` events that have been returned, and their `cleared` not yet."""
        return self._inbox.alerts()

    @property
    def actions(self) -> list[str]:
        """The phrases in use, with those that only a rule names."""
        return [phrase.name for phrase in self._settings.phrases(self._camera)]

    @property
    def skipped_steps(self) -> int:
        return self._handover.skipped if self._handover else 0

    def push(
        self,
        picture: NDArray[np.uint8 | np.uint16],
        timestamp: float,
        *,
        bgr: bool = False,
        frame: FrameId | None = None,
    ) -> list[EventMap]:
        """Takes a picture and its time in seconds, and returns what became certain.

        The picture is height × width × 3 of uint8, or in grey, height × width of uint8 or uint16.
        If the time is a Unix time, it dates the events. Otherwise the moment of the call does.
        """
        video = _frame_of(picture, bgr)
        if not math.isfinite(timestamp):
            raise ValueError(f"a timestamp is a number of seconds, not {timestamp}")
        if not isinstance(frame, int | np.integer | str | None):
            raise ValueError(f"a frame's id is an integer or a text, not a {type(frame).__name__}")
        frame = frame if isinstance(frame, str | None) else operator.index(frame)
        with self._lock:
            self._refuse_if_closed()
            self._advance_to(float(timestamp))
            self._inbox.note_frame(self._time, float(timestamp), frame)
            video = rotated(self._grey.scaled(video, self._time), self._settings.camera(self._camera).rotate)
            for step in self._stepper.push(self._time, video):
                work = partial(self._chain.push, step, self._time, self._utc)
                if self._handover:
                    self._handover.offer(work)
                else:
                    work()
        return self.poll()

    def poll(self) -> list[EventMap]:
        """The events that have not been returned yet. It never waits, and works after `close` too."""
        self._chain.poll()
        return self._inbox.take()

    def set_actions(self, actions: str | Sequence[Any] | None) -> Future[None]:
        """Replaces the phrases, written as in the settings; None goes back to the first. A refusal keeps the old ones.

        With `background` it returns before the model has read them, and the future tells how that went.
        """
        phrases = load_settings(None, {"actions": actions}, environment={}).actions
        self._refuse_if_closed()
        done = self._reader.submit(self._take_up, phrases)
        if self._handover:
            done.add_done_callback(_log_refusal)
        else:
            done.result()
        return done

    def flush(self) -> list[EventMap]:
        """Closes and names the open proposal, and ends the actors and alerts. It waits for that; frames may follow."""
        self._end(for_good=False)
        return self.poll()

    def close(self) -> list[EventMap]:
        """The same for good. It ends the threads too."""
        self._end(for_good=True)
        return self.poll()

    def _advance_to(self, timestamp: float) -> None:
        if timestamp - self._origin < self._time:  # the first frame, or a clock that stepped back
            self._origin = timestamp - self._time - USUAL_INTERVAL
            self._arrivals = Arrivals()
        self._time = timestamp - self._origin
        self._utc = timestamp if is_unix_time(timestamp) else self._arrivals.utc(self._time, time.monotonic())

    def _end(self, for_good: bool) -> None:
        ending = None
        with self._lock:
            if not self._closed:
                last = [partial(self._chain.push, step, self._time, self._utc) for step in self._stepper.flush()]
                for work in (*last, partial(self._chain.end)):
                    if self._handover:
                        ending = self._handover.insist(work)
                    else:
                        work()
                self._closed = for_good
        if ending:
            ending.result()
        if for_good:
            self._reader.shutdown(cancel_futures=True)
            if self._handover:
                self._handover.close()

    def _take_up(self, phrases: Phrases | None) -> None:
        settings = self._first_settings
        if phrases is not None:
            camera = settings.camera(self._camera).model_copy(update={"actions": None})
            settings = settings.model_copy(update={"actions": phrases, "cameras": {self._camera: camera}})
        self._chain.namer.configure(settings)
        self._settings = settings

    def _refuse_if_closed(self) -> None:
        if self._closed:
            raise ValueError("this Watcher is closed; make another")


def _frame_of(picture: NDArray[Any], bgr: bool) -> VideoFrame:
    """Returns a copy, since callers reuse their buffers. PyAV's own way copies twice, and most frames are not used."""
    if picture.size and picture.shape[2:] == (3,) and picture.dtype == np.uint8:
        form = "bgr24" if bgr else "rgb24"
    elif picture.size and picture.ndim >= 2 and picture.shape[2:] in ((), (1,)) and picture.dtype.char in "BH":
        form = "gray" if picture.dtype == np.uint8 else "gray16le"
    else:
        raise ValueError(
            "a picture is height × width × 3 of uint8, or height × width of uint8 or uint16, "
            f"not {picture.shape} of {picture.dtype}"
        )
    height, width = picture.shape[:2]
    frame = VideoFrame(width, height, form)
    padded = np.frombuffer(memoryview(frame.planes[0]), f"<u{picture.itemsize}").reshape(height, -1)
    padded[:, : picture[0].size] = picture.reshape(height, -1)
    return frame


def _log_refusal(done: Future[None]) -> None:
    """Nobody may ever ask the future."""
    if not done.cancelled() and (error := done.exception()):
        log.warning("the phrases stay as they were: %s", error)
