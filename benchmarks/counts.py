"""How large a year of one busy camera's counts is, and how quickly a running daemon and `report` answer from it.

python -m benchmarks.counts
"""

import statistics
import tempfile
import time
from pathlib import Path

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


def median_seconds(ask):
    seconds = []
    for _ in range(TRIES):
        began = time.perf_counter()
        ask()
        seconds.append(time.perf_counter() - began)
    return f"{statistics.median(seconds):.2f} s"


def main():
    print(hardware())
    with tempfile.TemporaryDirectory() as name:
        (data := (folder := Path(name)) / "data").mkdir()
        store_busy_days(data, "shop", PLACES, time.time(), 365, TIMEZONE)
        print(f"a year of 3 zones, 2 lines and 2 kinds: {(data / FILE_NAME).stat().st_size / 1e6:.1f} MB")
        (config := folder / "sensor.toml").write_text(f'timezone = "{TIMEZONE}"\nactions = []')
        with Sensor(folder, "--config", config) as sensor:
            wait_for(lambda: "the console is at" in sensor.log, 300, "the start")
            for request in REQUESTS:
                seconds = median_seconds(lambda request=request: sensor.get(f"/api/{request}").raise_for_status())
                print(f"GET /api/{request}: {seconds}")
            sensor.stop()
        report = "report", "--config", config, "--data-dir", data
        for flags in (["--help"], ["--by", "day"], ["--by", "hour", "--csv"], ["--by", "hour"]):
            seconds = median_seconds(lambda flags=flags: run_command(*report, *flags).check_returncode())
            print(f"report {' '.join(flags)}: {seconds}")


if __name__ == "__main__":
    main()
