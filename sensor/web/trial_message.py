"""Sends the console's test messages, and has the route that tests a rule's destinations."""

import math
import threading
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from fastapi import APIRouter, HTTPException

from sensor.config.added_destinations import names_in
from sensor.config.names import admits, among
from sensor.config.rules import RuleSettings
from sensor.config.settings import Settings
from sensor.core.errors import InputError
from sensor.outputs.status import Host
from sensor.outputs.trial_message import send_test
from sensor.storage.snapshots import jpeg_of
from sensor.web.rules import rule_in_use
from sensor.web.shapes import fails

MAX_TESTS, WINDOW_SECONDS = 6, 60.0


class Tester:
    """Sends the test messages of all routes, which share one limit."""

    def __init__(self, host: Host) -> None:
        self._host, self._counting = host, threading.Lock()
        self._sent_at: deque[float] = deque(maxlen=MAX_TESTS)

    def send(self, settings: Settings, destinations: list[str], rule: str | None = None) -> list[str | None]:
        """Returns the problem of each destination, or None for one that took the message."""
        self._count()
        camera, jpeg = _view(self._host, settings.rules[rule] if rule else RuleSettings())
        with ThreadPoolExecutor(len(destinations)) as pool:
            return list(pool.map(lambda each: send_test(settings, each, rule, camera, jpeg), destinations))

    def _count(self) -> None:
        with self._counting:
            if len(self._sent_at) == MAX_TESTS and (wait := self._sent_at[0] + WINDOW_SECONDS - time.monotonic()) > 0:
                raise HTTPException(429, f"the limit is {MAX_TESTS} tests a minute; try again in {math.ceil(wait)} s")
            self._sent_at.append(time.monotonic())


@dataclass
class TestResult:
    destination: str
    problem: str | None


@dataclass
class TestResults:
    results: list[TestResult]


def routes(host: Host, tester: Tester) -> APIRouter:
    router = APIRouter()

    @router.post("/rules/{name}/test", responses=fails(429))
    def test_rule(name: str) -> TestResults:
        """Sends a test message to each destination of the rule."""
        settings, rule = host.settings, rule_in_use(host, name)
        if not (names := among(rule.notify, names_in(settings))):
            raise InputError("this rule tells nobody; give it a destination")
        return TestResults(list(map(TestResult, names, tester.send(settings, names, name))))

    return router


def _view(host: Host, rule: RuleSettings) -> tuple[str | None, bytes | None]:
    """Returns one of the rule's cameras and its picture. A camera that does not record gives no picture."""
    cameras = {name: own for name, own in host.settings.cameras.items() if admits(rule.cameras, name)}
    for name, own in cameras.items():
        if own.record and (picture := host.picture(name)) is not None:
            return name, jpeg_of(picture)
    return next(iter(cameras), None), None
