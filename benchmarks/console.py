"""How quickly `search` and a running daemon's console answer, with a large journal.

    python -m benchmarks.console [--proposals 137500] [--long] [--beside COMMAND]

`--beside /opt/released/bin/action-sensor` times another installation too, on a journal of its own format.
"""

import argparse
import functools
import itertools
import os
import random
import shlex
import string
import tempfile
import time
from pathlib import Path
from statistics import median

import httpx

from benchmarks import large_journal
from benchmarks.rig import CACHE, EMPTY_ROOM, cpu_seconds, footage, hardware, readings
from sensor.storage import schema
from tests.support.command import COMMAND
from tests.support.daemon import Sensor
from tests.support.programs import wait_for

REPEATS = 3
PHRASES = "someone carrying a ladder", "walking", "falling down", "a man in a red jacket"
REQUESTS = [
    *(f"search?q={phrase}" for phrase in PHRASES),
    "search?q=walking&camera=camera3&kind=person",
    "episodes",
    "episodes?camera=camera3&action=walking",
    "episodes?action=never+seen",
    "episodes?kind=animal",
    "review",
    "review?camera=camera3",
    "alerts",
    "alerts?rule=never+fired",
    "actors",
    "actors?kind=animal",
    "actors?action=never+seen",
    "timeline",
    "timeline?action=walking",
    "names",
    "events.csv",
    "events.json",
]
PREVIEWS = {"kinds": ["person"], "for_seconds": 5}, {"actions": ["walking"]}


def new_phrase():
    """Returns a phrase whose vector is not kept yet, so that the text models must be loaded."""
    return f"someone carrying a {''.join(random.choices(string.ascii_lowercase, k=8))}"


def time_the_command(folder):
    def search(name, phrase):
        began, (cpu, _) = time.monotonic(), cpu_seconds([*COMMAND, "search", phrase, "--data-dir", folder])
        print(f"action-sensor search, {name}: {time.monotonic() - began:.2f} s, CPU {cpu:.2f} s", flush=True)

    search("to fill the caches", phrase := new_phrase())
    with (folder / schema.FILE_NAME).open("rb") as journal:
        os.fsync(journal)
        os.posix_fadvise(journal.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    search("a known phrase, with the journal on disk", phrase)
    search("a known phrase, with the journal in memory", phrase)
    search("a new phrase, with the journal in memory", new_phrase())


def time_a_request(sensor, name, ask):
    def cpu():
        return sum(each["cpu"] for name, each in readings(sensor).items() if name in ("main", "search", "preview"))

    walls, cpus = [], []
    for _ in range(REPEATS):
        before, began = cpu(), time.monotonic()
        answer = ask().raise_for_status()
        walls.append(time.monotonic() - began)
        cpus.append(cpu() - before)
    first = f"the first took {walls[0]:.2f} s, CPU {cpus[0]:.2f} s"
    print(
        f"{name}: {median(walls):.2f} s, CPU {median(cpus):.2f} s; {first}; {len(answer.content):,} bytes", flush=True
    )


def time_the_console(folder):
    camera = f'source = "{footage(EMPTY_ROOM, seconds=20)}"\nloop = true'
    (config := folder / "sensor.toml").write_text(f"journal.max_mb = 100_000\n[cameras.camera0]\n{camera}")
    with (
        Sensor(folder, "--config", config) as sensor,
        httpx.Client(base_url=f"{sensor.http}/api/", trust_env=False, timeout=300) as web,
    ):
        wait_for(lambda: sensor.health().get("ready"), 600)
        first, own = len(sensor.messages), readings(sensor)["main"]["own"]
        time_a_request(sensor, "search for new phrases", lambda: web.get(f"search?q={new_phrase()}"))
        print(f"the process that searches: {readings(sensor)['search']['own']:.0f} MB of its own")
        for request in REQUESTS:
            time_a_request(sensor, request, functools.partial(web.get, request))
        for rule in PREVIEWS:
            time_a_request(sensor, f"preview of {rule}", functools.partial(web.post, "rules/preview", json=rule))
        beats = [event["at_utc"] for _, event in sensor.messages[first:] if event["type"] == "heartbeat"]
        print(f"longest gap between heartbeats: {max(b - a for a, b in itertools.pairwise(beats)):.2f} s")
        print(f"main process: {own:.0f} MB of its own before, {readings(sensor)['main']['own']:.0f} MB after")
        sensor.stop()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--proposals", type=int, default=137_500)
    parser.add_argument("--long", action="store_true", help="most proposals are of one episode")
    parser.add_argument("--beside", metavar="COMMAND", type=shlex.split, help="of another installation")
    arguments = parser.parse_args()
    print(f"{hardware()}; the median of {REPEATS}")
    CACHE.mkdir(parents=True, exist_ok=True)
    for command in filter(None, [list(COMMAND), arguments.beside]):
        COMMAND[:] = command
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:  # /tmp may be too small
            large_journal.make(data := Path(folder) / "data", arguments.proposals, arguments.long)
            size = (data / schema.FILE_NAME).stat().st_size / 1e6
            print(f"\n{shlex.join(command)}: {arguments.proposals:,} proposals in {size:,.0f} MB", flush=True)
            time_the_command(data)
            time_the_console(Path(folder))


if __name__ == "__main__":
    main()
