"""Holds alerts back until the assistant has given its opinion. `analyze`, `Watcher` and the daemon all run this."""

import logging
import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass

from msgspec.structs import replace

from sensor.assistant.checker import Checker, Opinion
from sensor.assistant.views import RecentViews, Scope
from sensor.config.assistant import AssistantSettings
from sensor.config.names import admits
from sensor.config.settings import Settings
from sensor.core.events import Alert, AlertEvent, Cleared, Event
from sensor.core.steps import Picture

log = logging.getLogger(__name__)

GATHER_SECONDS = 1.5  # at most, and at most a third of the timeout, for the pictures that follow an alert
STOP_SECONDS = 0.2  # between looks at whether a recording's analysis is to stop
PROBLEM_SECONDS = 3600.0  # for which a failure is reported, if no later answer shows that it is over
NO_PICTURE = "there was no picture to ask about, since the camera shows none or was lost, or the sensor is far behind"


@dataclass
class _Held:
    alert: Alert
    settings: AssistantSettings
    question: str | None
    describe: bool
    views: RecentViews
    scope: Scope
    since: float  # on the monotonic clock
    opinion: Opinion
    check: Future[None] | None = None  # once the assistant is being asked
    cleared: Cleared | None = None  # if its end came while it waited

    @property
    def seconds_left(self) -> float:
        return self.since + self.settings.timeout_seconds - time.monotonic()

    @property
    def has_pictures(self) -> bool:
        """Whether the pictures of its scope have come, or it is no use waiting for more."""
        patience = min(GATHER_SECONDS, self.settings.timeout_seconds / 3)
        return self.views.now >= self.scope.end or time.monotonic() - self.since >= patience


