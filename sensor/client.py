"""A subscriber that gets each event once and in order. It needs only pyzmq and msgpack, and can be copied alone.

with Client(types=["labeled"], position_file="robot.position") as events:
    for event in events:  # or: async for
        ...

`Pusher` sends frames the other way. Both run on Python 3.10 too.
"""

from __future__ import annotations

import errno
import json
import logging
import math
import os
import time
from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import msgpack
import zmq
import zmq.asyncio
import zmq.auth

if TYPE_CHECKING:
    from typing import Self

log = logging.getLogger(__name__)

DEFAULT_ENDPOINT = "tcp://127.0.0.1:5556"
DEFAULT_PUSH_ENDPOINT = "tcp://127.0.0.1:5558"
MAX_FRAME_BYTES = 40_000_000
TYPES = (
    *("started", "updated", "closed", "labeled", "cancelled", "idle"),
    *("appeared", "changed", "gone", "state", "object", "alert", "cleared", "status"),
)
UNNUMBERED = ("heartbeat", "tracks")  # they carry the seq of the newest event
REPLY_SECONDS = 2.0  # the least wait for a replay, before it is given up
POLL_MS = 200  # between checks for a silent sensor
REMEMBERED_JOURNALS = 8

Event = dict[str, Any]
Keys = tuple[bytes, bytes, bytes]  # the server's public one, and our own public and secret ones


@dataclass(frozen=True)
class Notice:
    kind: Literal["silent", "resumed", "expired", "different_journal"]
    message: str


def replay_endpoint(endpoint: str) -> str:
    if endpoint.startswith("ipc://"):
        return f"{endpoint}-replay"
    host, _, port = endpoint.rpartition(":")
    return f"{host}:{int(port) + 1}"


