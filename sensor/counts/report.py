"""Makes a table of the stored counts, by hour or by day. `report`, the API and the outputs all use it."""

import time
from bisect import bisect_right
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from typing import Literal, NamedTuple, get_args

from msgspec import Struct

from sensor.actors.kinds import Kind
from sensor.config.names import admits, among, first_unknown
from sensor.config.settings import Settings
from sensor.core.errors import InputError
from sensor.counts.figures import PICTURE, Figures, Place, Tallies, Tally, add_tallies, places_of
from sensor.counts.periods import date_of, day_span, hour_of, next_hour
from sensor.counts.store import KEPT_DAYS, CountReader, reading
from sensor.rules.schedule import local_time
from sensor.storage.elapsed import DAY

MAX_DAYS = 2 * KEPT_DAYS
MAX_ROWS = 300_000
LAST_TIME = 1e11
KINDS = get_args(Kind)
_NOTHING = Figures()

By = Literal["hour", "day"]


@dataclass(frozen=True)
class Query:
    """Says which counts are wanted. An empty list stands for all, and a missing time for the first or last count."""

    by: By = "hour"
    since: float | None = None
    until: float | None = None
    cameras: Sequence[str] = ()
    zones: Sequence[str] = ()
    lines: Sequence[str] = ()
    kinds: Sequence[Kind] = ()
    picture: bool = False  # the whole picture is wanted, and only the zones and lines that are named

    def wants(self, place: Place) -> bool:
        zone, line = place
        if not (self.zones or self.lines or self.picture):
            return True
        return self.picture if place == PICTURE else bool(among(self.zones, [zone]) or among(self.lines, [line]))


class Row(Struct, gc=False):
    """A figure is None if the place was not watched, or if it does not apply, as visits do not to a line."""

    start_local: str
    start_utc: int
    camera: str
    zone: str | None
    line: str | None
    kind: str
    period_seconds: int  # that have passed
    watched_seconds: int
    left: int | None = None
    right: int | None = None
    visits: int | None = None
    mean_occupancy: float | None = None
    peak_occupancy: int | None = None
    mean_dwell_seconds: float | None = None


class Report(Struct):
    by: By
    rows: list[Row] = []  # by camera, place and kind, and then by time
    totals: list[Row] = []  # of the whole time, in the same order


class _Period(NamedTuple):
    label: str
    start: int
    seconds: int


def make_report(settings: Settings, query: Query) -> Report:
    report, timezone, places = Report(query.by), settings.timezone, list[Place]()
    with reading(settings.data_folder()) as reader:
        stored = reader.cameras()
        known = list(dict.fromkeys([*settings.watched(), *stored]))
        refuse_unknown("camera", query.cameras, known)
        cameras = [name for name in known if admits(query.cameras, name)]
        if not (edges := _edges(query, [hour for name in cameras for hour in stored.get(name, ())], timezone)):
            return report
        form, now = "%Y-%m-%d %H:%M" if query.by == "hour" else "%Y-%m-%d", int(time.time())
        periods = [
            _Period(f"{local_time(start, timezone):{form}}", start, max(min(stop, now) - start, 0))
            for start, stop in pairwise(edges)
        ]
        for camera in cameras:
            places += _add_camera(report, query, camera, periods, _tallies(reader, camera, edges), settings)
    refuse_unknown("zone", query.zones, {zone for zone, _ in places if zone})
    refuse_unknown("line", query.lines, {line for _, line in places if line})
    return report


def day_totals(settings: Settings, day: date) -> list[Row]:
    """Returns the rows of one day, for the cameras that are watched."""
    if not (cameras := list(settings.watched())):
        return []
    return make_report(settings, Query("day", *day_span(day, settings.timezone), cameras)).totals


def refuse_unknown(what: str, wanted: Sequence[str], known: Collection[str]) -> None:
    if name := first_unknown(wanted, known):
        others = f"; choose among {', '.join(sorted(known))}" if known else " in that time"
        raise InputError(f"there are no counts of a {what} '{name[:64]}'{others}")


def _edges(query: Query, counted: list[int], timezone: str | None) -> list[int]:
    """Returns the start of each period that the wanted time touches, and the end of the last."""
    since, until = query.since, query.until
    if any(not 0 <= each <= LAST_TIME for each in (since, until) if each is not None):
        raise InputError("a time is out of range; give one from 1970 on")
    if since is not None and until is not None and since > until:
        raise InputError("since is later than until; swap them")
    first, last = (min(counted), max(counted) + 1) if counted else (time.time(), time.time())
    if until is None:
        until = last if since is None else max(last, time.time())
    if since is None:
        since = first
    if until - since > MAX_DAYS * DAY:
        since, until = max(since, first), min(until, last)
    if until - since > MAX_DAYS * DAY:
        raise InputError(f"that is more than {MAX_DAYS} days; choose a shorter time with since and until")
    if since >= until:
        return []
    edges = [hour_of(since, timezone) if query.by == "hour" else day_span(date_of(since, timezone), timezone)[0]]
    while edges[-1] < until:
        last = edges[-1]
        edges.append(
            next_hour(last, timezone) if query.by == "hour" else day_span(date_of(last, timezone), timezone)[1]
        )
    return edges


def _tallies(reader: CountReader, camera: str, edges: list[int]) -> list[Tallies]:
    periods: list[Tallies] = [{} for _ in edges[1:]]
    for hour, tallies in reader.hours(camera, edges[0], edges[-1]):
        index = bisect_right(edges, hour) - 1
        periods[index] = add_tallies(periods[index], tallies) if periods[index] else tallies
    return periods


def _add_camera(
    report: Report, query: Query, camera: str, periods: list[_Period], tallies: list[Tallies], settings: Settings
) -> list[Place]:
    """Adds the wanted rows of a camera, and returns all of its places."""
    total: Tallies = {place: Tally() for place in places_of(settings.camera(camera))}
    for each in tallies:
        add_tallies(total, each)
    whole = periods[0]._replace(seconds=sum(period.seconds for period in periods))
    for place in filter(query.wants, total):
        for kind in dict.fromkeys(query.kinds) or sorted(total[place].kinds, key=KINDS.index) or ["person"]:
            if len(report.rows) + len(periods) > MAX_ROWS:
                raise InputError(f"that is more than {MAX_ROWS:,} rows; choose days, a camera, or a shorter time")
            report.totals.append(_row(whole, camera, place, kind, total[place]))
            report.rows += [
                _row(period, camera, place, kind, each.get(place))
                for period, each in zip(periods, tallies, strict=True)
            ]
    return list(total)


def _row(period: _Period, camera: str, place: Place, kind: str, tally: Tally | None) -> Row:
    row = Row(period.label, period.start, camera, place[0] or None, place[1] or None, kind, period.seconds, 0)
    if tally is None or not (tally.watched or tally.kinds):
        return row
    figures, row.watched_seconds = tally.kinds.get(kind, _NOTHING), round(tally.watched) or 1
    if row.line:
        row.left, row.right = figures.left, figures.right
    else:
        row.visits, row.peak_occupancy = figures.visits, figures.peak
        # Someone who is lost and found again adds the time between, in which no peak has counted them.
        row.mean_occupancy = round(1000 * min(figures.seconds / max(tally.watched, 1), figures.peak)) / 1000
        row.mean_dwell_seconds = round(10 * figures.dwell / figures.visits) / 10 if figures.visits else None
    return row