class AssistantStage:
    """Follows the rules, for any number of cameras. One thread at a time may use it.

    Every alert comes out once, and before its `cleared`. The alerts of one rule at one camera keep their order.
    """

    def __init__(self, settings: Settings, on_hold: Callable[[Alert], None] = lambda _: None) -> None:
        """`on_hold` gets each alert that begins to wait, as it would go out without an answer."""
        self._on_hold, self._checker = on_hold, Checker()
        self._views: dict[str, RecentViews] = {}  # for the cameras whose alerts may wait
        self._held: dict[str, _Held] = {}  # by alert, the oldest first
        self._standing: dict[str, Alert] = {}  # those that have come out, for their `cleared`
        self._problem, self._failed_at = "", -math.inf
        self._settings = settings
        self.configure(settings)

    @property
    def is_waiting(self) -> bool:
        return bool(self._held)

    @property
    def problem(self) -> str | None:
        """Says why the last alert that waited got no opinion."""
        return self._problem if time.monotonic() - self._failed_at < PROBLEM_SECONDS else None

    def configure(self, settings: Settings) -> None:
        """Takes new settings. The alerts that wait keep the old ones."""
        if settings.assistant != self._settings.assistant:
            self._failed_at = -math.inf
        for name in [
            name for name in self._views if settings.camera(name).privacy != self._settings.camera(name).privacy
        ]:
            del self._views[name]
        self._settings = settings
        self._is_shown: dict[str, bool] = {}  # by camera
        self._views = {
            name: views for name, views in self._views.items() if name in settings.cameras and self._views_of(name)
        }

    def push(self, event: Event) -> list[Event]:
        """Takes every event in order, `tracks` included, and returns it unless it has to wait."""
        views = self._views_of(event.camera)
        if isinstance(event, Cleared):
            if held := self._held.get(event.alert):
                held.cleared = event
            return [] if held else [self._with_opinion(event)]
        if views and isinstance(event, Alert):
            return [] if self._hold(event, views) else [event]
        if views:
            views.note(event)
        return [event]

    def see(self, camera: str, at: float, picture: Callable[[], Picture | None]) -> None:
        """Takes the picture of a step, after that step's events."""
        if views := self._views_of(camera):
            views.see(at, picture)

    def poll(self) -> list[AlertEvent]:
        """Returns the alerts that have an opinion or have run out of time. It never waits, so call it often."""
        events: list[AlertEvent] = []
        behind = set[tuple[str, str]]()
        for held in list(self._held.values()):
            if held.check is None and held.has_pictures:
                self._ask(held)
            key = held.alert.camera, held.alert.rule
            if held.seconds_left <= 0 or (held.check and held.check.done() and key not in behind):
                events += self._release(held)
            else:
                behind.add(key)
        return events

    def settle(self, stop: threading.Event, at_end: bool = False) -> list[AlertEvent]:
        """Waits for each alert whose pictures have come, or `at_end` for all. It is for a recording, which can wait.

        They are asked about in turn, each with its whole time, so the result does not depend on how many come at once.
        """
        events: list[AlertEvent] = []
        for held in list(self._held.values()):
            if not at_end and held.views.now < held.scope.end:
                break
            while not stop.is_set() and wait([held.check or self._ask(held)], STOP_SECONDS).not_done:
                pass  # each request has its own timeout
            events += self._release(held, stopping=stop.is_set())
        return events

    def flush(self, patient: bool) -> list[AlertEvent]:
        """Returns all that wait, and ends the thread. If `patient`, each first gets the rest of its time."""
        for held, check in [(held, held.check or self._ask(held)) for held in self._held.values() if patient]:
            wait([check], max(0.0, held.seconds_left))
        events = [event for held in list(self._held.values()) for event in self._release(held, stopping=not patient)]
        self.close()
        return events

    def close(self) -> None:
        """Ends the thread, and with it any request. A later alert starts it again."""
        self._checker.close()

    def _describes(self, camera: str) -> bool:
        """A stored description is a record of the picture, so a camera that does not record gets none."""
        return (
            bool(self._settings.assistant and self._settings.assistant.describe)
            and self._settings.camera(camera).stores_pictures
        )

    def _views_of(self, camera: str) -> RecentViews | None:
        if self._settings.assistant is None:
            return None
        if camera not in self._is_shown:
            rules = (
                rule for rule in self._settings.rules.values() if admits(rule.cameras, camera) and not rule.offline
            )
            self._is_shown[camera] = any(rule.ask or self._describes(camera) for rule in rules)
        if self._is_shown[camera] and camera not in self._views:
            self._views[camera] = RecentViews()
        return self._views[camera] if self._is_shown[camera] else None

    def _hold(self, alert: Alert, views: RecentViews) -> bool:
        rule, assistant, describe = (
            self._settings.rules[alert.rule],
            self._settings.assistant,
            self._describes(alert.camera),
        )
        if assistant is None or rule.offline or not (rule.ask or describe):
            return False
        alert = replace(alert, answer="unchecked" if rule.ask else None)
        scope, opinion = views.scope_of(alert, rule), Opinion(alert.answer, problem=NO_PICTURE)
        self._held[alert.alert] = _Held(alert, assistant, rule.ask, describe, views, scope, time.monotonic(), opinion)
        self._on_hold(alert)
        return True

    def _ask(self, held: _Held) -> Future[None]:
        # Without a picture of its subject the answer would be "no", and a true alert would be withheld.
        if shots := held.views.shots(held.scope, held.settings.pictures):
            held.check = self._checker.check(held.settings, held.question, held.describe, shots, held.opinion)
        else:
            held.check = Future()
            held.check.set_result(None)
        return held.check

    def _release(self, held: _Held, stopping: bool = False) -> list[AlertEvent]:
        del self._held[held.alert.alert]
        is_cut_short, opinion = held.check is None or held.check.cancel(), held.opinion
        alert = self._standing[held.alert.alert] = replace(
            held.alert, answer=opinion.answer, description=opinion.description
        )
        lack = "unchecked" if alert.answer == "unchecked" else "without a description"
        problem = "the sensor stopped before the answer came" if stopping and is_cut_short else opinion.problem
        self._report(problem and f"assistant: an alert went out {lack}: {problem}")
        return [alert, self._with_opinion(held.cleared)] if held.cleared else [alert]

    def _with_opinion(self, cleared: Cleared) -> Cleared:
        alert = self._standing.pop(cleared.alert, None)
        return replace(cleared, answer=alert.answer, description=alert.description) if alert else cleared

    def _report(self, problem: str | None) -> None:
        if problem and problem != self.problem:
            log.warning("%s", problem)
        elif self.problem and not problem:
            log.info("the assistant answers again")
        self._problem, self._failed_at = problem or "", time.monotonic() if problem else -math.inf
