"""Shows that the sensor is alive while a large journal is migrated, which takes minutes."""

import logging
import math
import socket
import time
from contextlib import ExitStack

from sensor.config.settings import Settings
from sensor.daemon import systemd
from sensor.outputs.status import Status

log = logging.getLogger(__name__)

LOG_SECONDS = 5.0


class MigrationReport:
    def __init__(self, listener: socket.socket | None, settings: Settings, token: str | None) -> None:
        self._listener, self._settings, self._token = listener, settings, token
        self._server = ExitStack()
        self._status = Status(problems=["starting"])
        self._logged_at = -math.inf

    def note(self, done: int, total: int) -> None:
        progress = f"migrating the journal: {done:,} of {total:,} events"
        self._status = Status(problems=[progress if done < total else "starting"])
        if done == total or time.monotonic() - self._logged_at >= LOG_SECONDS:
            log.info("%s", progress)
            self._logged_at = time.monotonic()
        systemd.notify("EXTEND_TIMEOUT_USEC=600000000\nWATCHDOG=1")
        if self._listener:
            from sensor.web.server import serving_health  # a slow import, which most starts need not wait for

            listener, self._listener = self._listener, None
            self._server.enter_context(serving_health(listener, self._settings, self._token, lambda: self._status))

    def close(self) -> None:
        """Leaves the listener to the console."""
        self._listener = None
        self._server.close()
