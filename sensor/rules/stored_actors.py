"""Replays an actor's way through the picture from its stored events. Times are Unix times."""

import bisect
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from msgspec.structs import asdict, replace

from sensor.actors.grid import Regions
from sensor.core.events import ActorEvent, Appeared, Changed, E, Gone, Place


def in_unix_time(event: E, offset: float) -> E:
    """Returns the event with this offset added to each of its stream times."""
    times = {name: getattr(event, name, None) for name in ("at", "start", "end", "seen_at")}
    return replace(event, **{name: time + offset for name, time in times.items() if time is not None})


class StoredActor:
    def __init__(self, gone: Gone, earlier: Sequence[ActorEvent], regions: Regions) -> None:
        """Takes an actor's events. Its zones are worked out again, since they may have been drawn or moved later."""
        assert isinstance(gone.start_utc, float)
        offset, self._regions = gone.start_utc - gone.start, regions
        # A long path is coarse. Where its zones changed is known exactly; a name's box is an old one.
        turns = [new for old, new in pairwise(earlier) if new.zones != old.zones]
        rows = sorted(gone.path + [[each.at, *each.box] for each in turns if each.at < gone.end])
        self._times, self._boxes = [row[0] + offset for row in rows], [row[1:] for row in rows]
        self._pending = [(each.at + offset, in_unix_time(each, offset)) for each in reversed(earlier[1:])]
        self._latest = earlier[0] if earlier else replace(gone, actions=[])
        self._start, self._gone = gone.start_utc, gone
        self._reported: ActorEvent | None = None
        self._box: list[float] | None = None
        self._zones = frozenset[str]()
        self.first, self.last = self._times[0], self._times[-1]
        self.given_up_at = max(gone.at + offset, self.last)

    def step(self, now: float) -> tuple[list[ActorEvent], Place]:
        """Returns its events since the last step, and where it is `now`."""
        before = self._box
        self._move(self._box_at(now))
        events = self._report(now)
        while self._pending and self._pending[-1][0] <= now:
            self._latest = self._pending.pop()[1]
            events += self._report(now)
        return events, Place(
            self._latest.actor, self._latest.kind, self._box or [], moving=before not in (None, self._box)
        )

    def ending(self, now: float) -> Gone:
        return replace(self._gone, at=now, start=self._start, end=self.last)

    def _box_at(self, now: float) -> list[float]:
        after = bisect.bisect_right(self._times, now)
        if after == len(self._times):
            return self._boxes[-1]
        share = (now - self._times[after - 1]) / (self._times[after] - self._times[after - 1])
        return [round(a + share * (b - a), 3) for a, b in zip(*self._boxes[after - 1 : after + 1], strict=True)]

    def _move(self, box: list[float]) -> None:
        if self._regions.zones and box != self._box:
            corners, before = np.array(box), None if self._box is None else np.array(self._box)
            staying = self._zones and self._zones & self._regions.zones_at(corners, least=0)
            self._zones = staying or self._regions.zones_at(corners, before)  # a rule needs only one of its zones
        self._box = box

    def _report(self, now: float) -> list[ActorEvent]:
        reported, latest, zones = self._reported, self._latest, sorted(self._zones)
        if reported and reported.zones == zones and _description(reported) == _description(latest):
            return []
        fields: dict[str, Any] = {
            key: value for key, value in asdict(latest).items() if key in Changed.__struct_fields__
        }
        fields |= {"at": now, "start": self._start, "box": self._box, "zones": zones}
        self._reported = Changed(**fields) if reported else Appeared(**fields)
        return [self._reported]


def _description(event: ActorEvent) -> tuple[object, ...]:
    return event.kind, event.word, event.actions, event.not_actions
