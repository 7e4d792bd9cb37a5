"""The routes that list alerts, standing or cleared, and serve their pictures and clips."""

import itertools
from contextlib import suppress
from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Response

from sensor.core.errors import SensorError
from sensor.core.events import EventMap, as_map, is_denied
from sensor.outputs.status import Host
from sensor.rules.schedule import local_time
from sensor.storage.evidence import AlertFiles
from sensor.storage.marks import Marks
from sensor.storage.media import MediaFolder
from sensor.storage.past import Past, reading
from sensor.storage.past_alerts import AlertFilter, Incident, incident, incidents
from sensor.storage.reviews import review_of
from sensor.storage.spans import fired_utc, is_undated
from sensor.web.downloads import DownloadableClip, StreamTime, download
from sensor.web.media import Identifier, clip_entries, jpeg_file
from sensor.web.selection import Before, Chosen, Limit, following, only

PARAMETERS = "camera", "rule", "zone", "action", "standing", "sent", "seen", "pinned", "since", "until"


def known_incident(past: Past, alert: str) -> Incident:
    if (found := incident(past, alert)) is None:
        raise HTTPException(404, "there is no such alert; it may have expired")
    return found


def described(host: Host, past: Past, found: Incident) -> EventMap:
    (alert, cleared), (start, end) = found, found.span()
    folder, review = host.settings.data_folder(), asdict(review_of(past, alert.seq))
    has_picture = MediaFolder(folder).snapshot(alert.alert, alert.alert).exists()
    review["mark"] = None
    with suppress(SensorError):  # marks that cannot be read must hide no alert
        for mark in Marks(folder).listed(phrase=alert.action, id=alert.alert) if alert.action else ():
            review |= {"mark": mark.mark, "verdict": "right" if mark.right else "wrong"}
    return as_map(alert) | {
        "start_utc": start,
        "fired_utc": fired_utc(alert),
        **({"undated": True} if is_undated(alert) else {}),
        "local_time": local_time(fired_utc(alert), host.settings.timezone).isoformat(timespec="seconds"),
        "standing": cleared is None,
        "actors": found.actors(),
        "end": cleared.end if cleared else None,
        "end_utc": end,
        "reason": cleared.reason if cleared else None,
        "picture": f"/api/alerts/{alert.alert}/picture" if has_picture else None,
        **review,
    }


def routes(host: Host) -> APIRouter:
    router, folder = APIRouter(), host.settings.data_folder()
    media = MediaFolder(folder)

    def recording(past: Past, found: Incident) -> DownloadableClip:
        alert, under_way = found.alert, host.journal.unfinished.open_proposal(found.alert.camera)
        parts = AlertFiles(media, past).parts(found, [under_way.episode] if under_way and not found.cleared else [])
        return DownloadableClip.of(alert, parts, found.recorded_span(), alert.at, fired_utc(alert))

    @router.get("/alerts", dependencies=[only(*PARAMETERS, "id", "limit", "before")])
    def listing(
        chosen: Chosen,
        before: Before,
        limit: Limit = 30,
        rule: str | None = None,
        standing: bool | None = None,
        sent: bool | None = None,
        seen: bool | None = None,
        pinned: bool | None = None,
        ids: Annotated[list[Identifier] | None, Query(alias="id", max_length=200)] = None,
    ) -> dict[str, Any]:
        among = [each.alert for each in host.journal.unfinished.alert_endings()] if standing and not ids else ids
        with reading(folder, host.journal) as past:
            found = incidents(past, AlertFilter(chosen, rule or None, among, seen, pinned), before)
            found = (each for each in found if standing in (None, not each.cleared))
            page = list(itertools.islice((each for each in found if sent in (None, not is_denied(each.alert))), limit))
            alerts = [described(host, past, each) for each in page]
        return {"alerts": alerts, "next": following([(each["at_utc"], each["seq"]) for each in alerts], limit)}

    @router.get("/alerts/{alert}")
    def detail(alert: str) -> dict[str, Any]:
        with reading(folder, host.journal) as past:
            found = known_incident(past, alert)
            recorded = recording(past, found)
            clips = {"clips": clip_entries(recorded.parts), "download": recorded.offer(f"/api/alerts/{alert}/clip")}
            return described(host, past, found) | clips

    @router.get("/alerts/{alert}/picture")
    def picture(alert: Identifier) -> Response:
        return jpeg_file(media.snapshot(alert, alert))

    @router.get("/alerts/{alert}/clip")
    def clip(alert: Identifier, start: StreamTime = None) -> Response:
        with reading(folder, host.journal) as past:
            recorded = recording(past, known_incident(past, alert))
        return download(recorded, start, host.settings.timezone)

    return router
