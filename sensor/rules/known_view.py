"""Keeps what the rules know of a camera's picture besides its actors: its states, and the things left or taken."""

from dataclasses import dataclass, field

from sensor.config.names import plain
from sensor.core.events import CLEAR, TAMPERED, UNKNOWN, VIEW, ObjectChange, State

TAKEN_SECONDS = 3.0  # for which it holds that a thing was taken


@dataclass
class KnownView:
    things: dict[str, ObjectChange] = field(default_factory=dict)  # the latest event of each, by its id
    _latest: dict[str, State] = field(default_factory=dict)  # by the state's name
    _known: dict[str, State] = field(default_factory=dict)  # the event with which its last real value began

    @property
    def tampering(self) -> str | None:
        """Returns how the camera is tampered with. A moment of doubt does not end that."""
        return state.value if (state := self.known(VIEW)) and state.value in TAMPERED else None

    @property
    def is_clear(self) -> bool:
        return (state := self.latest(VIEW)) is None or state.value == CLEAR

    def latest(self, name: str) -> State | None:
        return self._latest.get(plain(name))

    def known(self, name: str) -> State | None:
        """Returns a state as it last was, even if it is unknown now."""
        return self._known.get(plain(name))

    def state_for(self, name: str, *wanted: str) -> State | None:
        """Returns the event by which a rule that waits for one of these values goes."""
        return self.latest(name) if UNKNOWN in map(plain, wanted) else self.known(name)

    def is_sure(self, name: str) -> bool:
        return (state := self.latest(name)) is not None and state.value != UNKNOWN

    def note(self, event: State | ObjectChange) -> None:
        if isinstance(event, ObjectChange):
            self.things[event.object] = event
            return
        self._latest[plain(event.name)], known = event, self.known(event.name)
        if event.value != UNKNOWN and not (known and known.value == event.value):
            self._known[plain(event.name)] = event

    def advance(self, at: float) -> None:
        """Forgets the things that are no longer there."""
        if self.things:
            kept = (each for each in self.things.values() if each.change == "left" or at - each.at < TAKEN_SECONDS)
            self.things = {each.object: each for each in kept}
