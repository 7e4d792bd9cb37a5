"""A wait is how far a rule about absence or a state has come towards its `for_seconds`."""

from msgspec import Struct

from sensor.config.rule_edits import revision
from sensor.config.rules import RuleSettings

KEPT_SECONDS = 900.0  # a wait outlasts a break of this length, or of its rule's `for_seconds` if that is longer


class Wait(Struct, frozen=True):
    """Its times are Unix times, or stream times in a recording that has no time of day."""

    condition: str  # as `condition_of` gives it
    start: float
    seconds: float  # in which the camera showed that the condition held
    until: float

    def goes_on(self, rule: RuleSettings, now: float) -> bool:
        return self.condition == condition_of(rule) and abs(now - self.until) < max(rule.for_seconds, KEPT_SECONDS)


def condition_of(rule: RuleSettings) -> str:
    return revision(rule.condition())
