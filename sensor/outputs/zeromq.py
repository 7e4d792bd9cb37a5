"""The ZeroMQ sockets: PUB for live events, and ROUTER on the next port for replay."""

import errno
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import zmq

from sensor.client import replay_endpoint
from sensor.config.service import ZeroMqSettings
from sensor.core.errors import InputError, SensorError
from sensor.core.events import Message, pack, topic
from sensor.core.sockets import GuardedSockets
from sensor.outputs import replay
from sensor.storage.journal import Journal

MAX_REQUEST_BYTES = 1024
LINGER_MS = 1000  # for the last events to go out at a stop
QUEUED_EVENTS, QUEUED_REPLIES = 2000, 8  # for each peer


class ZeroMqOutput:
    def __init__(self, endpoint: str, access: ZeroMqSettings) -> None:
        self._sockets = GuardedSockets(access.access())
        try:
            self._live = self._bind(zmq.PUB, endpoint, QUEUED_EVENTS)
            self._replay = self._bind(zmq.ROUTER, replay_endpoint(endpoint), QUEUED_REPLIES)
        except BaseException:
            self.close()
            raise

    def send(self, message: Message) -> None:
        self._live.send_multipart([topic(message), pack(message)])

    @contextmanager
    def serving_replay(self, journal: Journal) -> Iterator[None]:
        stop = threading.Event()
        thread = threading.Thread(target=self._answer_until, args=(stop, journal), daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def close(self) -> None:
        self._sockets.close(LINGER_MS)

    def _answer_until(self, stop: threading.Event, journal: Journal) -> None:
        while not stop.is_set():
            if self._replay.poll(250):
                *envelope, request = self._replay.recv_multipart()
                # The sender's identity, and the empty frame that a REQ socket adds.
                self._replay.send_multipart([*envelope[:2], pack(replay.answer(request, journal))])

    def _bind(self, kind: int, endpoint: str, queued: int) -> zmq.Socket[bytes]:
        try:
            return self._sockets.bind(kind, endpoint, queued, MAX_REQUEST_BYTES)
        except zmq.ZMQError as error:
            if error.errno == errno.EADDRINUSE:
                raise SensorError(
                    f"{endpoint} is already in use; stop what uses it, or choose another --bind (it takes two ports)"
                ) from None
            raise InputError(f"cannot bind {endpoint}: {zmq.strerror(error.errno or 0)}; correct --bind") from None
