"""How the daemon is doing, and what its services may ask of it."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Protocol

from prometheus_client import Histogram

from sensor.actors.boxes import Corners
from sensor.config.rules import RuleSettings
from sensor.config.settings import Settings
from sensor.core.events import CLEAR, ActorEvent
from sensor.core.steps import Picture
from sensor.storage.arming import Arming
from sensor.storage.journal import Journal
from sensor.storage.run_clock import RunClock


@dataclass
class CameraStatus:
    source: str
    state: str = "connecting"  # then online or offline
    reason: str | None = None
    view: str = CLEAR  # or unknown, covered, blurred or turned
    fps: float = 0.0
    lag: float = 0.0  # seconds from a step's capture to the end of its processing
    steps: int = 0
    skipped_steps: int = 0
    looks: int = 0  # of the detector
    broken_frames: int = 0
    broken_because: str | None = None  # the last one, if it was pushed
    reconnects: int = 0
    clip_problem: str | None = None


@dataclass
class OutputStatus:
    seq: int = 0  # it has dealt with the events up to this one
    problem: str | None = None
    is_unwanted: bool = False  # the console is removing it, so nothing is to be kept for its return


@dataclass(frozen=True)
class Status:
    alive: bool = True  # the main loop is turning
    ready: bool = False  # both model workers run, and the journal stores
    problems: list[str] = field(default_factory=list)
    cameras: dict[str, CameraStatus] = field(default_factory=dict)
    cannot_tell: dict[str, str] = field(default_factory=dict)  # by rule: why it has no evidence now
    providers: dict[str, str] = field(default_factory=dict)  # by worker
    restarts: dict[str, int] = field(default_factory=dict)  # by worker
    queues: dict[str, int] = field(default_factory=dict)
    seq: int = 0
    stored: bool = True


class Host(Protocol):
    """The daemon as the HTTP server and the outputs see it. Any thread may use it."""

    settings: Settings  # replaced on a reload
    journal: Journal
    arming: Arming
    clock: RunClock
    latencies: Histogram
    outputs: dict[str, OutputStatus]  # each output keeps its own entry, which shows in `status`
    watchdogs: list[Callable[[], str | None]]  # each says what is wrong, if anything, which shows in `status`

    def unused_rules(self) -> list[RuleSettings]:
        """Returns the rules that are set aside, and those of the settings file that the console has replaced."""

    def status(self) -> Status: ...

    def actors(self) -> list[ActorEvent]:
        """Returns the last event of each actor that is there, with its newest box."""

    def picture(self, camera: str, sharp: Corners | None = None) -> Picture | None:
        """Returns a camera's newest picture as its `privacy` allows, or None if it is offline or `sharp` is blurred."""

    def reload(self) -> Future[None]:
        """Reads the settings again. The future fails with a SensorError if the old ones were kept."""
