"""Alerts: those that stand, and those that have cleared."""

import itertools
from typing import Any

from fastapi import APIRouter, HTTPException, Response

from sensor.core.errors import InputError
from sensor.core.events import EventMap, as_map
from sensor.outputs.status import Host
from sensor.rules.schedule import local_time
from sensor.storage.media import MediaFolder, overlapping
from sensor.storage.past import Selection, reading
from sensor.storage.past_alerts import Incident, incident, incidents
from sensor.web.media import Identifier, clip_entries, jpeg_file
from sensor.web.selection import Before, Chosen, Limit, following, only
from sensor.web.times import times

PARAMETERS = "camera", "rule", "zone", "action", "standing", "since", "until", "limit", "before"


def routes(host: Host) -> APIRouter:
    router, folder = APIRouter(), host.settings.data_folder()
    media = MediaFolder(folder)

    def described(found: Incident) -> EventMap:
        alert, cleared = found
        start, end = _span(found)
        has_picture = media.snapshot(alert.alert, alert.alert).exists()
        return as_map(alert) | {
            "start_utc": start,
            "fired_utc": alert.at_utc,
            "local_time": local_time(alert.at_utc, host.settings.timezone).isoformat(timespec="seconds"),
            "standing": cleared is None,
            "actors": (cleared or alert).actors,
            "end": cleared.end if cleared else None,
            "end_utc": end,
            "reason": cleared.reason if cleared else None,
            "picture": f"/api/alerts/{alert.alert}/picture" if has_picture else None,
        }

    @router.get("/alerts", dependencies=[only(*PARAMETERS)])
    def listing(
        chosen: Chosen, before: Before, limit: Limit = 30, rule: str | None = None, standing: bool | None = None
    ) -> dict[str, Any]:
        if chosen.since is not None and chosen.until is not None and chosen.since > chosen.until:
            raise InputError("since is later than until; swap them")
        among = [each.alert for each in host.journal.unfinished.alert_endings()] if standing else None
        with reading(folder, host.journal) as past:
            found = incidents(past, chosen, rule or None, among, before)
            wanted = (each for each in found if standing in (None, each.cleared is None) and _overlaps(each, chosen))
            page = list(itertools.islice(wanted, limit))
        return {"alerts": list(map(described, page)), "next": following([each.alert for each in page], limit)}

    @router.get("/alerts/{alert}")
    def detail(alert: str) -> dict[str, Any]:
        with reading(folder, host.journal) as past:
            if (found := incident(past, alert)) is None:
                raise HTTPException(404, "there is no such alert; it may have expired")
        clip = found.alert.clip
        clips = clip_entries(clip, overlapping(media.clips(clip), *found.recorded_span())) if clip else []
        return described(found) | {"clips": clips}

    @router.get("/alerts/{alert}/picture")
    def picture(alert: Identifier) -> Response:
        return jpeg_file(media.snapshot(alert, alert))

    return router


def _span(found: Incident) -> tuple[float, float | None]:
    """From when its condition began to hold. One that was named late lasts at least until it fired."""
    alert, cleared = found
    start = times(alert, alert)["start_utc"] or alert.at_utc
    if cleared is None:
        return start, None
    return start, max(times(cleared, alert)["end_utc"] or start, alert.at_utc)


def _overlaps(found: Incident, period: Selection) -> bool:
    start, end = _span(found)
    began_in_time = period.until is None or start < period.until
    return began_in_time and (period.since is None or end is None or end >= period.since)