class Client:
    """An iterator of events, blocking or asyncio.

    It starts at the position in `position_file` if there is one, else after `since`, else now. An event counts
    as handled once the next is asked for or the client is closed; if the program dies before, it comes again.
    Trouble goes to `on_notice`, which by default logs it. With CURVE, give the daemon's public `server_key`
    and this client's own `key_file`.

    `tracks` come only if `types` names them, and are never replayed. `actions` keeps the events that name one of
    those phrases; without `types` these are `updated` and `labeled`, which also have an `action`.
    """

    def __init__(
        self,
        endpoint: str = DEFAULT_ENDPOINT,
        *,
        since: int | None = None,
        position_file: str | os.PathLike[str] | None = None,
        cameras: Collection[str] | None = None,
        types: Collection[str] | None = None,
        actions: Collection[str] | None = None,
        on_notice: Callable[[Notice], object] = lambda notice: log.warning("%s", notice.message),
        silent_after: float = 5.0,
        server_key: str | None = None,
        key_file: str | os.PathLike[str] | None = None,
    ) -> None:
        self.silent = False
        self._endpoint = endpoint
        self._keys = _read_keys(server_key, key_file)
        self._cameras, self._actions = _as_set(cameras), _as_set(actions)
        self._types = _as_set(types) or ({"updated", "labeled"} if actions else set())
        self._on_notice = on_notice
        self._silent_after = silent_after
        self._position = _Position(Path(position_file) if position_file else None, since)
        self._ready: deque[Event] = deque()  # the events that directly follow the position
        self._in_hand = False
        self._replayed_until = -math.inf
        self._context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
        self._live = self._subscribe()
        self._replay: zmq.Socket[bytes] | None = None  # open while a request is out
        self._heard_at = self._asked_at = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        self.close(handled=failure is None)

    def close(self, handled: bool = True) -> None:
        if handled or not self._in_hand:
            self._position.save()
        self._context.destroy(linger=0)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Event:
        event = self.receive()
        assert event is not None
        return event

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Event:
        while (event := self._next_without_waiting()) is None:
            poller = zmq.asyncio.Poller()
            poller.register(self._replay or self._live, zmq.POLLIN)
            await poller.poll(POLL_MS)
        return event

    def receive(self, timeout: float = math.inf) -> Event | None:
        """The next event, or None after `timeout` seconds."""
        deadline = time.monotonic() + timeout
        while (event := self._next_without_waiting()) is None and (left := deadline - time.monotonic()) > 0:
            (self._replay or self._live).poll(math.ceil(min(POLL_MS, left * 1000)))
        return event

    def _next_without_waiting(self) -> Event | None:
        if self._in_hand:
            self._position.save()
            self._in_hand = False
        while self._ready or self._read_one_message():
            if self._ready:
                event = self._ready.popleft()
                self._position.seq = event["seq"]
                # Filtering comes last, because only the whole sequence shows its gaps.
                if self._wants(event):
                    self._in_hand = event["type"] not in UNNUMBERED
                    return event
        self._check_for_silence()
        return None

    def _wants(self, event: Event) -> bool:
        phrases = {event.get("action"), *(action["name"] for action in event.get("actions", ()))}
        facts = (self._cameras, {event.get("camera")}), (self._types, {event["type"]}), (self._actions, phrases)
        return all(not wanted or wanted & found for wanted, found in facts)

    def _read_one_message(self) -> bool:
        socket = self._replay or self._live
        if not socket.poll(0):
            return False
        message = msgpack.unpackb(socket.recv_multipart()[-1])
        self._heard_at = time.monotonic()
        if self.silent:
            self.silent = False
            self._on_notice(Notice("resumed", f"the sensor at {self._endpoint} is back"))
        if socket is self._live:
            self._take_live(message)
        else:
            self._drop_request()
            self._take_reply(message)
        return True

    def _take_live(self, message: Event) -> None:
        position, is_event = self._position, message["type"] not in UNNUMBERED
        if position.seq is None:
            position.enter(message["journal"], message["seq"] - is_event)
        same_journal = message["journal"] == position.journal
        if same_journal and message["seq"] - is_event == position.seq:
            if message["type"] != "heartbeat":
                self._ready.append(message)
            return
        # A heartbeat that is behind us is either overtaken by a replay, or from a journal restored from a backup.
        overtaken = message["type"] != "heartbeat" or message["at_utc"] <= self._replayed_until
        if not (same_journal and overtaken and message["seq"] <= position.seq):
            self._ask(position.seq or 0)

    def _take_reply(self, reply: dict[str, Any]) -> None:
        position, journal = self._position, reply["journal"]
        if reply["different_journal"]:
            resume_at = position.earlier.get(journal, 0) if journal != position.journal else 0
            # A journal that was restored from a copy begins with events that we may have had.
            had = {**position.earlier, position.journal or "": position.seq or 0}
            for earlier, last in reply.get("earlier", {}).items():
                resume_at = max(resume_at, min(last, had.get(earlier, 0)))
            self._on_notice(Notice("different_journal", "the sensor now has a different journal; following that one"))
            position.enter(journal, resume_at)
            self._ask(resume_at)
            return
        after = position.seq or 0
        if journal != position.journal:  # it goes on under a new id, and has all that we have had
            position.enter(journal, after)
        if expired := reply["expired"]:
            self._on_notice(Notice("expired", f"events {after + 1} to {after + expired} are no longer in the journal"))
            position.seq = after + expired
        self._ready.extend(reply["events"])
        if reply["events"]:
            self._replayed_until = reply["events"][-1]["at_utc"]
        if (reached := after + expired + len(reply["events"])) < reply["newest"]:
            self._ask(reached)

    def _ask(self, after: int) -> None:
        # A socket for each request, so that a late reply to an abandoned one can never arrive.
        self._replay = self._connect(zmq.DEALER, replay_endpoint(self._endpoint))
        self._replay.send(msgpack.packb({"after": after, "journal": self._position.journal}))
        self._asked_at = time.monotonic()

    def _drop_request(self) -> None:
        if self._replay is not None:
            self._replay.close(linger=0)
            self._replay = None

    def _check_for_silence(self) -> None:
        now = time.monotonic()
        if self._replay is not None:
            if now - self._asked_at > max(REPLY_SECONDS, self._silent_after):
                self._drop_request()  # the next heartbeat shows the gap again
        elif now - self._heard_at > self._silent_after:
            # A peer that lost power leaves a connection that looks open for ever.
            self._live.close(linger=0)
            self._live, self._heard_at = self._subscribe(), now
            if not self.silent:
                self.silent = True
                message = f"no heartbeat from {self._endpoint} for {self._silent_after:g} s; is the sensor running?"
                self._on_notice(Notice("silent", message))

    def _subscribe(self) -> zmq.Socket[bytes]:
        socket = self._connect(zmq.SUB, self._endpoint)
        for topic in (*TYPES, "heartbeat", *self._types & {"tracks"}):
            socket.subscribe(f"{topic}/")
        return socket

    def _connect(self, kind: int, endpoint: str) -> zmq.Socket[bytes]:
        return _connected(self._context.socket(kind), endpoint, self._keys)


