"""Listens on a loopback port, and carries each plain connection to it on to one server over TLS."""

import selectors
import socket
import ssl
import threading
from collections.abc import Callable
from contextlib import suppress


class TlsProxy:
    """The proxy adds no login, so another user of this machine who finds the port gains nothing by it."""

    def __init__(
        self,
        connect: Callable[[], ssl.SSLSocket],
        carry: Callable[[socket.socket, ssl.SSLSocket], None],
        report: Callable[[OSError | None], None],
    ) -> None:
        """Each client gets its own connection from `connect`, and `report` is told whether that could be made."""
        self._connect, self._carry, self._report = connect, carry, report
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.place = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self._closer, self._closed = socket.socketpair()
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()

    def close(self) -> None:
        """Stops listening. Connections under way end when their client closes them."""
        self._closer.close()
        self._acceptor.join()
        self._closed.close()
        self._listener.close()

    def _accept(self) -> None:
        while self._closed not in readable(self._listener, self._closed):
            with suppress(ConnectionError):
                threading.Thread(target=self._serve, args=[self._listener.accept()[0]], daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with client:
            try:
                server = self._connect()
            except OSError as error:
                self._report(error)
                return
            self._report(None)
            with server, suppress(OSError):  # the client sees the connection end, and acts on that
                for end in (client, server):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._carry(client, server)


def readable(*sockets: socket.socket) -> list[object]:
    with selectors.PollSelector() as selector:
        for one in sockets:
            selector.register(one, selectors.EVENT_READ)
        return [key.fileobj for key, _ in selector.select()]
