"""What is going on at each camera now, as its events tell it."""

from typing import Any

from sensor.events import Event


class Activity:
    """Keeps its state in `memory`, as JSON values. Noting an event twice does no harm."""

    def __init__(self, memory: dict[str, Any]) -> None:
        self.busy: dict[str, str | None] = memory.setdefault("busy", {})  # by camera, with the provisional name
        self._held: dict[str, dict[str, float]] = memory.setdefault("held", {})  # by camera and action: since when

    def note(self, event: Event, now: float) -> None:
        kind, camera = event["type"], event["camera"]
        # A final name comes after its proposal has ended, so only holding it for a while makes it visible.
        if ended := {"closed": self.busy.get(camera), "labeled": event.get("action")}.get(kind):
            self._held.setdefault(camera, {})[ended] = now
        if kind in ("started", "updated", "closed"):
            self.busy[camera] = event.get("action")
        elif kind in ("cancelled", "idle"):
            self.busy.pop(camera, None)

    def actions(self, now: float, hold_seconds: float) -> set[tuple[str, str]]:
        """Pairs of a camera and an action."""
        for camera, held in self._held.items():
            self._held[camera] = {action: since for action, since in held.items() if abs(now - since) <= hold_seconds}
        provisional = {(camera, action) for camera, action in self.busy.items() if action}
        return provisional | {(camera, action) for camera, held in self._held.items() for action in held}
