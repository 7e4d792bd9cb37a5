"""Serves events as a CSV or JSON file, streamed a page at a time."""

import json
import time
from collections.abc import Iterable, Iterator
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse

from sensor.core.events import Event, EventMap, Labeled, as_map
from sensor.outputs import table
from sensor.outputs.status import Host
from sensor.storage.past import Past, reading
from sensor.storage.spans import is_undated
from sensor.web.selection import Namings

PAGE_EVENTS = 200
REST_SECONDS = 0.001  # between pages, so that the daemon's own loop gets the interpreter
COLUMNS = ("seq", "type", "camera", "start_utc", "end_utc", "action", "action_score", "zones", "episode", "id")
MORE_COLUMNS = ("at_utc", "start", "end", "score", "box", "state", "reason", "error")
ACTOR_COLUMNS = ("actions", "actor", "kind", "class")
ALERT_COLUMNS = ("alert", "rule", "text")
ALL_COLUMNS = COLUMNS + MORE_COLUMNS + ACTOR_COLUMNS + ALERT_COLUMNS + ("source", "answer", "description")

EventType = Literal[
    "all",
    "started",
    "updated",
    "closed",
    "labeled",
    "cancelled",
    "idle",
    "status",
    "appeared",
    "changed",
    "gone",
    "alert",
    "cleared",
]


def routes(host: Host) -> APIRouter:
    router, folder = APIRouter(), host.settings.data_folder()

    @router.get("/events.{form}")
    def export(
        form: Literal["csv", "json"], chosen: Namings, wanted: Annotated[EventType, Query(alias="type")] = "labeled"
    ) -> Response:
        def read(after: int) -> list[EventMap]:
            # A connection for each page: one that a slow download kept open would make the journal's log grow.
            with reading(folder, host.journal) as past:
                page = past.page(chosen, None if wanted == "all" else wanted, after, PAGE_EVENTS)
                return [_for_table(event, past) for event in page] if form == "csv" else list(map(as_map, page))

        def pages(page: list[EventMap]) -> Iterator[list[EventMap]]:
            while page:
                yield page
                time.sleep(REST_SECONDS)
                page = read(page[-1]["seq"]) if len(page) == PAGE_EVENTS else []

        write, media_type = (_csv, "text/csv") if form == "csv" else (_json, "application/json")
        headers = {"Content-Disposition": f'attachment; filename="events.{form}"'}
        return StreamingResponse(write(pages(read(0))), media_type=media_type, headers=headers)

    return router


def _for_table(event: Event, past: Past) -> EventMap:
    fields = table.fields_of(event) | ({} if is_undated(event) else past.times(event))
    if isinstance(event, Labeled):
        fields |= table.participants(past.tagged(event.seq, "participant"), past.tagged(event.seq, "kind"))
    return fields


def _json(pages: Iterable[list[EventMap]]) -> Iterator[str]:
    yield "["
    for number, page in enumerate(pages):
        yield ("," if number else "") + ",".join(f"\n{json.dumps(event)}" for event in page)
    yield "\n]\n"


def _csv(pages: Iterable[list[EventMap]]) -> Iterator[str]:
    yield table.header(ALL_COLUMNS)
    for page in pages:
        yield table.rows(page, ALL_COLUMNS)
