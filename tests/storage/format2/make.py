"""Writes folder.tar.xz and expected.json. README.md says how to run it."""

import hashlib
import json
import signal
import tarfile
import tempfile
import time
import uuid
from pathlib import Path

import httpx
import numpy as np

from tests.storage.format1.make import MASK, ZONE, anonymous
from tests.support.daemon import Sensor
from tests.support.detectors import write_detector
from tests.support.mqtt import Mosquitto
from tests.support.ntfy import Ntfy
from tests.support.programs import free_port, wait_for
from tests.support.video import write_video
from tests.support.webhooks import Receiver

HERE = Path(__file__).parent
PHRASE = "a red block sliding"
SETTINGS = """
name = "box"
timezone = "UTC"
detector = "red.toml"
actions = ["walking"]
labeling.threshold = 0
journal.max_days = 365000
media.max_days = 365000
cameras.door = {{source = "blocks.mp4", loop = true}}
mqtt.url = "{broker.url}"
notify.phone.url = "{ntfy.url}"
webhooks.alarm = {{url = "{receiver.url}", secret = "{receiver.secret}"}}
rules.visitor = {{kinds = ["person"], notify = ["phone", "alarm"]}}
rules.edited = {{kinds = ["person"], at_least = 5}}
rules.removed = {{kinds = ["person"]}}
"""
LISTS = "phrases", "phrases?camera=yard", "cameras", "cameras/door/zones", "rules", "marks", "marks/records", "review"


def pictures():
    """A red block crosses a grey floor, and then nothing happens for 10 s."""
    for step in range(225):
        picture, left = np.full((144, 256, 3), 150, np.uint8), 4 * (step - 15) - 30
        picture[100:] = 110
        picture[40:120, max(left, 0) : max(left + 30, 0)] = 220, 20, 20
        yield picture


def write_settings(folder, broker, receiver, ntfy):
    """With the video and the detector that they name. The detector takes the block for a person."""
    write_video(folder / "blocks.mp4", pictures(), fps=15, crf="32", preset="medium")
    write_detector(folder, "detr softmax", {"person": 0.95, "car": 0.01})
    (folder / "sensor.toml").write_text(SETTINGS.format(broker=broker, receiver=receiver, ntfy=ntfy))
    return folder / "sensor.toml"


def send(sensor, method, path, body=None):
    answer = httpx.request(method, f"{sensor.http}/api/{path}", json=body or {}, trust_env=False, timeout=120)
    assert answer.is_success, answer.text
    return answer.json()


def edit_in_the_console(sensor, port):
    stream = f"rtsp://127.0.0.1:{port}"
    login = {"username": "viewer", "password": "a made-up password"}
    send(sensor, "POST", "cameras", {"name": "yard", "address": f"{stream}/a", "record_address": f"{stream}/b"} | login)
    send(sensor, "PUT", "cameras/yard/title", {"title": "Back yard"})
    send(sensor, "PUT", "phrases", {"phrases": [f"{PHRASE} | a red box moving"]})
    send(sensor, "PUT", "phrases?camera=yard", {"phrases": ["digging | 0.4", "climbing a fence"]})
    drawn = {"zones": {"left": ZONE}, "masks": [MASK], "lines": {"gate": [[0.5, 0.0], [0.5, 1.0]]}}
    send(sensor, "PUT", "cameras/door/zones", drawn)
    rules = {
        "sliding": {"cameras": ["door"], "actions": [PHRASE], "notify": ["alarm"]},
        "disarmed": {"kinds": ["person"], "zones": ["left"]},
        "crossing": {"crosses": "gate", "direction": "left", "hours": "22:00-06:00", "days": ["sat"], "at_least": 2},
    }
    for name, rule in rules.items():
        send(sensor, "PUT", f"rules/{name}", {"rule": rule})
    revision = sensor.get("/api/rules/edited").json()["revision"]
    send(sensor, "PUT", "rules/edited", {"rule": {"kinds": ["person"], "at_least": 3}, "revision": revision})
    send(sensor, "DELETE", "rules/removed")
    send(sensor, "POST", "rules/disarmed/disarm")


