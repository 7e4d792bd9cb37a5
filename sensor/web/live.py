"""The present: each camera's state and picture, and the stream of events."""

import asyncio
import functools
import json
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import asdict
from typing import Annotated, Any

import cv2
from fastapi import APIRouter, Header, HTTPException, Query, Request, Response
from fastapi.responses import StreamingResponse
from starlette.concurrency import run_in_threadpool
from starlette.types import Receive, Scope, Send

from sensor.config.cameras import MAX_CAMERAS
from sensor.core.events import as_map
from sensor.outputs.status import Host
from sensor.storage.past import LAST_SEQ
from sensor.storage.snapshots import jpeg_of
from sensor.web.boxes import LiveBoxes

MAX_STREAMS = 32
POLL_SECONDS = 0.1  # between looks for new events; it adds to their delay in the console
STATE_SECONDS = 1.0
PAGE_EVENTS = 200
LIVE_QUALITY = 80  # of a JPEG, up to 100
PICTURE_SECONDS = 0.25  # about a step; all viewers share one encoding for this long
SMALL_WIDTH = 480  # pixels, as in static/js/picture.js


def state(host: Host) -> dict[str, Any]:
    status = host.status()
    activity = {
        event.camera: {key: as_map(event).get(key) for key in ("id", "episode", "action", "actions", "box", "zones")}
        for event in host.journal.unfinished.open_proposals()
    }
    cameras = [
        {"name": name, "title": host.settings.title(name), **asdict(now), "activity": activity.get(name)}
        for name, now in status.cameras.items()
    ]
    places: dict[object, int] = {name: place for place, name in enumerate(host.settings.cameras)}
    cameras.sort(key=lambda camera: places.get(camera["name"], len(places)))  # a reload puts restarted ones last
    journal = {"journal": host.journal.id, "seq": host.journal.seq, "stored": status.stored}
    journal |= {"reviews": host.journal.amendments}
    health = {"ready": status.alive and status.ready, "problems": status.problems}
    return {"sensor": host.settings.name, "now": round(time.time(), 3), **journal, **health, "cameras": cameras}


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
    async def current_state() -> dict[str, Any]:
        return state(host)

    @router.get("/cameras/{camera}/picture")
    def picture(camera: str, small: bool = False) -> Response:
        content = jpeg(camera, small, int(time.monotonic() / PICTURE_SECONDS))
        if content is None:
            raise HTTPException(404, "that camera has no picture now")
        return Response(content, media_type="image/jpeg")

    @router.get("/live")
    async def live(
        request: Request,
        after: Annotated[int | None, Query(ge=0, le=LAST_SEQ)] = None,
        last_event_id: Annotated[int | None, Header(ge=0, le=LAST_SEQ)] = None,
        boxes: bool = False,
    ) -> Response:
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
