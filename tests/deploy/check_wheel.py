"""Installs the product as users do, into a clean environment. It is slow, so only `make wheel` runs it."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support.command import of_type
from tests.support.programs import free_port

CHECKOUT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def outside(tmp_path_factory):
    """Runs a program of a new environment, where nothing of the checkout can be imported."""
    folder = tmp_path_factory.mktemp("outside")
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def run(name, *arguments):
        command = [folder / "venv" / "bin" / name, *arguments]
        return subprocess.run(command, cwd=folder, env=variables, stdout=subprocess.PIPE, text=True, check=True).stdout

    yield run
    shutil.rmtree(folder)


def check_commands(outside, video, folder):
    addresses = ["--bind", f"tcp://127.0.0.1:{free_port(2)}", "--http", f"127.0.0.1:{free_port()}"]
    for command in (["analyze"], ["run", *addresses, "--data-dir", folder / "data"]):
        printed = outside("action-sensor", *command, video, "--actions", "talking in a car, swimming", "--json")
        events = list(map(json.loads, printed.splitlines()))
        assert "talking in a car" in {event["action"] for event in of_type(events, "labeled")}


def test_the_wheel(outside, carphone, store, tmp_path):
    outside("pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", tmp_path, CHECKOUT)
    (wheel,) = tmp_path.glob("*.whl")
    tracked = subprocess.check_output(["git", "ls-files", "sensor", "models"], cwd=CHECKOUT, text=True).splitlines()
    with zipfile.ZipFile(wheel) as archive:
        assert {f"sensor/{name.removeprefix('sensor/')}" for name in tracked} <= set(archive.namelist())
        assert any(name.endswith("licenses/LICENSE") for name in archive.namelist())
    outside("pip", "install", "--quiet", "--no-compile", wheel)
    check_commands(outside, carphone, tmp_path)


def test_the_last_commit_from_a_git_url(outside, carphone, store, tmp_path):
    outside("pip", "uninstall", "--quiet", "--yes", "action-sensor")
    outside("pip", "install", "--quiet", "--no-compile", f"git+{CHECKOUT.as_uri()}")
    check_commands(outside, carphone, tmp_path)
