"""When each event happened, by the clock. `at_utc` is only when it was published, which may be after a restart."""

import sqlite3

from sensor.core.events import (
    ActorEvent,
    Alert,
    Changed,
    Cleared,
    EpisodeEvent,
    Event,
    Labeled,
    ProposalEvent,
    Started,
    TimedEvent,
    unpack,
)
from sensor.storage import recordings

STANDING = 1e12  # the end of an alert that has not cleared
PROPOSALS_BACK = 64  # more than can wait for their names


def times(event: Event, clock: Event) -> dict[str, float | None]:
    """Its own, where it has them. Those of recordings and of format 1 are reckoned from `clock`.

    That is an event which was published as it happened, as those that a restart finishes were not.
    """
    return {
        f"{key}_utc": getattr(event, f"{key}_utc", None) or _reckoned(event, key, clock) for key in ("start", "end")
    } | ({"undated": True} if is_undated(event) else {})


def is_undated(event: Event) -> bool:
    """Of a recording with no time of day. It is filed under the time of its analysis, which nobody should be shown."""
    return event.analyzed and isinstance(event, TimedEvent) and event.start_utc is None


def fired_utc(alert: Alert) -> float:
    return round(alert.start_utc + alert.at - alert.start, 3) if alert.analyzed and alert.start_utc else alert.at_utc


def span(event: Event, clock: Event) -> tuple[float, float]:
    """What has no end yet lasts until the sensor told of it."""
    if not isinstance(event, TimedEvent):
        return event.at_utc, event.at_utc
    own = times(event, clock)
    start = round(own["start_utc"] or 0.0, 3)
    end = round(own["end_utc"] or start + event.at - event.start, 3)
    if isinstance(event, Alert):
        return start, STANDING
    return end if isinstance(event, Changed) else start, max(start, end)  # a change carries its actor's start


def clock_of(database: sqlite3.Connection, event: Event) -> Event:
    """The first event of its proposal, its episode or its actor, where it needs one and that is there."""
    if is_undated(event) and (last := recordings.last_beside(database, event)):  # they were all stored at once
        return last
    if getattr(event, "start_utc", None) or isinstance(event, Started):
        return event
    if isinstance(event, ProposalEvent):
        query = f"""
            SELECT body FROM events WHERE episode = :key AND seq < :seq AND +type = 'started'
            ORDER BY seq DESC LIMIT {PROPOSALS_BACK}"""
    elif isinstance(event, EpisodeEvent):
        query = "SELECT body FROM events WHERE episode = :key ORDER BY seq LIMIT 1"
    elif isinstance(event, ActorEvent):
        query = "SELECT body FROM events WHERE seq = (SELECT min(seq) FROM tags WHERE name = 'actor' AND value = :key)"
    else:
        return event
    key = event.actor if isinstance(event, ActorEvent) else event.episode
    earlier = (unpack(body) for (body,) in database.execute(query, {"key": key, "seq": event.seq}))
    if isinstance(event, ProposalEvent):
        earlier = (each for each in earlier if isinstance(each, ProposalEvent) and each.id == event.id)
    return next(earlier, event)


def insert(database: sqlite3.Connection, event: Event, clock: Event | None = None) -> None:
    start, end = span(event, clock or clock_of(database, event))
    named = isinstance(event, Labeled) and event.action is not None
    database.execute(
        "INSERT INTO spans VALUES (?, ?, ?, ?, ?, ?)", (event.seq, event.type, event.camera, start, end, named)
    )
    if isinstance(event, Cleared):  # an alert that was named late lasts at least until it fired
        query = """
            WITH raised AS (SELECT seq FROM tags WHERE name = 'alert' AND value = :alert)
            UPDATE spans SET end = max(:end, ifnull((SELECT at_utc FROM events WHERE seq IN raised AND :live), 0))
            WHERE seq IN (SELECT seq FROM raised UNION SELECT :seq)"""
        database.execute(query, {"end": end, "alert": event.alert, "seq": event.seq, "live": not event.analyzed})


def _reckoned(event: Event, key: str, clock: Event) -> float | None:
    stream_time = getattr(event, key, None)
    return None if stream_time is None else float(round(clock.at_utc - (clock.at - stream_time), 3))
