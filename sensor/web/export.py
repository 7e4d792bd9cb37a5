"""Events as a file, streamed a page at a time."""

import csv
import io
import json
import time
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Annotated, Literal, get_args

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse

from sensor.actors.kinds import Kind
from sensor.core.events import (
    ActorEvent,
    AlertEvent,
    Event,
    EventMap,
    Labeled,
    actions_of,
    as_map,
)
from sensor.outputs.status import Host
from sensor.storage.past import Past, reading
from sensor.web.selection import Namings

PAGE_EVENTS = 200
REST_SECONDS = 0.001  # between pages, so that the daemon's own loop gets the interpreter
COLUMNS = ("seq", "type", "camera", "start_utc", "end_utc", "action", "action_score", "zones", "episode", "id")
MORE_COLUMNS = ("at_utc", "start", "end", "score", "box", "state", "reason", "error")
ACTOR_COLUMNS = ("actions", "actor", "kind", "class")
ALERT_COLUMNS = ("alert", "rule", "text")
ALL_COLUMNS = COLUMNS + MORE_COLUMNS + ACTOR_COLUMNS + ALERT_COLUMNS
FORMULA_STARTS = ("=", "+", "-", "@")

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
    fields = as_map(event) | past.times(event) | {"actions": " | ".join(actions_of(event))}
    if isinstance(event, ActorEvent) and event.actions:
        fields |= {"action": event.actions[0].name, "action_score": event.actions[0].score}
    elif isinstance(event, AlertEvent):
        fields |= {"actor": ", ".join(event.actors), "actions": event.action}
    elif isinstance(event, Labeled):
        kinds = past.tagged(event.seq, "kind")
        fields["actor"] = ", ".join(past.tagged(event.seq, "participant"))
        fields["kind"] = ", ".join(kind for kind in kinds if kind in get_args(Kind))
        fields["class"] = ", ".join(kind for kind in kinds if kind not in get_args(Kind))
    return fields


def _json(pages: Iterable[list[EventMap]]) -> Iterator[str]:
    yield "["
    for number, page in enumerate(pages):
        yield ("," if number else "") + ",".join(f"\n{json.dumps(event)}" for event in page)
    yield "\n]\n"


def _csv(pages: Iterable[list[EventMap]]) -> Iterator[str]:
    yield "\ufeff" + ",".join(ALL_COLUMNS) + "\r\n"  # without the mark, Excel misreads UTF-8
    for page in pages:
        text = io.StringIO()
        csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_row, page))
        yield text.getvalue()


def _row(event: EventMap) -> list[object]:
    score = next((x["score"] for x in event.get("labels", ()) if x["name"] == event["action"]), None)
    cells = (
        {"action_score": score}
        | event
        | {
            **{key: _iso(event[key]) for key in ("at_utc", "start_utc", "end_utc") if event[key] is not None},
            "zones": ", ".join(event.get("zones", ())),
            "box": " ".join(map(str, event.get("box") or ())),
        }
    )
    return [_defused(cells.get(column)) for column in ALL_COLUMNS]


def _defused(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(FORMULA_STARTS) else cell


def _iso(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")
