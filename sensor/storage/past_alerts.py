"""The alerts in the journal, each with its end."""

import json
import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from sensor.core.events import Alert, Cleared
from sensor.storage import tags
from sensor.storage.past import LAST_SEQ, Bins, Past, Position, Selection
from sensor.storage.spans import fired_utc, times

BATCH = 200  # alerts that are read at a time
MARGIN_SECONDS = 3.0  # of its clip, on each side

_EVENTS_OF_ALERTS = "SELECT seq FROM tags WHERE name = 'alert' AND value IN (SELECT value FROM json_each(:ids))"


class Incident(NamedTuple):
    alert: Alert
    cleared: Cleared | None

    def span(self) -> tuple[float, float | None]:
        """By the clock, from when its condition began to hold. One that was named late lasts until it fired."""
        alert, cleared = self
        start = times(alert, alert)["start_utc"] or alert.at_utc
        return start, max(times(cleared, alert)["end_utc"] or start, fired_utc(alert)) if cleared else None

    def recorded_span(self) -> tuple[float, float]:
        """In stream time."""
        end = max(self.cleared.end, self.alert.at) if self.cleared else math.inf
        return self.alert.start - MARGIN_SECONDS, end + MARGIN_SECONDS

    def actors(self) -> list[str]:
        return (self.cleared or self.alert).actors


@dataclass(frozen=True)
class AlertFilter:
    chosen: Selection = Selection()  # noqa: RUF009  # it is frozen
    rule: str | None = None
    among: Collection[str] | None = None
    seen: bool | None = None
    pinned: bool | None = None

    def sql(self) -> str:
        """The rows of `events` that it chooses."""
        reviewed = "(SELECT {0} FROM reviews WHERE seq = events.seq)".format
        tests = {
            tags.has("rule"): self.rule,
            f"seq IN ({_EVENTS_OF_ALERTS})": self.among,
            f"ifnull({reviewed('seen')}, 0) = :seen": self.seen,
            f"ifnull({reviewed('pinned')}, 0) = :pinned": self.pinned,
        }
        own = "".join(f" AND {test}" for test, wanted in tests.items() if wanted is not None)
        return f"FROM events INDEXED BY events_by_type WHERE type = 'alert' {own} {self.chosen.sql()}"

    def parameters(self) -> dict[str, object]:
        return vars(self) | self.chosen.parameters() | {"ids": json.dumps(list(self.among or ()))}


def incident(past: Past, alert: str) -> Incident | None:
    events = past.events(f"SELECT body FROM events WHERE seq IN ({_EVENTS_OF_ALERTS})", ids=json.dumps([alert]))
    if not events or not isinstance(events[0], Alert):
        return None
    return Incident(events[0], events[-1] if isinstance(events[-1], Cleared) else None)


def incidents(past: Past, only: AlertFilter, before: Position | None = None) -> Iterator[Incident]:
    """The last fired first."""
    query = f"SELECT body {only.sql()} AND (at_utc, seq) < (:time, :seq) ORDER BY at_utc DESC, seq DESC LIMIT {BATCH}"
    time, seq = before or (math.inf, 0)
    while found := past.events(query, **only.parameters(), time=time, seq=seq):
        alerts = sorted(found, key=lambda alert: (alert.at_utc, alert.seq), reverse=True)[:BATCH]
        endings = past.events(
            f"SELECT body FROM events WHERE seq IN ({_EVENTS_OF_ALERTS}) AND +type = 'cleared'",
            ids=json.dumps([alert.alert for alert in alerts]),
        )
        cleared = {ending.alert: ending for ending in endings}
        page = (Incident(alert, cleared.get(alert.alert)) for alert in alerts)
        # One whose end is not stored yet seems to stand.
        yield from (each for each in page if (each.span()[1] or math.inf) >= (only.chosen.since or 0))
        time, seq = alerts[-1].at_utc, alerts[-1].seq


def count(past: Past, only: AlertFilter) -> int:
    return sum(number for (number,) in past.rows(f"SELECT count(*) {only.sql()}", **only.parameters()))


def counts(past: Past, only: AlertFilter, width: float) -> list[Bins]:
    return past.counts(only.chosen, "alert", width, f"AND +seq IN (SELECT seq {only.sql()})", **only.parameters())


def first_start(past: Past, only: AlertFilter) -> float | None:
    query = f"SELECT start FROM spans WHERE seq IN (SELECT seq {only.sql()}) ORDER BY start LIMIT 1"
    return min((start for (start,) in past.rows(query, **only.parameters())), default=None)


def numbers(past: Past, only: AlertFilter, up_to: int = LAST_SEQ) -> dict[str, int]:
    """Each alert's seq, by its id."""
    alert = "SELECT value FROM tags WHERE seq = events.seq AND name = 'alert'"
    return dict(past.rows(f"SELECT ({alert}), seq {only.sql()} AND seq <= :up_to", **only.parameters(), up_to=up_to))
