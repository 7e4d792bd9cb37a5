"""Runs the product as its users do."""

import json
import os
import subprocess
import sys

COMMAND = [sys.executable, "-m", "sensor"]


def run_command(*arguments, env=None, timeout=500):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=timeout, env=os.environ | (env or {})
    )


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
