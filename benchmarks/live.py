"""Live RTSP cameras on loopback: skipped steps, the detector's looks, label delay, CPU, memory and start-up.

python -m benchmarks.live --busy 4 --idle 20 --minutes 10 [flags for run]
python -m benchmarks.live --memory [--against COMMIT]

--memory reports only the memory that one busy camera takes. Run nothing else meanwhile: PSS divides a library's pages
among all the processes that use it.
"""

import argparse
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import median

import numpy as np
import psutil

from benchmarks.accuracy import Code
from benchmarks.rig import ALARMS, EMPTY_ROOM, STREETS, footage, hardware, readings, small_detector_folder, total
from tests.support.command import of_type
from tests.support.daemon import Sensor, broken_promises
from tests.support.programs import wait_for
from tests.support.rtsp import RtspServer

SAMPLE_SECONDS = 10
MEMORY_SECONDS = 30
PROCESSES = "main", "features", "labeler", "camera street"


def memory(against):
    print(f"{hardware()}\n| PSS in MB | {' | '.join(PROCESSES)} | All |\n" + "|---" * (2 + len(PROCESSES)) + "|")
    with tempfile.TemporaryDirectory() as name, RtspServer(folder := Path(name)) as server:
        source = f"street={server.publish(footage(STREETS[0]), 'street')}"
        (no_phrases := folder / "no-phrases.toml").write_text("actions = []\n")
        small = {"ACTION_SENSOR_MODELS_DIR": str(small_detector_folder())}
        cases = {
            "DETR, default phrases": (["--detector", "detr"], {}, True),
            "Small detector, no phrases": (["--config", no_phrases], small, False),
        }
        if against:  # without a safe path, Python would take the package from the current folder
            cases[against] = [], {"PYTHONPATH": str(Code(against).folder), "PYTHONSAFEPATH": "1"}, True
        for index, (title, (flags, env, has_phrases)) in enumerate(cases.items()):
            with Sensor(folder / f"warm-up{index}", source, *flags, env=env) as sensor:  # it may have to compile
                sensor.expect("appeared", seconds=600)
                sensor.stop()
            with Sensor(folder / f"run{index}", source, *flags, env=env) as sensor:
                reading = _fullest(sensor, has_phrases)
                sensor.stop()
            cells = " | ".join(f"{reading[process]['pss']:.0f}" for process in PROCESSES)
            print(f"| {title} | {cells} | {total(reading, 'pss'):.0f} |", flush=True)


def _fullest(sensor, has_phrases):
    """Returns the largest of a reading each second, from when it has found an actor and named an action."""
    sensor.expect("appeared")
    wait_for(lambda: not has_phrases or any(event.get("actions") for event in sensor.events), 120, "a name")
    samples = []
    for _ in range(MEMORY_SECONDS):
        time.sleep(1)
        samples.append(readings(sensor))
    return max(samples, key=lambda reading: total(reading, "pss"))


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--busy", type=int, default=1)
    parser.add_argument("--idle", type=int, default=0)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--memory", action="store_true")
    parser.add_argument("--against", metavar="COMMIT", help="with --memory, also run that commit, as git names it")
    arguments, flags = parser.parse_known_args()
    if arguments.memory:
        memory(arguments.against)
        return
    if arguments.against:
        parser.error("--against goes with --memory; for the other figures, set SENSOR_COMMAND")
    busy, idle = [footage(street) for street in STREETS], footage(EMPTY_ROOM)

    with tempfile.TemporaryDirectory() as folder, RtspServer(Path(folder)) as server:
        # Each busy camera is somewhere else in its footage. The idle ones share a stream, to spare the cores.
        sources = [f"busy{n}={server.publish(busy[n % 3], f'busy{n}', n // 3 * 9)}" for n in range(arguments.busy)]
        if arguments.idle:
            url = server.publish(idle, "idle")
            sources += [f"idle{n}={url}" for n in range(arguments.idle)]
        began = time.monotonic()
        with Sensor(Path(folder), *sources, *ALARMS, *flags) as sensor:
            wait_for(
                lambda: sum(c["steps"] > 0 for c in sensor.health().get("cameras", {}).values()) == len(sources), 600
            )
            start_up, at_first = time.monotonic() - began, sensor.health()["cameras"]
            samples, lags, began = [readings(sensor)], [], time.monotonic()
            psutil.cpu_times_percent()
            while time.monotonic() - began < arguments.minutes * 60:
                time.sleep(SAMPLE_SECONDS)
                samples.append(readings(sensor))
                lags += [camera["lag"] for camera in sensor.health()["cameras"].values()]
            seconds, health, machine = time.monotonic() - began, sensor.health(), psutil.cpu_times_percent()
            sensor.stop()

    cameras, quarter = health["cameras"].values(), max(1, len(samples) // 4)
    closed_at = {event["id"]: event["at_utc"] for event in of_type(sensor.events, "closed")}
    labeled = of_type(sensor.events, "labeled")
    delays = [event["at_utc"] - closed_at[event["id"]] for event in labeled] or [np.nan]
    cores = {name: (samples[-1][name]["cpu"] - first["cpu"]) / seconds for name, first in samples[0].items()}
    early, late = (
        median(total(s, "own") for s in part) for part in (samples[quarter : 2 * quarter], samples[-quarter:])
    )
    print(f"{hardware()}; {health['providers']}")
    print(f"{arguments.busy} busy and {arguments.idle} idle cameras for {seconds:.0f} s {' '.join(flags)}")
    print(f"start-up, to every camera's first step: {start_up:.1f} s")
    print(f"steps: {sum(c['steps'] for c in cameras)}, skipped: {sum(c['skipped_steps'] for c in cameras)}")
    print(f"skipped while starting: {sum(c['skipped_steps'] for c in at_first.values())}")
    print(f"reconnects: {sum(c['reconnects'] for c in cameras)}, worst sampled lag: {max(lags):.2f} s")
    print(
        f"proposals: {len(labeled)}, unnamed: {dict(Counter(event['error'] for event in labeled if 'error' in event))}"
    )
    looks = sum(camera["looks"] for camera in cameras) / seconds
    print(f"actors: {len(of_type(sensor.events, 'appeared'))}, looks of the detector: {looks:.1f} a second")
    appeared = Counter(event["camera"] for event in of_type(sensor.events, "appeared"))
    print(f"actors on each busy camera: {[appeared[f'busy{n}'] for n in range(arguments.busy)]}")
    print(f"problems: {health['problems']}")
    print(f"broken promises: {broken_promises(sensor.events)}")
    print(f"labeled after closed: median {median(delays):.2f} s, 95th percentile {np.percentile(delays, 95):.2f} s")
    print(
        f"CPU: {sum(cores.values()):.3f} cores, PSS: {max(total(s, 'pss') for s in samples[quarter:]):.0f} MB at most"
    )
    print(f"the machine: {machine.idle:.0f}% idle, {getattr(machine, 'steal', 0):.0f}% taken by its host")
    print(f"own memory: {early:.0f} MB in the second quarter, {late:.0f} MB in the last")
    for name in cores.keys() & {"main", "features", "labeler", "camera busy0", "camera idle0"}:
        print(f"  {name}: {cores[name]:.3f} cores, {samples[-1][name]['pss']:.0f} MB")


if __name__ == "__main__":
    main()
