"""Messages between the main process and one worker, over a private socket pair."""

import os
import queue
import socket
import threading
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle, send_handle


class Channel:
    """`send` never blocks, so a stopped peer cannot hold up the sender."""

    def __init__(self, descriptor: int) -> None:
        self._connection = Connection(descriptor)
        self._outbox: queue.SimpleQueue[tuple[object, int | None] | None] = queue.SimpleQueue()
        self._sender = threading.Thread(target=self._send_all, daemon=True)
        self._sender.start()

    @staticmethod
    def descriptors() -> tuple[int, int]:
        ours, theirs = socket.socketpair()
        return ours.detach(), theirs.detach()

    def send(self, message: object, descriptor: int | None = None) -> None:
        self._outbox.put((message, None if descriptor is None else os.dup(descriptor)))

    def messages(self) -> Iterator[tuple[object, int | None]]:
        """Each with the descriptor that came with it, until the peer is gone."""
        with suppress(EOFError, OSError):
            while True:
                message, has_descriptor = self._connection.recv()
                yield message, recv_handle(self._connection) if has_descriptor else None

    def finish_sending(self) -> None:
        self._outbox.put(None)
        self._sender.join()

    def close(self) -> None:
        """Call it once the peer is gone."""
        self.finish_sending()
        self._connection.close()

    def _send_all(self) -> None:
        for message, descriptor in iter(self._outbox.get, None):
            with suppress(OSError, RuntimeError):  # the reading side reports a peer that is gone
                self._connection.send((message, descriptor is not None))
                if descriptor is not None:
                    send_handle(self._connection, descriptor, 0)
            if descriptor is not None:
                os.close(descriptor)
