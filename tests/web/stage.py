"""The real server, journal and edits, with a script in place of the cameras and the models."""

import uuid
from concurrent.futures import Future
from contextlib import ExitStack, closing
from unittest import mock

import cv2
import httpx
import numpy as np
from msgspec.structs import asdict, replace
from prometheus_client import Histogram

from sensor.config.loading import load_settings
from sensor.core.errors import SensorError
from sensor.core.events import Action, Changed, as_map, from_map
from sensor.outputs.status import CameraStatus, Status
from sensor.rules.references import fault_in
from sensor.storage.arming import Arming
from sensor.storage.edits import EditedSettings
from sensor.storage.journal import Journal
from sensor.storage.media import MediaFolder
from sensor.web.listener import listen
from sensor.web.server import serving
from sensor.web.token import required_token
from tests.storage.actors import actor_event
from tests.support.events import new_event
from tests.support.programs import free_port
from tests.web.described import check_answer

SETTINGS = """
discover_at = ["127.0.0.1:9"]  # no test may multicast
actions = ["walking", "running"]
[cameras.door]
source = "rtsp://admin:hunter2@127.0.0.1:9/door"
[cameras.yard]
source = "rtsp://127.0.0.1:9/yard?password=hunter2"
"""
PICTURE = np.full((360, 640, 3), (200, 30, 30), np.uint8)


def new_id():
    return uuid.uuid4().hex[:16]


