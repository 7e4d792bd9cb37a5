"""These routes preview, make, list and undo marks, and serve each phrase's record."""

from collections import defaultdict
from typing import Annotated, Any

from fastapi import APIRouter, Body, HTTPException, Response

from sensor.config.names import plain
from sensor.naming.registry import threshold_of
from sensor.naming.teaching.suggestions import record_of
from sensor.outputs.status import Host
from sensor.storage import marking
from sensor.storage.camera_addresses import CameraAddresses
from sensor.storage.marks import Mark, Marks
from sensor.storage.past import reading
from sensor.storage.past_alerts import incident
from sensor.web import alerts
from sensor.web.helper_process import HelperProcess
from sensor.web.mark_previewer import preview_mark
from sensor.web.media import Identifier


def described(mark: Mark, addresses: CameraAddresses) -> dict[str, Any]:
    return mark.summary(addresses) | {"picture": f"/api/marks/{mark.mark}/picture" if mark.has_picture else None}


def routes(host: Host, helper: HelperProcess) -> APIRouter:
    router, folder = APIRouter(), host.settings.data_folder()
    marks = Marks(folder)

    @router.post("/marks")
    def make(
        id: Annotated[str, Body()], phrase: Annotated[str, Body()], right: Annotated[bool, Body(strict=True)]
    ) -> dict[str, Any]:
        addresses = CameraAddresses(folder)
        return described(marking.mark(folder, id, phrase, right), addresses)

    @router.post("/marks/preview")
    def preview(id: Annotated[str, Body()], phrase: Annotated[str, Body()]) -> dict[str, Any]:
        draft = marking.draft(folder, id, phrase, right=False)
        others, not_compared = marking.other_alerts(folder, draft)
        withheld = helper.call(preview_mark, host.settings, draft, others) if others else []
        with reading(folder, host.journal) as past:
            found = filter(None, (incident(past, alert.alert) for alert in withheld))
            listed = [alerts.described(host, past, each) for each in found]
        counts = {"compared": len(others), "not_compared": not_compared}
        return {"alerts": listed, **counts, "has_pictures": bool(draft.samples)}

    @router.get("/marks")
    def listing(camera: str | None = None, phrase: str | None = None, id: str | None = None) -> dict[str, Any]:
        addresses = CameraAddresses(folder)
        return {"marks": [described(mark, addresses) for mark in marks.listed(camera, phrase, id)]}

    @router.get("/marks/records")
    def records(camera: str | None = None) -> dict[str, Any]:
        settings, by_phrase = host.settings, defaultdict(list)
        for mark in marks.in_force(camera):
            by_phrase[plain(mark.phrase)].append(mark)
        phrases = {plain(phrase.name): phrase for phrase in settings.phrases(camera)}

        def record(key: str, own: list[Mark]) -> dict[str, Any]:
            """The general list's threshold does not hold for a camera that has its own list."""
            now = threshold_of(phrases.get(key), settings)
            governed = [mark for mark in own if camera or not settings.camera(mark.camera).actions]
            return record_of(own, now) | {"suggestion": record_of(governed, now)["suggestion"] if governed else None}

        return {"records": [record(key, own) for key, own in by_phrase.items()]}

    @router.get("/marks/{mark}/picture")
    def picture(mark: Identifier) -> Response:
        if (jpeg := marks.picture(mark)) is None:
            raise HTTPException(404, "that mark has no picture")
        return Response(jpeg, media_type="image/jpeg")

    @router.delete("/marks/{mark}")
    def undo(mark: Identifier) -> dict[str, Any]:
        if not marks.remove(mark):
            raise HTTPException(404, "there is no such mark; it may have been undone already")
        return {"mark": mark}

    return router
