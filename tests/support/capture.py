"""One camera's capture, in a thread and with no model behind it, and footage in which each picture tells its number."""

import queue
import socket
import threading
import time
from contextlib import nullcontext, suppress

import av
import numpy as np

from sensor.capture.pushed import PushSource
from sensor.capture.ring import Ring
from sensor.capture.tls_proxy import readable
from sensor.config.loading import load_settings
from sensor.daemon.cameras import play_orders
from sensor.daemon.capture_process import Player
from sensor.daemon.messages import BeginClip, CameraState, CaptureReport, EndClip
from sensor.storage.media import MediaFolder
from tests.support.programs import wait_for

EPISODE = "a" * 16
NUMBERS = 256


def numbered(number, width=160, height=96):
    """A hexadecimal digit in each half."""
    picture = np.empty((height, width, 3), np.uint8)
    picture[:, : width // 2], picture[:, width // 2 :] = number % NUMBERS // 16 * 16 + 8, number % 16 * 16 + 8
    return picture


def number_of(picture):
    height, width = picture.shape[:2]
    return int(picture[height // 2, width // 4, 1] // 16 * 16 + picture[height // 2, width * 3 // 4, 1] // 16)


def shown_in(part):
    """The stream time and the number of each picture of a clip's part."""
    with av.open(str(part.path)) as file:
        return [(part.start + each.time, number_of(each.to_ndarray(format="rgb24"))) for each in file.decode(video=0)]


def format_of(path):
    with av.open(str(path)) as file:
        codec = file.streams.video[0].codec_context
        return codec.name, codec.pix_fmt, codec.width, codec.height


class Capture:
    """It stands in for the main process, and reads the ring."""

    def __init__(self, folder, **camera):
        settings = load_settings(flags={"cameras": {"door": camera}, "data_dir": folder}, environment={})
        order = play_orders(settings)["door"]
        self.media, self.ring = MediaFolder(folder), Ring.create(order.form)
        self.steps, self.states, self.clip_problem = [], [], None
        self.stopping, self._mail = threading.Event(), queue.SimpleQueue()
        self.player = Player(self, order, self.ring)
        self._threads = [threading.Thread(target=job) for job in (self.player.run, self._read)]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self.stopping.set()
        for thread in self._threads:
            thread.join()
        if isinstance(self.player._source, PushSource):  # left open, it would hang the garbage collector
            self.player._source.close()
        self.ring.close()

    def reach(self, time):
        wait_for(lambda: self.ring.last_end >= time, what=f"{time} s of video")

    def begin(self, start, episode=EPISODE):
        self._mail.put(BeginClip(episode, float(start)))

    def end(self, end, episode=EPISODE):
        self._mail.put(EndClip(episode, float(end)))

    def misalignment(self, part, fps):
        """Seconds by which each step's picture differs from the one that the clip has at that time."""
        times, numbers = np.array(shown_in(part)).T
        within = [step for step in self.steps if times[0] <= step.time <= times[-1]]
        apart = [numbers[np.searchsorted(times, step.time, "right") - 1] - number_of(step.picture) for step in within]
        return np.abs((np.array(apart) + NUMBERS / 2) % NUMBERS - NUMBERS / 2) / fps

    def _read(self):
        while not self.stopping.wait(0.02) or self.ring.behind:  # a burst can come just before the stop
            while self.ring.behind:
                entry = self.ring.read()
                self.steps += [entry.step] if entry and entry.step else []

    def send(self, message):
        if isinstance(message, CameraState):
            self.states.append(message)
        elif isinstance(message, CaptureReport):
            self.clip_problem = message.clip_problem

    def has_mail(self):
        return not self._mail.empty()

    def receive(self, _):
        return self._mail.get(), None

    def turned(self):
        pass

    taking_time = nullcontext


class Link:
    """A network between a port of its own and a server. It can hold back a request, be throttled, and freeze."""

    def __init__(self, port, describe_seconds=0.0):
        self.bytes_a_second, self.is_frozen = None, False
        self._server, self._describe_seconds = ("127.0.0.1", port), describe_seconds
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.is_frozen = False
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._carry, args=[self._listener.accept()[0]], daemon=True).start()

    def _carry(self, client):
        with client, suppress(OSError), socket.create_connection(self._server) as server:
            while data := (source := readable(client, server)[0]).recv(1024 if self.bytes_a_second else 65536):
                time.sleep(self._describe_seconds * data.startswith(b"DESCRIBE"))
                time.sleep(len(data) / (self.bytes_a_second or np.inf))
                while self.is_frozen:
                    time.sleep(0.05)
                (server if source is client else client).sendall(data)
