"""Finds a stored naming by its id, and makes a mark or an example of it."""

import re
import sqlite3
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sensor.config.names import among
from sensor.core.errors import InputError
from sensor.core.events import (
    Action,
    ActorEvent,
    AlertEvent,
    Embedding,
    Labeled,
    PlacedAction,
    Updated,
    new_id,
    unpack,
)
from sensor.storage import schema
from sensor.storage.marks import Mark, Marks
from sensor.storage.media import MediaFolder

MAX_SAMPLES = 4  # proposals' records, for one mark
MAX_EVENTS = 400  # the newest, of an actor that has stayed for days
MARGIN_SECONDS = 3.0  # around an alert; its looks come just before it

Told = Updated | Labeled | ActorEvent | AlertEvent


@dataclass(frozen=True)
class _Subject:
    id: str
    events: list[Told]  # its own, oldest first
    proposals: list[Labeled]  # in whose records it is

    @property
    def last(self) -> Told:
        return self.events[-1]

    @property
    def actors(self) -> list[str | None] | None:
        """None for a proposal, where it depends on the phrase."""
        if isinstance(self.last, AlertEvent):
            return [*([None] if _is_of_the_view(self.events[0]) else []), *self.last.actors]
        return [self.id] if isinstance(self.last, ActorEvent) else None


def mark(folder: Path, id: str, phrase: str, right: bool) -> Mark:
    """`id` is a proposal's, an actor's or an alert's, or enough of its beginning."""
    with schema.reading(folder) as database:
        subject = _find(database, id)
        name = _name_in(subject, phrase)
        namings = [each for event in (*subject.events, *subject.proposals) for each in _namings(event, subject, name)]
        named = [each.actor for each in namings if isinstance(each, PlacedAction)]
        actors = subject.actors or list(dict.fromkeys(named)) or [None]

        def clarity(proposal: Labeled) -> float:
            return max((each.score for each in _namings(proposal, subject, name)), default=0.0)

        proposals = sorted(subject.proposals, key=clarity, reverse=True)
        samples = _records(database, [each for each in proposals if clarity(each)] or proposals)
    last, picture = subject.last, _picture(MediaFolder(folder), subject, actors)
    score = max((each.score for each in namings), default=_label_score(last, name))
    span = last.start, getattr(last, "end", None)
    made = Mark(
        new_id(), subject.id, last.camera, name, right, score, round(time.time(), 3), actors, *span, bool(picture)
    )
    Marks(folder).add(made, samples, picture)
    return made


def example(folder: Path, id: str) -> list[Embedding]:
    """The records of a proposal or an actor. They are kept, for when its events have expired."""
    marks, owner = Marks(folder), f"example {id}"
    if not marks.samples(owner):
        with schema.reading(folder) as database:
            samples = _records(database, _find(database, id).proposals[::-1])
        if not samples:
            raise InputError(f"{id} cannot be an example yet; wait until its proposal has closed")
        marks.add_samples(owner, samples)
    return marks.samples(owner)


def picture(folder: Path, id: str) -> bytes | None:
    """The snapshot of a proposal or an actor, while it is stored."""
    with schema.reading(folder) as database, suppress(InputError):
        return _picture(MediaFolder(folder), _find(database, id), [None])
    return None


def _find(database: sqlite3.Connection, typed: str) -> _Subject:
    if not re.fullmatch("[0-9a-f]{4,16}", start := typed.strip().lower()):
        raise InputError("an id is 16 digits and letters from a to f, or at least its first 4; copy it from an event")
    query = """SELECT DISTINCT name, value FROM tags
        WHERE name IN ('proposal', 'actor', 'alert') AND value >= :start AND value < :start || 'g' LIMIT 2"""
    found = database.execute(query, {"start": start}).fetchall()
    if len(found) != 1:
        several = f"several ids begin with {start}; give more of it"
        raise InputError(several if found else f"no stored proposal, actor or alert has the id {start}; check it")
    tag, id = found[0]
    events = _tagged(database, tag, id)
    last = events[-1]
    if isinstance(last, AlertEvent):
        others = [each for actor in last.actors for each in _tagged(database, "participant", actor)]
        others += _around(database, last) if _is_of_the_view(events[0]) else []
        start_at, end = last.start - MARGIN_SECONDS, getattr(last, "end", last.at)
        during = (each for each in others if isinstance(each, Labeled) and each.end >= start_at and each.start <= end)
        return _Subject(id, events, list({each.seq: each for each in during}.values()))
    others = _tagged(database, "participant", id) if tag == "actor" else events
    return _Subject(id, events, [each for each in others if isinstance(each, Labeled)])


def _is_of_the_view(alert: Told) -> bool:
    """Its `cleared` may list an actor who did the same later."""
    return isinstance(alert, AlertEvent) and not alert.actors


def _tagged(database: sqlite3.Connection, name: str, value: str) -> list[Told]:
    query = "SELECT body FROM tags JOIN events USING (seq) WHERE name = ? AND value = ? ORDER BY seq DESC LIMIT ?"
    events = (unpack(body) for (body,) in database.execute(query, (name, value, MAX_EVENTS)))
    return [event for event in events if isinstance(event, Told)][::-1]


def _around(database: sqlite3.Connection, alert: AlertEvent) -> list[Told]:
    """For an alert about the whole view, which no actor links to its proposals."""
    query = "SELECT body FROM events WHERE type = 'labeled' AND camera = ? AND at_utc BETWEEN ? AND ?"
    since = alert.at_utc - (alert.at - alert.start) - MARGIN_SECONDS
    events = (unpack(body) for (body,) in database.execute(query, (alert.camera, since, alert.at_utc + 120)))
    return [event for event in events if isinstance(event, Labeled) and event.source == alert.source]


def _name_in(subject: _Subject, phrase: str) -> str:
    """As its events spell it."""
    names = [getattr(event, "action", None) for event in subject.events]
    for event in (*subject.events, *subject.proposals):
        names += [each.name for key in ("actions", "withheld", "labels") for each in getattr(event, key, None) or ()]
    known = list(dict.fromkeys(filter(None, names)))
    if not (found := among([phrase], known)):
        choices = f"choose among: {', '.join(known[:8])}" if known else "it has no phrase to judge"
        raise InputError(f"{subject.id} was not named '{phrase[:200]}'; {choices}")
    return found[0]


def _namings(event: Told, subject: _Subject, name: str) -> list[Action]:
    actions = [*(getattr(event, "actions", None) or ()), *getattr(event, "withheld", ())]
    actors = subject.actors
    return [a for a in actions if a.name == name and (actors is None or getattr(a, "actor", subject.id) in actors)]


def _label_score(event: Told, name: str) -> float | None:
    return next((label.score for label in getattr(event, "labels", ()) if label.name == name), None)


def _records(database: sqlite3.Connection, proposals: list[Labeled]) -> list[Embedding]:
    query = "SELECT space, vector FROM embeddings WHERE seq = ?"
    return [Embedding(*row) for each in proposals[:MAX_SAMPLES] for row in database.execute(query, (each.seq,))]


def _picture(media: MediaFolder, subject: _Subject, actors: list[str | None]) -> bytes | None:
    for folder, id in ((getattr(subject.last, "episode", subject.id), subject.id), (actors[0], actors[0])):
        with suppress(OSError, ValueError):
            return media.snapshot(folder or "", id or "").read_bytes()
    return None
