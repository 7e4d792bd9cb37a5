"""What one camera shows now, as its events have told it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from sensor.config.zones import Line
from sensor.core.events import (
    ActorEvent,
    Appeared,
    Cancelled,
    Closed,
    Event,
    Gone,
    Labeled,
    PlacedAction,
    Started,
    Tracks,
    Updated,
)
from sensor.rules.individuals import Individual

REMEMBERED_SECONDS = 180.0  # of those who are gone; a proposal's name can come that late


@dataclass
class Afterthought:
    """A phrase that a proposal has and its actor never had, because the name came when they had gone."""

    individual: Individual
    action: PlacedAction
    zones: list[str]


@dataclass
class Lookout:
    camera: str
    source: str
    now: float = 0.0
    utc_offset: float | None = None
    watching: bool = True  # the stream has not broken
    present: dict[str, Individual] = field(default_factory=dict)
    gone: dict[str, Individual] = field(default_factory=dict)
    view: Updated | Labeled | None = None  # the proposal whose whole view is named
    afterthoughts: list[Afterthought] = field(default_factory=list)

    def note(self, event: Event, lines: Mapping[str, Line]) -> bool:
        """Whether rules must be judged now. They can wait for the step's `tracks` otherwise."""
        self.source = event.source
        if not self.watching and isinstance(event, Appeared | Started):
            self.watching, self.now = True, event.at  # a new stream may have a new clock
        if isinstance(event, Tracks | Started) and isinstance(event.start_utc, float):
            self.utc_offset = event.start_utc - event.start
        match event:
            case Tracks():
                self._place(event, lines)
                return True
            case ActorEvent():
                return self._note_actor(event)
            case Updated() | Labeled():
                self._note_names(event)
                return True
            case Closed() | Cancelled() if self.view and self.view.id == event.id:
                self.view = None
        return False

    def advance(self, at: float) -> None:
        self.now = at
        while self.gone and abs(at - next(iter(self.gone.values())).seen_at) > REMEMBERED_SECONDS:
            del self.gone[next(iter(self.gone))]

    def interrupt(self) -> None:
        for individual in self.present.values():
            individual.gone = individual.left = True
        for individual in self.gone.values():
            individual.left = True
        self.gone, self.present, self.view, self.watching = self.gone | self.present, {}, None, False

    def judged(self) -> None:
        """What only a `labeled` says is true for one moment."""
        self.afterthoughts = []
        self.view = None if isinstance(self.view, Labeled) else self.view

    def individuals(self) -> Iterator[Individual]:
        return (each for each in self.present.values() if not each.successor)

    def has_left(self, identity: str) -> bool:
        individual = self.gone.get(identity)
        while individual and individual.successor:
            individual = individual.successor
        return bool(individual and individual.left)

    def _place(self, tracks: Tracks, lines: Mapping[str, Line]) -> None:
        self.advance(tracks.at)
        for place in tracks.actors:
            if individual := self.present.get(place.actor):
                individual.take_back()
                individual.place(place.box, tracks.at, lines)

    def _note_actor(self, event: ActorEvent) -> bool:
        if isinstance(event, Appeared):
            self._welcome(event)
        elif isinstance(event, Gone):
            if individual := self.present.pop(event.actor, None):
                individual.end()
                self.gone[event.actor] = individual
        elif individual := self.present.get(event.actor):
            before = individual.told
            individual.note(event)
            return event.actions != before.actions or event.zones == before.zones  # so the labeler has spoken
        return False

    def _welcome(self, event: Appeared) -> None:
        unseen = (each for each in (*self.present.values(), *self.gone.values()) if each.seen_at < self.now)
        near = [(distance, each) for each in unseen if (distance := each.distance_to(event)) is not None]
        self.present[event.actor] = new = Individual(event)
        if near:
            min(near, key=lambda pair: pair[0])[1].hand_over(new)

    def _note_names(self, event: Updated | Labeled) -> None:
        if isinstance(event, Updated) or self.view is None:  # a late `labeled` must not hide the next proposal
            self.view = event
        for action in event.actions or ():
            individual = self.present.get(action.actor or "") or self.gone.get(action.actor or "")
            if individual and action.name not in individual.ever_named:
                individual.ever_named.add(action.name)
                self.afterthoughts.append(Afterthought(individual, action, event.zones or []))
