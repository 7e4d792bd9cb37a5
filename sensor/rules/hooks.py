from collections.abc import Iterable

from sensor.config.alerts import WebhookSettings
from sensor.config.names import among
from sensor.config.rules import RuleSettings


def has_lists(hook: WebhookSettings) -> bool:
    return bool(hook.cameras or hook.zones or hook.actions)


def is_named(webhook: str, rules: Iterable[RuleSettings]) -> bool:
    return any(among(rule.notify, [webhook]) for rule in rules)
