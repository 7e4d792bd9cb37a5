"""Stands in for a server that speaks OpenAI's chat protocol, on loopback."""

import base64
import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import cv2
import numpy as np

from tests.support.programs import free_port

KEY = "sk-T0KEN-T0KEN"


def completion(content):
    return json.dumps({"choices": [{"message": {"role": "assistant", "content": content}}]}).encode()


def picture_in(jpeg):
    return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)[..., ::-1]


class AssistantServer:
    def __init__(self):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}/v1"
        # Gives the model's words, or the whole HTTP response as pieces of bytes. It may also wait.
        self.reply = lambda request: "Yes."
        self.requests = []
        self.closing = threading.Event()

    def settings(self, **more):
        return {"url": self.url, "model": "seer", "api_key": KEY, **more}

    def toml(self, **more):
        return "".join(f"assistant.{key} = {json.dumps(value)}\n" for key, value in self.settings(**more).items())

    def hang(self, _):
        self.closing.wait()
        return []

    def __enter__(self):
        server = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["content-length"])))
                *images, words = body["messages"][0]["content"]
                jpegs = [
                    base64.b64decode(each["image_url"]["url"].partition("image/jpeg;base64,")[2]) for each in images
                ]
                request = SimpleNamespace(path=self.path, headers=self.headers, model=body["model"], text=words["text"])
                request.pictures = list(map(picture_in, jpegs))
                server.requests.append(request)
                reply = server.reply(request)
                with suppress(ConnectionError):  # the sensor may have stopped waiting
                    for piece in [b"HTTP/1.0 200 OK\r\n\r\n", completion(reply)] if isinstance(reply, str) else reply:
                        self.wfile.write(piece)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()
