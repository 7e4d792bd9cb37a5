"""Rules that were made, changed or removed in the console. Each is an edit of its own."""

import hashlib
from collections.abc import Callable, Iterable

from sensor.config.names import plain
from sensor.config.rules import MAX_RULES, RuleName, RuleSettings
from sensor.config.settings import Settings
from sensor.core.errors import InputError
from sensor.core.validation import Section

FindFault = Callable[[RuleSettings, Settings], str | None]


class RuleEdit(Section):
    rule: RuleName
    value: RuleSettings | None  # None removes the file's
    replaced: RuleSettings | None  # what the file and the environment said at the time

    def __str__(self) -> str:
        return f"rule {self.rule}"

    def is_outdated(self, loaded: Settings) -> bool:
        return loaded.rules.get(self.rule) != self.replaced


def revision(rule: RuleSettings) -> str:
    """Tells whether a rule is still the one that somebody began to edit."""
    return hashlib.sha256(rule.model_dump_json(exclude_defaults=True).encode()).hexdigest()[:16]


def edited_rules(loaded: Settings, edits: Iterable[RuleEdit]) -> dict[str, RuleSettings]:
    """Those that are set aside too."""
    rules = loaded.rules | {edit.rule: edit.value for edit in edits}
    return {name: rule for name, rule in rules.items() if rule}


def orphans(settings: Settings, edits: Iterable[RuleEdit], find_fault: FindFault) -> dict[str, str]:
    """The console's rules that name what the settings no longer have, each with the cause."""
    return {edit.rule: fault for edit in edits if edit.value and (fault := find_fault(edit.value, settings))}


def check_room_for(name: str, rules: dict[str, RuleSettings]) -> None:
    if twin := next((other for other in rules if plain(other) == plain(name)), None):
        raise InputError(f"not saved: there is a rule named '{twin}' already; choose another name")
    if len(rules) >= MAX_RULES:
        raise InputError(f"not saved: the limit is {MAX_RULES} rules; remove one")