class Pusher:
    """Sends frames to a camera whose source is push://. It never waits: a frame replaces one that has not left yet."""

    def __init__(
        self,
        endpoint: str = DEFAULT_PUSH_ENDPOINT,
        *,
        server_key: str | None = None,
        key_file: str | os.PathLike[str] | None = None,
    ) -> None:
        keys = _read_keys(server_key, key_file)
        self._context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
        socket = self._context.socket(zmq.PUSH)
        socket.conflate = socket.immediate = 1
        socket.setsockopt(zmq.TCP_MAXRT, 10_000)  # or a sensor that lost power is found again only after minutes
        self._socket = _connected(socket, endpoint, keys)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._context.destroy(linger=0)

    def push(
        self,
        data: Any,
        encoding: str,
        stamp: float,
        frame: int | str | None = None,
        *,
        width: int = 0,
        height: int = 0,
        step: int = 0,
    ) -> bool:
        """`data` is bytes, or an array, whose shape gives the size. False while no sensor is connected."""
        view = memoryview(data)
        if view.shape and view.ndim > 1:
            height, width = view.shape[:2]
        size = {"width": width, "height": height, "step": step}
        pixels = view.cast("B") if view.c_contiguous else view.tobytes()
        message = msgpack.packb({"encoding": encoding, "stamp": float(stamp), "frame": frame, **size, "data": pixels})
        if len(message) > MAX_FRAME_BYTES:
            raise ValueError(f"a frame has at most {MAX_FRAME_BYTES:,} bytes, not {len(message):,}; scale it down")
        try:
            self._socket.send(message, zmq.NOBLOCK)
        except zmq.Again:
            return False
        return True


def _read_keys(server_key: str | None, key_file: str | os.PathLike[str] | None) -> Keys | None:
    if (server_key is None) != (key_file is None):
        raise ValueError("server_key and key_file go together")
    if not (server_key and key_file):
        return None
    public, secret = zmq.auth.load_certificate(key_file)
    return server_key.encode(), public, secret or b""


def _connected(socket: zmq.Socket[bytes], endpoint: str, keys: Keys | None) -> zmq.Socket[bytes]:
    socket.linger, socket.ipv6 = 0, "[" in endpoint
    if keys:
        socket.curve_serverkey, socket.curve_publickey, socket.curve_secretkey = keys
    socket.connect(endpoint)
    return socket


def _as_set(names: Collection[str] | None) -> set[str]:
    return {names} if names and isinstance(names, str) else set(names or ())


class _Position:
    """The last event passed, and where earlier journals were left, in case one of them comes back."""

    def __init__(self, path: Path | None, since: int | None) -> None:
        self._path = path
        self._disk_full = False
        self.journal: str | None = None
        self.seq = since
        self.earlier: dict[str, int] = {}
        if path is not None and path.exists():
            try:
                saved = json.loads(path.read_bytes())
                self.journal, self.seq, self.earlier = saved["journal"], int(saved["seq"]), saved["earlier"]
            except (ValueError, KeyError, TypeError, RecursionError):
                raise ValueError(f"{path} is not a position file; delete it, or name another") from None

    def enter(self, journal: str, seq: int) -> None:
        if self.journal is not None and self.seq is not None:
            self.earlier = dict([*self.earlier.items(), (self.journal, self.seq)][-REMEMBERED_JOURNALS:])
        self.journal, self.seq = journal, seq
        self.save()

    def save(self) -> None:
        if self._path is None or self.seq is None:
            return
        draft = self._path.with_name(f"{self._path.name}.new")
        try:
            with draft.open("w") as file:
                json.dump({"journal": self.journal, "seq": self.seq, "earlier": self.earlier}, file)
                file.flush()
                os.fsync(file)
            draft.replace(self._path)
            self._disk_full = False
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            if not self._disk_full:
                log.warning("cannot save %s, so a restart would repeat events; free some disk space", self._path)
            self._disk_full = True
