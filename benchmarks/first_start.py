"""CPU seconds of all the demo's processes, from a folder that holds only the downloaded models to the first events.

    python -m benchmarks.first_start [--avx2] [--starts 2] [-- DEMO'S OPTIONS]

The demo's video is downloaded and converted anew, and that counts.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.rig import avx2_environment, hardware
from sensor.config.loading import load_settings
from sensor.inference.store import ModelStore
from sensor.pipeline.preparation import needed_cards
from tests.support.command import COMMAND

MILESTONES = {
    "first event": lambda event: event["type"] != "status",
    "first person": lambda event: event.get("kind") == "person",
    "first name": lambda event: event.get("actions"),
    "alert": lambda event: event["type"] == "alert",
}


def link_downloads(settings, folder):
    store = ModelStore(settings.models_dir)
    for file in [store.file(card, name) for card in needed_cards(settings) for name in card.files]:
        (link := folder / file.relative_to(store.folder)).parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(file)


def cpu_so_far():
    """Of all that this process has started, ended or not."""
    total = sum(os.times()[2:4])
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            total += sum(child.cpu_times()[:4])
    return total


def measure(command, environment, starts):
    """The events are the first demo's, and the CPU is that of all."""
    reached, cpu, began = {}, cpu_so_far(), time.monotonic()
    others = [subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) for _ in range(starts - 1)]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as demo:
        for event in map(json.loads, demo.stdout):
            for name, is_it in MILESTONES.items():
                if name not in reached and is_it(event):
                    reached[name] = cpu_so_far() - cpu, time.monotonic() - began
    if any([each.wait() for each in (demo, *others)]):  # noqa: C419 (all are waited for)
        raise SystemExit("the demo failed")
    return reached | {"end": (cpu_so_far() - cpu, time.monotonic() - began)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--avx2", action="store_true", help="hide the newer instructions")
    parser.add_argument("--starts", type=int, default=1, help="demos that start at once")
    parser.add_argument("options", nargs="*")
    arguments, settings = parser.parse_args(), load_settings()
    if arguments.avx2:
        os.environ.update(avx2_environment())
    with tempfile.TemporaryDirectory(dir=settings.models_dir.parent) as scratch:  # /tmp may be too small
        link_downloads(settings, models := Path(scratch) / "models")
        environment = os.environ | {"ACTION_SENSOR_MODELS_DIR": str(models), "XDG_CACHE_HOME": scratch}
        command = [*COMMAND, "demo", "--json", *arguments.options]
        rows = {"first": measure(command, environment, arguments.starts), "second": measure(command, environment, 1)}
    print(hardware())
    for start, reached in rows.items():
        for name, (cpu, wall) in reached.items():
            print(f"{start + ' start':13} {name:13} {cpu:5.1f} s of CPU, after {wall:5.1f} s")


if __name__ == "__main__":
    main()
