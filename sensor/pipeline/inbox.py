"""What a `Watcher` has found, until its caller takes it, and what stands after all that was taken."""

import threading

from msgspec.structs import replace

from sensor.core.events import (
    Alert,
    Appeared,
    Changed,
    Cleared,
    Event,
    EventMap,
    FrameId,
    Gone,
    Numbering,
    Tracks,
    as_map,
    is_denied,
)
from sensor.core.stamps import Stamps


class Inbox:
    """For any threads."""

    def __init__(self, sensor: str, with_tracks: bool) -> None:
        self._numbering, self._with_tracks = Numbering(sensor), with_tracks
        self._lock = threading.Lock()
        self._stamps = Stamps()
        self._events: list[Event] = []
        self._failure: Exception | None = None
        self._actors: dict[str, Appeared | Changed] = {}
        self._alerts: dict[str, Alert] = {}

    def note_frame(self, time: float, stamp: float, frame: FrameId | None) -> None:
        with self._lock:
            self._stamps.note(time, stamp, frame)

    def put(self, event: Event) -> None:
        with self._lock:
            self._events.append(self._numbering.append(self._stamps.onto(event)))

    def fail(self, error: Exception) -> None:
        with self._lock:
            self._failure = self._failure or error

    def raise_failure(self) -> None:
        """Once. The events stay for the next `take`."""
        with self._lock:
            failure, self._failure = self._failure, None
        if failure:
            raise failure

    def take(self) -> list[EventMap]:
        self.raise_failure()
        with self._lock:
            events, self._events = self._events, []
            for event in events:
                self._note(event)
        return [as_map(event) for event in events if self._with_tracks or not isinstance(event, Tracks)]

    def actors(self) -> list[EventMap]:
        with self._lock:
            return [as_map(event) for event in self._actors.values()]

    def alerts(self) -> list[EventMap]:
        with self._lock:
            return [as_map(event) for event in self._alerts.values()]

    def _note(self, event: Event) -> None:
        match event:
            case Appeared() | Changed():
                self._actors[event.actor] = event
            case Gone():
                self._actors.pop(event.actor, None)
            case Alert() if not is_denied(event):
                self._alerts[event.alert] = event
            case Cleared():
                self._alerts.pop(event.alert, None)
            case Tracks():
                for place in event.actors:
                    if known := self._actors.get(place.actor):
                        self._actors[place.actor] = replace(known, box=place.box, stamp=event.stamp, frame=event.frame)
