"""Filters named actions by a webhook's own `cameras`, `zones` and `actions`, and leaves out repeats.

It raises no alerts. Those come from the rules, and reach a webhook unfiltered.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from msgspec.structs import replace

from sensor.config.alerts import WebhookSettings
from sensor.config.names import admits, among, first_unknown
from sensor.config.rules import RuleSettings
from sensor.config.settings import Settings
from sensor.core.events import Event, Labeled, ScoredPhrase, Updated, actions_of


@dataclass
class ActionFilter:
    hook: WebhookSettings
    sent_at: dict[str, float]  # the `at_utc` of the last event that was delivered, by episode and action

    def select(self, event: Event) -> list[Event]:
        """Returns a copy of the event for each of its phrases that the lists admit and that is not cooling down."""
        hook = self.hook
        if not isinstance(event, Updated | Labeled):
            return []
        if not (admits(hook.cameras, event.camera) and admits(hook.zones, *event.zones or ())):
            return []
        copies = [_about(event, phrase) for phrase in actions_of(event) if admits(hook.actions, phrase)]
        return [copy for copy in copies if not self._is_near(copy, self.sent_at.get(_key(copy)))]

    def start_cooldown(self, event: Event, is_overdue: bool = False) -> None:
        """Notes that an event was delivered. One that went out after later ones leaves their cool-downs alone."""
        if not isinstance(event, Updated | Labeled) or (is_overdue and _key(event) in self.sent_at):
            return
        # Only time forgets an episode, since its last `labeled` comes after its `idle`.
        for key, at_utc in list(self.sent_at.items()):
            if not (is_overdue or self._is_near(event, at_utc)):
                del self.sent_at[key]
        self.sent_at[_key(event)] = event.at_utc

    def is_repeat(self, event: Event, delivered: Event) -> bool:
        """Says whether an event falls into the cool-down of one that was delivered."""
        if not (isinstance(event, Updated | Labeled) and isinstance(delivered, Updated | Labeled)):
            return False
        return _key(event) == _key(delivered) and self._is_near(event, delivered.at_utc)

    def _is_near(self, event: Event, at_utc: float | None) -> bool:
        # By the events' own times, so that a backlog gives the requests that would have been sent live.
        return at_utc is not None and abs(event.at_utc - at_utc) < self.hook.cooldown_seconds


def webhook_id(event: Event) -> str:
    """Returns an id that stays the same in a retry, and differs between the copies of one event."""
    place = actions_of(event).index(event.action) if isinstance(event, Updated | Labeled) and event.action else 0
    return f"{event.journal}-{event.seq}" + (f"-{place}" if place else "")


def has_lists(hook: WebhookSettings) -> bool:
    return bool(hook.cameras or hook.zones or hook.actions)


def is_named(webhook: str, rules: Iterable[RuleSettings]) -> bool:
    return any(among(rule.notify, [webhook]) for rule in rules)


def unknown_name(hook: WebhookSettings, settings: Settings) -> str | None:
    """Returns a warning if its lists have a name that nothing has, since a typo would keep it silent for ever."""
    cameras = [name for name in settings.cameras if admits(hook.cameras, name)]
    known = (
        ("camera", hook.cameras, cameras),
        ("zone", hook.zones, [zone for name in cameras for zone in settings.camera(name).zones]),
        ("action", hook.actions, [p.name for name in cameras for p in settings.phrases(name)]),
    )
    for kind, wanted, names in known:
        if unknown := first_unknown(wanted, names):
            return f"it waits for the {kind} '{unknown}', which is not being watched; add it, or correct the rule"
    return None


def _about(event: Updated | Labeled, phrase: str) -> Updated | Labeled:
    """Returns the event with this phrase as its `action`, and with that phrase's `box`."""
    if phrase == event.action:
        return event
    best = next(action for action in event.actions or () if action.name == phrase)
    labels = event.labels
    if all(label.name != phrase for label in labels):  # receivers look its score up there
        labels = [*labels[:-1], ScoredPhrase(phrase, best.score)]
    return replace(event, action=phrase, box=best.box, labels=labels)


def _key(event: Updated | Labeled) -> str:
    return f"{event.episode} {event.action}"
