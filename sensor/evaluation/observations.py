"""Collects what the sensor's events say of actors and actions, apart from where they cut the stream."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from sensor.core.events import EventMap
from sensor.core.steps import Box
from sensor.evaluation.records import JsonModel
from sensor.evaluation.segments import Segment


class _Action(JsonModel):
    name: str


class _Event(JsonModel):
    source: str
    at: float
    start: float


class _Naming(_Event):
    end: float | None = None
    action: str | None = None
    actions: tuple[_Action, ...] = ()
    error: str | None = None


class ObservedActor(_Naming):
    """This is an `appeared` or a `changed` event."""

    actor: str
    kind: str


class _Place(JsonModel):
    actor: str
    kind: str
    box: Box


class Places(_Event):
    """This is a `tracks` message."""

    actors: tuple[_Place, ...]


@dataclass
class Observations:
    """This is all that the events said of one video."""

    namings: list[Segment] = field(default_factory=list)  # one for each phrase of each event
    sightings: list[ObservedActor] = field(default_factory=list)
    places: list[Places] = field(default_factory=list)
    labeler_ran: bool = False


def observe(events: Iterable[EventMap], origin: str = "events") -> dict[str, Observations]:
    """Returns the observations by source. The events are checked, as they may be from a user's file."""
    by_source: dict[str, Observations] = {}
    for event in events:
        kind = event.get("type")
        if kind == "tracks":
            places = Places.checked(event, origin)
            by_source.setdefault(places.source, Observations()).places.append(places)
        elif kind in ("updated", "labeled", "appeared", "changed"):
            told = (_Naming if kind in ("updated", "labeled") else ObservedActor).checked(event, origin)
            seen = by_source.setdefault(told.source, Observations())
            span = (told.start, told.end) if kind == "labeled" and told.end is not None else (told.at, told.at)
            phrases = dict.fromkeys(filter(None, [told.action, *(action.name for action in told.actions)]))
            seen.namings += [Segment(*span, label=phrase) for phrase in phrases]
            seen.labeler_ran |= bool(phrases) or (kind == "labeled" and told.error is None)
            if isinstance(told, ObservedActor):
                seen.sightings.append(told)
    return by_source
