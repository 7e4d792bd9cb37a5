"""The routes that mark an alert as seen, right, wrong or pinned."""

import threading
from contextlib import suppress
from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field, StrictBool

from sensor.core.errors import InputError
from sensor.core.events import Alert, EventMap
from sensor.outputs.status import Host
from sensor.storage import marking, past_alerts, reviews
from sensor.storage.evidence import AlertFiles, pinned_files
from sensor.storage.marks import Marks
from sensor.storage.media import MediaFolder
from sensor.storage.past import LAST_SEQ, Past, reading
from sensor.storage.past_alerts import AlertFilter, Incident
from sensor.storage.pins import MAX_PINS, PINNED_SHARE
from sensor.web.alerts import ReviewedAlert, described, known_incident
from sensor.web.media import Identifier
from sensor.web.selection import Chosen, ChosenAlerts, Rule
from sensor.web.shapes import Like, Shape, about

MAX_AT_ONCE = 50_000


class ReviewChange(BaseModel):
    model_config = ConfigDict(extra="forbid")
    seen: StrictBool = False
    verdict: reviews.Verdict | None = None
    pinned: StrictBool = False


class UpTo(BaseModel):
    model_config = ConfigDict(extra="forbid")
    up_to: int = Field(default=LAST_SEQ, ge=0, le=LAST_SEQ, description="A `seq`; later alerts stay unseen")


class Several(BaseModel):
    model_config = ConfigDict(extra="forbid")
    alerts: list[str] = Field(max_length=MAX_AT_ONCE)


class ReviewCounts(Shape):
    rules: Annotated[int, about("All that there are, whatever the filters")]
    alerts: int
    unseen: int
    pinned: int
    withheld: Annotated[int, about("Proposals that had a phrase withheld")]


class ChangedAlert(ReviewedAlert):
    """An alert after its review."""

    untaught: Annotated[str | None, about("Why the verdict could not become a mark")]


class AlertIds(Shape):
    alerts: Annotated[list[str], about("The ids of those that changed")]


def routes(host: Host) -> APIRouter:
    router, folder = APIRouter(), host.settings.data_folder()
    media, changing = MediaFolder(folder), threading.Lock()

    def check_room(past: Past, found: Incident) -> None:
        if past_alerts.count(past, AlertFilter(pinned=True)) >= MAX_PINS:
            raise InputError(f"at most {MAX_PINS} alerts can be pinned; download and unpin some")
        size, room, evidence = 0, PINNED_SHARE * host.settings.media.max_mb, AlertFiles(media, past)
        for path in evidence.all_pinned() | evidence.pinned(found):
            with suppress(OSError):
                size += path.stat().st_size
        if size > room * 1e6:
            raise InputError(f"pinned alerts may take {room:,.4g} MB, half of media.max_mb; raise that, or unpin some")

    def teach(alert: Alert, verdict: reviews.Verdict | None) -> str | None:
        """Makes the stored verdict a mark, or says why it cannot be one."""
        if alert.action is None:
            return None
        refusal = None
        if verdict:
            try:
                marking.mark(folder, alert.alert, alert.action, verdict == "right")
            except InputError as error:
                refusal = str(error)
            else:
                with host.journal.amending() as database:
                    reviews.amend(database, [alert.seq], verdict=None)
                return None
        for mark in Marks(folder).listed(phrase=alert.action, id=alert.alert):
            Marks(folder).remove(mark.mark)
        return refusal

    def see(numbers: dict[str, int], seen: bool) -> AlertIds:
        with host.journal.amending() as database:
            reviews.amend(database, numbers.values(), seen=seen)
        return {"alerts": list(numbers)}

    @router.get("/review")
    def counts(chosen: Chosen) -> ReviewCounts:
        """Counts what there is to review within the filters."""
        alerts = replace(chosen, kind=None)
        with reading(folder, host.journal) as past:
            return {
                "rules": len(host.settings.rules),
                "alerts": past_alerts.count(past, AlertFilter(alerts)),
                "unseen": past_alerts.count(past, AlertFilter(alerts, seen=False)),
                "pinned": past_alerts.count(past, AlertFilter(alerts, pinned=True)),
                "withheld": past.count(replace(chosen, withheld=True), "labeled"),
            }

    @router.patch("/alerts/{alert}")
    def review(alert: Identifier, change: ReviewChange) -> Annotated[EventMap, Like(ChangedAlert, beside=[Alert])]:
        """Changes any part of an alert's review."""
        changes = ({"seen": True} if change.verdict else {}) | change.model_dump(exclude_unset=True)
        with changing:
            with reading(folder, host.journal) as past:
                found = known_incident(past, alert)
                if change.pinned and not reviews.review_of(past, found.alert.seq).pinned:
                    check_room(past, found)
            with host.journal.amending() as database:
                reviews.amend(database, [found.alert.seq], **changes)
            untaught = teach(found.alert, change.verdict) if "verdict" in changes else None
            if "pinned" in changes:
                pinned_files(folder)  # for its record
        with reading(folder, host.journal) as past:
            return described(host, past, known_incident(past, alert)) | {"untaught": untaught}

    @router.post("/alerts/seen")
    def see_all(chosen: ChosenAlerts, body: UpTo, rule: Rule = None) -> AlertIds:
        """Marks all alerts that match the filters as seen."""
        with reading(folder, host.journal) as past:
            return see(past_alerts.numbers(past, AlertFilter(chosen, rule or None, seen=False), body.up_to), True)

    @router.post("/alerts/unseen")
    def unsee(several: Several) -> AlertIds:
        """Undoes marking alerts as seen, given that answer as the body."""
        with reading(folder, host.journal) as past:
            return see(past_alerts.numbers(past, AlertFilter(among=several.alerts, seen=True)), False)

    return router
