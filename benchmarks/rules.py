"""Rules on `crossing`: lines and counts against its published tracks, and the delay of live alerts.

python -m benchmarks.rules [lines] [delay]
"""

import json
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks.cameras import analyze
from benchmarks.rig import CACHE, DATA, footage, hardware
from tests.support.command import of_type
from tests.support.daemon import Sensor
from tests.support.rtsp import RtspServer
from tests.support.webhooks import Receiver

VIDEO, SIZE = DATA / "cameras" / "crossing.mp4", (768, 576)
LINES = {f"x{x}": [[x / 10, 0], [x / 10, 1]] for x in range(2, 10)}
LINES |= {f"y{y}": [[0, y / 10], [1, y / 10]] for y in range(4, 8)}
STAY_SECONDS, LIVE_SECONDS = 4, 110


def lines():
    CACHE.mkdir(parents=True, exist_ok=True)
    rules = (f'rules.{name} = {{kinds = ["person"], crosses = "{name}"}}' for name in LINES)
    (config := CACHE / "lines.toml").write_text(
        "\n".join([*(f"cameras.cam.lines.{name} = {line}" for name, line in LINES.items()), *rules])
    )
    printed = analyze("lines", [VIDEO], "--camera", "cam", "--config", config, "--tracks").read_text()
    events = list(map(json.loads, printed.splitlines()))
    rows = np.loadtxt(VIDEO.with_suffix(".tracks.txt"), delimiter=",")
    feet = np.column_stack([rows[:, 2] + rows[:, 4] / 2, rows[:, 3] + rows[:, 5]]) / SIZE
    found, true = Counter(alert["rule"] for alert in of_type(events, "alert")), Counter()
    for name, (first, _) in LINES.items():
        beyond = (feet > first)[:, "xy".index(name[0])]
        true[name] = sum(np.count_nonzero(np.diff(beyond[rows[:, 1] == person])) for person in set(rows[:, 1]))
        print(f"line {name}: {found[name]} crossings, truly {true[name]} ({found[name] / true[name] - 1:+.0%})")
    print(f"all lines: {found.total()}, truly {true.total()} ({found.total() / true.total() - 1:+.0%})")
    counts = [sum(actor["kind"] == "person" for actor in step["actors"]) for step in of_type(events, "tracks")]
    print(f"people in view, on average: {np.mean(counts):.2f}, truly {len(rows) / rows[:, 0].max():.2f}")


def delay():
    """From the capture of the frame in which someone has stayed long enough, to the webhook's receiver."""
    delays = []

    def answer(event):
        if event["type"] == "alert":
            delays.append(time.time() - event["start_utc"] - STAY_SECONDS)
        return 204

    with tempfile.TemporaryDirectory() as name, RtspServer(folder := Path(name)) as server, Receiver() as receiver:
        receiver.answer = answer
        (config := folder / "sensor.toml").write_text(f"""
            cameras.cam.source = "{server.publish(footage(VIDEO))}"
            webhooks.hook = {{url = "{receiver.url}", secret = "{receiver.secret}"}}
            rules.stay = {{kinds = ["person"], for_seconds = {STAY_SECONDS}, notify = ["hook"]}}""")
        with Sensor(folder, "--config", config) as sensor:
            sensor.expect("status", state="online")
            time.sleep(LIVE_SECONDS)
            sensor.stop()
    print(f"{len(delays)} alerts: median {np.median(delays):.2f} s, slowest {np.sort(delays)[-3:].round(2)}")


if __name__ == "__main__":
    parts = {"lines": lines, "delay": delay}
    if not set(sys.argv[1:]) <= parts.keys():
        sys.exit(__doc__)
    print(hardware())
    for part in sys.argv[1:] or parts:
        parts[part]()
