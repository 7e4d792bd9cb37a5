"""Tries a rule on the journal. It shares the interpreter with the daemon's loop, so it rests often."""

import json
import threading
import time
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from fastapi import APIRouter
from msgspec.structs import replace

from sensor.config.names import admits, among
from sensor.config.rules import RuleSettings
from sensor.core.errors import InputError, SensorError
from sensor.core.events import Alert, AlertEvent, Cleared, Event, Gone, actions_of
from sensor.outputs.status import Host
from sensor.rules.references import fault_in
from sensor.rules.replay import Replay, Span
from sensor.storage.elapsed import DAY
from sensor.storage.media import MediaFolder
from sensor.storage.past import LAST_SEQ, Past, reading
from sensor.web.actors import Actors
from sensor.web.rule_wording import described
from sensor.web.rules import JsonObject

MAX_DAYS, MAX_EVENTS, PAGE_EVENTS = 7, 20_000, 250
SHOWN_ALERTS, SHOWN_ACTORS = 24, 6
WORK_SECONDS, REST_SECONDS = 0.002, 0.001
MAX_WAITING = 4

T = TypeVar("T")


def routes(host: Host) -> APIRouter:
    router, places, turn = APIRouter(), threading.Semaphore(MAX_WAITING), threading.Lock()

    @router.post("/rules/preview")
    def preview(body: JsonObject) -> dict[str, Any]:
        rule = RuleSettings.checked(body, "the rule")
        if fault := fault_in(rule, host.settings):
            raise InputError(fault)
        if not places.acquire(blocking=False):
            raise SensorError("too many previews are waiting; try again in a moment")
        try:
            with turn:
                return {"text": described(rule)} | _preview(host, rule)
        finally:
            places.release()

    return router


def _preview(host: Host, rule: RuleSettings) -> dict[str, Any]:
    settings, now = host.settings, time.time()
    folder, cameras = settings.data_folder(), [name for name in settings.cameras if admits(rule.cameras, name)]
    present = [each for each in _present(host, now) if each.camera in cameras and not rule.offline]
    with reading(folder, host.journal) as past:
        since = max(now - MAX_DAYS * DAY, min(past.first_time() or now, now))
        events = [event for page in _resting(_pages(past, rule, cameras, since)) for event in page][::-1]
    if len(events) >= MAX_EVENTS:
        since = events[0].at_utc
    stored = {event.actor for event in events if isinstance(event, Gone)}
    events += [each for each in present if each.actor not in stored]
    replay = Replay(settings, rule, events, Span(since, now))
    told = [event for step in _resting(replay.steps()) for event in step]
    alerts = sorted((event for event in told if isinstance(event, Alert)), key=lambda alert: -alert.at)
    ends = {event.alert: event.end for event in told if isinstance(event, Cleared)}
    named = {name for event in events if event.at_utc >= replay.since for name in actions_of(event)}
    with reading(folder, host.journal) as past:
        actors = Actors(host, past, MediaFolder(folder))
        shown = [_entry(alert, ends.get(alert.alert), actors) for alert in alerts[:SHOWN_ALERTS]]
    return {
        "since": round(replay.since, 3),
        "until": round(now, 3),
        "actor_count": replay.actor_count(),
        "count": len(alerts),
        "alerts": shown,
        "never_named": [action for action in rule.actions if not among([action], named)],
    }


def _pages(past: Past, rule: RuleSettings, cameras: list[str], since: float) -> Iterator[list[Event]]:
    """Newest first."""
    types = ["status"] if rule.offline else ["appeared", "changed", "gone"]
    types += ["updated", "closed", "cancelled", "labeled"] if rule.actions else []
    query = """
        SELECT body FROM events NOT INDEXED WHERE seq < :seq AND seq >= :first AND at_utc >= :since
        AND type IN (SELECT value FROM json_each(:types)) AND camera IN (SELECT value FROM json_each(:cameras))
        ORDER BY seq DESC LIMIT :limit"""
    wanted = {"types": json.dumps(types), "cameras": json.dumps(cameras), "since": since, "limit": PAGE_EVENTS}
    seq, first = LAST_SEQ, past.first_seq(types, since)
    for _ in range(MAX_EVENTS // PAGE_EVENTS):
        if not (page := past.events(query, seq=seq, first=first, **wanted)[-PAGE_EVENTS:]):
            return
        seq = page[0].seq
        yield page[::-1]


def _present(host: Host, now: float) -> Iterator[Gone]:
    """As if they left now. Their paths are not stored yet, so they go straight to where they are."""
    for actor in host.actors():
        so_far = host.journal.unfinished.actor_so_far(actor.actor)
        if so_far and isinstance(so_far.start_utc, float):
            at = so_far.start + now - so_far.start_utc
            yield replace(so_far, at=at, at_utc=now, end=at, path=[so_far.path[0], [at, *actor.box]])


def _entry(alert: AlertEvent, end: float | None, actors: Actors) -> dict[str, Any]:
    return {
        **{key: getattr(alert, key) for key in ("camera", "text", "zones", "action", "start_utc")},
        **{"fired_utc": alert.at, "end_utc": end, "actors": actors.briefly(alert.actors[:SHOWN_ACTORS])},
    }


def _resting(items: Iterable[T]) -> Iterator[T]:
    rested_at = time.monotonic()
    for item in items:
        yield item
        if time.monotonic() - rested_at > WORK_SECONDS:
            time.sleep(REST_SECONDS)
            rested_at = time.monotonic()
