"""The webhook output: posts the alerts of the rules that name a webhook, and the actions that its own lists choose."""

from sensor.config.destination_form import AlertsWebhook
from sensor.config.names import among
from sensor.config.settings import Settings
from sensor.core.events import AlertEvent, Event, as_map, from_map
from sensor.outputs import links, webhook_sender
from sensor.outputs.destinations import NamedDestination
from sensor.outputs.retry_queue import Delivery, Failure, RetryQueue
from sensor.outputs.webhook_filter import ActionFilter, has_lists, is_named, unknown_name, webhook_id

NO_RULE = "no rule in use names it any more, so it gets nothing; name it in a rule, list its cameras, or remove it"


class Webhook(NamedDestination):
    """Posts each event before it reads the next, so a backlog stays in the journal. Only failures are queued."""

    kind = "webhook"

    @staticmethod
    def addresses(settings: Settings) -> dict[str, str]:
        return {name: hook.url.get_secret_value() for name, hook in settings.webhooks.items()}

    def start(self) -> None:
        self._memory = self.checkpoint.memory
        self._queue = RetryQueue(self.title, self.checkpoint.queue, Delivery, self._send_once)
        self._filter = ActionFilter(self.newest_settings().webhooks[self.name], self._memory.setdefault("fired", {}))
        self._memory.setdefault("for_rules", False)  # whether a rule has ever named it
        self._settings: Settings | None = None
        self._mistake: str | None = None  # in the settings
        self._current: tuple[str, int] | None = None  # the journal and seq of the event that is being delivered
        self._unsent: list[Delivery] = []  # the requests that are left of that event

    def poll(self) -> bool:
        settings = self.newest_settings()
        if is_new := settings is not self._settings:
            hook = settings.webhooks[self.name]
            self._queue.note_reload(hook != self._filter.hook)
            self._settings, self._filter.hook, self._current = settings, hook, None
            has_rule = is_named(self.name, settings.rules.values())
            self._memory["for_rules"] |= has_rule or is_named(self.name, self.host.unused_rules())
            is_meant = has_rule or self._takes_actions() or isinstance(hook, AlertsWebhook)
            self._mistake = unknown_name(hook, settings) if is_meant else NO_RULE
        self.warning = self._queue.warning("alert") or self._mistake
        return is_new

    def deliver(self, event: Event) -> bool:
        self.poll()  # the settings may have changed since this page of the journal was begun
        if self._current != (event.journal, event.seq):
            self._current = event.journal, event.seq
            self._unsent = [Delivery(as_map(each)) for each in self._requests_for(event)]
        is_wanted = bool(self._unsent)
        while self._unsent:
            self._queue.send(self._unsent[0])
            del self._unsent[0]
        return is_wanted

    def send_queued(self) -> bool:
        return self._queue.send_next()

    def _requests_for(self, event: Event) -> list[Event]:
        if isinstance(event, AlertEvent) and among(event.notify, [self.name]):
            self._memory["for_rules"] = True
            return [event]
        return self._filter.select(event) if self._takes_actions() else []

    def _takes_actions(self) -> bool:
        """A webhook without lists takes every action, unless a rule has ever named it: it may be that rule's siren."""
        hook = self._filter.hook
        return has_lists(hook) or not (self._memory["for_rules"] or isinstance(hook, AlertsWebhook))

    def _send_once(self, delivery: Delivery) -> Failure | None:
        event, hook = from_map(delivery.event), self._filter.hook
        content = as_map(self.lateness.marked(event))
        if isinstance(event, AlertEvent) and (picture := links.to_picture(self.host.settings, event.alert, hook)):
            content["picture"] = picture
        failure = webhook_sender.post(hook, webhook_id(event), content)
        if failure is None:
            self._filter.start_cooldown(event, delivery.is_set_aside)
            self._queue.discard(lambda other: self._filter.is_repeat(from_map(other.event), event))
        return failure
