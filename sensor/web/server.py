"""Runs the HTTP server in a thread of the main process."""

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import uvicorn
from fastapi import Depends, FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from sensor.config.settings import Settings
from sensor.outputs.status import Host, Status
from sensor.storage.edits import EditedSettings
from sensor.web import (
    actors,
    alerts,
    cameras,
    counts,
    destinations,
    editing,
    episodes,
    export,
    health,
    live,
    marks,
    media,
    phrases,
    pictures,
    questions,
    reviews,
    rule_preview,
    rules,
    search,
    states,
    timeline,
    trial_message,
)
from sensor.web.access import Gate, refusal
from sensor.web.description import serve_description
from sensor.web.example_names import ExampleNames
from sensor.web.failures import explain_failures, refuse_unknown_parameters
from sensor.web.helper_process import HelperProcess

MAX_CONNECTIONS = 200
STATIC = Path(__file__).with_name("static")

HelperMaker = Callable[[str, float], HelperProcess]  # takes the name of the job, and the seconds that a call may take


def application(host: Host, edited: EditedSettings, helper: HelperMaker, stopping: Callable[[], bool]) -> FastAPI:
    app, examples = FastAPI(openapi_url=None, redirect_slashes=False), ExampleNames()
    app.include_router(health.routes(host))
    app.include_router(pictures.routes(host), include_in_schema=False)  # a webhook is given the whole address
    for router in (
        live.routes(host, stopping),
        episodes.routes(host),
        actors.routes(host),
        timeline.routes(host),
        counts.routes(host),
        media.routes(host),
        export.routes(host),
        search.routes(host, helper("search", 120), examples),
        phrases.routes(host, edited, examples),
        editing.routes(host, edited),
        states.routes(host, edited),
        cameras.routes(host, edited, helper("trial of a camera", 45)),
        alerts.routes(host),
        questions.routes(host),
        reviews.routes(host),
        marks.routes(host, helper("preview", 120)),
        rules.routes(host, edited),
        rule_preview.routes(host, helper("preview", 120)),
        trial_message.routes(host, tester := trial_message.Tester(host)),
        destinations.routes(host, edited, tester),
    ):
        app.include_router(router, prefix="/api", dependencies=[Depends(refuse_unknown_parameters)])
    app.add_api_route(
        "/", lambda: FileResponse(STATIC / "index.html"), methods=["GET", "HEAD"], include_in_schema=False
    )
    app.mount("/static", StaticFiles(directory=STATIC))
    serve_description(app)
    explain_failures(app)
    return app


@contextmanager
def serving(listener: socket.socket, host: Host, edited: EditedSettings, token: str | None) -> Iterator[None]:
    def helper(job: str, max_seconds: float) -> HelperProcess:
        return helpers.enter_context(closing(HelperProcess(job, host.settings.log_format, max_seconds)))

    stop, helpers = threading.Event(), ExitStack()
    with _running(application(host, edited, helper, stop.is_set), listener, host.settings, token), helpers:
        try:
            yield
        finally:
            stop.set()


@contextmanager
def serving_health(
    listener: socket.socket, settings: Settings, token: str | None, status: Callable[[], Status]
) -> Iterator[None]:
    """Answers only the health probes, during a start that takes long. The listener stays open afterwards."""
    app = FastAPI(openapi_url=None)
    app.include_router(health.verdicts(status))
    app.add_exception_handler(404, lambda *_: refusal(503, "; ".join(status().problems)))
    with _running(app, listener.dup(), settings, token):
        yield


@contextmanager
def _running(app: FastAPI, listener: socket.socket, settings: Settings, token: str | None) -> Iterator[None]:
    config = uvicorn.Config(
        Gate(app, token, settings),
        log_config=None,
        access_log=False,
        lifespan="off",
        ws="none",
        limit_concurrency=MAX_CONNECTIONS,
        timeout_graceful_shutdown=1,
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join(3)  # seconds; a request that hangs must not hold up the stop
