"""Carries pickled messages, and open files with them, between a parent process and one child."""

import os
import queue
import socket
import threading
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import Connection


class Channel:
    """Each side holds one end of a socket pair. `send` never blocks, so a frozen peer cannot hold up the sender."""

    def __init__(self, descriptor: int) -> None:
        self._connection = Connection(descriptor)
        # For descriptors. Since Python 3.14 `send_handle` reads an answer, which races with the reader of messages.
        self._socket = socket.socket(fileno=os.dup(descriptor))
        self._outbox: queue.SimpleQueue[tuple[object, int | None] | None] = queue.SimpleQueue()
        self._sender = threading.Thread(target=self._send_all, daemon=True)
        self._sender.start()

    def send(self, message: object, descriptor: int | None = None) -> None:
        self._outbox.put((message, None if descriptor is None else os.dup(descriptor)))

    def messages(self) -> Iterator[tuple[object, int | None]]:
        """Yields each message with the file descriptor that came with it, if any, until the peer is gone."""
        with suppress(EOFError, OSError):
            while True:
                message, has_descriptor = self._connection.recv()
                yield message, self._receive_descriptor() if has_descriptor else None

    def finish_sending(self) -> None:
        self._outbox.put(None)
        self._sender.join()

    def close(self) -> None:
        """Frees the socket. Call it only after the peer is gone, or it may wait for the peer to read."""
        self.finish_sending()
        self._connection.close()
        self._socket.close()

    def _receive_descriptor(self) -> int:
        descriptors = socket.recv_fds(self._socket, 1, 1)[1]
        if not descriptors:
            raise EOFError
        return descriptors[0]

    def _send_all(self) -> None:
        for message, descriptor in iter(self._outbox.get, None):
            with suppress(OSError):  # the reading side reports a peer that is gone
                self._connection.send((message, descriptor is not None))
                if descriptor is not None:
                    socket.send_fds(self._socket, [b"d"], [descriptor])
            if descriptor is not None:
                os.close(descriptor)
