"""Calls a receiver for the events that a rule chooses, and decides what follows when it fails."""

import time
from contextlib import AbstractContextManager
from functools import partial
from http import HTTPStatus

from sensor.config.alerts import WebhookSettings
from sensor.config.names import among
from sensor.config.settings import Settings
from sensor.core.events import AlertEvent, Event, as_map, from_map
from sensor.outputs import links, receiver
from sensor.outputs.follower import Destination, Unreachable
from sensor.outputs.present import Present
from sensor.outputs.roster import Entry, delivering
from sensor.outputs.set_aside import SetAside
from sensor.outputs.status import Host
from sensor.rules import hooks

# Answers that may be about the one event, with the tries that it gets before later alerts go ahead. None is silence.
TRIES_IN_TURN = {400: 5, 409: 5, 413: 5, 422: 5, 500: 5, None: 2}
GONE = "the receiver answered 410, so it is no longer called; correct the url and reload, or remove the webhook"
NO_RULE = "no rule in use names it any more, so it gets nothing; name it in a rule, list its cameras, or remove it"


def calling(host: Host) -> AbstractContextManager[None]:
    def addresses(settings: Settings) -> dict[str, str]:
        return {name: hook.url.get_secret_value() for name, hook in settings.webhooks.items()}

    return delivering(host, "webhook", addresses, partial(Webhook, host))


class Webhook(Destination):
    def __init__(self, host: Host, present: Present, entry: Entry) -> None:
        self._host, self._present, self._entry, self._name = host, present, entry, entry.name
        self._fired: hooks.Fired = entry.memory.setdefault("fired", {})
        self._aside = SetAside(f"webhook {entry.name}", entry.memory)
        entry.memory.setdefault("for_rules", False)
        self._settings: Settings | None = None
        self._hook: WebhookSettings | None = None
        self._mistake: str | None = None  # in the settings
        self._tries = 0
        self._dealt_with: set[str] = set()  # the alerts of the event in hand that need no further try
        self._gone = False
        self._quiet_until, self._quiet_reason = 0.0, ""

    def tend(self) -> bool:
        settings, was_for_rules = self._entry.settings(), self._entry.memory["for_rules"]
        if settings is not self._settings:
            if (hook := settings.webhooks[self._name]) != self._hook:
                self._quiet_until = 0.0
            self._settings, self._hook, self._gone = settings, hook, False
            is_named = hooks.is_named(self._name, settings.rules.values())
            self._entry.memory["for_rules"] |= is_named or hooks.is_named(self._name, self._host.unused_rules())
            self._mistake = hooks.unknown_name(hook, settings) if is_named or self._chooses(hook) else NO_RULE
            self._aside.begin_anew()
        self.warning = self._aside.warning() or self._mistake
        self._keep_away()
        return bool(self._entry.memory["for_rules"] != was_for_rules)

    def holds_events(self) -> bool:
        return bool(self._aside)

    def deliver(self, event: Event) -> bool:
        if self._entry.settings() is not self._settings:
            self.tend()
        hook = self._entry.settings().webhooks[self._name]
        if isinstance(event, AlertEvent) and among(event.notify, [self._name]):
            self._entry.memory["for_rules"] = True
            if self._aside.holds_back(as_map(event)):
                self._aside.add_behind(event)
            else:
                self._send_in_turn(hook, event)
            return True
        for alert in hooks.alerts_in(event) if self._chooses(hook) else ():
            if hooks.identifier(alert) not in self._dealt_with and hooks.fires(hook, alert, self._fired):
                self._send_in_turn(hook, alert)
                self._dealt_with.add(hooks.identifier(alert))
        sent, self._dealt_with = bool(self._dealt_with), set()
        return sent

    def use_lull(self) -> bool:
        hook, entry = self._entry.settings().webhooks[self._name], self._aside.next_due()
        if entry is None:
            return False
        event = from_map(entry["event"])
        if problem := self._post(hook, event).problem:
            self._aside.failed(entry, problem)
        else:
            hooks.note_late_firing(event, self._fired)
        return True

    def _chooses(self, hook: WebhookSettings) -> bool:
        """With no lists it takes every action, unless a rule has ever named it: it may be that rule's siren."""
        return hooks.has_lists(hook) or not self._entry.memory["for_rules"]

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
