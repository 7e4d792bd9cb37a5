"""Calls a receiver for the events that a rule chooses, and decides what follows when it fails."""

import time
from contextlib import AbstractContextManager
from http import HTTPStatus
from typing import Any

from sensor.config.alerts import WebhookSettings
from sensor.config.names import among
from sensor.config.settings import Settings
from sensor.core.events import AlertEvent, Event, as_map, from_map
from sensor.outputs import links, receiver
from sensor.outputs.follower import Destination, Unreachable
from sensor.outputs.present import Present
from sensor.outputs.roster import delivering
from sensor.outputs.set_aside import SetAside
from sensor.outputs.status import Host
from sensor.rules import hooks

# Answers that may be about the one event, with the tries that it gets before later alerts go ahead. None is silence.
TRIES_IN_TURN = {400: 5, 409: 5, 413: 5, 422: 5, 500: 5, None: 2}
GONE = "the receiver answered 410, so it is no longer called; correct the url and reload, or remove the webhook"


def calling(host: Host) -> AbstractContextManager[None]:
    return delivering(host, "webhook", lambda settings: settings.webhooks, Webhook)


class Webhook(Destination):
    def __init__(self, host: Host, present: Present, name: str, memory: dict[str, Any]) -> None:
        self._host, self._present, self._name = host, present, name
        self._fired: hooks.Fired = memory.setdefault("fired", {})
        self._aside = SetAside(f"webhook {name}", memory)
        self._settings: Settings | None = None
        self._hook: WebhookSettings | None = None
        self._misspelt: str | None = None
        self._tries = 0
        self._dealt_with: set[str] = set()  # the alerts of the event in hand that need no further try
        self._gone = False
        self._quiet_until, self._quiet_reason = 0.0, ""

    def tend(self) -> None:
        settings = self._host.settings
        if settings is not self._settings and (hook := settings.webhooks.get(self._name)):
            if hook != self._hook:
                self._quiet_until = 0.0
            self._settings, self._hook, self._gone = settings, hook, False
            self._misspelt = hooks.unknown_name(hook, settings)
            self._aside.begin_anew()
        self.warning = self._aside.warning() or self._misspelt
        self._keep_away()

    def deliver(self, event: Event) -> bool:
        settings = self._host.settings
        hook = settings.webhooks.get(self._name)
        if hook and isinstance(event, AlertEvent) and among(event.notify, [self._name]):
            if self._aside.holds_back(as_map(event)):
                self._aside.add_behind(event)
            else:
                self._send_in_turn(hook, event)
            return True
        for alert in hooks.alerts_in(event) if hook and hooks.chooses_for_itself(self._name, settings) else ():
            if hook and hooks.identifier(alert) not in self._dealt_with and hooks.fires(hook, alert, self._fired):
                self._send_in_turn(hook, alert)
                self._dealt_with.add(hooks.identifier(alert))
        sent, self._dealt_with = bool(self._dealt_with), set()
        return sent

    def use_lull(self) -> bool:
        hook, entry = self._host.settings.webhooks.get(self._name), self._aside.next_due()
        if hook is None or entry is None:
            return False
        event = from_map(entry["event"])
        if problem := self._post(hook, event).problem:
            self._aside.failed(entry, problem)
        else:
            hooks.note_late_firing(event, self._fired)
        return True

    def _send_in_turn(self, hook: WebhookSettings, alert: Event) -> None:
        """Raises Unreachable until it is taken or set aside."""
        answer = self._post(hook, alert)
        if answer.problem is None:
            hooks.note_firing(hook, alert, self._fired)
        else:
            self._tries += 1
            if self._tries < TRIES_IN_TURN[answer.status] or not self._aside.add(alert, answer.problem):
                raise Unreachable(answer.problem)
        self._tries = 0

    def _post(self, hook: WebhookSettings, event: Event) -> receiver.Answer:
        """Raises Unreachable for trouble that any other event would meet too."""
        self._keep_away()
        content = as_map(self._present.marked(event))
        if isinstance(event, AlertEvent) and (picture := links.to_picture(self._host.settings, event.alert)):
            content["picture"] = picture
        answer = receiver.post(hook, hooks.identifier(event), content)
        if answer.problem is None:
            self._aside.remove(lambda other: other == event or hooks.repeats(hook, other, event))
            self._aside.receiver_works()
            return answer
        self._gone = answer.status == HTTPStatus.GONE
        self._quiet_until = time.monotonic() + answer.retry_after
        self._quiet_reason = f"the receiver answered {answer.status}, and asked to wait {answer.retry_after:.0f} s"
        if answer.status not in TRIES_IN_TURN:
            self._keep_away()
            raise Unreachable(answer.problem)
        return answer

    def _keep_away(self) -> None:
        if self._gone:
            raise Unreachable(GONE)
        if (seconds := self._quiet_until - time.monotonic()) > 0:
            raise Unreachable(self._quiet_reason, seconds)
