"""Serves events or alerts as a CSV or JSON file, streamed a page at a time."""

import json
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Annotated, Any, Literal, get_args

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse

from sensor.core.events import Event, EventMap, Journalled, Labeled, as_map
from sensor.outputs import table
from sensor.outputs.status import Host
from sensor.rules.schedule import local_time
from sensor.storage.past import Past, reading
from sensor.storage.spans import is_undated
from sensor.web import alerts
from sensor.web.selection import Namings
from sensor.web.shapes import CSV, Like

PAGE_EVENTS = 200
REST_SECONDS = 0.001  # between pages, so that the daemon's own loop gets the interpreter
# Programs read these by their place, so a new column goes last.
EVENT_COLUMNS = (
    *("seq", "type", "camera", "start_utc", "end_utc", "action", "action_score", "zones", "episode", "id"),
    *("at_utc", "start", "end", "score", "box", "state", "reason", "error", "actions", "actor", "kind", "class"),
    *("alert", "rule", "text", "source", "answer", "description"),
    *("withheld", "start_local", "end_local", "name", "value", "object", "change"),
)
ALERT_COLUMNS = (
    *("fired_local", "camera", "rule", "text", "action", "zones", "start_local", "end_local", "standing", "reason"),
    *("seen", "verdict", "pinned", "answer", "description", "fired_utc", "start_utc", "end_utc"),
    *("alert", "actor", "source", "at", "start", "end"),
)

Form = Literal["csv", "json"]
EventType: Any = Literal[("all", *(each.__struct_config__.tag for each in get_args(Journalled)))]
# It returns the page that follows this entry, or with None the first.
PageReader = Callable[[Past, EventMap | None], list[EventMap]]


def routes(host: Host) -> APIRouter:
    router, folder = APIRouter(), host.settings.data_folder()

    def file(name: str, form: Form, columns: Sequence[str], read: PageReader) -> Response:
        def page_after(last: EventMap | None) -> list[EventMap]:
            # A connection for each page: one that a slow download kept open would make the journal's log grow.
            with reading(folder, host.journal) as past:
                return read(past, last)

        def pages(page: list[EventMap]) -> Iterator[list[EventMap]]:
            while page:
                yield page
                time.sleep(REST_SECONDS)
                page = page_after(page[-1]) if len(page) == PAGE_EVENTS else []

        found = pages(page_after(None))  # the first is read now, while a failure can still be the answer
        text = _csv(found, columns, host.settings.timezone) if form == "csv" else _json(found)
        headers = {"Content-Disposition": f'attachment; filename="{name}.{form}"'}
        return StreamingResponse(text, 200, headers, "text/csv" if form == "csv" else "application/json")

    @router.get("/events.{form}", response_model=Annotated[Any, Like(list[Journalled])], responses=CSV)
    def export_events(
        form: Form,
        chosen: Namings,
        wanted: Annotated[EventType, Query(alias="type", description="Of the events")] = "labeled",
    ) -> Response:
        """Gives the events that match the filters as a file, oldest first."""

        def read(past: Past, last: EventMap | None) -> list[EventMap]:
            page = past.page(chosen, None if wanted == "all" else wanted, last["seq"] if last else 0, PAGE_EVENTS)
            return [_for_table(event, past) for event in page] if form == "csv" else list(map(as_map, page))

        return file("events", form, EVENT_COLUMNS, read)

    @router.get("/alerts.{form}", response_model=list[alerts.AlertEntry], responses=CSV)
    def export_alerts(form: Form, wanted: alerts.AlertFilters) -> Response:
        """Gives all that the list of alerts would as a file, each with its end and its review."""

        def read(past: Past, last: EventMap | None) -> list[EventMap]:
            page = wanted.incidents(host, past, (last["at_utc"], last["seq"]) if last else None, PAGE_EVENTS)
            entries = [alerts.described(host, past, each) for each in page]
            return [each | {"actor": ", ".join(each["actors"])} for each in entries] if form == "csv" else entries

        return file("alerts", form, ALERT_COLUMNS, read)

    return router


def _for_table(event: Event, past: Past) -> EventMap:
    fields = table.fields_of(event) | ({} if is_undated(event) else past.times(event))
    if isinstance(event, Labeled):
        fields |= table.participants(past.tagged(event.seq, "participant"), past.tagged(event.seq, "kind"))
    return fields | {"withheld": " | ".join(dict.fromkeys(each.name for each in getattr(event, "withheld", ())))}


def _with_local_times(fields: EventMap, timezone: str | None) -> EventMap:
    """A recording with no time of day gets no times, since it is only filed under that of its analysis."""
    times: EventMap = {}
    for name in ("fired", "start", "end"):
        utc = None if fields.get("undated") else fields.get(f"{name}_utc")
        times |= {f"{name}_utc": utc, f"{name}_local": utc and f"{local_time(utc, timezone):%Y-%m-%d %H:%M:%S}"}
    return fields | times | {"fired_utc": times["fired_utc"] and table.iso(times["fired_utc"])}


def _json(pages: Iterable[list[EventMap]]) -> Iterator[str]:
    yield "["
    for number, page in enumerate(pages):
        yield ("," if number else "") + ",".join(f"\n{json.dumps(event)}" for event in page)
    yield "\n]\n"


def _csv(pages: Iterable[list[EventMap]], columns: Sequence[str], timezone: str | None) -> Iterator[str]:
    yield table.header(columns)
    for page in pages:
        yield table.rows((_with_local_times(each, timezone) for each in page), columns)
