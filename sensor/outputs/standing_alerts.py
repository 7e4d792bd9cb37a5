"""Which alerts stand now, as the events of this run tell it."""

from sensor.core.events import Alert, AlertEvent, Cleared

# A stream can break and resume without its camera counting as offline. Whoever was there must then be found again.
UNSURE_SECONDS = 10.0


class StandingAlerts:
    """Times are of any clock that does not jump."""

    def __init__(self) -> None:
        self._shown: dict[str, tuple[Alert, float]] = {}  # by id, each with when it was raised
        self._standing: set[str] = set()
        self._lost: dict[str, float] = {}  # by rule, when an alert was last cut off

    def note(self, event: AlertEvent, now: float) -> None:
        if isinstance(event, Alert):
            self._shown[event.alert] = event, now
            self._standing.add(event.alert)
        elif isinstance(event, Cleared) and event.alert in self._standing:
            self._standing.remove(event.alert)
            if event.reason in ("camera_lost", "stopped", "actor_lost"):
                self._lost[event.rule] = now

    def stands(self, alert: str) -> bool:
        return alert in self._standing

    def shown(self, now: float, at_least_seconds: float) -> list[Alert]:
        """Those that stand, and those that were too short to be noticed. The oldest is first."""
        self._shown = {
            id_: (alert, since)
            for id_, (alert, since) in self._shown.items()
            if self.stands(id_) or now - since < at_least_seconds
        }
        return [alert for alert, _ in self._shown.values()]

    def unsure_rules(self, now: float) -> set[str]:
        """Those whose alert has just ended without an all-clear."""
        self._lost = {rule: since for rule, since in self._lost.items() if now - since < UNSURE_SECONDS}
        return set(self._lost)
