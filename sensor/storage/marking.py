"""Finds a stored naming by its id, and makes a mark or an example of it."""

import json
import re
import sqlite3
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from sensor.config.names import among, plain
from sensor.core.errors import InputError
from sensor.core.events import (
    Action,
    ActorEvent,
    Alert,
    AlertEvent,
    Embedding,
    Labeled,
    PlacedAction,
    ProposalEvent,
    Updated,
    new_id,
    unpack,
)
from sensor.storage import schema
from sensor.storage.camera_addresses import CameraAddresses
from sensor.storage.marks import Mark, Marks
from sensor.storage.media import MediaFolder

MAX_SAMPLES = 4  # proposals' records, for one mark, beside the one that led up to them
MAX_EVENTS = 400  # the newest, of an actor that has stayed for days
MAX_OTHER_ALERTS = 200  # the newest, that a mark is tried on before it is stored
MARGIN_SECONDS = 3.0  # around an alert; its looks come just before it

Told = Updated | Labeled | ActorEvent | AlertEvent


@dataclass(frozen=True)
class _Subject:
    id: str
    events: list[Told]  # its own, oldest first
    proposals: list[Labeled]  # in whose records it is
    actors: list[str | None] | None = None  # None for a proposal, where it depends on the phrase

    @property
    def last(self) -> Told:
        return self.events[-1]


class Draft(NamedTuple):
    """A mark that is not stored yet, with what would be stored beside it."""

    mark: Mark
    samples: list[Embedding]
    picture: bytes | None


class PastAlert(NamedTuple):
    alert: Alert
    actors: list[str | None]  # None is the whole view
    records: list[tuple[Embedding, list[float] | None]]  # of the proposals that show it best, each with its view's box


def mark(folder: Path, id: str, phrase: str, right: bool) -> Mark:
    made = draft(folder, id, phrase, right)
    Marks(folder).add(*made)
    return made.mark


def draft(folder: Path, id: str, phrase: str, right: bool) -> Draft:
    """`id` is a proposal's, an actor's or an alert's, or enough of its beginning."""
    with schema.reading(folder) as database:
        subject = _find(database, id)
        name, last = _name_in(subject, phrase), subject.last
        start, end = last.start, getattr(last, "end", None)
        if isinstance(last, Updated | Labeled):
            subject = _whole_naming(database, subject, last, name)
            start = min([start, *(each.start for each in subject.proposals)])
            end = end and max([end, *(each.end for each in subject.proposals)])
        clearest = _clearest(subject, name)
        samples = _records(database, clearest) + _records(database, _lead_up(database, clearest))
    namings = [each for event in (*subject.events, *subject.proposals) for each in _namings(event, subject, name)]
    actors = subject.actors or [None]
    picture = _picture(MediaFolder(folder), subject, actors)
    made = Mark(
        mark=new_id(),
        id=subject.id,
        camera=last.camera,
        phrase=name,
        right=right,
        score=max((each.score for each in namings), default=_label_score(last, name)),
        at_utc=round(time.time(), 3),
        actors=actors,
        start=start,
        end=end,
        has_picture=bool(picture),
        seen_utc=subject.events[0].at_utc,
        view_boxes=[box for each in (*clearest, *subject.events) for box in _view_boxes(each, name)],
    )
    return Draft(made, samples, picture)


def other_alerts(folder: Path, made: Draft) -> tuple[list[PastAlert], int]:
    """Returns the newest other alerts of a mark's camera and phrase that can be compared with it, and how many cannot.

    A comparison needs stored pictures of both, from one labeler.
    """
    mark, addresses = made.mark, CameraAddresses(folder)
    space = made.samples[0].space if made.samples else None
    spellings = "SELECT DISTINCT action FROM events WHERE type = 'alert' AND camera = ? AND action IS NOT NULL"
    newest = """SELECT body FROM events WHERE type = 'alert' AND camera = ?
        AND action IN (SELECT value FROM json_each(?)) ORDER BY at_utc DESC LIMIT ?"""
    found = []
    with schema.reading(folder) as database:
        names = [name for (name,) in database.execute(spellings, (mark.camera,)) if plain(name) == plain(mark.phrase)]
        for (body,) in database.execute(newest, (mark.camera, json.dumps(names), MAX_OTHER_ALERTS)).fetchall():
            alert = unpack(body)
            assert isinstance(alert, Alert) and alert.action
            if alert.alert != mark.id and addresses.is_same(mark.camera, alert.at_utc, mark.seen_utc or mark.at_utc):
                subject = _subject(database, "alert", alert.alert)
                records = [
                    (record, next(iter(_view_boxes(proposal, alert.action)), alert.box))
                    for proposal in _clearest(subject, alert.action)
                    for record in _records(database, [proposal])
                    if record.space == space
                ]
                found.append(PastAlert(alert, subject.actors or [], records))
    comparable = [each for each in found if each.records]
    return comparable, len(found) - len(comparable)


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


def pictures(folder: Path, id: str) -> tuple[str, list[bytes]]:
    """Returns the whole id, and the stored snapshots of an alert, an actor or a proposal and then of its actors."""
    with schema.reading(folder) as database:
        # A proposal is tagged only once it has a name.
        query = "SELECT body FROM unfinished WHERE id = ?"
        row = id.isascii() and database.execute(query, (id,)).fetchone()
        if row and isinstance(under_way := unpack(row[0]), ProposalEvent):
            own, actors = (under_way.episode, id), []
        else:
            subject = _find(database, id)
            query = "SELECT value FROM tags WHERE seq = ? AND name = 'participant'"
            actors = subject.actors or [actor for (actor,) in database.execute(query, (subject.last.seq,))]
            own = getattr(subject.last, "episode", subject.id), subject.id
    found = []
    for place in dict.fromkeys([own, *((actor, actor) for actor in actors if actor)]):
        with suppress(OSError):
            found.append(MediaFolder(folder).snapshot(*place).read_bytes())
    return own[1], found


