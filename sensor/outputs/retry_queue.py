"""Decides what follows when a webhook request or a message fails. A protocol only says how to send once.

- An outage, which any other delivery would meet too, is retried without end, and later deliveries wait.
- Any other failure may be caused by the delivery itself. After a few tries it is *set aside*: later ones go ahead,
  and it is retried at growing intervals.
- A delivery is given up only if it is *at fault*, which means that it failed again after another one had succeeded.

The short waits between the first tries are the follower's back-off, which `Unreachable` sets off.
"""

import logging
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec

from sensor.core.events import EventMap
from sensor.outputs.follower import Unreachable

log = logging.getLogger(__name__)

FIRST_TRIES = 5  # before a delivery is set aside
FIRST_TRIES_UNANSWERED = 2  # the same if there is no answer, since each try then takes a whole timeout
FIRST_PAUSE_SECONDS, LAST_PAUSE_SECONDS = 30.0, 6 * 3600.0  # between retries, doubling
MAX_RETRIES = 20  # about three days
MAX_SET_ASIDE = 1000
# While nothing gets through, the oldest few are retried at least this often, so that a recovery is soon noticed.
PROBES, PROBE_SECONDS = 10, 240.0


class Failure(NamedTuple):
    """Why one try failed."""

    problem: str  # for the log and /healthz, so it holds no secret
    status: int | None = None  # of HTTP or SMTP; None if there was no answer
    is_outage: bool = False  # any other delivery would fail too
    wait_seconds: float = 0.0  # for which the destination wants no request; infinite means until a reload


@dataclass(eq=False)
class Delivery:
    """One request or message, with the state of its retries. Its fields are stored in the checkpoint."""

    event: EventMap
    tries: int = 0  # that failed, not counting outages
    due: float = 0.0  # on the monotonic clock
    overtaken: bool = False  # another delivery has succeeded since this one was set aside
    at_fault: bool = False

    @property
    def is_set_aside(self) -> bool:
        return self.tries >= FIRST_TRIES

    def has_no_try_left(self, failure: Failure) -> bool:
        """Says whether this failure, which is not counted yet, sets it aside or finds it set aside already."""
        allowed = FIRST_TRIES_UNANSWERED if failure.status is None else FIRST_TRIES
        return not failure.is_outage and self.tries + 1 >= allowed

    def ended_alert(self) -> str | None:
        """Returns the id of the alert whose end it reports, and which it must therefore not overtake."""
        return self.event["alert"] if self.event["type"] == "cleared" else None


D = TypeVar("D", bound=Delivery)


class RetryQueue(Generic[D]):
    """The deliveries that wait for one destination, oldest first. Only its follower's thread may use it."""

    def __init__(self, name: str, stored: list[Any], kind: type[D], send_once: Callable[[D], Failure | None]) -> None:
        """`stored` is the checkpoint's list. It is changed in place, and so is saved with the position."""
        self._name, self._send_once = name, send_once
        stored[:] = [msgspec.convert(each, kind) for each in stored]
        self.items: list[D] = stored
        for delivery in self.items:
            delivery.due = 0.0  # it was a time on the clock of an earlier run
        self._problem = "the destination did not take them"
        self._wait_until = 0.0
        self._given_up = 0
        self.is_blocked = False  # the last `send_next` raised Unreachable for a delivery that is not set aside

    def warning(self, noun: str) -> str | None:
        """Returns the text for /healthz, in which each delivery is called a `noun`."""
        if self._given_up:
            return f"gave up on {self._given_up} {noun}(s), which the log names; check the destination, and reload"
        count = len(self._set_aside())
        return f"{count} {noun}(s) wait for another try: {self._problem}" if count else None

    def note_reload(self, destination_changed: bool) -> None:
        """Makes all that is set aside due at once. A Retry-After still holds for an unchanged destination."""
        self._given_up = 0
        for delivery in self._set_aside():
            delivery.due = 0.0
        if destination_changed or self._wait_until == math.inf:
            self._wait_until = 0.0

    def send_next(self) -> bool:
        """Tries one delivery that is due, a new one before one that is set aside. Returns False if none is due."""
        now, waiting = time.monotonic(), self._waiting_alerts()
        due = (each for each in self.items if each.due <= now and each.ended_alert() not in waiting)
        if delivery := min(due, key=lambda each: each.is_set_aside, default=None):
            self.is_blocked = not delivery.is_set_aside
            self.send(delivery)
        self.is_blocked = False
        return delivery is not None

    def send(self, delivery: D) -> None:
        """Tries a delivery once, whether or not it is in the queue. Afterwards it is either done or in the queue.

        Raises Unreachable if it is to be tried again before any later one.
        """
        if delivery.ended_alert() in self._waiting_alerts():
            self._keep(delivery)
            return
        self._obey_wait()
        if (failure := self._send_once(delivery)) is None:
            self.discard(lambda other: other is delivery)
            for other in self._set_aside():
                if not other.at_fault:
                    other.overtaken, other.due = True, 0.0
            return
        self._problem, self._wait_until = failure.problem, time.monotonic() + failure.wait_seconds
        if failure.is_outage:
            self._obey_wait()
            raise Unreachable(failure.problem)
        if not delivery.has_no_try_left(failure):
            delivery.tries += 1
            raise Unreachable(failure.problem)
        self._postpone(delivery)

    def discard(self, is_settled: Callable[[D], bool]) -> None:
        self.items[:] = [delivery for delivery in self.items if not is_settled(delivery)]

    def _postpone(self, delivery: D) -> None:
        if not delivery.is_set_aside:
            self._make_room()
            self._keep(delivery)
            seq = delivery.event["seq"]
            log.warning("%s: event %d is set aside, and will be tried again: %s", self._name, seq, self._problem)
        delivery.tries = max(delivery.tries + 1, FIRST_TRIES)
        delivery.at_fault |= delivery.overtaken
        retries = min(delivery.tries - FIRST_TRIES, MAX_RETRIES)
        is_probe = not delivery.at_fault and delivery in self.items[:PROBES]
        longest = PROBE_SECONDS if is_probe else LAST_PAUSE_SECONDS
        delivery.due = time.monotonic() + min(FIRST_PAUSE_SECONDS * 2**retries, longest)
        if delivery.at_fault and retries == MAX_RETRIES:
            self._give_up(delivery)

    def _make_room(self) -> None:
        """If too many are set aside, gives up the oldest that is at fault. If none is, the new one has to wait."""
        if len(set_aside := self._set_aside()) >= MAX_SET_ASIDE:
            if (oldest := next((delivery for delivery in set_aside if delivery.at_fault), None)) is None:
                raise Unreachable(self._problem)
            self._give_up(oldest)

    def _give_up(self, delivery: D) -> None:
        log.error("%s: gave up on event %d: %s", self._name, delivery.event["seq"], self._problem)
        self._given_up += 1
        self.items.remove(delivery)

    def _keep(self, delivery: D) -> None:
        if delivery not in self.items:
            self.items.append(delivery)

    def _waiting_alerts(self) -> set[str]:
        """Returns the alerts whose ends must wait, or the destination would be left with an alert that never ends."""
        return {delivery.event["alert"] for delivery in self.items if delivery.event["type"] == "alert"}

    def _obey_wait(self) -> None:
        if (seconds := self._wait_until - time.monotonic()) > 0:
            raise Unreachable(self._problem, seconds if seconds < math.inf else None)

    def _set_aside(self) -> list[D]:
        return [delivery for delivery in self.items if delivery.is_set_aside]
