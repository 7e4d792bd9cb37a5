"""The output for people: sends a message about each alert whose rule names a `[notify]` destination.

It also sends the daily summary of the counts.
"""

import time
from datetime import date

import msgspec
from msgspec.structs import replace

from sensor.config.names import among
from sensor.config.settings import Settings
from sensor.core.events import Alert, Cleared, Event, EventMap, StatusChange, as_map, from_map
from sensor.outputs import daily_summary, lateness, message_text
from sensor.outputs.apprise_failures import ABOUT_THE_CONTENT
from sensor.outputs.apprise_sender import AppriseSender, MessageContent
from sensor.outputs.destinations import NamedDestination
from sensor.outputs.retry_queue import Failure, RetryQueue
from sensor.outputs.storms import Notification, RuleRate, enqueue

DAILY = "daily summary"  # in place of an event's type


class Notifier(NamedDestination):
    """Reads all that waits in the journal before it sends, so that it can fold a storm of alerts into a summary."""

    kind = "notify"

    @staticmethod
    def addresses(settings: Settings) -> dict[str, str]:
        return {name: own.url.get_secret_value() for name, own in settings.notify.items()}

    def start(self) -> None:
        memory = self.checkpoint.memory
        self._queue = RetryQueue(self.title, self.checkpoint.queue, Notification, self._send_once)
        self._rates = memory["rates"] = msgspec.convert(memory.get("rates", {}), dict[str, RuleRate])  # by rule
        # By camera, the end of the alert that it was offline, if the sensor stopped before the camera came back.
        self._still_offline: dict[str, EventMap] = memory.setdefault("dark", {})
        self._settings = self.newest_settings()
        self._sender = AppriseSender(self._settings.notify[self.name])
        self._current: tuple[Notification, int] | None = None  # what the sender has, and its number of events
        self._shortfall: str | None = None  # what the last message that was sent lacked

    def poll(self) -> bool:
        if (settings := self.newest_settings()) is not self._settings:
            if is_changed := settings.notify[self.name] != self._sender.destination:
                self._sender = AppriseSender(settings.notify[self.name])
            self._settings, self._shortfall = settings, None
            self._queue.note_reload(is_changed)
            for rule in self._rates.keys() - settings.rules.keys():
                del self._rates[rule]
        self.warning = self._queue.warning("message") or self._shortfall
        if self._queue_daily_summary():
            return True
        return self._queue.is_blocked and self._queue.send_next()  # in an outage, later events stay in the journal

    def deliver(self, event: Event) -> bool:
        if isinstance(event, StatusChange) and event.state == "online" and event.camera in self._still_offline:
            ended = from_map(self._still_offline.pop(event.camera) | {"reason": "ended"})
            event = replace(ended, journal=event.journal, seq=event.seq, at_utc=event.at_utc)
        if isinstance(event, Alert | Cleared) and among(event.notify, [self.name]):
            if message_text.is_about_outages(event, self._settings):
                self._still_offline.pop(event.camera, None)
                if isinstance(event, Cleared) and event.reason == "stopped":
                    self._still_offline[event.camera] = as_map(event)
            if isinstance(event, Alert) or self._is_worth_telling(event):
                rate, is_late = self._rates.setdefault(event.rule, RuleRate()), self.lateness.is_late(event)
                enqueue(self._queue.items, rate, event, time.monotonic(), is_late)
        return False  # the queue is saved with the position, so until then a crash only has the event read again

    def send_queued(self) -> bool:
        return self._queue.send_next()

    def _queue_daily_summary(self) -> bool:
        """Returns True if the checkpoint has changed. It has both the day and the queue, so none goes twice."""
        memory, time_of_day = self.checkpoint.memory, self._sender.destination.daily_summary
        if time_of_day is None:
            return memory.pop("summed_up", None) is not None
        due, last = daily_summary.last_due(time_of_day, self._settings.timezone), memory.get("summed_up")
        days = (due - date.fromisoformat(last)).days if last else None
        if days in (0, -1):  # the time was moved to later in the day; anything earlier was a wrong clock
            return False
        if days and days > 0:
            content = daily_summary.summary(due, time_of_day, self._settings)
            self._queue.items.append(Notification({"type": DAILY, "rule": None, "seq": 0, "content": content}))
        memory["summed_up"] = due.isoformat()
        return True

    def _is_worth_telling(self, end: Cleared) -> bool:
        if message_text.is_about_outages(end, self._settings):
            return end.reason == "ended"
        # Only someone who waits for an all-clear needs to hear that none will come.
        return self._sender.destination.all_clear and end.reason in ("ended", *message_text.UNKNOWN_ENDS)

    def _send_once(self, message: Notification) -> Failure | None:
        """Sends one message. It does without its picture, or without some recipients, rather than not at all."""
        if self._current != (message, message.events):
            self._current = message, message.events
            self._sender.begin_message()
        if message.event["type"] == DAILY:
            content = MessageContent(*message.event["content"])
        else:
            content = message_text.content_of(message, self._settings, self._is_late(message))
        failure, shortfall = self._sender.send(content), None
        if failure and content.jpeg and (message.has_no_try_left(failure) or failure.status in ABOUT_THE_CONTENT):
            shortfall = f"the last message went without its picture, since {failure.problem}"
            failure = self._sender.send(content._replace(jpeg=None))
        if failure and self._sender.has_reached_some and message.has_no_try_left(failure):
            shortfall = f"the last message did not reach everyone, since {failure.problem}"
            failure = None
        if failure is None:
            self._shortfall = shortfall
        return failure

    def _is_late(self, message: Notification) -> bool:
        """A summary that goes out when it was planned to is not late, although its events have waited."""
        was_planned = message.held and message.events > 1 and not message.tries
        is_on_time = was_planned and time.monotonic() - message.due < lateness.LATE_SECONDS
        return self.lateness.is_late(message.latest()) and not is_on_time
