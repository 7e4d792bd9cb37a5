"""The roll of actors. The pipeline says where each is and the labeler what it does, each in its own time."""

from dataclasses import dataclass, field
from typing import TypeVar

from msgspec.structs import asdict, replace

from sensor.core.events import Action, ActorEvent, Appeared, Changed, Event, Gone, Tracks, best_of
from sensor.naming.jobs import ActorName

A = TypeVar("A", bound=ActorEvent)


@dataclass
class _Entry:
    told: ActorEvent
    detected_kind: str
    detected_word: str | None
    seen_as: str = "other"  # by the labeler, which has the word where the detector has none
    is_a_likeness: bool = False
    done: list[Action] = field(default_factory=list)
    withheld: list[Action] = field(default_factory=list)

    def said_of(self, event: A) -> A:
        """The detector's class goes with its kind."""
        return replace(event, kind=self.kind, word=None if self.is_a_likeness else self.detected_word)

    @property
    def kind(self) -> str:
        if self.is_a_likeness:
            return "other"
        return self.seen_as if self.detected_kind == "other" else self.detected_kind


class Roll:
    def __init__(self) -> None:
        self._entries: dict[str, _Entry] = {}

    def completed(self, event: Event) -> Event | None:
        """A pipeline's event with what the labeler has said of its actors. None if it then says nothing new."""
        if isinstance(event, Appeared):
            self._entries[event.actor] = _Entry(event, event.kind, event.word)
        elif isinstance(event, Changed) and (entry := self._entries.get(event.actor)):
            entry.detected_kind, entry.detected_word = event.kind, event.word
            told, event = entry.told, entry.said_of(event)
            if (event.kind, event.word, event.zones) == (told.kind, told.word, told.zones):
                return None
            entry.told = replace(event, actions=told.actions, withheld=told.withheld, down=told.down)
            return entry.told
        elif isinstance(event, Gone) and (entry := self._entries.pop(event.actor, None)):
            entry.detected_word = event.word
            return replace(entry.said_of(event), actions=entry.done, withheld=entry.withheld)
        elif isinstance(event, Tracks):
            known = [(place, self._entries.get(place.actor)) for place in event.actors]
            for place, each in known:
                if each:
                    each.told = replace(each.told, box=place.box)
            return replace(event, actors=[replace(place, kind=entry.kind) for place, entry in known if entry])
        return event

    def present(self) -> list[ActorEvent]:
        """Each actor's last event, with its newest box. Any thread may ask."""
        return [entry.told for entry in self._entries.copy().values()]

    def named(self, names: list[ActorName], waited: float = 0.0) -> list[Changed]:
        """The names are `waited` seconds later than their pictures. Nothing follows an actor's `gone`."""
        changes = []
        for name in names:
            if (entry := self._entries.get(name.actor)) is None:
                continue
            told, entry.done = entry.told, best_of(entry.done, name.actions)
            entry.withheld = best_of(entry.withheld, name.withheld)
            entry.is_a_likeness = name.is_a_likeness
            if entry.detected_kind == "other" and name.kind != "other":
                entry.seen_as = name.kind
            if (entry.kind, _phrases(name)) != (told.kind, _phrases(told)):
                at = max(round(name.at + waited, 3), told.at)
                changed = replace(entry.said_of(Changed(**asdict(told))), at=at, box=name.box, actions=name.actions)
                down = [action.name for action in name.actions if action.name in name.down]
                seen_at = name.at if name.at < at else None
                changes.append(replace(changed, withheld=name.withheld, down=down, seen_at=seen_at))
                entry.told = changes[-1]
        return changes


def _phrases(named: ActorName | ActorEvent) -> list[set[str]]:
    return [{action.name for action in actions} for actions in (named.actions, named.withheld)]
