"""The daemon as outputs see it: real settings and a real journal, without cameras."""

import time
import tomllib
from contextlib import ExitStack

from sensor.config.settings import Settings
from sensor.core.events import as_map
from sensor.outputs.destinations import delivering
from sensor.outputs.registry import OUTPUTS
from sensor.outputs.status import CameraStatus, Status
from sensor.storage.arming import Arming
from sensor.storage.journal import Journal
from sensor.storage.run_clock import RunClock
from tests.support.events import new_event
from tests.support.programs import wait_for

CAMERAS = """
name = "box"
actions = ["climbing a fence", "walking"]
cameras.door = {source = "rtsp://127.0.0.1:1/door", zones.porch = [[0, 0], [1, 0], [1, 1]]}
"""


def unmarked(events):
    """As they are in the journal."""
    return [{name: value for name, value in event.items() if name != "late"} for event in events]


def set_the_clock(monkeypatch, seconds):
    real = time.time
    monkeypatch.setattr(time, "time", lambda: real() + seconds)


class Host:
    def __init__(self, folder, text, cameras=CAMERAS):
        self.folder = folder / "data"
        self.folder.mkdir(parents=True, exist_ok=True)
        self.cameras, self.cannot_tell = {"door": CameraStatus("door", "online")}, {}
        self.configure(text, cameras)
        self.arming, self.clock, self.set_aside = Arming(self.folder), RunClock(self.folder), []
        self.journal = Journal(self.folder, "box", self.settings.journal, live=True)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        self.journal.close()
        self.clock.save()

    def start(self):
        self.outputs, self.watchdogs, self._stack = {}, [], ExitStack()
        self._stack.enter_context(delivering(self, OUTPUTS))

    def stop(self):
        self._stack.close()

    def configure(self, text, cameras=CAMERAS):
        self.settings = Settings.checked({**tomllib.loads(cameras + text), "data_dir": self.folder}, "settings")

    def status(self):
        return Status(cameras=self.cameras, cannot_tell=self.cannot_tell)

    def unused_rules(self):
        return self.set_aside

    def problems(self):
        """As /healthz lists them."""
        own = [f"{name}: {output.problem}" for name, output in self.outputs.copy().items() if output.problem]
        return "\n".join([*own, *filter(None, (watchdog() for watchdog in self.watchdogs))])

    def publish(self, kind="labeled", /, camera="door", episode="e1", **fields):
        event = new_event(kind, camera, "door.mp4", 0.0, id="p", episode=episode, start=0.0, end=1.0, **fields)
        return as_map(self.journal.append(event))

    def problem(self, name, words=""):
        wait_for(lambda: words in (self.outputs[name].problem or "") and self.outputs[name].problem, 30, words)
        return self.outputs[name].problem

    def settle(self, name):
        wait_for(lambda: name in self.outputs and self.outputs[name].seq == self.journal.seq, 30, f"the end of {name}")