def crossing(sensor):
    """Waits until the block has next come and gone. Returns that actor's alerts by rule, and its proposal."""
    actor = sensor.expect("appeared", after=sensor.seq)
    alerts = {rule: sensor.expect("alert", after=actor["seq"], rule=rule) for rule in ("visitor", "sliding")}
    for alert in alerts.values():
        sensor.expect("cleared", alert=alert["alert"])
    return alerts, sensor.expect("labeled", after=actor["seq"])


def record(folder):
    with Mosquitto(folder) as broker, broker.subscriber() as heard, Receiver() as receiver, Ntfy() as ntfy:
        config, port = write_settings(folder, broker, receiver, ntfy), free_port()
        with Sensor(folder, "--config", config) as sensor:
            sensor.expect("status", state="online")
            edit_in_the_console(sensor, port)
            first, proposal = crossing(sensor)
            wait_for(lambda: heard.events[-1]["seq"] == sensor.seq)
            expected = {"camera_port": port, "delivered": sensor.seq}
            broker.stop()
            receiver.answer = ntfy.answer = lambda _: 503

            second, _ = crossing(sensor)
            send(sensor, "PATCH", f"alerts/{first['visitor']['alert']}", {"verdict": "right", "pinned": True})
            send(sensor, "PATCH", f"alerts/{second['visitor']['alert']}", {"seen": True})
            send(sensor, "PATCH", f"alerts/{second['sliding']['alert']}", {"verdict": "wrong"})
            taught = {"text": "digging | 0.4", "examples": [f"event:{proposal['id']}"]}
            send(sensor, "PUT", "phrases?camera=yard", {"phrases": [taught, "climbing a fence"]})
            time.sleep(1)
            return expected | answers_of(sensor), sensor.data_dir


def answers_of(sensor):
    """Stops it, and asks the same version for all that it has stored, while it watches an empty scene."""
    assert sensor.stop() == 0
    write_video(sensor.data_dir.parent / "blocks.mp4", [next(pictures())] * 15, fps=15)
    before = sensor.seq
    sensor.start()
    sensor.expect("status", after=before, state="online")
    paths = [*LISTS, "alerts", "episodes", "actors"]
    answers = {path: sensor.get(f"/api/{path}").json() for path in paths}
    for kind, key in (("alerts", "alert"), ("episodes", "episode")):
        for each in answers[kind][kind]:
            answers[f"{kind}/{each[key]}"] = sensor.get(f"/api/{kind}/{each[key]}").json()
    media = {url: hashlib.sha256(sensor.get(url).raise_for_status().content).hexdigest() for url in media_in(answers)}
    hits = [hit["id"] for hit in sensor.get("/api/search?q=a red block").json()["results"]]
    sensor.stop(signal.SIGKILL)
    return {"answers": answers, "media": media, "search": hits, "events": sensor.events}


def media_in(answer):
    for key, value in answer.items() if isinstance(answer, dict) else enumerate(answer):
        if isinstance(value, dict | list):
            yield from media_in(value) if key != "download" else ()
        elif value and key in ("picture", "snapshot", "url"):
            yield value


def main():
    with tempfile.TemporaryDirectory() as folder:
        expected, data = record(Path(folder))
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        traces = {"service.json": (folder, "/srv/sensor"), "*.ages": (boot, str(uuid.UUID(int=0)))}
        for pattern, (own, neutral) in traces.items():
            for path in data.glob(pattern):
                path.write_bytes(path.read_bytes().replace(own.encode(), neutral.encode()))
        with tarfile.open(HERE / "folder.tar.xz", "w:xz") as archive:
            archive.add(data, "data", filter=anonymous)
        (HERE / "expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main()
