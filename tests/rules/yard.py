"""A camera's events, made up step by step, and the alerts that they raise."""

import tomllib

from sensor.config.settings import Settings
from sensor.core.events import Alert, Cleared, Place, Tracks
from sensor.rules.incidents import RuleTime
from sensor.rules.stage import RuleStage
from tests.support.events import new_event

STEP = 0.25
CAMERA = """
timezone = "Europe/Berlin"
[cameras.yard]
zones.porch = [[0, 0], [0.5, 0], [0.5, 1], [0, 1]]
lines.gate = [[0.5, 0.9], [0.5, 0.3]]
states.door = {zone = "porch", values = {open = ["an open door"], closed = ["a closed door"]}}
[rules.r]
"""


def standing(x, y=0.8):
    return [x - 0.03, y - 0.3, x + 0.03, y]


def lying(x, y=0.8):
    return [x - 0.1, y - 0.08, x + 0.1, y]


def settings_with(rule):
    return Settings.checked(tomllib.loads(CAMERA + rule), "settings")


class Yard:
    def __init__(self, rule, utc=None):
        self.armed, self.now, self.told, self._utc = True, 0.0, [], utc
        self.stage = RuleStage(settings_with(rule), lambda _: self.armed)
        self._actors, self._boxes, self.moving = {}, {}, set()

    @property
    def alerts(self):
        return [event for event in self.told if isinstance(event, Alert)]

    @property
    def reasons(self):
        return [event.reason for event in self.told if isinstance(event, Cleared)]

    def push(self, kind, /, **fields):
        self.told += self.stage.push(new_event(kind, "yard", at=self.now, **fields))

    def state(self, name, value, ago=0):
        self.push("state", name=name, value=value, start=self.now - ago)

    def thing(self, change, thing="box", zones=("porch",)):
        self.push(
            "object",
            object=thing,
            change=change,
            box=[0.1, 0.7, 0.2, 0.8],
            zones=zones,
            actors=["courier"],
            start=self.now - 2,
        )

    def enter(self, actor, box, kind="person", word=None):
        self._actors[actor] = {"actor": actor, "kind": kind, "class": word or kind, "start": self.now, "zones": []}
        self._boxes[actor] = box
        self.push("appeared", **self._actors[actor], box=box, start_utc=self._utc and self._utc + self.now)

    def change(self, actor, **fields):
        once = {name: fields.pop(name) for name in ("box", "seen_at") if name in fields}
        if "actions" in fields:
            fields["down"] = [name for name in fields["actions"] if name.split()[0] in ("falling", "lying", "sleeping")]
            fields["actions"] = [{"name": name, "score": 0.9} for name in fields["actions"]]
        self._actors[actor] |= fields
        self.push("changed", **{"box": self._boxes.get(actor) or standing(0.5)} | self._actors[actor] | once)

    def put(self, actor, box):
        """None hides it."""
        self._boxes[actor] = box

    def walk(self, actor, *xs, y=0.8):
        for x in xs:
            self.put(actor, standing(x, y))
            self.wait(STEP)

    def lose(self, actor, end=None):
        del self._boxes[actor]
        self.push("gone", **self._actors.pop(actor), end=self.now if end is None else end)

    def break_off(self, seconds):
        self.told += self.stage.interrupt("yard")
        for actor in list(self._actors):
            self.lose(actor)
        self.now += seconds

    def restarted(self, rule, seconds):
        """The yard as a new daemon sees it, so many seconds later."""
        new = Yard(rule, self._utc + self.now + seconds)
        new.stage.restore("yard", self.stage.descents("yard") or [])
        new.stage.restore_waits(self.stage.waits())
        return new

    def wait(self, seconds):
        for _ in range(round(seconds / STEP)):
            self.now += STEP
            if places := [Place(actor, "", box, actor in self.moving) for actor, box in self._boxes.items() if box]:
                utc = self._utc and self._utc + self.now
                tracks = Tracks(camera="yard", source="", at=self.now, start=self.now, start_utc=utc, actors=places)
                self.told += self.stage.push(tracks)
            self.told += self.stage.advance(
                RuleTime("yard", "", self.now, self.now, self._utc and self._utc + self.now)
            )
