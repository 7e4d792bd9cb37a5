"""What the benchmarks share: the command, footage as cameras send it, and readings of processes.

SENSOR_COMMAND replaces the command line that they run, as in "/opt/sensor/bin/action-sensor" for another installation.
"""

import json
import os
import platform
import re
import resource
import shlex
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import platformdirs
import psutil

from sensor.config.loading import load_settings
from sensor.core.cores import usable_cores
from sensor.core.files import replacing
from sensor.inference.cards import load_card
from sensor.inference.store import ModelStore
from tests.support.command import COMMAND
from tests.support.rtsp import encode_like_a_camera

# In place, since the helpers that start a daemon use this list too.
COMMAND[:] = shlex.split(os.environ.get("SENSOR_COMMAND", "")) or COMMAND

DATA = Path(os.environ.get("SENSOR_DATA", Path(__file__).parents[2] / "shared" / "data"))
CACHE = platformdirs.user_cache_path("action-sensor") / "benchmarks"
SIZES = {"360p": "640:360", "1080p": "1920:1080"}
REELS = [DATA / "reels" / f"reel{index}.mp4" for index in range(3)]
STREETS = [DATA / "cameras" / f"{name}.mp4" for name in ("crossing", "courtyard", "highway")]
EMPTY_ROOM = DATA / "idle" / "empty-room.mp4"
ACTIONS = DATA / "reels" / "actions.txt"
ALARMS = "--actions-file", DATA / "cameras" / "actions.txt"
# The sensor asks Linux, which still lists every instruction.
WITHOUT_VNNI = "from sensor.inference import processor\nprocessor.has_dot_products = lambda: False\n"


def records(folder):
    """A set's ground truth, by video."""
    if not (folder / "truth.json").exists():
        sys.exit(f"{folder} is missing; point SENSOR_DATA at the benchmark sets")
    return json.loads((folder / "truth.json").read_text())["database"]


def zone_of(record):
    x0, y0, x1, y1 = record["zone"]
    return [[x0, y0], [x1, y0], [x1, y1], [x0, y1]]


def footage(source, size="360p", seconds=None):
    """H.264 at 30 fps, encoded once."""
    if not source.exists():
        sys.exit(f"{source} is missing; point SENSOR_DATA at the benchmark sets")
    path = CACHE / f"{source.stem}-{size}-{seconds or 'whole'}.mp4"
    if not path.exists():
        with replacing(path) as draft:
            encode_like_a_camera(source, draft, SIZES[size], 30, "libx264", *(["-t", str(seconds)] if seconds else []))
    return path


def busy_cameras(server, count):
    """Publishes streets, and returns them as sources. Each camera is somewhere else in its footage."""
    return [f"busy{n}={server.publish(footage(STREETS[n % 3]), f'busy{n}', n // 3 * 9)}" for n in range(count)]


def small_detector_folder():
    """Returns a models folder that shares the user's models, and has the sets' copy of the small detector too."""
    usual, folder = load_settings().models_dir, CACHE / "small-detector"
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("resnet50", "siglip", "xclip"):  # not what is compiled, or each would clear away the other detector
        (usual / name).mkdir(parents=True, exist_ok=True)
        if not (folder / name).exists():
            (folder / name).symlink_to(usual / name)
    store, card = ModelStore(folder), load_card("yolox-nano")
    if not store.is_ready(card):
        store.install(card, DATA / "detectors" / "yolox_nano.onnx")
    return folder


def hardware():
    cpu = Path("/proc/cpuinfo").read_text()
    name = re.search(r"model name\s*: (.*)", cpu)
    features = [flag for flag in ("amx_bf16", "avx512_bf16", "avx512_vnni", "avx_vnni", "asimddp") if flag in cpu]
    return (
        f"{name[1] if name else platform.machine()}, {usable_cores()} cores, {' '.join(features) or 'no int8 or bf16'}"
    )


def avx2_environment():
    """Returns the variables that hold a program to AVX2. The clock and caches stay, so an old processor is slower."""
    (folder := CACHE / "avx2").mkdir(parents=True, exist_ok=True)
    source, library = Path(__file__).with_name("haswell.c"), folder / "haswell.so"
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", source, "-o", library], check=True)
    (folder / "sitecustomize.py").write_text(WITHOUT_VNNI)
    paths = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    variables = {"LD_PRELOAD": str(library), "PYTHONPATH": paths}
    subprocess.run(["true"], check=True, env=os.environ | variables)  # it says so if this machine cannot
    print("Held to AVX2.")
    return variables


def cpu_seconds(command, **options):
    """With what it printed."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = subprocess.run(list(map(str, command)), check=True, capture_output=True, **options).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, output


def readings(sensor):
    """By process: its PSS and its own (anonymous) memory in MB, its open descriptors, and its CPU seconds."""
    found = {}
    for process in [psutil.Process(sensor.process.pid), *sensor.children()]:
        with suppress(psutil.Error, OSError, IndexError, KeyError):  # it may be ending
            name = "main" if process.pid == sensor.process.pid else process.cmdline()[-1]
            memory = dict(re.findall(r"(\w+): +(\d+) kB", Path(f"/proc/{process.pid}/smaps_rollup").read_text()))
            found[name] = {
                "pss": int(memory["Pss"]) * 1024 / 1e6,
                "own": int(memory["Anonymous"]) * 1024 / 1e6,
                "descriptors": process.num_fds(),
                "cpu": sum(process.cpu_times()[:2]),
            }
    return found


def total(reading, field):
    return sum(process[field] for process in reading.values())
