"""Opens the HTTP socket. That is done early, so that a port in use is reported before the models load."""

import errno
import socket

from sensor.core.errors import InputError, SensorError


def listen(address: str) -> socket.socket:
    host, _, port = address.rpartition(":")
    family = socket.AF_INET6 if host.startswith("[") else socket.AF_INET
    try:
        listener = socket.create_server((host.strip("[]*"), int(port)), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise SensorError(
                f"{address} is already in use; stop what uses it, or give another --http, or off"
            ) from None
        raise InputError(f"cannot listen on {address}: {error.strerror}; correct --http") from None
    # Connections inherit this. Without it, each answer's body waits 40 ms for its head to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def console_url(address: str) -> str:
    name, _, port = address.rpartition(":")
    return f"http://{'localhost' if name in ('*', '0.0.0.0', '[::]') else name}:{port}/"
