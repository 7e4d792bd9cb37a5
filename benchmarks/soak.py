"""Four RTSP cameras on loopback, under one fault after another. Exits with 1 if a promise is broken.

    python -m benchmarks.soak [--minutes 30]

A restart would hide a leak. So the daemon is killed only in the first third, and workers only in the first two.
"""

import argparse
import itertools
import random
import sys
import tempfile
import threading
import time
from collections import defaultdict
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import median

from benchmarks.rig import ALARMS, STREETS, footage, hardware, readings, total
from sensor.client import Client
from sensor.core.events import as_map, unpack
from sensor.storage.schema import open_for_reading
from tests.support.command import of_type
from tests.support.daemon import Sensor, broken_promises, is_gone
from tests.support.programs import wait_for
from tests.support.rtsp import RtspServer

CAMERAS = ("a", "b", "c", "d")
FAULTS_PER_MINUTE = 100 / 30
RECOVERY_SECONDS = 10
GIVE_UP_SECONDS = 90
REST_SECONDS = 5
MAX_GROWTH = 1.03
RULES = """
rules.lingering = { kinds = ["person"], for_seconds = 4 }
rules.traffic = { kinds = ["vehicle"] }
rules.crowd = { kinds = ["person"], at_least = 3 }
rules.lost = { offline = true }
"""


class Subscriber(threading.Thread):
    def __init__(self, endpoint, position_file):
        super().__init__()
        self.events = []
        self.stalled, self.away, self.done = threading.Event(), threading.Event(), threading.Event()
        self._connect = lambda: Client(endpoint, since=0, position_file=position_file, on_notice=lambda _: None)

    def run(self):
        while not self.done.wait(0.1):
            if self.away.is_set():
                continue
            with self._connect() as client:
                while not (self.away.is_set() or self.done.is_set()):
                    if self.stalled.is_set():
                        time.sleep(0.1)
                    elif event := client.receive(timeout=0.2):
                        self.events.append(event)


class Faults:
    """Each makes its trouble, ends it, and returns the seconds until things worked again."""

    def __init__(self, sensor, servers, subscriber):
        self.sensor, self.servers, self.subscriber = sensor, servers, subscriber
        self.chance = random.Random(0)

    def frozen_camera(self):
        camera = self.chance.choice(CAMERAS)
        mark = self.sensor.seq
        self.servers[camera].freeze()
        self.sensor.expect("status", mark, RECOVERY_SECONDS, camera=camera, state="offline")
        time.sleep(self.chance.uniform(0, 6))
        self.servers[camera].thaw()
        return self._until_events_from([camera], mark)

    def restarted_server(self):
        camera, mark = self.chance.choice(CAMERAS), self.sensor.seq
        self.servers[camera].stop()
        time.sleep(self.chance.uniform(0, 8))
        self.servers[camera].start()
        return self._until_events_from([camera], mark)

    def stalled_subscriber(self):
        return self._subscriber_trouble(self.subscriber.stalled)

    def restarted_subscriber(self):
        return self._subscriber_trouble(self.subscriber.away)

    def killed_capture(self):
        camera, mark = self.chance.choice(CAMERAS), self.sensor.seq
        self.sensor.worker(f"camera {camera}").kill()
        return self._until_events_from([camera], mark)

    def hung_capture(self):
        camera, mark = self.chance.choice(CAMERAS), self.sensor.seq
        (worker := self.sensor.worker(f"camera {camera}")).suspend()
        self.sensor.expect("status", mark, RECOVERY_SECONDS, camera=camera, state="offline")
        wait_for(lambda: is_gone(worker), RECOVERY_SECONDS)
        return self._until_events_from([camera], mark)

    def killed_features(self):
        self.sensor.worker("features").kill()
        began = time.monotonic()
        wait_for(lambda: not self.sensor.health()["ready"], RECOVERY_SECONDS)
        mark = self.sensor.seq
        for camera in CAMERAS:
            self.sensor.expect("started", mark, GIVE_UP_SECONDS, camera=camera)
        return time.monotonic() - began

    def killed_labeler(self):
        self.sensor.worker("labeler").kill()
        began = time.monotonic()
        wait_for(lambda: not self.sensor.health()["ready"], RECOVERY_SECONDS)
        wait_for(lambda: self.sensor.health()["ready"], GIVE_UP_SECONDS)
        return time.monotonic() - began

    def killed_daemon(self):
        children = self.sensor.children()
        self.sensor.process.kill()
        self.sensor.process.wait()
        wait_for(lambda: all(map(is_gone, children)), 5, "the end of every child")
        mark = self.sensor.seq
        self.sensor.start()
        return self._until_events_from(CAMERAS, mark)

    def _until_events_from(self, cameras, mark):
        began = time.monotonic()
        for camera in cameras:
            online = self.sensor.expect("status", mark, GIVE_UP_SECONDS, camera=camera, state="online")
            self.sensor.expect("started", online["seq"], GIVE_UP_SECONDS, camera=camera)
        return time.monotonic() - began

    def _subscriber_trouble(self, flag):
        flag.set()
        time.sleep(self.chance.uniform(6, 12))
        flag.clear()
        began, newest = time.monotonic(), self.sensor.seq
        wait_for(lambda: self.subscriber.events[-1]["seq"] >= newest, GIVE_UP_SECONDS)
        return time.monotonic() - began


