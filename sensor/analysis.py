"""The pipeline over recordings, in one process and as fast as it will go."""

import logging
import threading
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

import numpy as np

from sensor.capture.address import Address
from sensor.capture.recording import Recording
from sensor.config.settings import Settings
from sensor.errors import InputError
from sensor.events import unnamed
from sensor.features.backbone import Backbone
from sensor.features.registry import open_backbone, step_format
from sensor.naming import Named, Namer
from sensor.pipeline import Outcome, Pipeline
from sensor.proposals.proposer import Proposer
from sensor.proposals.registry import proposer_factory
from sensor.steps import Vector

log = logging.getLogger(__name__)

Progress = Callable[[float, float | None], None]  # seconds done, and the total if it is known


class Analyzer:
    """Models load when they are first needed, so stored features need none."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._new_proposer = proposer_factory(settings)
        self._proposers: dict[str, Proposer] = {}
        self.stop = threading.Event()  # ends the current file early, as if it were cut there

    @cached_property
    def backbone(self) -> Backbone:
        backbone = open_backbone(self._settings)
        log.info("%s runs on %s", self._settings.backbone, backbone.provider)
        return backbone

    @cached_property
    def namer(self) -> Namer:
        return Namer(self._settings)

    def events(self, path: Path, camera: str, progress: Progress | None = None) -> Iterator[Named]:
        """Files given the same camera one after another share what is learnt about it."""
        for outcome in self.outcomes(path, camera, progress):
            yield from map(Named, outcome.events)
            for job in outcome.jobs:
                if holds_features(path):
                    yield Named(unnamed(job.event, "stored features have no pictures"))
                elif named := self.namer.name(job):
                    yield named

    def outcomes(self, path: Path, camera: str, progress: Progress | None = None) -> Iterator[Outcome]:
        """The proposals alone, with their labelling left undone."""
        if camera not in self._proposers:
            self._proposers = {camera: self._new_proposer(self._settings, camera)}
        pipeline = Pipeline(camera, Address("file", str(path)).shown, self._proposers[camera])
        feed = self._feed_features if holds_features(path) else self._feed_video
        for outcome, done, total in feed(path, pipeline):
            yield outcome
            if progress:
                progress(done, total)
            if self.stop.is_set():
                break
        yield pipeline.flush()

    def close(self) -> None:
        if "namer" in self.__dict__:
            self.namer.close()

    def _feed_video(self, path: Path, pipeline: Pipeline) -> Iterator[tuple[Outcome, float, float | None]]:
        with Recording(path) as recording:
            for step in recording.steps(step_format(self._settings)):
                yield pipeline.push(step, self.backbone), step.end, recording.duration
        if recording.damage:
            log.warning("%s", recording.damage)

    def _feed_features(self, path: Path, pipeline: Pipeline) -> Iterator[tuple[Outcome, float, float | None]]:
        rows, seconds = read_features(path), step_format(self._settings).seconds
        for index, row in enumerate(rows):
            start, end = index * seconds, (index + 1) * seconds
            yield pipeline.push_feature(start, end, row), end, len(rows) * seconds


def holds_features(path: Path) -> bool:
    return path.suffix.lower() == ".npy"


def read_features(path: Path) -> Vector:
    remedy = "give a .npy with one row of finite numbers for each step"
    try:
        rows = np.asarray(np.lib.format.open_memmap(path, mode="r"), np.float32)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"cannot read {path} ({getattr(error, 'strerror', error)}); {remedy}") from None
    if rows.ndim != 2 or not rows.size:
        raise InputError(f"{path} has the shape {rows.shape}; {remedy}")
    if not np.isfinite(rows).all():
        raise InputError(f"{path} holds NaN or infinity; {remedy}")
    return rows
