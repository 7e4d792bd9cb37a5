"""Runs the product as its users do."""

import json
import os
import subprocess
import sys
from pathlib import Path

COMMAND = [sys.executable, "-m", "sensor"]
ON_RECORDINGS = "analyze", "label", "eval"
MODEL_CACHE = Path(__file__).parents[2] / "benchmarks" / "model_cache"


def run_command(*arguments, env=None, timeout=500):
    """Commands on recordings can wait, so they leave the cores to the live streams of other tests.

    Many tests play the same few clips. So in one run of the tests, each picture goes through a model once.
    """
    command, env = [*COMMAND, *map(str, arguments)], os.environ | (env or {})
    if "SENSOR_MODEL_CACHE" in env and arguments and arguments[0] in ON_RECORDINGS:
        command = ["nice", *command]
        env["PYTHONPATH"] = os.pathsep.join(filter(None, [env.get("PYTHONPATH"), str(MODEL_CACHE)]))
    return subprocess.run(command, capture_output=True, text=True, timeout=timeout, env=env)


def json_output(*arguments, env=None):
    result = run_command(*arguments, "--json", env=env)
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def error_line(*arguments, status=2, env=None):
    """The one line that a failing command prints."""
    result = run_command(*arguments, env=env)
    assert result.returncode == status, result.stderr
    assert result.stdout == ""
    (line,) = result.stderr.splitlines()
    return line


def of_type(events, kind):
    return [event for event in events if event["type"] == kind]
