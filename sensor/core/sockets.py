"""Binds ZeroMQ sockets that admit only the listed clients."""

import zmq
from zmq.auth.thread import ThreadAuthenticator

from sensor.core.access import Access
from sensor.core.keys import ListedClients, read_key_pair


class GuardedSockets:
    def __init__(self, access: Access) -> None:
        self._access = access
        self._keys = read_key_pair(access.key_file) if access.key_file else None
        self._context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
        self._authenticator = None
        if self._keys:  # CURVE alone would admit anyone who knows our public key
            self._authenticator = ThreadAuthenticator(self._context)
            self._authenticator.start()
            self._authenticator.configure_curve_callback(credentials_provider=ListedClients(access.client_keys))

    def bind(self, kind: int, endpoint: str, queued: int, max_bytes: int) -> zmq.Socket[bytes]:
        """`queued` is for each peer. ZeroMQ drops the connection of one that sends more than `max_bytes`."""
        self._access.check(endpoint)
        socket = self._context.socket(kind)
        socket.sndhwm = socket.rcvhwm = queued
        socket.maxmsgsize = max_bytes
        socket.tcp_keepalive, socket.tcp_keepalive_idle = 1, 60  # frees the queue of a peer that lost power
        socket.ipv6 = "[" in endpoint
        if self._keys:
            socket.curve_publickey, socket.curve_secretkey = self._keys
            socket.curve_server = True
        try:
            socket.bind(endpoint.replace("//localhost:", "//127.0.0.1:"))
        except zmq.ZMQError:
            socket.close()
            raise
        return socket

    def close(self, linger_ms: int = 0) -> None:
        if self._authenticator is not None:
            self._authenticator.stop()
        self._context.destroy(linger_ms)
