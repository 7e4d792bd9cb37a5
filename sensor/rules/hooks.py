"""A webhook's own rule: which proposals its `cameras`, `zones` and `actions` choose, and how often."""

from collections.abc import Iterable

from msgspec.structs import replace

from sensor.config.alerts import WebhookSettings
from sensor.config.names import admits, among, first_unknown
from sensor.config.rules import RuleSettings
from sensor.config.settings import Settings
from sensor.core.events import Event, Labeled, ScoredPhrase, Updated, actions_of

Fired = dict[str, float]  # `at_utc` of the last alert, by episode and action


def has_lists(hook: WebhookSettings) -> bool:
    return bool(hook.cameras or hook.zones or hook.actions)


def is_named(webhook: str, rules: Iterable[RuleSettings]) -> bool:
    return any(among(rule.notify, [webhook]) for rule in rules)


def alerts_in(event: Event) -> list[Event]:
    """The event once for each phrase that it names, with that one's `action` and `box`. So none silences another."""
    if not isinstance(event, Updated | Labeled):
        return []
    return [event if phrase == event.action else _about(event, phrase) for phrase in actions_of(event)]


def identifier(alert: Event) -> str:
    place = actions_of(alert).index(alert.action) if isinstance(alert, Updated | Labeled) and alert.action else 0
    return f"{alert.journal}-{alert.seq}" + (f"-{place}" if place else "")


def fires(rule: WebhookSettings, event: Event, fired: Fired) -> bool:
    if not isinstance(event, Updated | Labeled) or not event.action:
        return False
    facts = (rule.cameras, [event.camera]), (rule.zones, event.zones or []), (rule.actions, [event.action])
    chosen = all(admits(wanted, *names) for wanted, names in facts)
    return chosen and not (_key(event) in fired and _cooling(rule, event, fired[_key(event)]))


def note_firing(rule: WebhookSettings, event: Event, fired: Fired) -> None:
    """Only time forgets an episode, since its last `labeled` comes after its `idle`."""
    for key in [key for key, at_utc in fired.items() if not _cooling(rule, event, at_utc)]:
        del fired[key]
    if isinstance(event, Updated | Labeled):
        fired[_key(event)] = event.at_utc


def note_late_firing(event: Event, fired: Fired) -> None:
    """For one that went out after later ones, whose cool-downs it must leave alone."""
    if isinstance(event, Updated | Labeled):
        fired.setdefault(_key(event), event.at_utc)


def repeats(rule: WebhookSettings, event: Event, sent: Event) -> bool:
    if not isinstance(event, Updated | Labeled) or not isinstance(sent, Updated | Labeled):
        return False
    return _key(event) == _key(sent) and _cooling(rule, event, sent.at_utc)


def unknown_name(rule: WebhookSettings, settings: Settings) -> str | None:
    """A misspelt name would keep a rule silent for ever."""
    cameras = [name for name in settings.cameras if admits(rule.cameras, name)]
    known = (
        ("camera", rule.cameras, cameras),
        ("zone", rule.zones, [zone for name in cameras for zone in settings.camera(name).zones]),
        ("action", rule.actions, [p.name for name in cameras for p in settings.phrases(name)]),
    )
    for kind, wanted, names in known:
        if unknown := first_unknown(wanted, names):
            return f"it waits for the {kind} '{unknown}', which is not being watched; add it, or correct the rule"
    return None


def _about(event: Updated | Labeled, phrase: str) -> Event:
    best = next(action for action in event.actions or () if action.name == phrase)
    labels = event.labels
    if all(label.name != phrase for label in labels):  # receivers look its score up there
        labels = [*labels[:-1], ScoredPhrase(phrase, best.score)]
    return replace(event, action=phrase, box=best.box, labels=labels)


def _key(event: Updated | Labeled) -> str:
    return f"{event.episode} {event.action}"


def _cooling(rule: WebhookSettings, event: Event, fired_at: float) -> bool:
    # By the events' own times, so that a backlog gives the alerts that would have been sent live.
    return abs(event.at_utc - fired_at) < rule.cooldown_seconds
