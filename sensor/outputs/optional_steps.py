"""Gives up on extras that the broker forbids, such as discovery or pictures, so that they hold up no event."""

from collections import Counter
from collections.abc import Callable

from sensor.outputs.follower import Forbidden, Unreachable

MAX_HANG_UPS = 3  # in a row at one step; some brokers have no other way to refuse


class OptionalSteps:
    def __init__(self) -> None:
        self._failures: Counter[str] = Counter()
        self.warning: str | None = None

    def attempt(self, name: str, step: Callable[[], None], setting: str | None) -> bool:
        """Runs the step, or returns False if it has been given up. Then `warning` names its `setting`, if it has one.

        Some brokers hang up on a refusal, so a failure is raised, and the next connection leaves the step out.
        """
        if self._failures[name] >= MAX_HANG_UPS:
            return False
        try:
            step()
        except Unreachable as error:
            self._failures[name] += MAX_HANG_UPS if isinstance(error, Forbidden) else 1
            if setting and self._failures[name] >= MAX_HANG_UPS:
                cause = error if isinstance(error, Forbidden) else f"the broker hangs up on {name}; allow it"
                self.warning = f"{cause} and reload, or set {setting} = false"
            raise
        del self._failures[name]
        return True
