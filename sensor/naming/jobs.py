"""What the pipeline asks of the namer, and what it answers."""

from dataclasses import dataclass, field, replace

from sensor.config.zones import Polygon
from sensor.core.events import Action, Closed, Embedding, Event, State, Updated
from sensor.naming.subjects import Subject


@dataclass(frozen=True)
class FinalJob:
    """Asks for the name of a closed proposal. Its actors were observed while it was open."""

    event: Closed
    stream: str  # times compare only within one
    views: list[Subject] | None = None  # of the whole view, evenly spread; None if actors explain the proposal
    witness: Subject | None = None  # one of its actors, for a namer that had no time to observe any

    @property
    def camera(self) -> str:
        return self.event.camera


@dataclass(frozen=True)
class ZoneOffer:
    """Asks for the value of a state."""

    subject: Subject
    event: State  # which lacks only its value
    polygon: Polygon | None  # that the subject was cut by; None if the state's zone is missing

    @property
    def picture(self) -> tuple[float, bool]:
        """Tells its picture from the others of its stream. The same one is offered again and again."""
        return self.subject.since, self.subject.hidden


@dataclass(frozen=True)
class LiveJob:
    """Says how things stand at a camera, and offers its subjects to the scheduler. A newer job can replace it."""

    camera: str
    stream: str
    time: float  # of the picture
    at: float  # the same moment, as events give it
    present: frozenset[str]  # the ids of all subjects, also of those that are hidden now
    subjects: list[Subject]
    proposal: Updated | None = None  # the open one, which lacks only its name
    zones: dict[str, ZoneOffer] = field(default_factory=dict)  # by the name of the state

    def after(self, older: "LiveJob") -> "LiveJob":
        """Returns this job as the replacement of an older one, whose subjects it takes over if it has none."""
        subjects = self.subjects or [each for each in older.subjects if each.id in self.present]
        return replace(self, subjects=subjects, zones=(older.zones if older.stream == self.stream else {}) | self.zones)


LabelJob = FinalJob | LiveJob


@dataclass(frozen=True)
class ActorName:
    """What the namer now says of one actor."""

    actor: str
    at: float
    kind: str
    box: list[float]
    actions: list[Action]
    withheld: list[Action] = field(default_factory=list)
    is_false_person: bool = False  # the detector takes it for a person, and it is none
    down: frozenset[str] = frozenset()  # the watched phrases that say that someone falls or lies
    not_actions: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Named:
    """An event, with the record that is stored beside it."""

    event: Event
    embedding: Embedding | None = None


@dataclass(frozen=True)
class WatchedCues:
    """Tells the pipelines which cues the phrases switch on."""

    cues: dict[str | None, frozenset[str]]  # by camera; under None, those of any other

    def at(self, camera: str) -> frozenset[str]:
        return self.cues.get(camera, self.cues[None])


@dataclass(frozen=True)
class Answer:
    proposal: Named | None = None
    actors: list[ActorName] = field(default_factory=list)
    states: list[State] = field(default_factory=list)
