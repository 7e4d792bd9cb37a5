"""Tells one listener to the live stream where the actors are now."""

from collections import defaultdict

from sensor.core.events import ActorEvent, EventMap, actions_of

HIDDEN_SECONDS = 1.0  # without a new box; that is several steps


class LiveBoxes:
    def __init__(self) -> None:
        self._seen: dict[str, tuple[ActorEvent, float]] = {}
        self._sent: dict[str, list[EventMap]] = {}

    def news(self, actors: list[ActorEvent], now: float) -> dict[str, list[EventMap]]:
        """Returns all the actors of each camera on which something has changed."""
        before, self._seen = self._seen, {}
        cameras: dict[str, list[EventMap]] = defaultdict(list)
        for actor in actors:
            last, seen_at = before.get(actor.actor, (None, now))
            if last is not actor:  # each step that shows it makes a new object, even if it keeps still
                seen_at = now
            self._seen[actor.actor] = actor, seen_at
            who = {"actor": actor.actor, "kind": actor.kind, "class": actor.word, "actions": actions_of(actor)}
            box = [float(side) for side in actor.box]
            cameras[actor.camera].append(who | {"box": box, "hidden": now - seen_at > HIDDEN_SECONDS})
        sent, self._sent = self._sent, dict(cameras)
        return {name: cameras[name] for name in sent.keys() | cameras.keys() if cameras[name] != sent.get(name)}
