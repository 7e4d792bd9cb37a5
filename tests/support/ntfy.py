"""Stands in for an ntfy server, on loopback."""

import json
import threading
from contextlib import suppress
from email.header import decode_header, make_header
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.support.programs import free_port, wait_for


def _decoded(header):
    """ntfy takes text outside ASCII in the encoding of mail headers (RFC 2047)."""
    return str(make_header(decode_header(header)))


class Ntfy:
    def __init__(self):
        self.port = free_port()
        self.url = f"ntfy://tk_T0KEN@127.0.0.1:{self.port}/T0KEN"
        self.answer = lambda message: 200
        self.tries, self.messages = [], []

    def __enter__(self):
        ntfy = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body, address = self.rfile.read(int(self.headers["content-length"])), urlsplit(self.path)
                upload = {**dict(parse_qsl(address.query)), "topic": address.path[1:], "picture": body}
                upload |= {name: _decoded(text) for name in ("title", "message") if (text := self.headers[f"X-{name}"])}
                message = {"picture": None, **json.loads(body)} if address.path == "/" else upload
                ntfy.tries.append(message := message | {"headers": self.headers})
                if (status := ntfy.answer(message)) == 200:
                    ntfy.messages.append(message)
                self.send_response(status)
                with suppress(ConnectionError):
                    self.end_headers()
                    self.wfile.write(json.dumps({"code": status * 100 + 1, "error": "about T0KEN"}).encode())

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def expect(self, count=1):
        """The titles so far."""
        wait_for(lambda: len(self.messages) >= count, 20, f"{count} message(s)")
        return [message["title"] for message in self.messages]
