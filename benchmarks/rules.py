"""Rules and counts on `crossing` against its published tracks, and the delay of live alerts.

python -m benchmarks.rules [lines] [along] [delay]
"""

import json
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks.cameras import analyze
from benchmarks.rig import CACHE, DATA, footage, hardware, zone_of
from sensor.actors.boxes import overlap
from sensor.config.zones import MAX_POLYGONS
from sensor.counts.counter import RETURN_SECONDS
from tests.support.command import json_output, of_type
from tests.support.daemon import Sensor
from tests.support.rtsp import RtspServer
from tests.support.webhooks import Receiver

VIDEO, SIZE, FPS = DATA / "cameras" / "crossing.mp4", (768, 576), 7
LINES = {f"x{x}": [[x / 10, 0], [x / 10, 1]] for x in range(2, 10)}
LINES |= {f"y{y}": [[0, y / 10], [1, y / 10]] for y in range(4, 8)}
ZONES = {"west": (0, 0.25, 0.4, 1), "middle": (0.4, 0.25, 0.7, 1), "east": (0.7, 0.25, 1, 1)}
WALK_FRAMES = 6 * FPS
STAY_SECONDS, LIVE_SECONDS = 4, 110


def true_tracks():
    """Returns the published rows, and their feet as fractions of the picture."""
    rows = np.loadtxt(VIDEO.with_suffix(".tracks.txt"), delimiter=",")
    return rows, np.column_stack([rows[:, 2] + rows[:, 4] / 2, rows[:, 3] + rows[:, 5]]) / SIZE


def counted(run, lines, zones=()):
    """Analyses `crossing` with a rule for each line. Returns its events, and the people's rows of `report`."""
    CACHE.mkdir(parents=True, exist_ok=True)
    settings = [f"cameras.cam.lines.{name} = {line}" for name, line in lines.items()]
    settings += [f"cameras.cam.zones.{name} = {zone_of({'zone': ZONES[name]})}" for name in zones]
    settings += [f'rules.{name} = {{kinds = ["person"], crosses = "{name}"}}' for name in lines]
    (config := CACHE / f"{run}.toml").write_text("\n".join(["cameras.cam.record = false", *settings]))
    with tempfile.TemporaryDirectory() as folder:
        flags = "--config", config, "--data-dir", folder
        printed = analyze(run, [VIDEO], "--camera", "cam", "--start", "2026-03-14T12:00", "--tracks", *flags)
        rows = json_output("report", "--kind", "person", *flags)
    return list(map(json.loads, printed.read_text().splitlines())), {row["line"] or row["zone"]: row for row in rows}


def lines():
    (events, report), (rows, feet) = counted("lines", LINES, ZONES), true_tracks()
    people = [rows[:, 1] == person for person in set(rows[:, 1])]
    alerts, found, true = Counter(alert["rule"] for alert in of_type(events, "alert")), Counter(), Counter()
    for name, (first, _) in LINES.items():
        beyond = (feet > first)[:, "xy".index(name[0])]
        true[name] = sum(np.count_nonzero(np.diff(beyond[person])) for person in people)
        found[name] = report[name]["left"] + report[name]["right"]
        error = found[name] / true[name] - 1
        print(f"line {name}: {found[name]} crossings and {alerts[name]} alerts, truly {true[name]} ({error:+.0%})")
    print(f"all lines: {found.total()}, truly {true.total()} ({found.total() / true.total() - 1:+.0%})")
    for name, corners in {None: (-1, -1, 2, 2), **ZONES}.items():
        inside, row = ((feet > corners[:2]) & (feet < corners[2:])).all(axis=1), report[name]
        frames = [rows[person & inside, 0] for person in people]
        visits = sum(1 + np.count_nonzero(np.diff(each) > RETURN_SECONDS * FPS) for each in frames if len(each))
        at_once = np.bincount(rows[inside, 0].astype(int))
        print(
            f"{name or 'whole picture'}: {row['visits']} visits of {row['mean_dwell_seconds']} s, "
            f"occupancy {row['mean_occupancy']:.2f}, peak {row['peak_occupancy']}; truly {visits} of "
            f"{inside.sum() / FPS / visits:.1f} s, {inside.sum() / rows[:, 0].max():.2f}, {at_once.max()}"
        )


def along():
    """Lays lines on straight stretches of the published tracks, and counts the alerts of whoever walks them."""
    (rows, feet), walks = true_tracks(), []
    for person in sorted(set(rows[:, 1])):
        own = np.flatnonzero(rows[:, 1] == person)
        for walk in (own[first : first + WALK_FRAMES] for first in range(0, len(own) - WALK_FRAMES, WALK_FRAMES)):
            middle, width = feet[walk].mean(axis=0), rows[walk, 4].mean() / SIZE[0]
            axes = np.linalg.svd(feet[walk] - middle)[2]
            way, aside = ((feet[walk] - middle) @ axes.T).T
            if np.ptp(way) > 4 * width and np.abs(aside).max() < 0.6 * width:
                walks.append((walk, np.clip(middle + np.outer([way.min(), way.max()], axes[0]), 0, 1).tolist()))
    crossings = Counter()
    for first in range(0, len(walks), MAX_POLYGONS):
        batch = {f"walk{index}": each for index, each in enumerate(walks[first : first + MAX_POLYGONS], first)}
        events, _ = counted("along", {name: line for name, (_, line) in batch.items()})
        for name, (walk, _) in batch.items():
            true = {int(row[0]): np.append(row[2:4], row[2:4] + row[4:6]) / (SIZE * 2) for row in rows[walk]}
            own = [
                (each, true.get(round(each["at"] * FPS))) for each in of_type(events, "alert") if each["rule"] == name
            ]
            crossings[sum(box is not None and overlap(np.array(each["box"]), box) > 0.45 for each, box in own)] += 1
    print(
        f"of {len(walks)} walks along a line:",
        ", ".join(f"{n} count {k} time(s)" for k, n in sorted(crossings.items())),
    )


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
    parts = {"lines": lines, "along": along, "delay": delay}
    if not set(sys.argv[1:]) <= parts.keys():
        sys.exit(__doc__)
    print(hardware())
    for part in sys.argv[1:] or parts:
        parts[part]()
