"""The present: each camera's state and picture, and the stream of events."""

import asyncio
import functools
import json
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import asdict, dataclass
from typing import Annotated, Any

import cv2
from fastapi import APIRouter, Header, HTTPException, Query, Request, Response
from fastapi.responses import StreamingResponse
from starlette.concurrency import run_in_threadpool
from starlette.types import Receive, Scope, Send

from sensor.config.cameras import MAX_CAMERAS, Privacy
from sensor.core.events import EventMap, PlacedAction, Updated, as_map
from sensor.outputs.status import CameraStatus, Host
from sensor.storage.past import LAST_SEQ
from sensor.storage.snapshots import jpeg_of
from sensor.web.boxes import LiveBoxes
from sensor.web.shapes import JPEG, Like, Shape, about, sends

MAX_STREAMS = 32
POLL_SECONDS = 0.1  # between looks for new events; it adds to their delay in the console
STATE_SECONDS = 1.0
PAGE_EVENTS = 200
LIVE_QUALITY = 80  # of a JPEG, up to 100
PICTURE_SECONDS = 0.25  # about a step; all viewers share one encoding for this long
SMALL_WIDTH = 480  # pixels, as in static/js/picture.js


ACTIVITY = "id", "episode", "action", "actions", "box", "zones"


class Activity(Shape):
    """A camera's open proposal."""

    actions: Annotated[list[EventMap] | None, Like(list[PlacedAction] | None)]


@dataclass(kw_only=True)
class WatchedCamera(CameraStatus):
    """Its `state` is connecting, online or offline. Its `view` is clear, unknown, covered, blurred or turned."""

    name: str
    title: str
    privacy: Privacy
    activity: Annotated[EventMap, Like(Activity, beside=[Updated], only=ACTIVITY)] | None


class Present(Shape):
    sensor: str
    now: Annotated[float, about("By the sensor's clock")]
    journal: Annotated[str, about("The id of the journal, within which `seq` counts")]
    seq: Annotated[int, about("Of the newest event")]
    stored: Annotated[bool, about("False while the journal cannot store")]
    reviews: Annotated[int, about("A number that changes whenever an alert is reviewed")]
    ready: bool
    problems: list[str]
    cameras: list[WatchedCamera]
    former_titles: Annotated[dict[str, str], about("The last title of each removed camera that had one")]


def state(host: Host) -> dict[str, Any]:
    status = host.status()
    activity = {
        event.camera: {key: as_map(event).get(key) for key in ACTIVITY}
        for event in host.journal.unfinished.open_proposals()
    }
    cameras = [
        {"name": name, "title": host.settings.title(name), **asdict(now), "activity": activity.get(name)}
        | {"privacy": host.settings.camera(name).privacy}
        for name, now in status.cameras.items()
    ]
    places: dict[object, int] = {name: place for place, name in enumerate(host.settings.cameras)}
    cameras.sort(key=lambda camera: places.get(camera["name"], len(places)))  # a reload puts restarted ones last
    journal = {"journal": host.journal.id, "seq": host.journal.seq, "stored": status.stored}
    journal |= {"reviews": host.journal.amendments}
    health = {"ready": status.alive and status.ready, "problems": status.problems}
    watched = {"cameras": cameras, "former_titles": host.settings.former_titles()}
    return {"sensor": host.settings.name, "now": round(time.time(), 3), **journal, **health, **watched}


def routes(host: Host, stopping: Callable[[], bool]) -> APIRouter:
    router = APIRouter()
    streams: set[Response] = set()

    class Stream(StreamingResponse):
        async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
            if len(streams) >= MAX_STREAMS:
                raise HTTPException(503, f"the limit is {MAX_STREAMS} live connections; close one")
            streams.add(self)
            try:
                await super().__call__(scope, receive, send)
            finally:
                streams.remove(self)

    @functools.lru_cache(maxsize=MAX_CAMERAS)
    def jpeg(camera: str, small: bool, moment: int) -> bytes | None:
        picture: Any = host.picture(camera)
        if picture is None:
            return None
        if small and (scale := SMALL_WIDTH / picture.shape[1]) < 1:
            picture = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        return jpeg_of(picture, LIVE_QUALITY)

    @router.get("/state")
    async def current_state() -> Annotated[dict[str, Any], Like(Present)]:
        """Says how the sensor and each camera are doing."""
        return state(host)

    @router.get("/cameras/{camera}/picture", responses=JPEG)
    def picture(
        camera: str, small: Annotated[bool, Query(description=f"{SMALL_WIDTH} pixels wide")] = False
    ) -> Response:
        """Gives a camera's newest picture."""
        content = jpeg(camera, small, int(time.monotonic() / PICTURE_SECONDS))
        if content is None:
            raise HTTPException(404, "that camera has no picture now")
        return Response(content, media_type="image/jpeg")

    @router.get("/live", responses=sends("text/event-stream"))
    async def live(
        request: Request,
        after: Annotated[
            int | None, Query(ge=0, le=LAST_SEQ, description="First replay the events after this `seq`")
        ] = None,
        last_event_id: Annotated[int | None, Header(ge=0, le=LAST_SEQ, description="Like `after`")] = None,
        boxes: Annotated[bool, Query(description="Also send where the actors are")] = False,
    ) -> Response:
        """Streams each new event as a server-sent event, with its `seq` as the id.

        A message named `state` comes at least every second, with what `/api/state` gives. One named `boxes` gives, by
        camera, all the actors of each camera where something changed: `actor`, `kind`, `class`, `box`, the names of its
        `actions`, and `hidden` once it has not been seen for a second.
        """
        seq = next(seq for seq in (last_event_id, after, host.journal.seq) if seq is not None)

        def is_over() -> bool:
            return stopping() or not request.state.is_admitted()

        messages = _messages(host, min(seq, host.journal.seq), is_over, LiveBoxes() if boxes else None)
        return Stream(messages, media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})

    return router


async def _messages(host: Host, seq: int, is_over: Callable[[], bool], boxes: LiveBoxes | None) -> AsyncIterator[str]:
    """Each listener has its own place in the journal, so a slow one costs no memory and delays nobody."""
    journal, known, state_due = host.journal, host.journal.id, 0.0
    while not is_over():
        if journal.id != known:
            known, seq = journal.id, 0 if journal.problem else journal.seq
        if journal.seq > seq:
            page = await run_in_threadpool(journal.after, seq, PAGE_EVENTS)
            if page.journal == known:
                seq, state_due = page.events[-1].seq if page.events else page.newest, 0.0
                yield "".join(f"id: {event.seq}\ndata: {json.dumps(as_map(event))}\n\n" for event in page.events)
        if time.monotonic() >= state_due:
            state_due = time.monotonic() + STATE_SECONDS
            yield f"event: state\ndata: {json.dumps(state(host))}\n\n"
        if boxes and (moved := boxes.news(host.actors(), time.monotonic())):
            yield f"event: boxes\ndata: {json.dumps(moved)}\n\n"
        await asyncio.sleep(POLL_SECONDS)
