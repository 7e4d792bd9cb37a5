"""Runs the image as docs/deployment.md says. `make image` builds it, and then runs this."""

import json
import shutil
import signal
import subprocess
from pathlib import Path

import httpx
import psutil
import pytest

from tests.support.command import COMMAND
from tests.support.programs import wait_for

IMAGE = "localhost/action-sensor"
USER = 10001


def output(*command):
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


class Container:
    def __init__(self, data, footage):
        self.config = json.loads(output("buildah", "inspect", "--type", "image", IMAGE))["Docker"]["config"]
        name = output("buildah", "from", IMAGE)
        self.root = Path(output("buildah", "mount", name))
        self._run = ["buildah", "run", "-v", f"{data}:/data", "-v", f"{footage}:/street.mp4:ro", "--cap-drop", "all"]
        self._run += [name, "--"]
        for mount_point in ("street.mp4", "etc/hosts", "etc/hostname", "etc/resolv.conf"):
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


@pytest.fixture
def data(tmp_path):
    (folder := tmp_path / "data").mkdir(0o700)
    shutil.chown(folder, USER, USER)
    return folder


def test_events_reach_a_subscriber_outside(data, bikes):
    container = Container(data, bikes)
    sizes = [output("du", "-sB", "MB", container.root / path).split()[0] for path in ("", "opt/models")]
    print("\nunpacked size: {}, of which models: {}".format(*sizes))
    assert output(*container.command("id", "-u")) == str(USER)
    assert subprocess.run(container.command("touch", "/tmp/file"), capture_output=True).returncode != 0
    assert output(*container.command("df", "-BM", "--output=size", "/dev/shm")).endswith(" 64M")
    assert not container.is_healthy()

    keys = output(*container.sensor("keygen", "--dir", "/data/keys", "--json"))
    server, client = map(json.loads, keys.splitlines())
    access = {"ZEROMQ__KEY_FILE": server["key_file"], "ZEROMQ__CLIENT_KEYS": client["public_key"]}
    run = container.sensor("run", "/street.mp4", "--loop", BIND="tcp://0.0.0.0:5556", **access)
    listen = [*COMMAND, "listen", "--json", "--since", "0", f"--server-key={server['public_key']}"]
    listen += ["--key-file", data / "keys" / "client.key_secret"]
    with subprocess.Popen(run) as daemon, subprocess.Popen(listen, stdout=subprocess.PIPE, text=True) as subscriber:
        try:
            events = map(json.loads, subscriber.stdout)
            print("the subscriber got", next(event for event in events if event["type"] == "started"))
            wait_for(container.is_healthy)
            token = (data / "console.token").read_text().strip()
            with httpx.Client(base_url="http://127.0.0.1:8556", trust_env=False) as web:
                assert web.get("/metrics").status_code == 401
                assert web.get("/metrics", headers={"authorization": f"Bearer {token}"}).status_code == 200
            init = next(child for child in psutil.Process(daemon.pid).children(True) if child.name() == "tini")
            init.send_signal(signal.SIGTERM)
            assert daemon.wait(30) == 0
            labeled = next(event for event in events if event["type"] == "labeled")
            print("the subscriber got", labeled)
            assert labeled["labels"] and "error" not in labeled
        finally:
            subscriber.kill()
            if daemon.poll() is None:
                for child in psutil.Process(daemon.pid).children(True):
                    child.kill()
