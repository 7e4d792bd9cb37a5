"""The routes that list alerts, standing or cleared, and serve their pictures and clips."""

import itertools
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Annotated, NotRequired

from fastapi import APIRouter, Depends, HTTPException, Query, Response

from sensor.core.errors import SensorError
from sensor.core.events import Alert, EventMap, Reason, as_map, is_denied
from sensor.outputs.status import Host
from sensor.rules.schedule import local_time
from sensor.storage.evidence import AlertFiles
from sensor.storage.marks import Marks
from sensor.storage.media import MediaFolder
from sensor.storage.past import Past, Position, reading
from sensor.storage.past_alerts import AlertFilter, Incident, incident, incidents
from sensor.storage.reviews import Verdict, review_of
from sensor.storage.spans import fired_utc, is_undated
from sensor.web.downloads import DownloadableClip, StreamTime, WholeClip, download
from sensor.web.media import Clip, Identifier, clip_entries, jpeg_file
from sensor.web.selection import Before, ChosenAlerts, Limit, Next, Pinned, Rule, Seen, following
from sensor.web.shapes import JPEG, MP4, Like, Shape, about


class ReviewedAlert(Shape):
    """An `alert` event, with its end and its review."""

    start_utc: Annotated[float, about("When its condition began to hold")]
    fired_utc: float
    local_time: Annotated[str, about("When it fired, in the sensor's time zone")]
    undated: Annotated[NotRequired[bool], about("It is from a recording with no time of day")]
    standing: Annotated[bool, about("True until it is cleared")]
    end: float | None
    end_utc: float | None
    reason: Annotated[Reason | None, about("Why it was cleared; only `ended` is an all-clear")]
    picture: Annotated[str | None, about("The address of its JPEG")]
    seen: bool
    verdict: Verdict | None
    mark: Annotated[str | None, about("The id of the mark that its verdict made")]
    pinned: bool


class AlertDetail(ReviewedAlert):
    """An alert with its recording."""

    clips: Annotated[list[Clip], about("Those that overlap it or the 3 s on each side. It fired at `at` minus `start`")]
    download: WholeClip | None


AlertEntry = Annotated[EventMap, Like(ReviewedAlert, beside=[Alert])]


class AlertPage(Shape):
    alerts: list[AlertEntry]
    next: Next


@dataclass(frozen=True)
class _Filters:
    """The parameters by which the list of alerts and its export choose."""

    chosen: ChosenAlerts
    rule: Rule = None
    standing: Annotated[bool | None, Query(description="Only those that are not cleared yet, or only the others")] = (
        None
    )
    sent: Annotated[bool | None, Query(description="False for those to which the assistant said no")] = None
    seen: Seen = None
    pinned: Pinned = None
    id: Annotated[list[Identifier] | None, Query(max_length=200, description="Only these alerts; repeat it")] = None

    def incidents(self, host: Host, past: Past, before: Position | None, limit: int) -> list[Incident]:
        among = self.id
        if self.standing and not among:
            among = [each.alert for each in host.journal.unfinished.alert_endings()]
        found = incidents(past, AlertFilter(self.chosen, self.rule or None, among, self.seen, self.pinned), before)
        found = (each for each in found if self.standing in (None, not each.cleared))
        return list(itertools.islice((each for each in found if self.sent in (None, not is_denied(each.alert))), limit))


AlertFilters = Annotated[_Filters, Depends()]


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

    @router.get("/alerts")
    def listing(wanted: AlertFilters, before: Before, limit: Limit = 30) -> AlertPage:
        """Lists alerts, the last fired first."""
        with reading(folder, host.journal) as past:
            alerts = [described(host, past, each) for each in wanted.incidents(host, past, before, limit)]
        return {"alerts": alerts, "next": following([(each["at_utc"], each["seq"]) for each in alerts], limit)}

    @router.get("/alerts/{alert}")
    def detail(alert: str) -> Annotated[EventMap, Like(AlertDetail, beside=[Alert])]:
        """Gives one alert, with its clips."""
        with reading(folder, host.journal) as past:
            found = known_incident(past, alert)
            recorded = recording(past, found)
            clips = {"clips": clip_entries(recorded.parts), "download": recorded.offer(f"/api/alerts/{alert}/clip")}
            return described(host, past, found) | clips

    @router.get("/alerts/{alert}/picture", responses=JPEG)
    def picture(alert: Identifier) -> Response:
        """Gives an alert's picture, with the actor marked."""
        return jpeg_file(media.snapshot(alert, alert))

    @router.get("/alerts/{alert}/clip", responses=MP4)
    def clip(alert: Identifier, start: StreamTime = None) -> Response:
        """Gives an alert's clip as one file."""
        with reading(folder, host.journal) as past:
            recorded = recording(past, known_incident(past, alert))
        return download(recorded, start, host.settings.timezone)

    return router
