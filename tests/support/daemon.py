"""`action-sensor run` as a process, with a subscriber that uses nothing but pyzmq and msgpack."""

import os
import signal
import subprocess
import threading
from contextlib import suppress

import httpx
import msgpack
import psutil
import zmq

from tests.support.command import COMMAND
from tests.support.programs import free_port, wait_for


class Sensor:
    def __init__(self, folder, *arguments, env=None):
        folder.mkdir(exist_ok=True)
        self.endpoint = f"tcp://127.0.0.1:{free_port(2)}"
        self.http = f"http://127.0.0.1:{free_port()}"
        self.data_dir = folder / "data"
        self.messages = []  # (topic, event), heartbeats too
        self._log = folder / "stderr"
        flags = ["--bind", self.endpoint, "--http", self.http.removeprefix("http://"), "--data-dir", self.data_dir]
        self._command = [*COMMAND, "run", *map(str, [*arguments, *flags])]
        self._env = os.environ | (env or {})
        self._done = threading.Event()
        self._subscriber = threading.Thread(target=self._subscribe)
        self._web = httpx.Client(base_url=self.http, trust_env=False, timeout=20)

    def __enter__(self):
        self._subscriber.start()
        self.start()
        return self

    def __exit__(self, failure, *_):
        self.process.kill()
        self.process.wait()
        self._done.set()
        self._subscriber.join()
        self._web.close()
        if failure:
            print(self.log)

    def start(self):
        with self._log.open("a") as log:
            self.process = subprocess.Popen(
                self._command, stdout=subprocess.DEVNULL, stderr=log, env=self._env, process_group=0
            )

    def stop(self, number=signal.SIGTERM):
        """Signals the whole group, as a terminal or a service manager does. Returns the exit status."""
        os.killpg(self.process.pid, number)
        return self.finish()

    def finish(self):
        status = self.process.wait(300)
        count = len(self.messages) - 1
        while count < len(self.messages):  # until the subscriber has drained its socket
            count = len(self.messages)
            self._done.wait(0.3)
        return status

    @property
    def log(self):
        return self._log.read_text()

    @property
    def events(self):
        return [event for _, event in self.messages if event["type"] not in ("heartbeat", "features", "tracks")]

    def expect(self, kind, /, after=0, seconds=120, **fields):
        """Waits for an event with a seq beyond `after` and these fields."""

        def found():
            ended = self.process.poll() is not None
            for event in self.events:
                if event["type"] == kind and event["seq"] > after and fields.items() <= event.items():
                    return event
            assert not ended, "the daemon has ended"
            return None

        return wait_for(found, seconds, f"{kind} {fields}")

    @property
    def seq(self):
        return self.events[-1]["seq"] if self.events else 0

    def get(self, path):
        return self._web.get(path)

    def health(self):
        """Empty while it does not answer."""
        try:
            return self.get("/healthz").json()
        except httpx.TransportError:
            return {}

    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def worker(self, name):
        """'features', 'labeler' or 'camera NAME'."""
        for child in self.children():
            with suppress(psutil.NoSuchProcess):  # another worker, which was just killed
                if child.cmdline()[-1:] == [name]:
                    return child
        raise LookupError(f"there is no worker '{name}'")

    def _subscribe(self):
        with zmq.Context() as context, context.socket(zmq.SUB) as socket:
            socket.reconnect_ivl = 20
            socket.connect(self.endpoint)
            socket.subscribe("")
            while not self._done.is_set():
                if socket.poll(50):
                    topic, body = socket.recv_multipart()
                    self.messages.append((topic.decode(), msgpack.unpackb(body)))


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def broken_promises(events):
    """What a complete run of events gets wrong about the life of proposals, episodes, actors and alerts."""
    lives, actors, alerts, open_episodes = {}, {}, {}, set()
    for event in events:
        if "id" in event:
            lives.setdefault(event["id"], []).append(event["type"])
        if "actor" in event:
            actors.setdefault(event["actor"], []).append(event["type"])
        if "alert" in event:
            alerts.setdefault(event["alert"], []).append(event["type"])
        if event["type"] == "closed":
            open_episodes.add(event["episode"])
        elif event["type"] == "idle":
            open_episodes.discard(event["episode"])
    faults = [f"episode {episode} never ended" for episode in open_episodes]
    for proposal, life in lives.items():
        updates = ["updated"] * life.count("updated")
        if life not in (["started", *updates, "closed", "labeled"], ["started", "cancelled"]):
            faults.append(f"proposal {proposal} went {life}")
    for actor, life in actors.items():
        if life != ["appeared", *["changed"] * life.count("changed"), "gone"]:
            faults.append(f"actor {actor} went {life}")
    return faults + [f"alert {alert} went {life}" for alert, life in alerts.items() if life != ["alert", "cleared"]]
