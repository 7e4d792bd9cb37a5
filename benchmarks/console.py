"""How quickly a running daemon answers the console, with a large journal.

python -m benchmarks.console --events 100000
python -m benchmarks.console --events 200000 --long
"""

import argparse
import itertools
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median

from benchmarks.rig import EMPTY_ROOM, footage, hardware, readings
from sensor.core.events import as_map, from_map, unpack
from sensor.storage import schema, tags
from tests.support.command import json_output, of_type
from tests.support.daemon import Sensor
from tests.support.programs import wait_for
from tests.support.samples import sample_video

CAMERAS, DAYS, REPEATS = 8, 30, 5
LIFE = "started", "appeared", "updated", "changed", "closed", "labeled", "gone"
KINDS = "person", "vehicle", "animal"
REQUESTS = [
    "episodes",
    "episodes?camera=camera3&action=action+7",
    "episodes?action=never+seen",
    "episodes?kind=animal&zone=zone2",
    "review",
    "actors",
    "actors?kind=animal&zone=zone2",
    "timeline",
    "names",
    "search?q=riding+a+bicycle",
    "events.csv",
    "events.json?type=all",
]


def fill(folder, count, long):
    """With copies of one real proposal and its embedding, four to an episode, each with an actor of its own.

    With `long`, the later nine tenths are one episode.
    """
    events = json_output("analyze", sample_video("bikes.mp4"), "--data-dir", folder)
    with closing(schema.open_for_writing(folder)) as database, database:
        body, *embedding = database.execute(
            "SELECT body, space, vector FROM events JOIN embeddings USING (seq)"
        ).fetchone()
        database.execute("DELETE FROM events")
        real, began = of_type(events, "gone")[0] | as_map(unpack(body)), time.time() - DAYS * 86400
        for seq in range(1, count + 1):
            proposal, stage = divmod(seq - 1, len(LIFE))
            name, action = f"{proposal:016x}", f"action {proposal % 21}"
            episode = (min(proposal, count // len(LIFE) // 10) if long else proposal) // 4
            at_utc = round(began + seq / count * DAYS * 86400, 3)
            event = real | {
                "seq": seq,
                "type": LIFE[stage],
                "camera": f"camera{episode % CAMERAS}",
                "episode": f"{episode:016x}",
                "id": name,
                "actor": name,
                "kind": KINDS[proposal % len(KINDS)],
                "zones": [f"zone{proposal % 5}"],
                "box": [0, 0, 1, 1],
                "action": action,
                "actions": [{"name": action, "score": 0.9, "actor": name, "box": None}],
                "at_utc": at_utc,
                "start_utc": at_utc - 2,
                "end_utc": None if stage < LIFE.index("closed") else at_utc - 1,
            }
            schema.insert(database, from_map(event | ({"end": None} if stage < LIFE.index("closed") else {})))
            if event["type"] == "labeled":
                database.execute("INSERT INTO embeddings VALUES (?, ?, ?)", (seq, *embedding))
                tags.insert(database, seq, [("participant", name), ("kind", event["kind"])])
        database.execute("UPDATE journal SET last_seq = ?", (count,))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=100_000)
    parser.add_argument("--long", action="store_true", help="most events are of one episode")
    count, long = (arguments := parser.parse_args()).events, arguments.long
    with tempfile.TemporaryDirectory() as folder:
        fill(Path(folder) / "data", count, long)
        with Sensor(Path(folder), footage(EMPTY_ROOM, seconds=20), "--loop") as sensor:
            wait_for(lambda: sensor.health().get("ready"), 600)
            print(f"{hardware()}; {count:,} events; the median of {REPEATS}")
            first, own = len(sensor.messages), readings(sensor)["main"]["own"]
            for request in REQUESTS:
                walls, cpus = [], []
                for _ in range(REPEATS):
                    cpu, began = sum(p["cpu"] for p in serving(sensor)), time.monotonic()
                    sensor.get(f"/api/{request}").raise_for_status()
                    walls.append(time.monotonic() - began)
                    cpus.append(sum(p["cpu"] for p in serving(sensor)) - cpu)
                print(f"{request}: {median(walls):.3f} s, CPU {median(cpus):.2f} s; the first took {walls[0]:.2f} s")
            beats = [event["at_utc"] for _, event in sensor.messages[first:] if event["type"] == "heartbeat"]
            print(f"longest gap between heartbeats: {max(b - a for a, b in itertools.pairwise(beats)):.2f} s")
            print(f"main process: {own:.0f} MB of its own before, {readings(sensor)['main']['own']:.0f} MB after")
            sensor.stop()


def serving(sensor):
    return [process for name, process in readings(sensor).items() if name in ("main", "search")]


if __name__ == "__main__":
    main()
