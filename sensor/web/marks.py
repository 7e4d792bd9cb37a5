"""These routes preview, make, list and undo marks, and serve each phrase's record."""

from collections import defaultdict
from typing import Annotated, Any

from fastapi import APIRouter, Body, HTTPException, Query, Response

from sensor.config.names import plain
from sensor.naming.registry import threshold_of
from sensor.naming.teaching.suggestions import record_of
from sensor.outputs.status import Host
from sensor.storage import marking
from sensor.storage.camera_addresses import CameraAddresses
from sensor.storage.marks import SUMMARY, Mark, Marks
from sensor.storage.past import reading
from sensor.storage.past_alerts import incident
from sensor.web import alerts
from sensor.web.helper_process import HelperProcess
from sensor.web.mark_previewer import preview_mark
from sensor.web.media import Identifier
from sensor.web.selection import Camera
from sensor.web.shapes import JPEG, Like, Shape, about

Marked = Annotated[str, Body(description="The id of an alert, an actor or a proposal")]


class ListedMark(Shape):
    """A verdict on a naming. `mark` is its own id, and `id` that of what was marked."""

    in_force: Annotated[bool, about("False while its camera has another address")]
    picture: Annotated[str | None, about("The address of its JPEG")]


MarkEntry = Annotated[dict[str, Any], Like(ListedMark, beside=[Mark], only=(*SUMMARY, "in_force", "picture"))]


class MarkList(Shape):
    marks: list[MarkEntry]


class UndoneMark(Shape):
    mark: str


class MarkPreview(Shape):
    alerts: Annotated[list[alerts.AlertEntry], about("The others that the mark would have withheld")]
    compared: int
    not_compared: Annotated[int, about("For lack of stored pictures")]
    has_pictures: Annotated[bool, about("False if the naming itself has none stored")]


class Suggestion(Shape):
    threshold: float
    removes: Annotated[int, about("Wrong namings")]
    loses: Annotated[int, about("Right namings")]


class PhraseRecord(Shape):
    phrase: str
    right: int
    wrong: int
    suggestion: Suggestion | None


class PhraseRecords(Shape):
    records: list[Annotated[dict[str, Any], Like(PhraseRecord)]]


def described(mark: Mark, addresses: CameraAddresses) -> dict[str, Any]:
    return mark.summary(addresses) | {"picture": f"/api/marks/{mark.mark}/picture" if mark.has_picture else None}


def routes(host: Host, helper: HelperProcess) -> APIRouter:
    router, folder = APIRouter(), host.settings.data_folder()
    marks = Marks(folder)

    @router.post("/marks")
    def make(id: Marked, phrase: Annotated[str, Body()], right: Annotated[bool, Body(strict=True)]) -> MarkEntry:
        """Marks a naming as right or wrong, which replaces any earlier verdict."""
        addresses = CameraAddresses(folder)
        return described(marking.mark(folder, id, phrase, right), addresses)

    @router.post("/marks/preview")
    def preview(id: Marked, phrase: Annotated[str, Body()]) -> MarkPreview:
        """Says what a wrong mark would have withheld, and stores nothing."""
        draft = marking.draft(folder, id, phrase, right=False)
        others, not_compared = marking.other_alerts(folder, draft)
        withheld = helper.call(preview_mark, host.settings, draft, others) if others else []
        with reading(folder, host.journal) as past:
            found = filter(None, (incident(past, alert.alert) for alert in withheld))
            listed = [alerts.described(host, past, each) for each in found]
        return {
            "alerts": listed,
            "compared": len(others),
            "not_compared": not_compared,
            "has_pictures": bool(draft.samples),
        }

    @router.get("/marks")
    def listing(
        camera: Camera = None,
        phrase: Annotated[str | None, Query(description="Only those of this phrase")] = None,
        id: Annotated[str | None, Query(description="Only those of this alert, actor or proposal")] = None,
    ) -> MarkList:
        """Lists marks, newest first."""
        addresses = CameraAddresses(folder)
        return {"marks": [described(mark, addresses) for mark in marks.listed(camera, phrase, id)]}

    @router.get("/marks/records")
    def records(camera: Camera = None) -> PhraseRecords:
        """Counts each marked phrase's right and wrong marks that are in force, and may suggest a threshold."""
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

    @router.get("/marks/{mark}/picture", responses=JPEG)
    def picture(mark: Identifier) -> Response:
        """Gives the picture of what was marked."""
        if (jpeg := marks.picture(mark)) is None:
            raise HTTPException(404, "that mark has no picture")
        return Response(jpeg, media_type="image/jpeg")

    @router.delete("/marks/{mark}")
    def undo(mark: Identifier) -> UndoneMark:
        """Undoes a mark."""
        if not marks.remove(mark):
            raise HTTPException(404, "there is no such mark; it may have been undone already")
        return {"mark": mark}

    return router
