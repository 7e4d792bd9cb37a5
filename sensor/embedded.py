"""The sensor inside another program, for a robot that already has its frames."""

import math
import time
from pathlib import Path
from typing import Any

import numpy as np
from av import VideoFrame

from sensor.capture.arrivals import Arrivals
from sensor.capture.clock import USUAL_INTERVAL
from sensor.capture.stepper import Stepper
from sensor.config.loading import load_settings
from sensor.core.events import EventMap, Numbering, Tracks, as_map
from sensor.core.steps import Picture, Step
from sensor.features.registry import step_format
from sensor.naming.namer import Namer
from sensor.pipeline.camera import Models, Outcome, Pipeline
from sensor.pipeline.inline import completed
from sensor.pipeline.preparation import pull_models
from sensor.pipeline.roll import Roll
from sensor.rules.references import check_rules
from sensor.rules.stage import RuleStage

UNIX_TIMES = 1e9, 4e9  # from 2001 to 2096; no uptime or position in a video is that large


class Watcher:
    """One camera's pipeline. It starts no process, opens no socket, and journals nothing.

    Keywords are settings, as in the TOML file; `data_dir` keeps what is learnt about the surroundings.
    All work happens inside `push`, so keep it off a thread that must never wait.
    """

    def __init__(self, camera: str = "camera", *, config: str | Path | None = None, **settings: Any) -> None:
        chosen = load_settings(Path(config) if config else None, settings)
        check_rules(chosen, [camera])
        pull_models(chosen)
        self._stepper = Stepper(step_format(chosen))
        self._models = Models.open(chosen)
        self._pipeline = Pipeline(chosen, camera, camera)
        self._roll, self._with_tracks = Roll(), chosen.tracks.publish
        self._namer, self._rules = Namer(chosen), RuleStage(chosen)
        self._numbering = Numbering(chosen.name)
        self._arrivals = Arrivals()
        self._origin = math.inf
        self._time = -USUAL_INTERVAL

    def push(self, picture: Picture, timestamp: float, *, bgr: bool = False) -> list[EventMap]:
        """Takes a height × width × 3 picture and its time in seconds, and returns what became certain.

        If that is a Unix time, it dates the events. Otherwise the moment of the call does.
        """
        if picture.dtype != np.uint8 or picture.ndim != 3 or picture.shape[2] != 3 or not picture.size:
            raise ValueError(f"a picture is height × width × 3 of uint8, not {picture.shape} of {picture.dtype}")
        if not math.isfinite(timestamp):
            raise ValueError(f"a timestamp is a number of seconds, not {timestamp}")
        if timestamp - self._origin < self._time:  # the first frame, or a clock that stepped back
            self._origin = timestamp - self._time - USUAL_INTERVAL
            self._arrivals = Arrivals()
        self._time = timestamp - self._origin
        dated = UNIX_TIMES[0] < timestamp < UNIX_TIMES[1]
        self._pipeline.captured(self._time, timestamp if dated else self._arrivals.utc(self._time, time.monotonic()))
        frame = VideoFrame.from_ndarray(picture.copy(), "bgr24" if bgr else "rgb24")  # callers reuse their buffers
        return self._events_of(self._stepper.push(self._time, frame))

    def flush(self) -> list[EventMap]:
        """Closes and names the open proposal, and ends the actors. For when the frames stop; more may follow."""
        events = self._events_of(self._stepper.flush()) + self._named(self._pipeline.flush())
        self._namer.close()
        return events

    def _events_of(self, steps: list[Step]) -> list[EventMap]:
        return [event for step in steps for event in self._named(self._pipeline.push(step, self._models))]

    def _named(self, outcome: Outcome) -> list[EventMap]:
        events = (each.event for each in completed(outcome, self._roll, self._namer.name, self._rules))
        wanted = (event for event in events if self._with_tracks or not isinstance(event, Tracks))
        return [as_map(self._numbering.append(event)) for event in wanted]
