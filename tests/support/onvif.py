"""The ONVIF service of ipycam, a virtual camera, on loopback. Its discovery would multicast, so it is left out."""

import importlib
import re
import socketserver
import sys
import threading
from contextlib import contextmanager
from http.server import ThreadingHTTPServer
from types import ModuleType, SimpleNamespace

from tests.support.programs import TOOLS, lacking

PACKAGE = TOOLS.parent / "ipycam" / "ipycam"


def ipycam(module):
    if not PACKAGE.exists():
        lacking("ipycam is not installed; 'make servers' installs it")
    sys.modules.setdefault("ipycam", ModuleType("ipycam")).__path__ = [str(PACKAGE)]
    return importlib.import_module(f"ipycam.{module}")


@contextmanager
def served(server):
    with server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


@contextmanager
def onvif_camera(login=("", ""), wrap=lambda handler: handler, tls=None, **config):
    """`wrap` gives its request handler other habits. It has an `address` and a `discovery` address."""
    config = {"local_ip": "127.0.0.1", "username": login[0], "password": login[1], **config}
    service = ipycam("onvif").ONVIFService(ipycam("config").CameraConfig(**config))
    camera = SimpleNamespace(onvif=service, config=service.config, probes=[])

    class Responder(socketserver.BaseRequestHandler):
        def handle(self):
            probe, link = self.request
            camera.probes.append(probe)
            match = service.create_probe_match(re.search(r"(urn:uuid:[\w-]+)</", probe.decode())[1])
            for answer in (b"\xff not XML", match.encode()):
                link.sendto(answer, self.client_address)

    handler = type("Handler", (ipycam("http").IPCameraHTTPHandler,), {"camera": camera})
    server = ThreadingHTTPServer(("127.0.0.1", 0), wrap(handler))
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    with served(server) as port, served(socketserver.UDPServer(("127.0.0.1", 0), Responder)) as discovery_port:
        service.config.onvif_port = config.get("onvif_port", port)
        camera.address, camera.discovery = f"127.0.0.1:{port}", f"127.0.0.1:{discovery_port}"
        yield camera


def streams_at(rtsp_server):
    return {"rtsp_port": rtsp_server.port, "main_stream_name": "large", "sub_stream_name": "small"}
