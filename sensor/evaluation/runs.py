"""Runs the pipeline over annotated footage."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from sensor.config.proposals import PaperSettings
from sensor.config.settings import Settings
from sensor.core.events import Event, Tracks, as_map
from sensor.core.steps import StepFormat, Vector
from sensor.evaluation.footage import Footage
from sensor.evaluation.observations import Observations, observe
from sensor.evaluation.predictions import from_events
from sensor.evaluation.segments import Segment
from sensor.evaluation.truth import Video
from sensor.pipeline.inline import unnamed_events
from sensor.pipeline.recordings import Analyzer

# The subset and the tIoU thresholds of each of the paper's tables.
PAPER_PROTOCOLS = {
    "thumos14": ("test", np.linspace(0.5, 1.0, 6)),
    "activitynet": ("validation", np.linspace(0.5, 0.95, 10)),
}


class VideoResult(NamedTuple):
    """This is what a run found in one video."""

    segments: dict[str, list[Segment]]  # by method
    observations: Observations | None = None  # stored features show no actors


class SensorRun:
    """Runs the sensor as it is configured."""

    def __init__(self, settings: Settings, with_names: bool) -> None:
        self._analyzer = Analyzer(settings)
        self._settings = settings
        self._with_names = with_names

    def load_models(self) -> None:
        self._analyzer.load_models(self._with_names)

    def __call__(self, name: str, video: Video, footage: Footage) -> VideoResult:
        camera = video.camera or name
        if not footage.is_video:
            rows = footage.rows()
            seconds = row_seconds(video, rows, self._settings.stride)
            return VideoResult(_segments(_row_events(self._analyzer, rows, seconds, camera)))
        events: Iterator[Event]
        if self._with_names:
            events = (named.event for named in self._analyzer.events(footage.path, camera))
        else:
            events = unnamed_events(self._analyzer.outcomes(footage.path, camera))
        kept = [event for event in events if video.tracks or not isinstance(event, Tracks)]
        return VideoResult(_segments(kept), next(iter(observe(map(as_map, kept)).values()), Observations()))

    def close(self) -> None:
        self._analyzer.close()


class PaperRun:
    """Runs the four variants in SVC-UAP's tables, over features that are computed once."""

    def __init__(self, settings: Settings, preset: str) -> None:
        self._extractor = Analyzer(settings)
        self._stride = settings.stride
        self._variants = {}
        for kernel in ("linear", "rbf"):
            for suffix, change in (("", {"rank_threshold": 0}), ("-rp", {})):
                paper = PaperSettings.model_validate({"preset": preset, "kernel": kernel, **change})
                self._variants[kernel + suffix] = Analyzer(
                    settings.model_copy(update={"proposer": "paper", "paper": paper})
                )

    def load_models(self) -> None:
        _ = self._extractor.backbone

    def __call__(self, name: str, video: Video, footage: Footage) -> VideoResult:
        rows = self._extractor.features(footage.path) if footage.is_video else footage.rows()
        seconds = StepFormat(self._stride).seconds if footage.is_video else row_seconds(video, rows, self._stride)
        runs = {variant: _row_events(analyzer, rows, seconds, name) for variant, analyzer in self._variants.items()}
        return VideoResult({variant: _segments(events)["proposals"] for variant, events in runs.items()})

    def close(self) -> None:
        self._extractor.close()


def row_seconds(video: Video, rows: Vector, stride: int) -> float:
    """Returns the seconds that a row of features stands for.

    Published features follow the video's own frame rate, so rows that do not fill it as steps are spread over it.
    """
    step = StepFormat(stride).seconds
    return step if abs(len(rows) * step - video.duration) < step else video.duration / len(rows)


def _row_events(analyzer: Analyzer, rows: Vector, seconds: float, camera: str) -> Iterator[Event]:
    return unnamed_events(analyzer.row_outcomes(rows, seconds, camera))


def _segments(events: Iterable[Event]) -> dict[str, list[Segment]]:
    return {unit: next(iter(found.values()), []) for unit, found in from_events(map(as_map, events)).items()}