def _find(database: sqlite3.Connection, typed: str) -> _Subject:
    if not re.fullmatch("[0-9a-f]{4,16}", start := typed.strip().lower()):
        raise InputError("an id is 16 digits and letters from a to f, or at least its first 4; copy it from an event")
    query = """SELECT DISTINCT name, value FROM tags
        WHERE name IN ('proposal', 'actor', 'alert') AND value >= :start AND value < :start || 'g' LIMIT 2"""
    found = database.execute(query, {"start": start}).fetchall()
    if len(found) != 1:
        several = f"several ids begin with {start}; give more of it"
        raise InputError(several if found else f"no stored proposal, actor or alert has the id {start}; check it")
    return _subject(database, *found[0])


def _subject(database: sqlite3.Connection, tag: str, id: str) -> _Subject:
    events = _tagged(database, tag, id)
    last = events[-1]
    if isinstance(last, AlertEvent):
        others = [each for actor in last.actors for each in _tagged(database, "participant", actor)]
        others += _around(database, last) if _is_of_the_view(events[0]) else []
        start_at, end = last.start - MARGIN_SECONDS, getattr(last, "end", last.at)
        during = (each for each in others if isinstance(each, Labeled) and each.end >= start_at and each.start <= end)
        actors = [*([None] if _is_of_the_view(events[0]) else []), *last.actors]
        return _Subject(id, events, list({each.seq: each for each in during}.values()), actors)
    others = _tagged(database, "participant", id) if tag == "actor" else events
    proposals = [each for each in others if isinstance(each, Labeled)]
    return _Subject(id, events, proposals, [id] if tag == "actor" else None)


def best_proposals(database: sqlite3.Connection, id: str) -> tuple[list[Labeled], list[str | None] | None]:
    """Returns a few proposals that show an alert, actor, proposal or episode best, and its actors if it names any."""
    newest = "SELECT body FROM events WHERE episode = ? AND +type = 'labeled' ORDER BY seq DESC LIMIT ?"
    bodies = database.execute(newest, (id.encode(errors="replace").decode(), MAX_SAMPLES))
    if of_episode := [event for (body,) in bodies if isinstance(event := unpack(body), Labeled)]:
        return of_episode, None
    subject = _find(database, id)
    action = subject.last.action if isinstance(subject.last, AlertEvent) else None
    return _clearest(subject, action) if action else subject.proposals[-MAX_SAMPLES:], subject.actors


def _whole_naming(database: sqlite3.Connection, subject: _Subject, proposal: Updated | Labeled, name: str) -> _Subject:
    """Adds the adjoining proposals in which the same actors had the phrase, since one fall is cut into several."""
    namings = (each for event in subject.events for each in _namings(event, subject, name))
    named = dict.fromkeys(each.actor for each in namings if isinstance(each, PlacedAction))
    subject = replace(subject, actors=list(named) or [None])
    proposals = list(subject.proposals)
    for before in (True, False):
        proposals += takewhile(lambda each: _namings(each, subject, name), _adjoining(database, proposal, before))
    return replace(subject, proposals=proposals)


def _clearest(subject: _Subject, name: str) -> list[Labeled]:
    """Returns the proposals that had the phrase most clearly, or any if none had. A marked one is always there."""

    def clarity(proposal: Labeled) -> tuple[bool, float]:
        return proposal.id == subject.id, max((each.score for each in _namings(proposal, subject, name)), default=0.0)

    proposals = sorted(subject.proposals, key=clarity, reverse=True)
    return ([each for each in proposals if any(clarity(each))] or proposals)[:MAX_SAMPLES]


def _lead_up(database: sqlite3.Connection, proposals: list[Labeled]) -> list[Labeled]:
    """Returns the proposal before the first of these, if any, since the way to a fall tells it from other falls."""
    if not proposals:
        return []
    first = min(proposals, key=lambda each: each.seq)
    return _adjoining(database, first, before=True)[:1]


def _adjoining(database: sqlite3.Connection, proposal: Updated | Labeled, before: bool) -> list[Labeled]:
    """Returns the next few proposals of its episode on one side, the nearest first."""
    side = "< ? ORDER BY seq DESC" if before else "> ? ORDER BY seq"
    query = f"SELECT body FROM events WHERE episode = ? AND +type = 'labeled' AND seq {side} LIMIT {MAX_SAMPLES}"
    events = (unpack(body) for (body,) in database.execute(query, (proposal.episode, proposal.seq)))
    return [event for event in events if isinstance(event, Labeled)]


def _view_boxes(event: Told, name: str) -> list[list[float] | None]:
    """Returns the box with which the whole view had the phrase in this event, or nothing if it did not."""
    if isinstance(event, Alert):
        return [event.box] if _is_of_the_view(event) else []
    actions = [*(getattr(event, "actions", None) or ()), *getattr(event, "withheld", ())]
    return [each.box for each in actions if isinstance(each, PlacedAction) and (each.name, each.actor) == (name, None)]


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
