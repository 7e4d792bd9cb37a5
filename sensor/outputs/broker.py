"""One connection to an MQTT broker. It has no thread: a call returns once the broker has answered."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from paho.mqtt.client import Client, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.reasoncodes import ReasonCode

from sensor.config.alerts import MqttSettings
from sensor.outputs.follower import Refused, Unreachable

ANSWER_SECONDS = 10.0
KEEPALIVE_SECONDS = 20


class Broker:
    """MQTT 5, because before it a broker acknowledged even the messages that it threw away."""

    def __init__(self, settings: MqttSettings, client_id: str, will: tuple[str, str]) -> None:
        address, secure = settings.address(), settings.address().scheme == "mqtts"
        self._welcome: ReasonCode | None = None
        self._receipts: dict[int, ReasonCode] = {}
        self._client = client = Client(CallbackAPIVersion.VERSION2, client_id, protocol=MQTTv5)
        client.on_connect, client.on_publish = self._on_connect, self._on_publish
        client.username_pw_set(settings.username, settings.password.get_secret_value() if settings.password else None)
        client.will_set(*will, qos=1, retain=True)
        try:
            if secure:
                client.tls_set_context(settings.tls())
            client.connect(address.hostname or "", address.port or (8883 if secure else 1883), KEEPALIVE_SECONDS)
        except OSError as error:
            raise Unreachable(f"cannot connect ({error.strerror or error}); check the broker, and the url") from None
        with suppress(Unreachable):
            self._wait(lambda: self._welcome is not None)
        if self._welcome is None or self._welcome.is_failure:
            self.close()
            if self._welcome is None:
                raise Unreachable("the broker did not accept the connection; check whether it needs TLS or cert_file")
            raise Unreachable(f"the broker refused the connection ({self._welcome}); check username and password")

    def keep_alive(self, seconds: float = 0.0) -> None:
        if self._client.loop(seconds):
            raise Unreachable("the connection was lost; check the broker, and that no other sensor has this name")

    def publish(self, topic: str, payload: str, retain: bool = False) -> None:
        number = self._client.publish(topic, payload, qos=1, retain=retain).mid
        self._wait(lambda: number in self._receipts)
        if (receipt := self._receipts.pop(number)).is_failure:
            raise Refused(f"the broker refused {topic} ({receipt}); let this user write to it")

    def close(self) -> None:
        self._client.disconnect(ReasonCode(PacketTypes.DISCONNECT, "Disconnect with will message"))
        if connection := self._client.socket():
            connection.close()

    def _wait(self, done: Callable[[], bool]) -> None:
        deadline = time.monotonic() + ANSWER_SECONDS
        while not done():
            if time.monotonic() > deadline:
                raise Unreachable("the broker does not answer; check it, and the network")
            self.keep_alive(0.5)

    def _on_connect(self, _client: Client, _data: Any, _flags: Any, reason: ReasonCode, _properties: Any) -> None:
        self._welcome = reason

    def _on_publish(self, _client: Client, _data: Any, number: int, reason: ReasonCode, _properties: Any) -> None:
        self._receipts[number] = reason
