"""Joins where actors are, from `tracks`, to what they do, from their other events."""

from typing import NamedTuple

MAX_ACTORS = 1024  # far more than are ever there at once; the `gone` of some may have expired unheard


class Sighting(NamedTuple):
    id: str
    names: list[tuple[str, float]]  # the kind, then each action with its score
    box: list[float]

    def in_pixels(self, width: int, height: int) -> tuple[float, float, float, float]:
        """The centre and the size."""
        x0, y0, x1, y1 = self.box
        return (x0 + x1) / 2 * width, (y0 + y1) / 2 * height, float(x1 - x0) * width, float(y1 - y0) * height


class Actors:
    def __init__(self) -> None:
        self._actions: dict[str, list[tuple[str, float]]] = {}
        self._shown: set[str] = set()

    def has_strangers(self, tracks: dict) -> bool:
        return any(place["actor"] not in self._actions for place in tracks["actors"])

    def follow(self, event: dict) -> list[Sighting] | None:
        """What to publish now, if anything. It is empty once the last of those shown has gone."""
        if event["type"] in ("appeared", "changed"):
            self._actions[event["actor"]] = [(each["name"], float(each["score"])) for each in event["actions"]]
            if len(self._actions) > MAX_ACTORS:
                del self._actions[next(iter(self._actions))]
        elif event["type"] == "gone":
            self._actions.pop(event["actor"], None)
            was_last = self._shown == {event["actor"]}
            self._shown.discard(event["actor"])
            return [] if was_last else None
        elif event["type"] == "tracks":
            self._shown = {place["actor"] for place in event["actors"]}
            return [
                Sighting(place["actor"], [(place["kind"], 1.0), *self._actions.get(place["actor"], [])], place["box"])
                for place in event["actors"]
            ]
        return None