OUTSIDE = [Faults.frozen_camera, Faults.restarted_server, Faults.stalled_subscriber, Faults.restarted_subscriber]
WORKERS = [Faults.killed_capture, Faults.hung_capture, Faults.killed_features, Faults.killed_labeler]
THIRDS = [[Faults.killed_daemon, *WORKERS, *OUTSIDE], WORKERS + OUTSIDE, OUTSIDE]
WITH_START_UP = ("killed_daemon", "killed_features", "killed_labeler")


def soak(folder, minutes):
    with ExitStack() as stack:
        servers = {camera: stack.enter_context(RtspServer(folder)) for camera in CAMERAS}
        videos = [footage(street) for street in STREETS]
        sources = [f"{c}={servers[c].publish(videos[n % 3], skip=n // 3 * 37)}" for n, c in enumerate(CAMERAS)]
        began = time.monotonic()
        (folder / "rules.toml").write_text(RULES)
        sensor = stack.enter_context(Sensor(folder, *sources, *ALARMS, "--config", folder / "rules.toml"))
        wait_for(lambda: sensor.health().get("ready"), 600)
        start_up = time.monotonic() - began
        subscriber = Subscriber(sensor.endpoint, folder / "position")
        subscriber.start()
        stack.callback(subscriber.join)
        stack.callback(subscriber.done.set)
        for camera in CAMERAS:
            sensor.expect("started", camera=camera)

        faults, recoveries, samples = Faults(sensor, servers, subscriber), defaultdict(list), [[], [], []]
        for kinds, third in zip(THIRDS, samples, strict=True):
            ends, turns = time.monotonic() + minutes * 20, itertools.cycle(kinds)
            while time.monotonic() < ends:
                fault = next(turns)
                recoveries[fault.__name__].append(fault(faults))
                print(f"{fault.__name__}: {recoveries[fault.__name__][-1]:.1f} s", file=sys.stderr, flush=True)
                time.sleep(REST_SECONDS)
                third.append(readings(sensor))
        sensor.stop()
        time.sleep(2)
    with closing(open_for_reading(sensor.data_dir)) as journal:
        stored = [as_map(unpack(body)) for (body,) in journal.execute("SELECT body FROM events ORDER BY seq")]
    return start_up, recoveries, samples, stored, subscriber.events


def growth(label, values):
    """From the second quarter, after warming up, to the last."""
    quarter = max(1, len(values) // 4)
    early, late = median(values[quarter : 2 * quarter]), median(values[-quarter:])
    return f"{label}: {early:.0f} to {late:.0f}", late <= early * MAX_GROWTH


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    minutes = parser.parse_args().minutes
    with tempfile.TemporaryDirectory() as folder:
        start_up, recoveries, samples, stored, received = soak(Path(folder), minutes)

    count, broken = sum(map(len, recoveries.values())), broken_promises(stored)
    appeared, gone = (sorted(event["actor"] for event in of_type(stored, kind)) for kind in ("appeared", "gone"))
    alerts, cleared = (sorted(event["alert"] for event in of_type(stored, kind)) for kind in ("alert", "cleared"))
    checks = [
        (f"faults: {count}", count >= FAULTS_PER_MINUTE * minutes),
        (f"events: {len(stored)} journalled, {len(received)} received, in the same order", received == stored),
        ("numbers without a gap", [event["seq"] for event in stored] == list(range(1, len(stored) + 1))),
        (f"proposals, episodes and actors left open or ended twice: {broken}", not broken),
        (f"actors: {len(appeared)} appeared, {len(gone)} gone, each once", bool(appeared) and appeared == gone),
        (f"alerts: {len(alerts)} raised, {len(cleared)} cleared, each once", bool(alerts) and alerts == cleared),
    ]
    for name, times in recoveries.items():
        limit = RECOVERY_SECONDS + (start_up if name in WITH_START_UP else 0)
        checks.append(
            (f"{name} × {len(times)}: median {median(times):.1f} s, worst {max(times):.1f} s", max(times) <= limit)
        )
    for field, unit in (("own", "MB"), ("descriptors", "descriptors")):
        checks.append(growth(f"main process, {unit}", [sample["main"][field] for sample in samples[1] + samples[2]]))
        checks.append(growth(f"all processes, {unit}", [total(sample, field) for sample in samples[2]]))
    print(f"{hardware()}; {minutes:g} minutes; start-up {start_up:.1f} s")
    for text, held in checks:
        print(f"{'ok    ' if held else 'BROKEN'} {text}")
    sys.exit(0 if all(held for _, held in checks) else 1)


if __name__ == "__main__":
    main()
