"""docs/robots.md, followed with real rclpy nodes on both sides of the real daemon. Run it with `make ros2`."""

import json
import os
import re
import signal
import socket
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest

from tests.support.daemon import Sensor
from tests.support.programs import wait_for
from tests.support.video import read_pictures

HERE, ROOT = Path(__file__).parent, Path(__file__).parents[2]
ROS, HUMBLES_PYTHON = ROOT / "build" / "ros2", ROOT / "build" / "pythons" / "humble" / "bin" / "python"
ENVIRONMENT = os.environ | {
    "AMENT_PREFIX_PATH": str(ROS),
    "LD_LIBRARY_PATH": "",
    "PYTHONPATH": "",
    "FASTDDS_DEFAULT_PROFILES_FILE": str(HERE / "loopback.xml"),
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
}
ON_HUMBLES_PYTHON = """
import array, importlib, pathlib, sys, zmq, msgpack
assert sys.version_info[:2] == (3, 10) and importlib.util.find_spec("numpy") is None
for path in pathlib.Path("action_sensor_ros").glob("*.py"):
    compile(path.read_text(), path, "exec")
    if path.stem not in ("node", "messages"):
        importlib.import_module(f"action_sensor_ros.{path.stem}")
from action_sensor_ros.client import Client, Pusher
with Client(sys.argv[1], since=0, types=["status"]) as client, Pusher() as pusher:
    while not (event := client.receive(0.05)) or event.get("frame") != "3.10":
        pusher.push(array.array("B", bytes(64 * 64)), "mono8", 7.5, "3.10", width=64, height=64)
assert (event["state"], event["stamp"]) == ("online", 7.5)
"""


def from_the_page(language):
    block = re.search(rf"```{language}\n(.*?) *```", (ROOT / "docs" / "robots.md").read_text(), re.DOTALL)[1]
    return re.sub("(?m)^   ", "", block)


@contextmanager
def running(*command, **options):
    with subprocess.Popen(command, text=True, **{"env": ENVIRONMENT} | options) as process:
        try:
            yield process
        finally:
            process.kill()


class Robot:
    def __init__(self, process):
        self._process, self.heard = process, []
        threading.Thread(target=lambda: self.heard.extend(map(json.loads, process.stdout)), daemon=True).start()

    def order(self, **order):
        print(json.dumps(order, default=str), file=self._process.stdin, flush=True)

    def on(self, topic, after=0):
        return [each for each in self.heard[after:] if each["topic"] == topic]

    def next(self, topic, fits=lambda _: True, after=None):
        after = len(self.heard) if after is None else after
        try:
            return wait_for(lambda: next(filter(fits, self.on(topic, after)), None), 90, topic)
        except AssertionError as error:
            raise AssertionError(f"{error}; the last was {self.on(topic)[-1:]}") from None

    def set(self, name, value):
        after = len(self.heard)
        self.order(set=name, to=value)
        return self.next("set", after=after)


@pytest.fixture(scope="module", autouse=True)
def isolated(tmp_path_factory):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "run this with 'make ros2'"
    ENVIRONMENT["ROS_HOME"] = str(tmp_path_factory.mktemp("ros_home"))


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("workspace")
    (workspace / "src").mkdir()
    (workspace / "src" / "action_sensor_ros").symlink_to(ROOT / "deploy" / "ros2")
    subprocess.run([ROS / "bin" / "colcon", "build"], cwd=workspace, env=ENVIRONMENT, check=True)
    return workspace / "install" / "action_sensor_ros"


