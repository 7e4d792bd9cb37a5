"""The events that docs/events.md describes. They become maps only where they leave the sensor.

A field with a default is left out of the map while it has that default. One without is always sent, even as null.
So a field that is added to a stored type needs a default, or older events would no longer read.
"""

import itertools
import time
import uuid
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, TypeVar

import msgspec
from msgspec import UNSET, Struct, UnsetType, field
from msgspec.structs import asdict, replace

VERSION = 1

EventMap = dict[str, Any]
FrameId = int | str


class Message(Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="type", tag=str.lower):
    """Whatever is published. Stages leave these fields to `stamp`."""

    v: int = 0
    sensor: str = ""
    journal: str = ""
    seq: int = -1  # the heartbeat of an empty journal sends 0
    at_utc: float = 0.0

    @property
    def type(self) -> str:
        return str(self.__struct_config__.tag)


class Heartbeat(Message, frozen=True):
    pass


class StepFeatures(Message, frozen=True, kw_only=True, tag="features"):
    camera: str
    start: float
    end: float
    vector: bytes


class Event(Message, frozen=True, kw_only=True):
    """What happened at one camera."""

    camera: str
    source: str
    at: float
    # The caller's own time and id of the frame, for a source that has them. core/stamps.py sets these.
    stamp: float | None = None
    frame: FrameId | None = None
    # The journal and the outputs set these.
    analyzed: bool = False
    trial: bool = False
    stored: bool = True
    late: bool = False


# The reasons for which a camera goes offline without being lost.
SENSOR_STOPPED, SETTINGS_CHANGED = "the sensor stopped", "its settings changed"
REMOVED, RECORDING_ENDED = "it was removed from the settings", "the recording ended"
NO_OUTAGE = SENSOR_STOPPED, SETTINGS_CHANGED, REMOVED, RECORDING_ENDED


class StatusChange(Event, frozen=True, kw_only=True, tag="status"):
    state: str
    reason: str | None


class TimedEvent(Event, frozen=True, kw_only=True):
    start: float
    # When those frames were captured; None for a recording. Events of format 1 have neither.
    start_utc: float | UnsetType | None = UNSET
    end_utc: float | UnsetType | None = UNSET
    start_stamp: float | None = None
    end_stamp: float | None = None


class EpisodeEvent(TimedEvent, frozen=True, kw_only=True):
    episode: str


class ProposalEvent(EpisodeEvent, frozen=True, kw_only=True):
    id: str


class ScoredPhrase(Struct, frozen=True, omit_defaults=True):
    name: str
    score: float
    objects: list[str] | None = None  # behind it, from Objects2action


class Action(Struct, frozen=True):
    """A phrase that has passed its threshold."""

    name: str
    score: float


class PlacedAction(Action, frozen=True):
    actor: str | None  # None if the whole view shows it
    box: list[float] | None


class Name(Struct, frozen=True, omit_defaults=True):
    """The fields that naming gives to `updated` and `labeled`."""

    action: str | None
    labels: list[ScoredPhrase]
    box: list[float] | None
    actions: list[PlacedAction]
    withheld: list[PlacedAction] = field(default_factory=list)  # they passed, and look like a wrong mark


class Started(ProposalEvent, frozen=True, kw_only=True):
    end: None
    zones: list[str]


class Updated(ProposalEvent, frozen=True, kw_only=True):
    end: None
    zones: list[str]
    action: str | None
    labels: list[ScoredPhrase]
    box: list[float] | None
    actions: list[PlacedAction] | UnsetType = UNSET
    withheld: list[PlacedAction] = field(default_factory=list)
    seen_at: float | None = None  # the stream time of the pictures, if their name came later


class FinalProposal(ProposalEvent, frozen=True, kw_only=True):
    end: float
    score: float
    zones: list[str] | None = None  # an interrupted one has none
    interrupted: bool = False


class Closed(FinalProposal, frozen=True):
    pass


class Labeled(FinalProposal, frozen=True, kw_only=True):
    action: str | None
    labels: list[ScoredPhrase]
    box: list[float] | None
    actions: list[PlacedAction] | UnsetType = UNSET
    withheld: list[PlacedAction] = field(default_factory=list)
    error: str | None = None


class Cancelled(ProposalEvent, frozen=True, kw_only=True):
    end: float


class Idle(EpisodeEvent, frozen=True, kw_only=True):
    end: float


class ActorEvent(TimedEvent, frozen=True, kw_only=True):
    actor: str
    kind: str
    word: str | None = field(name="class")
    box: list[float]
    zones: list[str]
    actions: list[Action]
    withheld: list[Action] = field(default_factory=list)
    down: list[str] = field(default_factory=list)  # those of its actions that say that it falls or lies
    not_actions: list[str] = field(default_factory=list)  # phrases that it was seen not to show, if a rule asks
    seen_at: float | None = None  # the stream time of the pictures, if their names came later


class Appeared(ActorEvent, frozen=True):
    pass


class Changed(ActorEvent, frozen=True):
    pass


class Gone(ActorEvent, frozen=True, kw_only=True):
    """Its zones and actions are all that it has had."""

    end: float
    path: list[list[float]]  # t, x0, y0, x1, y1
    interrupted: bool = False


class Place(Struct, frozen=True, omit_defaults=True):
    actor: str
    kind: str
    box: list[float]
    moving: bool = False  # if only in one place


class Tracks(TimedEvent, frozen=True, kw_only=True):
    actors: list[Place]


