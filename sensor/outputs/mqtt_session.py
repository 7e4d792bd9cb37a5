"""Tracks the retained messages of one broker connection, and notices when Home Assistant needs them again."""

import math
import time
from collections.abc import Callable

from sensor.config.alerts import MqttSettings
from sensor.outputs import home_assistant
from sensor.outputs.topics import Topics, slug

SETTLE_SECONDS = 3.0  # lets Home Assistant finish starting or deleting, and slows two replicas that claim one camera


def client_id(sensor: str) -> str:
    return f"action-sensor-{slug(sensor)}"


class MqttSession:
    """One connection. It sends a retained message only when its payload has changed."""

    def __init__(
        self,
        settings: MqttSettings,
        sensor: str,
        on_command: Callable[[str, bytes, bool], None],
        lasting: bool,
    ) -> None:
        from sensor.outputs.broker import Broker

        self.settings, self.lasting, self._on_command = settings, lasting, on_command
        self.topics = Topics(settings.topic, sensor)
        self.devices: set[str] = set()  # the discovery topics that the broker holds, whoever announced them
        self._sent: dict[str, str] = {}
        self._subscribed: set[str] = set()
        self._repeat_at = math.inf
        # Under the same id, a run with a clean session would throw away the commands that wait for a lasting one.
        name = client_id(sensor) + "-replica" * lasting
        self.broker = Broker(settings, name, (self.topics.availability(), "offline"), self._hear, lasting)

    def retain(self, messages: dict[str, str]) -> None:
        for topic, payload in messages.items():
            if self._sent.get(topic) != payload:
                self._sent[topic] = payload  # first, since its echo may come before its receipt
                self.broker.publish(topic, payload, retain=True)

    def release(self, topics: frozenset[str]) -> None:
        """Stops watching these topics, which belong to another replica from now on."""
        self._sent = {topic: payload for topic, payload in self._sent.items() if topic not in topics}

    def listen(self) -> None:
        root = self.settings.discovery_topic
        self.subscribe(home_assistant.device_topic(root, "+"))
        self.subscribe(home_assistant.birth_topic(root))  # answered after the retained devices have come

    def subscribe(self, pattern: str, qos: int = 0) -> None:
        if pattern not in self._subscribed:
            self.broker.subscribe(pattern, qos)
            self._subscribed.add(pattern)

    def must_repeat(self) -> bool:
        """Returns True once after Home Assistant has started or deleted a device. All messages then count as unsent."""
        if time.monotonic() < self._repeat_at:
            return False
        self._sent, self._repeat_at = {}, math.inf
        return True

    def _hear(self, topic: str, payload: bytes, retained: bool) -> None:
        if topic.split("/")[-3:-1] == ["rules", "arm"]:
            self._on_command(topic, payload, retained)
            return
        if topic == home_assistant.birth_topic(self.settings.discovery_topic):
            disturbed = payload != b"offline"
        else:
            (self.devices.add if payload else self.devices.discard)(topic)
            disturbed = bool(self._sent.get(topic)) and payload != self._sent[topic].encode()
        if disturbed:
            self._repeat_at = min(self._repeat_at, time.monotonic() + SETTLE_SECONDS)
