"""Runs the HTTP server in a thread of the main process."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from fastapi import FastAPI

from sensor.status import Host
from sensor.web import health

MAX_CONNECTIONS = 200


def application(host: Host) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.include_router(health.routes(host))
    return app


@contextmanager
def serving(listener: socket.socket, host: Host) -> Iterator[None]:
    config = uvicorn.Config(
        application(host),
        log_config=None,
        access_log=False,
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
        thread.join(3)