# Every camera has the state VIEW, which is CLEAR until an event says otherwise. Any state can be UNKNOWN.
VIEW, CLEAR, UNKNOWN = "view", "clear", "unknown"
TAMPERED = "covered", "blurred", "turned"


class State(TimedEvent, frozen=True, kw_only=True):
    """Says that a part of the picture, or the whole view, has had this value since `start`."""

    name: str
    value: str
    zones: list[str] = field(default_factory=list)
    box: list[float] | None = None


class ObjectChange(TimedEvent, frozen=True, kw_only=True, tag="object"):
    """Says that a thing was put down or taken away at `start`, or that one which was left can no longer be followed."""

    object: str  # a thing that was left has the same id when it is taken or lost
    change: Literal["left", "taken", "lost"]
    box: list[float]
    zones: list[str]
    actors: list[str]  # who was there


# Only `ended` is an all-clear.
Reason = Literal["ended", "actor_lost", "camera_lost", "stopped", "disarmed", "off_hours"]
Verdict = Literal["yes", "no", "unchecked"]


class AlertEvent(TimedEvent, frozen=True, kw_only=True):
    alert: str
    rule: str
    text: str
    actors: list[str]
    box: list[float] | None
    zones: list[str]
    action: str | None
    notify: list[str]  # the rule's destinations when it fired
    clip: str | None = None  # the folder of media that has its recording
    answer: Verdict | None = None  # the assistant's, to the rule's `ask`
    description: str | None = None  # the assistant's own words, so untrusted
    object: str | None = None  # the thing that was left or taken


class Alert(AlertEvent, frozen=True):
    pass


class Cleared(AlertEvent, frozen=True, kw_only=True):
    end: float
    reason: Reason
    interrupted: bool = False


# Only a type that is listed here can be read back.
Journalled = (StatusChange | Started | Updated | Closed | Labeled | Cancelled | Idle) | (
    Appeared | Changed | Gone | State | ObjectChange | Alert | Cleared
)

M = TypeVar("M", bound=Message)
E = TypeVar("E", bound=Event)


class Embedding(NamedTuple):
    """What a labeler saw in a proposal, stored beside its `labeled` event for later searches."""

    space: str  # vectors compare only within one
    vector: bytes


def stamp(message: M, sensor: str, journal: str, seq: int, at_utc: float) -> M:
    return replace(message, v=VERSION, sensor=sensor, journal=journal, seq=seq, at_utc=round(at_utc, 3))


class Numbering:
    """Stamps events as a journal would, for when none is kept."""

    def __init__(self, sensor: str) -> None:
        self._sensor, self._journal, self._seq = sensor, new_id(), 0

    def append(self, event: E, embedding: Embedding | None = None) -> E:
        self._seq += not isinstance(event, Tracks)
        return stamp(event, self._sensor, self._journal, self._seq, time.time())


def new_id() -> str:
    return uuid.uuid4().hex[:16]


def no_name() -> Name:
    return Name(None, [], None, [])


def updated(proposal: Started | Updated, name: Name) -> Updated:
    return Updated(**asdict(proposal) | asdict(name))


def labeled(closed: Closed, name: Name) -> Labeled:
    return Labeled(**asdict(closed), **asdict(name))


def unnamed(closed: Closed, reason: str) -> Labeled:
    """For a proposal whose pictures could not be looked at."""
    return replace(labeled(closed, no_name()), error=reason)


def actions_of(event: Event) -> list[str]:
    """The phrases that it names, best first. Events of format 1 have only their `action`."""
    if isinstance(event, ActorEvent):
        return [action.name for action in event.actions]
    if not isinstance(event, Updated | Labeled) or event.action is None:
        return []
    return [event.action] if event.actions is UNSET else list(dict.fromkeys(each.name for each in event.actions))


def is_denied(event: Event) -> bool:
    """Whether it is an alert to which the assistant said no, or the end of one. No destination gets those."""
    return isinstance(event, AlertEvent) and event.answer == "no"


def best_of(*lists: list[Action]) -> list[Action]:
    """Each phrase once, with its highest score."""
    best: dict[str, Action] = {}
    for action in sorted(itertools.chain(*lists), key=lambda action: -action.score):
        best.setdefault(action.name, action)
    return list(best.values())


def topic(message: Message) -> bytes:
    # The last slash keeps a subscription to cam1 from matching cam10.
    camera = f"{message.camera}/" if isinstance(message, Event | StepFeatures) else ""
    return f"{message.type}/{camera}".encode()


def _plain_number(number: Any) -> Any:
    """Stages compute with NumPy's, which msgspec does not take."""
    return number.item()


def as_map(message: Struct) -> EventMap:
    fields: EventMap = msgspec.to_builtins(message, enc_hook=_plain_number)
    return fields


def from_map(fields: EventMap) -> Event:
    event: Event = msgspec.convert(fields, Journalled)
    return event


def pack(content: Message | Mapping[str, object]) -> bytes:
    return msgspec.msgpack.encode(content, enc_hook=_plain_number)


_EVENT = msgspec.msgpack.Decoder(Journalled)
_EVENTS_BY_ID = msgspec.msgpack.Decoder(dict[str, Journalled])


def unpack(packed: bytes) -> Event:
    """Raises ValueError for what is no event."""
    event: Event = _EVENT.decode(packed)
    return event


def unpack_by_id(packed: bytes) -> dict[str, Event]:
    return dict(_EVENTS_BY_ID.decode(packed))
