"""How soon a fall is first named, on `falls` and `home` with the five alarm phrases.

python -m benchmarks.reaction [plain] [cropped] [panned] [shaken] [live] [crowded] [crowded-avx2]

The last two are live beside 11 or 5 busy RTSP cameras, with the small detector.
"""

import json
import math
import sys
import tempfile
import threading
import time
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.cameras import analyze
from benchmarks.rig import (
    ALARMS,
    DATA,
    avx2_environment,
    busy_cameras,
    hardware,
    readings,
    records,
    small_detector_folder,
    total,
)
from benchmarks.variants import varied
from sensor.client import Client, Pusher
from sensor.core.steps import DEFAULT_STRIDE, FRAME_RATE
from tests.support.daemon import Sensor
from tests.support.programs import free_port, wait_for
from tests.support.rtsp import RtspServer
from tests.support.video import read_pictures

FALL = "falling down"
STEP_SECONDS = DEFAULT_STRIDE / FRAME_RATE
FPS, HELD_FRAMES, PAUSE_SECONDS = 30, 45, 6  # after the pause the camera has been offline, so nobody is left in view


def names_a_fall(event):
    return event["type"] != "gone" and FALL in [action["name"] for action in event.get("actions", ())]


def report(what, delays):
    caught = sum(map(math.isfinite, delays))
    each = sorted(round(delay, 2) for delay in delays)
    print(f"{what}: caught {caught} of {len(delays)}, median {median(delays):.2f} s; {each}")


def recorded(variant):
    """In stream time, each file as a fresh camera. A miss counts as never."""
    for name in ("falls", "home"):
        folder = DATA / name if variant == "plain" else varied(name, variant)
        notes = ((video["file"], note) for video in records(folder).values() for note in video["annotations"])
        starts = {file: note["segment"][0] for file, note in notes if note["label"] == FALL}
        printed = analyze(f"reaction-{name}-{variant}", [folder / file for file in starts], *ALARMS).read_text()
        delays = dict.fromkeys(starts, math.inf)
        for event in filter(names_a_fall, map(json.loads, printed.splitlines())):
            file = Path(event["source"]).name
            delays[file] = min(delays[file], event["at"] - starts[file])
        report(f"{name}, {variant}", list(delays.values()))


def live(busy=0, avx2=False):
    """Each fall is pushed at its own speed, stamped with the clock that the subscriber reads too."""
    port, heard, falls = free_port(), [], []
    env = {"ACTION_SENSOR_TRACKS__PUBLISH": "true"}
    env |= {"ACTION_SENSOR_MODELS_DIR": str(small_detector_folder())} if busy else {}
    env |= avx2_environment() if avx2 else {}  # only the sensor is held: the RTSP server would crash
    with (
        tempfile.TemporaryDirectory() as folder,
        RtspServer(Path(folder)) as server,
        Sensor(Path(folder), f"robot=push://:{port}", *busy_cameras(server, busy), *ALARMS, env=env) as sensor,
        Pusher(f"tcp://127.0.0.1:{port}") as pusher,
    ):
        wait_for(lambda: sensor.health().get("ready"), 600, "the daemon")

        def listen():
            with Client(
                sensor.endpoint, types=["tracks", "changed", "updated", "labeled"], cameras=["robot"]
            ) as client:
                while sensor.process.poll() is None:
                    if event := client.receive(0.5):
                        heard.append((time.time(), event))

        problems, first, since = set(), readings(sensor), time.monotonic()
        (listener := threading.Thread(target=listen)).start()
        for video in records(DATA / "falls").values():
            pictures = read_pictures(DATA / "falls" / video["file"])
            time.sleep(PAUSE_SECONDS)
            began = time.time()
            for index, picture in enumerate(pictures + pictures[-1:] * HELD_FRAMES):
                time.sleep(max(0, began + index / FPS - time.time()))
                pusher.push(picture, "rgb8", time.time())
            falls.append((began + video["annotations"][0]["segment"][0], time.time()))
            problems.update(each for each in sensor.health()["problems"] if not each.startswith("camera robot"))
        cameras, seconds = sensor.health()["cameras"].values(), time.monotonic() - since
        cores = (total(readings(sensor), "cpu") - total(first, "cpu")) / seconds
        skipped, looks = (sum(camera[count] for camera in cameras) for count in ("skipped_steps", "looks"))
        print(f"{cores:.2f} cores, {looks / seconds:.1f} looks a second, {skipped} steps skipped; {sorted(problems)}")
        sensor.stop()
        listener.join()
    named = [at for at, event in heard if names_a_fall(event)]
    report("live", [min((at - start for at in named if start < at < end), default=math.inf) for start, end in falls])
    stamps = [(at, event["stamp"]) for at, event in heard if event["type"] == "tracks"]
    # The frames after a stream's last whole step are read only once the camera counts as offline.
    boxes = sorted(at - stamp for at, stamp in stamps if not any(0 < end - stamp < STEP_SECONDS for _, end in falls))
    print(
        f"from a frame to its boxes: median {median(boxes):.2f} s, 95th percentile {boxes[len(boxes) * 19 // 20]:.2f} s"
    )


if __name__ == "__main__":
    parts = {variant: partial(recorded, variant) for variant in ("plain", "cropped", "panned", "shaken")}
    parts |= {"live": live, "crowded": partial(live, busy=11), "crowded-avx2": partial(live, busy=5, avx2=True)}
    if not set(sys.argv[1:]) <= parts.keys():
        sys.exit(__doc__)
    print(hardware())
    for part in sys.argv[1:] or parts:
        parts[part]()
