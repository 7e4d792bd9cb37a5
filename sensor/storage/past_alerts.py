"""The alerts in the journal, each with its end."""

import json
import math
from collections.abc import Collection, Iterator
from typing import NamedTuple

from sensor.core.events import Alert, Cleared
from sensor.storage import tags
from sensor.storage.past import Past, Position, Selection

BATCH = 200
MARGIN_SECONDS = 3.0  # of its clip, on each side

_EVENTS_OF_ALERTS = "SELECT seq FROM tags WHERE name = 'alert' AND value IN (SELECT value FROM json_each(:ids))"
_CLEARED_EARLIER = """
    SELECT 1 FROM tags AS own CROSS JOIN tags AS other CROSS JOIN events AS ending
    WHERE own.seq = events.seq AND own.name = 'alert' AND other.name = 'alert' AND other.value = own.value
    AND ending.seq = other.seq AND ending.type = 'cleared' AND ending.at_utc < :since"""


class Incident(NamedTuple):
    alert: Alert
    cleared: Cleared | None

    def recorded_span(self) -> tuple[float, float]:
        """In stream time."""
        end = max(self.cleared.end, self.alert.at) if self.cleared else math.inf
        return self.alert.start - MARGIN_SECONDS, end + MARGIN_SECONDS


def incident(past: Past, alert: str) -> Incident | None:
    events = past.events(f"SELECT body FROM events WHERE seq IN ({_EVENTS_OF_ALERTS})", ids=json.dumps([alert]))
    if not events or not isinstance(events[0], Alert):
        return None
    return Incident(events[0], events[-1] if isinstance(events[-1], Cleared) else None)


def incidents(
    past: Past,
    chosen: Selection,
    rule: str | None = None,
    among: Collection[str] | None = None,
    before: Position | None = None,
) -> Iterator[Incident]:
    """Newest first. Of the period it tests only that they were not cleared before it."""
    tests = {
        "camera = :camera": chosen.camera,
        "action = :action": chosen.action,
        tags.has("zone"): chosen.zone,
        tags.has("rule"): rule,
        f"NOT EXISTS ({_CLEARED_EARLIER})": chosen.since,
        f"seq IN ({_EVENTS_OF_ALERTS})": among,
    }
    query = f"""
        SELECT body FROM events INDEXED BY events_by_type WHERE type = 'alert' AND (at_utc, seq) < (:time, :seq)
        {"".join(f" AND {test}" for test, wanted in tests.items() if wanted is not None)}
        ORDER BY at_utc DESC, seq DESC LIMIT :limit"""
    ids = json.dumps(list(among or ()))
    while alerts := past.newest(query, chosen, before, BATCH, rule=rule, ids=ids):
        endings = past.events(
            f"SELECT body FROM events WHERE seq IN ({_EVENTS_OF_ALERTS}) AND +type = 'cleared'",
            ids=json.dumps([alert.alert for alert in alerts]),
        )
        cleared = {ending.alert: ending for ending in endings}
        yield from (Incident(alert, cleared.get(alert.alert)) for alert in alerts)
        before = alerts[-1].at_utc, alerts[-1].seq
