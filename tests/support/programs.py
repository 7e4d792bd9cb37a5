"""Finds the outside programs that tests use, and waits for things."""

import os
import random
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

TOOLS = Path(__file__).parents[2] / ".tools" / "bin"


def lacking(reason):
    (pytest.fail if os.environ.get("SENSOR_REQUIRE_PROGRAMS") else pytest.skip)(reason)


def program(name):
    path = shutil.which(name, path=os.pathsep.join([str(TOOLS), os.environ["PATH"], "/usr/sbin"]))
    return path or lacking(f"{name} is not installed; .ci/run shows how to install it")


def compiled_example(name, folder):
    if not (Path("/usr/include/zmq.h").exists() and Path("/usr/include/msgpack.hpp").exists()):
        lacking("libzmq3-dev and libmsgpack-cxx-dev are not installed")
    source = Path(__file__).parents[2] / "examples" / f"{name}.cpp"
    subprocess.run([program("g++"), "-std=c++17", "-Wall", "-Werror", source, "-lzmq", "-o", folder / name], check=True)
    return folder / name


def free_port(count=1):
    """The first of `count` in a row, below the range that outgoing connections take theirs from."""
    for _ in range(100):
        port = random.SystemRandom().randrange(15_000, 32_000)
        try:
            with ExitStack() as stack:
                for offset in range(count):
                    stack.enter_context(socket.create_server(("127.0.0.1", port + offset)))
            return port
        except OSError:
            continue
    raise RuntimeError("no free port")


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_for(condition, seconds=60, what="the condition"):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"{what} did not come within {seconds} s"
        time.sleep(0.05)
    return result