class Stage:
    def __init__(self, folder, bound_to="127.0.0.1"):
        """It always listens on loopback. `bound_to` is the address that its access rules are chosen for."""
        self.config, self.data_dir = folder / "sensor.toml", folder / "data"
        self.data_dir.mkdir(exist_ok=True)
        if not self.config.exists():
            self.config.write_text(SETTINGS)
        self.url = f"http://127.0.0.1:{free_port()}"
        self.media = MediaFolder(self.data_dir)
        self.latencies = Histogram("sensor_stage_seconds", "", registry=None)
        self.refusal = None  # what the labeler would say to new settings
        self._bound_to = bound_to

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        flags = {"data_dir": self.data_dir, "http": self.url.removeprefix("http://")}
        self._stack, self._edited = ExitStack(), EditedSettings(lambda: load_settings(self.config, flags), fault_in)
        self.settings = self._edited.read()
        self._edited.claimed(self.data_dir)
        self.token = required_token(self.settings, self._bound_to)
        self.journal = Journal(self.data_dir, "box", self.settings.journal, live=True)
        self._stack.enter_context(closing(self.journal))
        if self.journal._database:
            self.journal._database.execute("PRAGMA synchronous = OFF")
        self._moved, self.arming = {}, Arming(self.data_dir)
        self.cameras, self.cannot_tell, self.outputs = self.online(), {}, {}
        listener = self._stack.enter_context(listen(self.settings.http))
        self._stack.enter_context(serving(listener, self, self._edited, self.token))
        self.web = self._stack.enter_context(httpx.Client(base_url=self.url, trust_env=False, timeout=60))
        self.web.event_hooks["response"].append(check_answer)

    def stop(self):
        self._stack.close()

    def online(self):
        return {name: CameraStatus(c.address().shown, "online") for name, c in self.settings.watched().items()}

    def status(self):
        problems = list(filter(None, [self.journal.problem, self._edited.problem()]))
        health = {"ready": not problems, "problems": problems, "stored": not problems}
        return Status(cameras=self.cameras, cannot_tell=self.cannot_tell, **health)

    def actors(self):
        latest = self.journal.unfinished.actors()
        return [moved if (moved := self._moved.get(each.actor)) and moved.seq == each.seq else each for each in latest]

    def picture(self, camera, sharp=None):
        return PICTURE if camera in self.cameras and self.cameras[camera].state == "online" else None

    def reload(self):
        done = Future()
        try:
            settings = self._edited.read()
            if self.refusal:
                raise self.refusal
            self.settings = settings
            self.arming.note_rules(self._edited.layers.rules)
            done.set_result(None)
        except SensorError as error:
            done.set_exception(error)
        return done

    def get(self, path, **parameters):
        response = self.web.get(f"/api/{path}", params=parameters)
        assert response.status_code == 200, response.text
        return response.json()

    def publish(self, kind, camera="door", at=10.0, at_utc=None, **fields):
        return self._append(new_event(kind, camera, "door.mp4", at, **fields), at_utc)

    def _append(self, event, at_utc=None):
        if at_utc is None:
            return as_map(self.journal.append(event))
        with mock.patch("sensor.storage.journal.time", mock.Mock(time=lambda: at_utc)):
            return as_map(self.journal.append(event))

    def proposal(self, action, camera="door", episode=None, at_utc=None, start=4.0, zones=(), actions=()):
        """A whole one of 5 s, named a second after its end. Without `episode`, it is an episode of its own."""
        shared = {"id": new_id(), "episode": episode or new_id(), "start": start, "zones": list(zones)}
        final = {**shared, "end": start + 5, "score": 0.9}
        labels = [{"name": action or "walking", "score": 0.8 if action else 0.1}]
        self.publish("started", camera, start + 1, at_utc and at_utc - 5, **shared, end=None)
        self.publish("closed", camera, start + 6, at_utc, **final)
        names = {"action": action, "labels": labels, "box": [0.25, 0.25, 0.5, 0.75]}
        if actions:  # without, it is as in format 1
            names["actions"] = [{"name": n, "score": 0.8, "actor": a["actor"], "box": a["box"]} for n, a in actions]
        labeled = self.publish("labeled", camera, start + 6, at_utc, **final, **names)
        if episode is None:
            self.publish("idle", camera, start + 6, at_utc, episode=shared["episode"], start=start, end=start + 5)
        return labeled

    def appear(self, kind="person", camera="door", start=4.0, at_utc=None, **fields):
        event = actor_event("appeared", new_id(), kind, camera, start + 1, start=start, **fields)
        return self._append(event, at_utc)

    def leave(self, actor, end, at_utc=None):
        fields = {"type": "gone", "at": end + 1, "end": end, "path": []}
        gone = from_map({key: value for key, value in actor.items() if key != "end_utc"} | fields)
        return self._append(replace(gone, actions=self.journal.unfinished.actor_so_far(gone.actor).actions), at_utc)

    def move(self, actor, box):
        self._moved[actor["actor"]] = replace(self._latest(actor), box=box)

    def _latest(self, actor):
        return next(each for each in self.actors() if each.actor == actor["actor"])

    def name(self, actor, *phrases):
        actions = [Action(phrase, 0.8) for phrase in phrases]
        self._append(Changed(**asdict(self._latest(actor)) | {"actions": actions}))

    def store_snapshot(self, event, picture=PICTURE):
        ids = [event["actor"]] * 2 if "actor" in event else [event["episode"], event["id"]]
        path = self.media.snapshot(*ids)
        path.parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(path), picture)

    def fill_disk(self, full=True):
        self.journal._database.execute(f"PRAGMA query_only = {int(full)}")

    def alert(self, fired_utc, rule="r", camera="door", held=5.0, at=20.0, **fields):
        """Its condition had `held` for that long."""
        when = {"start": at - held, "start_utc": fired_utc - held, "end_utc": None}
        return self.publish("alert", camera, at, fired_utc, alert=new_id(), rule=rule, **when, **fields)

    def clear(self, alert, after, reason="ended", told_after=None):
        end = {"end": alert["at"] + after, "end_utc": alert["at_utc"] + after, "at": alert["at"] + after}
        cleared = from_map(alert | end | {"type": "cleared", "reason": reason})
        return self._append(cleared, alert["at_utc"] + (told_after or after))

    def walk(self, start_utc, seconds, xs, kind="person", camera="door", doing=None, lacking=()):
        """An actor whose feet pass these places evenly. After a second it is `doing` and `lacking` those."""
        times = np.linspace(50, 50 + seconds, len(xs)).tolist()
        path = [[time, x - 0.05, 0.4, x + 0.05, 0.8] for time, x in zip(times, xs, strict=True)]
        shared = {"actor": new_id(), "kind": kind, "camera": camera, "start": 50.0, "start_utc": start_utc}
        self._append(actor_event("appeared", at=50.0, box=path[0][1:], **shared), start_utc)
        shared["actions"] = [{"name": doing, "score": 0.8}] if doing else []
        if doing or lacking:
            changed = actor_event("changed", at=51.0, box=path[0][1:], not_actions=list(lacking), **shared)
            self._append(changed, start_utc + 1)
        end = {"end": times[-1], "end_utc": start_utc + seconds, "path": path, "box": path[-1][1:]}
        return self._append(actor_event("gone", at=times[-1] + 1, **shared, **end), start_utc + seconds + 1)
