"""A real Mosquitto on loopback, and a subscriber that uses nothing but paho."""

import getpass
import json
import select
import socket
import socketserver
import subprocess
import threading
from contextlib import contextmanager, suppress

from paho.mqtt.client import CallbackAPIVersion, Client, topic_matches_sub

from tests.support.programs import free_port, is_listening, program, wait_for


class Mosquitto:
    """`url` is the listener under test. Subscribers use another, open one."""

    def __init__(self, folder, login=None, certificate=None, writable=None, readable=(), max_bytes=None):
        """`certificate` is a pair of files, also asked of clients. `writable` lists the only topics allowed."""
        self.port = free_port(2)
        self.url = f"{'mqtts' if certificate else 'mqtt'}://127.0.0.1:{self.port}"
        self._config = folder / f"mosquitto-{self.port}.conf"
        lines = [f"user {getpass.getuser()}", "per_listener_settings true", "log_dest none", "set_tcp_nodelay true"]
        lines += ["persistence true", f"persistence_location {folder}/", f"persistence_file mosquitto-{self.port}.db"]
        lines += [f"max_packet_size {max_bytes}"] if max_bytes else []
        lines += ["max_queued_messages 0", f"listener {self.port + 1} 127.0.0.1", "allow_anonymous true"]
        lines += [f"listener {self.port} 127.0.0.1", f"allow_anonymous {str(not login).lower()}"]
        if login:
            subprocess.run([program("mosquitto_passwd"), "-b", "-c", folder / "passwords", *login], check=True)
            lines.append(f"password_file {folder / 'passwords'}")
        if certificate:
            lines += [f"certfile {certificate[0]}", f"keyfile {certificate[1]}"]
            lines += [f"cafile {certificate[0]}", "require_certificate true"]
        if writable:
            rights = {"write": writable, "read": readable}
            (folder / "acl").write_text("".join(f"topic {right} {t}\n" for right in rights for t in rights[right]))
            lines.append(f"acl_file {folder / 'acl'}")
        self._config.write_text("\n".join(lines) + "\n")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        """Subscribers get what was published while they were reconnecting."""
        self.process = subprocess.Popen([program("mosquitto"), "-c", self._config], stderr=subprocess.DEVNULL)
        wait_for(lambda: is_listening(self.port), what="Mosquitto")

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def subscriber(self):
        return Subscriber(self.port + 1)


@contextmanager
def only_mqtt_3(broker, refusal=b"\x20\x02\x00\x01", forbidden=None):
    """Yields the url of a gate before the broker, which turns MQTT 5 away and hangs up on `forbidden` bytes."""

    class Gate(socketserver.BaseRequestHandler):
        def handle(self):
            hello = self.request.recv(65536)
            if b"MQTT\x04" not in hello:
                return self.request.recv(1) if refusal is None else self.request.sendall(refusal)
            with suppress(OSError), socket.create_connection(("127.0.0.1", broker.port)) as inner:
                inner.sendall(hello)
                other = {inner: self.request, self.request: inner}
                for end in other:
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                while data := (end := select.select(list(other), [], [])[0][0]).recv(65536):
                    if forbidden and forbidden in data:
                        break
                    other[end].sendall(data)
            return None

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Gate) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"mqtt://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


class Subscriber:
    def __init__(self, port):
        self.messages = []  # (topic, text)
        self._port = port
        self._client = Client(CallbackAPIVersion.VERSION2, f"test-{id(self)}-{free_port()}", clean_session=False)
        self._client.reconnect_delay_set(0.1, 0.1)
        self._client.on_message = lambda _c, _d, message: self.messages.append(
            (message.topic, message.payload.decode())
        )

    def __enter__(self):
        subscribed = threading.Event()
        self._client.on_subscribe = lambda *_: subscribed.set()
        self._client.connect("127.0.0.1", self._port)
        self._client.subscribe("#", qos=1)
        self._client.loop_start()
        assert subscribed.wait(30)
        return self

    def __exit__(self, *_):
        self._client.disconnect()
        self._client.loop_stop()

    def publish(self, topic, text, retain=False):
        self._client.publish(topic, text, qos=1, retain=retain).wait_for_publish(30)

    def texts(self, pattern):
        return [text for topic, text in list(self.messages) if topic_matches_sub(pattern, topic)]

    def latest(self, pattern="#"):
        """By topic, without those that were removed."""
        last = dict(self.messages.copy())
        return {topic: text for topic, text in last.items() if text and topic_matches_sub(pattern, topic)}

    @property
    def events(self):
        return [json.loads(text) for text in self.texts("+/+/+/events/+")]

    def expect(self, kind, /, seconds=120, **fields):
        wanted = {"type": kind, **fields}.items()
        return wait_for(lambda: next((e for e in self.events if wanted <= e.items()), None), seconds, f"{wanted}")

    def expect_state(self, topic, text, seconds=30):
        wait_for(lambda: self.latest().get(topic) == text, seconds, f"{text} on {topic}")
