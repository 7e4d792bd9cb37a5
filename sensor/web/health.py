"""/healthz, /readyz and /metrics."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily as Counter
from prometheus_client.core import GaugeMetricFamily as Gauge

from sensor.outputs.status import Host, Status
from sensor.web.shapes import Responses, Shape, sends

CAMERA_METRICS: list[tuple[type[Gauge] | type[Counter], str, str, str]] = [
    (Gauge, "fps", "fps", "Frames decoded each second"),
    (Gauge, "lag", "lag_seconds", "Time from a step's capture to the end of its processing"),
    (Counter, "steps", "steps", "Steps processed"),
    (Counter, "skipped_steps", "skipped_steps", "Steps lost to overload"),
    (Counter, "looks", "looks", "Looks of the detector"),
    (Counter, "broken_frames", "broken_frames", "Frames left out because they were damaged"),
    (Counter, "reconnects", "reconnects", "Times the camera came back"),
]


@dataclass(frozen=True, kw_only=True)
class Health(Status):
    """How the sensor is doing."""

    status: Literal["ok", "degraded", "stuck"]


class BareHealth(Shape):
    """All that a request without the token is told."""

    ok: bool


VERDICTS: Responses = {
    200: {"model": Health | BareHealth},
    503: {"model": Health | BareHealth, "description": "It is not"},
}


def verdicts(status_now: Callable[[], Status]) -> APIRouter:
    router = APIRouter()

    def report(request: Request, good: bool) -> Response:
        status = status_now()
        summary = "stuck" if not status.alive else "degraded" if status.problems else "ok"
        body = {"status": summary, **asdict(status)} if request.state.admitted else {"ok": good}
        return JSONResponse(body, 200 if good else 503)

    @router.get("/healthz", responses=VERDICTS)
    async def healthz(request: Request) -> Response:
        """Says whether the sensor is alive.

        It fails only when a restart would help. A full disk or a dead camera shows in the body.
        """
        return report(request, status_now().alive)

    @router.get("/readyz", responses=VERDICTS)
    async def readyz(request: Request) -> Response:
        """Says whether the models run and the journal stores."""
        status = status_now()
        return report(request, status.alive and status.ready)

    return router


def routes(host: Host) -> APIRouter:
    router = verdicts(host.status)

    @router.get("/metrics", responses=sends("text/plain"))
    async def metrics() -> Response:
        """Gives the metrics for Prometheus."""
        return Response(generate_latest(_Collector(host)), media_type=CONTENT_TYPE_LATEST)

    return router


class _Collector:
    def __init__(self, host: Host) -> None:
        self._host = host

    def collect(self) -> Iterator[Metric]:
        status = self._host.status()
        online = {name: camera.state == "online" for name, camera in status.cameras.items()}
        yield _family(Gauge, "camera_online", "1 while the camera delivers frames", "camera", online)
        for kind, field, name, meaning in CAMERA_METRICS:
            values = {camera: getattr(state, field) for camera, state in status.cameras.items()}
            yield _family(kind, f"camera_{name}", meaning, "camera", values)
        yield _family(Gauge, "queue_depth", "Items waiting for each stage", "queue", status.queues)
        yield _family(Counter, "worker_restarts", "Times a worker was started again", "worker", status.restarts)
        providers = Gauge("sensor_provider", "What each model really runs on", labels=["worker", "provider"])
        for labels in status.providers.items():
            providers.add_metric(labels, 1)
        yield providers
        yield Gauge("sensor_journal_seq", "The newest event's number", status.seq)
        yield Gauge("sensor_journal_storing", "0 while events go out unstored", status.stored)
        yield from self._host.latencies.collect()


def _family(
    kind: type[Gauge] | type[Counter], name: str, meaning: str, label: str, values: Mapping[str, float]
) -> Metric:
    family = kind(f"sensor_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
