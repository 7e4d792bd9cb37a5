"""Names the zones of one camera. It is the only author of the `state` events of the user's states."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from msgspec import structs

from sensor.actors.exposure import brightened, gain_for
from sensor.core.events import UNKNOWN, State
from sensor.core.steps import Picture, Vector
from sensor.naming.contracts import Encoder, always
from sensor.naming.jobs import LiveJob, ZoneOffer
from sensor.naming.scheduler import Budget, pick_zones
from sensor.naming.states import scoring
from sensor.naming.states.examples import TaughtState
from sensor.naming.states.pattern import Pattern
from sensor.naming.states.zones import STILL_SECONDS, UNKNOWN_SECONDS, ZoneShape
from sensor.naming.subjects import Subject


@dataclass
class _Reading:
    """What is known of one state in this stream."""

    taught: TaughtState
    picture: tuple[float, bool] | None = None  # the last that was read, by its `since` and `hidden`
    seen: State | None = None  # what the pictures have shown since its `start`; None while the zone is hidden
    told: State | None = None
    is_taught_anew: bool = False

    def take(self, offer: ZoneOffer, value: str | None) -> None:
        """Takes the value that fits a new picture, if any does."""
        self.picture = offer.picture
        is_held = not self.told or self.told.value in (UNKNOWN, *self.taught.settings.values)
        if value is None and offer.subject.hidden and is_held:
            self.seen = None
        elif not self.seen or self.seen.value != (value or UNKNOWN):
            self.seen = structs.replace(offer.event, value=value or UNKNOWN)

    def news(self, offer: ZoneOffer) -> State | None:
        """Returns an event once the pictures have shown another value for long enough."""
        seen, told = self.seen, self.told
        if seen is None or self.picture != offer.picture:
            return None
        can_fit = self.taught.pictures or self.taught.phrases
        if offer.event.at - seen.start < (UNKNOWN_SECONDS if seen.value == UNKNOWN and can_fit else STILL_SECONDS):
            return None
        if told and told.value == seen.value:
            if not self.is_taught_anew:
                return None
            seen = told  # it has had the value all along
        self.is_taught_anew = False
        self.told = structs.replace(offer.event, value=seen.value, start=seen.start, start_utc=seen.start_utc)
        return self.told


class StateNamer:
    """Follows one stream. Zones have a budget of their own, so that they take no observation from an actor."""

    def __init__(self, encoder: Encoder, stream: str) -> None:
        self.stream, self._encoder = stream, encoder
        self._readings: dict[str, _Reading] = {}
        self._budget, self._time = Budget(), 0.0

    def name(self, job: LiveJob, states: Mapping[str, TaughtState], hurry: bool) -> list[State]:
        self._budget.refill(max(job.time - self._time, 0))
        self._time = job.time
        self._use(states)
        # The pipeline takes up new settings a moment after the namer.
        offers = {name: job.zones[name] for name in states if name in job.zones}
        offers = {name: offer for name, offer in offers.items() if offer.polygon == states[name].polygon}
        undecided = []
        for name, offer in offers.items():
            reading, subject = self._readings[name], offer.subject
            if reading.picture != offer.picture:
                value = self._by_pattern(reading.taught, subject)
                if value or subject.hidden or not scoring.has_use_for_encoder(reading.taught):
                    reading.take(offer, value)
                else:
                    undecided.append(subject)
        for subject in pick_zones(undecided, self._budget, hurry):
            self._readings[subject.id].take(offers[subject.id], self._by_vector(states[subject.id], subject))
        return list(filter(None, (self._readings[name].news(offer) for name, offer in offers.items())))

    def _use(self, states: Mapping[str, TaughtState]) -> None:
        self._readings = {name: self._readings.get(name) or _Reading(taught) for name, taught in states.items()}
        for name, reading in self._readings.items():
            if reading.taught != states[name]:
                self._readings[name] = _Reading(states[name], told=reading.told, is_taught_anew=True)

    def _by_pattern(self, taught: TaughtState, subject: Subject) -> str | None:
        if not (taught.polygon and taught.pictures):
            return None
        return scoring.by_pattern(taught, Pattern(subject.picture, ZoneShape(taught.polygon).cells), subject.hidden)

    def _by_vector(self, taught: TaughtState, subject: Subject) -> str | None:
        def embed(picture: Picture) -> Vector:
            return self._encoder.observe(replace(subject, picture=brightened(picture, gain_for(picture))), always)

        return scoring.by_vector(taught, embed(subject.picture), embed)
