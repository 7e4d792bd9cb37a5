"""These messages pass between the daemon's processes. Capture imports this, so it imports nothing heavy."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sensor.actors.lying import LyingPerson
    from sensor.capture.push_log import FrameNote
    from sensor.config.address import Address
    from sensor.config.cameras import Privacy
    from sensor.config.settings import Settings
    from sensor.core.steps import StepFormat
    from sensor.naming.jobs import Answer, LabelJob
    from sensor.privacy.blur import EmptyScene
    from sensor.rules.incidents import RuleTime

# To any worker


@dataclass(frozen=True)
class Stop:
    """The worker is to finish its current work, and then exit."""


@dataclass(frozen=True)
class Configure:
    settings: Settings


# From any worker


@dataclass(frozen=True)
class WorkerHeartbeat:
    busy_for: float  # seconds since the worker's own loop last came round


@dataclass(frozen=True)
class Ready:
    provider: str
    detector_provider: str | None = None


# Capture


@dataclass(frozen=True)
class Play:
    """This message comes with the file descriptor of the camera's ring."""

    camera: str
    address: Address
    loop: bool
    form: StepFormat
    data_dir: Path
    main_stream: Address | None = None  # for clips
    sound: bool = False
    keeps_frames: bool = False  # for clips of a source that has no packets
    rotate: int = 0
    privacy: Privacy = "off"


@dataclass(frozen=True)
class UseScene:
    """This is the empty scene to blur clips with."""

    scene: EmptyScene


@dataclass(frozen=True)
class BeginClip:
    episode: str
    start: float


@dataclass(frozen=True)
class EndClip:
    episode: str
    end: float | None  # None: nothing happened after all


@dataclass(frozen=True)
class CameraState:
    online: bool
    reason: str | None = None
    finished: bool = False  # the source has a real end, and reached it
    first: FrameNote | None = None  # the pushed frame that brought it online


@dataclass(frozen=True)
class CaptureReport:
    fps: float
    broken_frames: int
    cause: str | None = None  # of the last one, if it was pushed
    clip_problem: str | None = None


# Features and proposals


@dataclass(frozen=True)
class Watch:
    """This message comes with the file descriptor of the camera's ring."""

    camera: str
    source: str
    live: bool
    lying: list[LyingPerson]  # where people lay when it was last watched


@dataclass(frozen=True)
class Unwatch:
    camera: str


@dataclass(frozen=True)
class Noted:
    """This tells of the pushed frames in one step. It comes before the events of that step."""

    camera: str
    source: str
    notes: list[FrameNote]


@dataclass
class FeedReport:
    """This sums up one camera since the last report."""

    steps: int = 0
    skipped: int = 0
    looks: int = 0  # of the detector
    lag: float = 0.0
    now: RuleTime | None = None  # how far its pipeline has come, unless the stream has broken
    crowded: bool = False  # it showed more actors than are followed


@dataclass(frozen=True)
class WatchReport:
    cameras: dict[str, FeedReport]
    step_seconds: list[float]
    few_looks: bool  # the detector has too little time for the busy cameras


# Labeler


@dataclass(frozen=True)
class Label:
    job: LabelJob
    hurry: bool


@dataclass(frozen=True)
class Answered:
    answer: Answer


@dataclass(frozen=True)
class Configured:
    refusal: str | None = None