@pytest.fixture(scope="module")
def sensor(store, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sensor")
    (folder / "robot.toml").write_text(from_the_page("toml"))
    with Sensor(folder, "--config", folder / "robot.toml") as sensor:
        wait_for(lambda: sensor.health().get("ready"), 300, "the daemon")
        yield sensor


@pytest.fixture
def robot():
    with running(ROS / "bin" / "python", HERE / "robot.py", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield Robot(process)


@contextmanager
def launched(installed, sensor, *parameters, **arguments):
    """As `ros2 launch` would, which the wheels lack."""
    share = installed / "share" / "action_sensor_ros"
    launch = ElementTree.parse(share / "launch" / "bridge.launch.xml").getroot()
    values = {each.get("name"): each.get("default") for each in launch.iter("arg")} | arguments

    def filled(text):
        text = re.sub(r"\$\(var (\w+)\)", lambda name: values[name[1]], text)
        return text.replace("$(find-pkg-share action_sensor_ros)", str(share))

    node = launch.find("node")
    flags = ["--ros-args", "-r", f"__node:={filled(node.get('name'))}"]
    for each in node:
        if each.tag == "remap":
            flags += ["-r", f"{each.get('from')}:={filled(each.get('to'))}"]
        elif each.get("from"):
            flags += ["--params-file", filled(each.get("from"))]
        else:
            flags += ["-p", f"{each.get('name')}:={filled(each.get('value'))}"]
    for parameter in (f"events:={sensor.endpoint}", f"http:={sensor.http}", *parameters):
        flags += ["-p", parameter]
    environment = ENVIRONMENT | {"PYTHONPATH": str(next(installed.glob("lib/python*/site-packages")))}
    with running(installed / "lib" / node.get("pkg") / node.get("exec"), *flags, env=environment) as process:
        yield process


def phrases_in_use(sensor):
    return [each["name"] for each in sensor.get("/api/phrases?camera=robot").json()["phrases"]]


def test_the_python_and_libraries_of_humble(sensor):
    command = [HUMBLES_PYTHON, "-B", "-c", ON_HUMBLES_PYTHON, sensor.endpoint]
    subprocess.run(command, cwd=ROOT / "deploy" / "ros2", env=ENVIRONMENT, check=True, timeout=60)


def test_from_a_compressed_topic_to_a_robot_that_stops_for_a_fall(installed, sensor, robot, data, tmp_path):
    pictures = read_pictures(data / "falls" / "fall-01.mp4")[::2]
    for number, picture in enumerate([pictures[0]] * 15 + pictures + [pictures[-1]] * 45):
        cv2.imwrite(str(tmp_path / f"{number:03}.jpg"), picture[..., ::-1])
    topic = {"image": "/camera/image_raw/compressed", "compressed": "true"}
    with running(ROS / "bin" / "python", "-c", from_the_page("python")), launched(installed, sensor, **topic) as node:
        robot.next("diagnostics", lambda each: each["level"] == 2 and f"no image on {topic['image']}" in each["text"])
        robot.next("wheels", lambda each: each["speed"] == 0.3)
        robot.order(play=tmp_path)
        robot.next("wheels", lambda each: each["speed"] == 0)
        fallen = robot.next("actors", lambda each: any("falling down" in a["names"] for a in each["actors"]), 0)
        assert robot.next("diagnostics", lambda each: each["level"] < 2, 0)["values"]["state"] == "online"
        robot.order(play=None)
        robot.next("alerts", lambda each: each["type"] == "cleared", 0)
        robot.next("events", lambda each: each.get("state") == "offline" and "header" in each, 0)
        wait_for(lambda: robot.on("actors")[-1]["actors"] == [], what="the empty array")
        speeds = [each["speed"] for each in robot.on("wheels")]
        assert not any(held := speeds[speeds.index(0) :]) and len(held) > 20
        robot.order(resume=True)
        robot.next("wheels", lambda each: each["speed"] == 0.3)
        node.send_signal(signal.SIGINT)
        assert node.wait(30) == 0

    alert, sent = robot.on("alerts")[0], [each["header"] for each in robot.on("image")]
    assert alert["action"] == "falling down" and alert["header"] in sent and alert["frame"] == "eye_optical"
    assert all(each["header"] in sent for each in robot.on("actors"))
    numbers = [each["seq"] for each in robot.on("events")]
    assert numbers == list(range(numbers[0], numbers[-1] + 1))
    stamp = fallen["header"]["stamp"]["sec"] + fallen["header"]["stamp"]["nanosec"] / 1e9
    tracks = next(each for _, each in sensor.messages if each["type"] == "tracks" and each["stamp"] == stamp)
    (x0, y0, x1, y1), (height, width, _) = tracks["actors"][0]["box"], pictures[0].shape
    box = [(x0 + x1) / 2 * width, (y0 + y1) / 2 * height, (x1 - x0) * width, (y1 - y0) * height]
    assert fallen["actors"][0]["id"] == tracks["actors"][0]["actor"]
    assert fallen["actors"][0]["box"] == pytest.approx(box)


def test_raw_images_phrases_and_restarts(installed, sensor, robot, carphone, tmp_path):
    def talks(message):
        return any(actor["names"] == ["person", "talking in a car"] for actor in message["actors"])

    pictures = read_pictures(carphone)[::2]
    for folder, encoding in ("good", "bgr8"), ("bad", "32FC1"):
        (tmp_path / folder).mkdir()
        for number, picture in enumerate(pictures + pictures[::-1]):
            rows = np.pad(picture[..., ::-1].reshape(144, -1), [(0, 0), (0, 16)])
            (tmp_path / folder / f"{number:03}-176-144-544.{encoding}").write_bytes(rows.tobytes())
    robot.order(play=tmp_path / "good")
    with launched(installed, sensor, "phrases:=['swimming']"):
        wait_for(lambda: phrases_in_use(sensor) == ["swimming"], what="the first phrases")
        assert not talks(robot.next("actors", lambda each: each["actors"]))
        assert robot.set("phrases", ["talking in a car"])["ok"] and phrases_in_use(sensor) == ["talking in a car"]
        robot.next("actors", talks)
        refused = robot.set("phrases", ["waving | 7"])
        assert not refused["ok"] and "threshold" in refused["reason"]
        assert not robot.set("camera", "other")["ok"] and "list of texts" in robot.set("phrases", 3)["reason"]

    with launched(installed, sensor):
        robot.next("actors", talks)  # of someone who was there before this node
        robot.order(play=tmp_path / "bad")
        robot.next("diagnostics", lambda each: each["level"] == 2 and "'32FC1' is not one of" in each["text"])
        assert sensor.health()["cameras"]["robot"]["broken_frames"] > 0
        robot.order(play=tmp_path / "good")
        assert sensor.stop() == 0
        robot.next("diagnostics", lambda each: "no sensor answers" in each["text"])
        assert "is it running" in robot.set("phrases", ["waving"])["reason"]
        sensor.start()
        robot.next("actors", talks)
        assert robot.set("phrases", [""])["ok"] and "talking in a car" not in phrases_in_use(sensor)
