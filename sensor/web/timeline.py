"""Serves how much happened on each camera, in bins of time."""

import math
import time
from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Query

from sensor.outputs.status import Host
from sensor.storage import past_alerts
from sensor.storage.past import reading
from sensor.storage.past_alerts import AlertFilter
from sensor.web.selection import Namings, Pinned, Seen
from sensor.web.shapes import Shape, about

LEAST_SECONDS = 300.0  # of a timeline whose start is not given
MAX_GAPS = 200  # outages of a camera, past which close ones are joined


class Gap(Shape):
    """A time in which a camera was not watched."""

    start_utc: float
    end_utc: float
    reason: str | None


class CameraTimeline(Shape):
    """Each list of numbers counts what overlaps each bin."""

    name: str
    gaps: list[Gap]
    proposals: list[int]
    named: Annotated[list[int], about("Proposals that have a phrase")]
    alerts: list[int]


class Timeline(Shape):
    since: Annotated[float, about("When the first bin begins")]
    width: Annotated[int, about("Of a bin, in seconds")]
    cameras: list[CameraTimeline]


class FilterNames(Shape):
    cameras: list[str]
    actions: list[str]
    kinds: list[str]
    zones: list[str]


def routes(host: Host) -> APIRouter:
    router, folder = APIRouter(), host.settings.data_folder()

    @router.get("/timeline")
    def timeline(
        chosen: Namings,
        seen: Seen = None,
        pinned: Pinned = None,
        bins: Annotated[int, Query(ge=1, le=500, description="Roughly how many bins")] = 60,
    ) -> Timeline:
        """Counts proposals and alerts in bins of time.

        Alerts have no kind and nothing withheld, so none is counted with those filters.
        """
        with reading(folder, host.journal) as past:
            until, since = time.time() if chosen.until is None else chosen.until, chosen.since
            if since is None and chosen.until is None and not host.status().cameras:  # only recordings
                until = min(until, (past.newest() or until) + 1)
            if since is None:
                first_pinned = pinned and past_alerts.first_start(past, AlertFilter(pinned=True))  # a pin outlasts all
                since = min(first_pinned or until, past.oldest() or until, until - LEAST_SECONDS)
            width = max(math.ceil((until - since) / bins), 1)
            if chosen.until is None:  # so that the bars keep their edges as time passes
                since -= since % width
            period = replace(chosen, since=since, until=until)
            proposals = past.counts(period, "labeled", width)
            reviewed = AlertFilter(period, seen=seen, pinned=pinned)
            alerts = [] if chosen.kind or chosen.withheld else past_alerts.counts(past, reviewed, width)
            size = max(math.floor((until - since) / width - 1e-9) + 1, 1)
            names = [name for name in host.status().cameras if chosen.camera in (None, name)]
            names += sorted({row[0] for row in proposals + alerts} - set(names))
            gaps = {name: _gaps(past.outages(name, since, min(until, time.time())), width) for name in names}
        rows: dict[str, Any] = {
            name: {"name": name, "gaps": gaps[name]} | {key: [0] * size for key in ("proposals", "named", "alerts")}
            for name in names
        }
        for key, counts, column in (("proposals", proposals, 3), ("named", proposals, 4), ("alerts", alerts, 3)):
            for row in counts:
                for index in range(row[1], min(row[2] + 1, size)):
                    rows[row[0]][key][index] += row[column]
        return {"since": since, "width": width, "cameras": list(rows.values())}

    @router.get("/names")
    def names() -> FilterNames:
        """Lists the names that there are to filter by."""
        drawn = {zone for camera in host.settings.cameras.values() for zone in camera.zones}
        with reading(folder, host.journal) as past:
            return {
                "cameras": sorted(past.cameras() | set(host.status().cameras)),
                "actions": sorted(past.values("action")),
                "kinds": sorted(past.values("kind")),
                "zones": sorted(past.values("zone") | drawn),
            }

    return router


def _gaps(outages: list[tuple[float, float, str]], width: float) -> list[Gap]:
    """Lists a camera's outages. If there are very many, those that no screen could tell apart are joined."""
    gaps: list[Gap] = []
    for start, end, reason in outages:
        if len(outages) > MAX_GAPS and gaps and start - gaps[-1]["end_utc"] < width / 4:
            gaps[-1].update({"end_utc": end, "reason": "it came and went"})
        else:
            gaps.append({"start_utc": round(start, 3), "end_utc": round(end, 3), "reason": reason})
    return gaps
