"""Tries a rule on the journal. It runs in a helper process, since in the daemon it would hold up live alerts."""

import json
import sqlite3
from contextlib import closing
from dataclasses import dataclass

from sensor.config.names import admits, among
from sensor.config.rules import RuleSettings
from sensor.config.settings import Settings
from sensor.core.errors import SensorError
from sensor.core.events import Alert, Changed, Cleared, Event, Gone, actions_of
from sensor.rules.replay import Replay, Span
from sensor.storage import schema
from sensor.storage.elapsed import DAY
from sensor.storage.past import Past

MAX_DAYS, MAX_EVENTS, SHOWN_ALERTS = 7, 20_000, 24


@dataclass(frozen=True)
class RulePreview:
    since: float
    actor_count: int
    count: int
    latest: list[tuple[Alert, float | None]]  # each with its end
    never_named: list[str]
    never_ruled_out: list[str]  # those of its `not_actions` that no actor was known not to show


def preview_rule(settings: Settings, rule: RuleSettings, now: float, present: list[Gone]) -> RulePreview:
    """Replays the last days under this rule. `present` has the actors who are still in view, as if they left now."""
    cameras = [name for name in settings.cameras if admits(rule.cameras, name)]
    try:
        with closing(schema.open_for_reading(settings.data_folder())) as database:
            past = Past([database])
            since, events = _latest(past, rule, cameras, now)
            # A state may have begun long before.
            events += _stored(past, ["state"], cameras, 0.0) if _is_about_the_scene(rule) else []
            unwatched = {name: _unwatched(past, name, now) for name in cameras if _is_about_the_scene(rule)}
    except (sqlite3.Error, ValueError) as error:
        raise SensorError(f"cannot read the journal: {error}; 'action-sensor doctor' checks it") from None
    stored = {event.actor for event in events if isinstance(event, Gone)}
    events += [each for each in present if _needs_actors(rule) and each.camera in cameras and each.actor not in stored]
    replay = Replay(settings, rule, events, Span(since, now), unwatched)
    told = replay.alerts()
    alerts = sorted((event for event in told if isinstance(event, Alert)), key=lambda alert: -alert.at)
    ends = {event.alert: event.end for event in told if isinstance(event, Cleared)}
    named = {name for event in events if event.at_utc >= replay.since for name in actions_of(event)}
    latest = [(alert, ends.get(alert.alert)) for alert in alerts[:SHOWN_ALERTS]]
    never_named = [action for action in rule.actions if not among([action], named)]
    told_of = (event for event in events if isinstance(event, Changed) and event.at_utc >= replay.since)
    ruled_out = {name for event in told_of for name in event.not_actions}
    never_ruled_out = [action for action in rule.not_actions if not among([action], ruled_out)]
    return RulePreview(replay.since, replay.actor_count(), len(alerts), latest, never_named, never_ruled_out)


def _is_about_the_scene(rule: RuleSettings) -> bool:
    return bool(rule.waits or rule.object or rule.state)


def _needs_actors(rule: RuleSettings) -> bool:
    return not (rule.offline or rule.tampered or rule.object or rule.is_about_state)


def _latest(past: Past, rule: RuleSettings, cameras: list[str], now: float) -> tuple[float, list[Event]]:
    """Returns the time since which the events are complete, and those of them that can matter to the rule."""
    types = ["appeared", "changed", "gone"] if _needs_actors(rule) else ["status"] * rule.offline
    types += ["updated", "closed", "cancelled", "labeled"] if rule.actions else []
    since = max(now - MAX_DAYS * DAY, min(past.first_time() or now, now))
    events = _stored(past, types + ["object"] * bool(rule.object), cameras, since)
    return events[0].at_utc if len(events) == MAX_EVENTS else since, events


def _unwatched(past: Past, camera: str, now: float) -> list[Span]:
    return [Span(start, end) for start, end, _ in past.outages(camera, 0.0, now)]


def _stored(past: Past, types: list[str], cameras: list[str], since: float) -> list[Event]:
    query = """
        SELECT body FROM events WHERE seq IN (
            SELECT seq FROM events INDEXED BY events_by_type
            WHERE type IN (SELECT value FROM json_each(:types)) AND at_utc >= :since
            AND camera IN (SELECT value FROM json_each(:cameras)) ORDER BY seq DESC LIMIT :limit
        )"""
    return past.events(query, types=json.dumps(types), cameras=json.dumps(cameras), since=since, limit=MAX_EVENTS)
