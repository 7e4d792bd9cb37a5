"""How large a year of one busy camera's counts is, and how quickly a running daemon and `report` answer from it.

python -m benchmarks.counts
"""

import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from benchmarks.rig import hardware
from sensor.counts.figures import PICTURE
from sensor.counts.store import FILE_NAME
from tests.support.command import run_command
from tests.support.counts import store_busy_days
from tests.support.daemon import Sensor
from tests.support.programs import wait_for

TIMEZONE, TRIES = "Europe/Berlin", 5
PLACES = [PICTURE, *((f"zone {n}", "") for n in range(3)), *(("", f"line {n}") for n in range(2))]
REQUESTS = (
    "counts?by=day",
    "counts?by=hour",
    "counts.csv?by=hour",
    "counts?by=hour&line=line 0",
    "counts/map?camera=shop",
)


def median_seconds(ask, process):
    """By the clock, and of the CPU of the process and its finished children, which other work hardly changes."""
    seconds = []
    for _ in range(TRIES):
        began, spent = time.perf_counter(), sum(process.cpu_times()[:4])
        ask()
        seconds.append((time.perf_counter() - began, sum(process.cpu_times()[:4]) - spent))
    return "{:.2f} s, and {:.2f} s of CPU".format(*np.median(seconds, axis=0))


def main():
    print(hardware())
    with tempfile.TemporaryDirectory() as name:
        (data := (folder := Path(name)) / "data").mkdir()
        store_busy_days(data, "shop", PLACES, time.time(), 365, TIMEZONE)
        print(f"a year of 3 zones, 2 lines and 2 kinds: {(data / FILE_NAME).stat().st_size / 1e6:.1f} MB")
        (config := folder / "sensor.toml").write_text(f'timezone = "{TIMEZONE}"\nactions = []')
        with Sensor(folder, "--config", config) as sensor:
            wait_for(lambda: "the console is at" in sensor.log, 300, "the start")
            daemon = psutil.Process(sensor.process.pid)
            for request in REQUESTS:
                seconds = median_seconds(lambda path=request: sensor.get(f"/api/{path}").raise_for_status(), daemon)
                print(f"GET /api/{request}: {seconds}")
            sensor.stop()
        report = "report", "--config", config, "--data-dir", data
        for flags in (["--help"], ["--by", "day"], ["--by", "hour", "--csv"], ["--by", "hour"]):
            seconds = median_seconds(
                lambda flags=flags: run_command(*report, *flags).check_returncode(), psutil.Process()
            )
            print(f"report {' '.join(flags)}: {seconds}")


if __name__ == "__main__":
    main()
