"""What events are looked up by, where one event has several values: a row of the table `tags` for each."""

import sqlite3
from collections.abc import Iterable
from typing import Literal, NamedTuple

from sensor.core.events import ActorEvent, AlertEvent, Event, Labeled, Updated, actions_of

# An `actor` is the one that the event tells of, and a `participant` one that took part in its proposal.
Name = Literal["action", "zone", "kind", "actor", "participant", "alert", "rule", "proposal", "withheld", "recording"]
Tag = tuple[Name, str]


class Participation(NamedTuple):
    """That an actor took part in the proposal of a `labeled` event."""

    seq: int
    episode: str
    actor: ActorEvent


def kinds_of(actor: ActorEvent) -> list[str]:
    """A dog is found as an animal, and as a dog."""
    return [actor.kind, *filter(None, [actor.word])]


def tags_of(event: Event) -> list[Tag]:
    tags: list[Tag] = [("action", name) for name in actions_of(event)]
    tags += [("zone", zone) for zone in getattr(event, "zones", None) or ()]
    tags += [("withheld", action.name) for action in getattr(event, "withheld", ())]
    if isinstance(event, Updated | Labeled):
        tags.append(("proposal", event.id))
    elif isinstance(event, ActorEvent):
        tags += [("actor", event.actor), *_kind_tags(event)]
    elif isinstance(event, AlertEvent):
        tags += [("alert", event.alert), ("rule", event.rule)]
        tags += [("action", event.action)] if event.action else []
    return tags


def insert(database: sqlite3.Connection, seq: int, tags: Iterable[Tag]) -> None:
    database.executemany("INSERT OR IGNORE INTO tags VALUES (?, ?, ?)", [(seq, *tag) for tag in tags])


def insert_participations(database: sqlite3.Connection, participations: Iterable[Participation]) -> None:
    for seq, episode, actor in participations:
        # The event may have expired, or never have been stored.
        if database.execute("SELECT 1 FROM events WHERE seq = ? AND episode = ?", (seq, episode)).fetchone():
            insert(database, seq, [("participant", actor.actor), *_kind_tags(actor)])


def has(name: str, row: str = "events", parameter: str | None = None) -> str:
    """SQL that tests a row with a `seq` for a tag. Its value is the parameter of the same name; null stands for any."""
    value = f"tags.value = ifnull(:{parameter or name}, tags.value)"
    return f"EXISTS (SELECT 1 FROM tags WHERE tags.seq = {row}.seq AND tags.name = '{name}' AND {value})"


def _kind_tags(actor: ActorEvent) -> list[Tag]:
    return [("kind", kind) for kind in kinds_of(actor)]
