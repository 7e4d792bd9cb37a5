"""Serves how much happened on each camera, in bins of time."""

import math
import time
from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Query

from sensor.outputs.status import Host
from sensor.storage.past import reading
from sensor.web.selection import Namings

LEAST_SECONDS = 300.0  # of a timeline whose start is not given
MAX_GAPS = 200  # outages of a camera, past which close ones are joined


def routes(host: Host) -> APIRouter:
    router, folder = APIRouter(), host.settings.data_folder()

    @router.get("/timeline")
    def timeline(chosen: Namings, bins: Annotated[int, Query(ge=1, le=500)] = 60) -> dict[str, Any]:
        with reading(folder, host.journal) as past:
            until, since = time.time() if chosen.until is None else chosen.until, chosen.since
            if since is None and chosen.until is None and not host.status().cameras:  # only recordings
                until = min(until, (past.newest() or until) + 1)
            if since is None:
                since = min(past.oldest() or until, until - LEAST_SECONDS)
            width = max(math.ceil((until - since) / bins), 1)
            if chosen.until is None:  # so that the bars keep their edges as time passes
                since -= since % width
            period = replace(chosen, since=since, until=until)
            proposals = past.counts(period, "labeled", width)
            alerts = [] if chosen.kind or chosen.withheld else past.counts(period, "alert", width)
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
    def names() -> dict[str, list[str]]:
        with reading(folder, host.journal) as past:
            found = {"cameras": past.cameras() | set(host.status().cameras)}
            found |= {f"{name}s": past.values(name) for name in ("action", "kind", "zone")}
        found["zones"] |= {zone for camera in host.settings.cameras.values() for zone in camera.zones}
        return {key: sorted(values) for key, values in found.items()}

    return router


def _gaps(outages: list[tuple[float, float, str]], width: float) -> list[dict[str, Any]]:
    """Lists a camera's outages. If there are very many, those that no screen could tell apart are joined."""
    gaps: list[dict[str, Any]] = []
    for start, end, reason in outages:
        if len(outages) > MAX_GAPS and gaps and start - gaps[-1]["end_utc"] < width / 4:
            gaps[-1] |= {"end_utc": end, "reason": "it came and went"}
        else:
            gaps.append({"start_utc": round(start, 3), "end_utc": round(end, 3), "reason": reason})
    return gaps
