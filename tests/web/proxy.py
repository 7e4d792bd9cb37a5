"""A proxy on loopback that serves the console under a path and in a frame, as Home Assistant's ingress does."""

import select
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress
from types import SimpleNamespace

PREFIX = "/api/ingress/cams/"
DASHBOARD = f'<!doctype html><link rel="icon" href="data:,"><iframe src="{PREFIX}" width="1200" height="760"></iframe>'


@contextmanager
def proxy(stage):
    """Its `url` is the dashboard's. `outside` has the head of each request that was not for the console."""
    outside = []

    class Handler(socketserver.StreamRequestHandler):
        rbufsize = 0  # so that the body stays in the socket

        def handle(self):
            lines = []
            while (line := self.rfile.readline().decode()).strip():
                lines += [] if line.lower().startswith("connection:") else [line]
            head = "".join(lines)
            with suppress(OSError):
                if f" {PREFIX}" in head.partition("\n")[0]:
                    self.forward(head.replace(PREFIX, "/", 1) + "Connection: close\r\n\r\n")
                elif head:
                    outside.append(head)
                    self.wfile.write(f"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n{DASHBOARD}".encode())

        def forward(self, head):
            with socket.create_connection(("127.0.0.1", int(stage.url.rpartition(":")[2]))) as sensor:
                sensor.sendall(head.encode())
                other = {sensor: self.connection, self.connection: sensor}
                while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                    other[ready].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield SimpleNamespace(url=f"http://127.0.0.1:{server.server_address[1]}", outside=outside)
        finally:
            server.shutdown()
