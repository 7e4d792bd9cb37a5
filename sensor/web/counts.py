"""Serves the counts as JSON or CSV, and the heat map of where actors were."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, Depends, HTTPException, Query, Response

from sensor.actors.kinds import Kind
from sensor.config.names import among
from sensor.config.zones import Lines, Zones
from sensor.core.errors import InputError
from sensor.counts import report, store
from sensor.counts.periods import date_of
from sensor.outputs import count_table
from sensor.outputs.status import Host
from sensor.rules.schedule import unix_time
from sensor.web.shapes import CSV, Like, Shape, about

WAIT_SECONDS = 5.0  # for its turn, after which a request is refused

Names = Annotated[list[str], Query(default_factory=list, max_length=256, description="Only these; repeat it")]
Time = Annotated[str | None, Query(description="A Unix time, or a local one such as 2026-03-01 or 2026-03-01T18:00")]


class CountedCamera(Shape):
    name: str
    title: str
    last_day: Annotated[date | None, about("The last that has counts")]
    zones: Zones
    lines: Lines


class CountedCameras(Shape):
    today: date
    timezone: str
    cameras: list[Annotated[dict[str, Any], Like(CountedCamera)]]


class HeatMap(Shape):
    seconds: Annotated[list[list[float]], about("That actors spent in each cell of the picture, row by row")]


def routes(host: Host) -> APIRouter:
    router, folder, busy = APIRouter(), host.settings.data_folder(), threading.Lock()

    async def period(since: Time = None, until: Time = None) -> tuple[float | None, float | None]:
        return _time("since", since, host.settings.timezone), _time("until", until, host.settings.timezone)

    async def query(
        times: Annotated[tuple[float | None, float | None], Depends(period)],
        camera: Names,
        zone: Names,
        line: Names,
        kind: Annotated[list[Kind], Query(default_factory=list, description="Only these; repeat it")],
        by: Annotated[report.By, Query(description="The period of a row")] = "hour",
        picture: Annotated[
            bool, Query(description="The whole picture, and only the zones and lines that are named")
        ] = False,
    ) -> report.Query:
        cameras, zones, lines = ([name for name in names if name] for names in (camera, zone, line))
        return report.Query(by, *times, cameras, zones, lines, kind, picture)

    @contextmanager
    def turn() -> Iterator[None]:
        """Makes one table at a time, since a long one takes memory, and the interpreter from the daemon's loop."""
        if not busy.acquire(timeout=WAIT_SECONDS):
            raise HTTPException(503, "other counts are being read; try again shortly")
        try:
            yield
        finally:
            busy.release()

    @router.get("/counts", response_model=Annotated[Any, Like(report.Report)])
    def counts(wanted: Annotated[report.Query, Depends(query)]) -> Response:
        """Gives crossings, visits, occupancy and dwell time, as `rows` by hour or day and as `totals`."""
        with turn():
            body = msgspec.json.encode(report.make_report(host.settings, wanted))
        return Response(body, media_type="application/json")

    @router.get("/counts.csv", responses=CSV)
    def counts_csv(wanted: Annotated[report.Query, Depends(query)]) -> Response:
        """Gives the rows of the counts as a file."""
        with turn():
            body = count_table.as_csv(report.make_report(host.settings, wanted).rows)
        return Response(body, 200, {"Content-Disposition": 'attachment; filename="counts.csv"'}, "text/csv")

    @router.get("/counts/cameras")
    def cameras() -> CountedCameras:
        """Lists the cameras that are counted, or once were."""
        settings, timezone = host.settings, host.settings.timezone
        with store.reading(folder) as reader:
            stored = reader.cameras()
        listed = [
            {"name": name, "title": settings.title(name)}
            | {"last_day": date_of(stored[name][1], timezone) if name in stored else None}
            | settings.camera(name).model_dump(include={"zones", "lines"})
            for name in dict.fromkeys([*settings.watched(), *stored])
        ]
        return {"today": date_of(time.time(), timezone), "timezone": timezone or time.strftime("%Z"), "cameras": listed}

    @router.get("/counts/map")
    def heat_map(
        camera: str, times: Annotated[tuple[float | None, float | None], Depends(period)], kind: Kind | None = None
    ) -> HeatMap:
        """Says where in a camera's picture actors spent their time."""
        since, until = times
        with store.reading(folder) as reader:
            report.refuse_unknown("camera", [camera], known := {*host.settings.watched(), *reader.cameras()})
            cells = reader.heat_map(
                among([camera], known)[0], kind, since or 0, report.LAST_TIME if until is None else until
            )
        return {"seconds": cells.astype(float).round(1).tolist()}

    return router


def _time(name: str, text: str | None, timezone: str | None) -> float | None:
    if not text:
        return None
    try:
        return float(text) if text.replace(".", "", 1).isdecimal() else unix_time(text, timezone)
    except (ValueError, OverflowError):
        raise InputError(f"{name} is a Unix time, or a local one such as 2026-03-01 or 2026-03-01T18:00") from None
