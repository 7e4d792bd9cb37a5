"""Events for tests, which give only the fields that they care about."""

from sensor.core.events import from_map

OF_A_PROPOSAL = {"id": "p", "episode": "e", "start": 0.0, "end": 1.0, "score": 0.5, "zones": []}
OTHERS = {"action": None, "labels": [], "box": None, "state": "online", "reason": None}
OF_AN_ACTOR = {"actor": "a", "kind": "person", "class": "person", "box": [0, 0, 1, 1], "actions": [], "path": []}
OF_AN_ALERT = {"alert": "a1e4700000000001", "rule": "r", "text": "A person is in view", "actors": [], "notify": []}


def new_event(kind, /, camera="door", source="door.mp4", at=0.0, **fields):
    """Fields that its type does not have are left out."""
    fields |= {"end": None} if kind in ("started", "updated") else {}
    defaults = OF_A_PROPOSAL | OTHERS | (OF_AN_ACTOR if kind in ("appeared", "changed", "gone") else {})
    defaults |= OF_AN_ALERT | {"reason": "ended"} if kind in ("alert", "cleared") else {}
    return from_map({"type": kind, "camera": camera, "source": source, "at": at} | defaults | fields)


def naming(*phrases):
    """The fields of an event that names these, best first. Each has its own actor, score and box."""
    actions = [
        {"name": name, "score": 1 / (2 + index), "actor": f"a{index}", "box": [0, 0, 1, 1 / (1 + index)]}
        for index, name in enumerate(phrases)
    ]
    labels = [{"name": action["name"], "score": action["score"]} for action in actions[:5]]
    return {"action": phrases[0], "box": actions[0]["box"], "labels": labels, "actions": actions}
