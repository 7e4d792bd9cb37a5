"""Sends a test message to the destinations of a rule."""

import math
import threading
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from fastapi import APIRouter, HTTPException

from sensor.config.names import admits, among
from sensor.config.rules import RuleSettings
from sensor.core.errors import InputError
from sensor.outputs.status import Host
from sensor.outputs.trial_message import send_test
from sensor.storage.snapshots import jpeg_of
from sensor.web.rules import rule_in_use

MAX_TESTS, WINDOW_SECONDS = 6, 60.0


def routes(host: Host) -> APIRouter:
    router, counting = APIRouter(), threading.Lock()
    sent_at: deque[float] = deque(maxlen=MAX_TESTS)

    def count() -> None:
        with counting:
            if len(sent_at) == MAX_TESTS and (wait := sent_at[0] + WINDOW_SECONDS - time.monotonic()) > 0:
                raise HTTPException(429, f"the limit is {MAX_TESTS} tests a minute; try again in {math.ceil(wait)} s")
            sent_at.append(time.monotonic())

    @router.post("/rules/{name}/test")
    def test(name: str) -> dict[str, Any]:
        rule, settings = rule_in_use(host, name), host.settings
        names = among(rule.notify, settings.notify | settings.webhooks)
        if not names:
            raise InputError("this rule tells nobody; give it a destination")
        count()
        camera, jpeg = _view(host, rule)
        with ThreadPoolExecutor(len(names)) as pool:
            problems = pool.map(lambda each: send_test(settings, each, name, camera, jpeg), names)
        return {"results": [{"destination": each, "problem": why} for each, why in zip(names, problems, strict=True)]}

    return router


def _view(host: Host, rule: RuleSettings) -> tuple[str | None, bytes | None]:
    """Returns one of the rule's cameras and its picture. A camera that does not record gives no picture."""
    cameras = {name: own for name, own in host.settings.cameras.items() if admits(rule.cameras, name)}
    for name, own in cameras.items():
        if own.record and (picture := host.picture(name)) is not None:
            return name, jpeg_of(picture)
    return next(iter(cameras), None), None
