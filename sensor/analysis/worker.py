"""These messages pass between `pool.py` and its worker processes."""

from typing import NamedTuple

from sensor.analysis.inputs import Input
from sensor.analysis.results import Result


class Job(NamedTuple):
    recording: Input
    result: Result
    stores: bool  # its snapshots and clips


class ModelsLoaded(NamedTuple):
    """The worker is ready for its first job."""


class Advanced(NamedTuple):
    share: float


class Logged(NamedTuple):
    level: int
    message: str


class Finished(NamedTuple):
    fault: str | None  # of the recording
