"""Runs the image as docs/deployment.md says. `make image` builds it, and then runs this."""

import json
import os
import shutil
import signal
import subprocess
from itertools import islice
from pathlib import Path

import httpx
import psutil
import pytest

from tests.support.command import COMMAND, of_type
from tests.support.programs import wait_for

IMAGE = "localhost/action-sensor"
USER = 10001
DETECTOR = "yolox-nano" if os.environ.get("SMALL_DETECTOR") else "detr"
FALL = "falling down"
ACTIONS = "--actions", f"{FALL}, juggling oranges"  # no vector is shipped for the second, so it needs the text models


def output(*command):
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


class Container:
    def __init__(self, volume, footage):
        self.volume = volume
        self.config = json.loads(output("buildah", "inspect", "--type", "image", IMAGE))["Docker"]["config"]
        name = output("buildah", "from", IMAGE)
        self.root = Path(output("buildah", "mount", name))
        self._run = ["buildah", "run", "-v", f"{volume}:/data", "-v", f"{footage}:/fall.mp4:ro", "--cap-drop", "all"]
        self._run += [name, "--"]
        for mount_point in ("fall.mp4", "etc/hosts", "etc/hostname", "etc/resolv.conf"):
            (self.root / mount_point).touch()
        output("mount", "--bind", self.root, self.root)
        output("mount", "-o", "remount,bind,ro", self.root)
        output("mount", "-t", "tmpfs", "-o", "mode=755", "run", self.root / "run")  # buildah keeps its marker there

    def command(self, *arguments):
        return [*self._run, *arguments]

    def sensor(self, *arguments, **variables):
        settings = [f"ACTION_SENSOR_{name}={value}" for name, value in variables.items()]
        return self.command("env", *settings, *self.config["Entrypoint"], *arguments)

    def is_healthy(self):
        check = self.command(*self.config["Healthcheck"]["Test"][1:])
        return subprocess.run(check, capture_output=True).returncode == 0


@pytest.fixture(scope="module")
def container(data, tmp_path_factory):
    shutil.chown(volume := tmp_path_factory.mktemp("volume"), USER, USER)
    return Container(volume, data / "falls" / "fall-01.mp4")


def test_it_is_confined_and_has_one_detector(container):
    sizes = [output("du", "-sB", "MB", container.root / path).split()[0] for path in ("", "opt/models")]
    print("\nunpacked size: {}, of which models: {}".format(*sizes))
    assert output(*container.command("id", "-u")) == str(USER)
    assert subprocess.run(container.command("touch", "/tmp/file"), capture_output=True).returncode != 0
    assert output(*container.command("df", "-BM", "--output=size", "/dev/shm")).endswith(" 64M")
    models = map(json.loads, output(*container.sensor("models", "--json")).splitlines())
    assert [model["name"] for model in models if model["role"] == "detector" and model["ready"]] == [DETECTOR]


def test_a_fall_is_named_with_read_only_models(container):
    lines = output(*container.sensor("analyze", "/fall.mp4", *ACTIONS, "--json", MODELS_DIR="/opt/models"))
    events = list(map(json.loads, lines.splitlines()))
    assert "person" in [event["class"] for event in of_type(events, "appeared")]
    assert {event["action"] for event in of_type(events, "labeled")} - {None} == {FALL}


def test_the_doctor_finds_no_fault(container):
    assert f"{DETECTOR} runs on openvino" in output(*container.sensor("doctor"))


def test_a_named_fall_reaches_a_subscriber_outside(container):
    assert not container.is_healthy()
    keys = output(*container.sensor("keygen", "--dir", "/data/keys", "--json"))
    server, client = map(json.loads, keys.splitlines())
    access = {"ZEROMQ__KEY_FILE": server["key_file"], "ZEROMQ__CLIENT_KEYS": client["public_key"]}
    run = container.sensor("run", "/fall.mp4", "--loop", *ACTIONS, BIND="tcp://0.0.0.0:5556", **access)
    listen = [*COMMAND, "listen", "--json", "--since", "0", f"--server-key={server['public_key']}"]
    listen += ["--key-file", container.volume / "keys" / "client.key_secret"]
    with subprocess.Popen(run) as daemon, subprocess.Popen(listen, stdout=subprocess.PIPE, text=True) as subscriber:
        try:
            events = map(json.loads, subscriber.stdout)
            names = (event["action"] for event in events if event["type"] == "labeled")
            assert FALL in islice(names, 10)
            wait_for(container.is_healthy)
            token = (container.volume / "console.token").read_text().strip()
            with httpx.Client(base_url="http://127.0.0.1:8556", trust_env=False) as web:
                assert web.get("/metrics").status_code == 401
                assert web.get("/metrics", headers={"authorization": f"Bearer {token}"}).status_code == 200
            init = next(child for child in psutil.Process(daemon.pid).children(True) if child.name() == "tini")
            init.send_signal(signal.SIGTERM)
            assert daemon.wait(30) == 0
        finally:
            subscriber.kill()
            if daemon.poll() is None:
                for child in psutil.Process(daemon.pid).children(True):
                    child.kill()
