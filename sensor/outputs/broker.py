"""One connection to an MQTT broker. It has no thread: a call returns once the broker has answered."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from paho.mqtt.client import Client, MQTTMessage, MQTTv5, MQTTv311
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from sensor.config.alerts import MqttSettings
from sensor.outputs.follower import Forbidden, Unreachable

ANSWER_SECONDS = 10.0
FIRST_ANSWER_SECONDS = 4.0  # before MQTT 3.1.1 is tried
KEEPALIVE_SECONDS = 20
RECONNECT_SECONDS = 2.0  # backing off further would make events late that happen after the broker is back
LASTING_SECONDS = 7 * 86_400  # before MQTT 5, the broker decides
OTHER_VERSION = "Unsupported protocol version"
REMEDIES = {
    "Bad user name or password": "check username and password",
    "Not authorized": "check username and password",
    OTHER_VERSION: "use one that speaks MQTT 5 or 3.1.1",
}


class Broker:
    """Speaks MQTT 5 if the broker does, since under 3.1.1 a broker acknowledges even messages that it throws away."""

    def __init__(
        self,
        settings: MqttSettings,
        client_id: str,
        will: tuple[str, str] | None = None,
        hear: Callable[[str, bytes, bool], None] = lambda _topic, _payload, _retained: None,
        lasting: bool = False,
    ) -> None:
        """With `lasting` the session is persistent: the broker keeps messages for us while we are not connected."""
        self._hear, self._lasting = hear, lasting
        self._receipts: dict[int, ReasonCode] = {}
        for protocol in (MQTTv5, MQTTv311):
            welcome = self._connect(settings, client_id, will, protocol)
            if welcome is not None and not welcome.is_failure:
                self.version = "5" if protocol == MQTTv5 else "3.1.1"
                return
            self.close()
            # Some older brokers meet MQTT 5 by hanging up, or with silence.
            if welcome is not None and str(welcome) != OTHER_VERSION:
                break
        if welcome is None:
            raise Unreachable("the broker did not accept the connection; check whether it needs TLS or cert_file")
        raise Unreachable(f"the broker refused the connection ({welcome}); {REMEDIES.get(str(welcome), 'see its log')}")

    def keep_alive(self, seconds: float = 0.0) -> None:
        """Runs the network loop, which answers the broker and passes each message that has arrived to `hear`."""
        self._arrived = True
        while self._arrived:
            self._arrived = False
            if self._client.loop(seconds):
                raise Unreachable("the connection was lost; check the broker, and that no other sensor has this name")
            seconds = 0.0

    def publish(self, topic: str, payload: str, retain: bool = False) -> None:
        if (receipt := self._receipt(self._client.publish(topic, payload, qos=1, retain=retain).mid)).is_failure:
            raise Forbidden(f"the broker refused {topic} ({receipt}); let this user write to it")

    def subscribe(self, pattern: str, qos: int = 0) -> None:
        # Otherwise a retained message that a bridge brings again would look new.
        options = SubscribeOptions(qos, retainAsPublished=True) if self.version == "5" else None
        number = self._client.subscribe(pattern, 0 if options else qos, options)[1]
        if (receipt := self._receipt(number)).is_failure:
            raise Forbidden(f"the broker refused {pattern} ({receipt}); let this user read it")

    def close(self) -> None:
        """Disconnects so that the broker sends the will. Under 3.1.1 that takes closing the socket without a word."""
        if self._client.protocol == MQTTv5:
            self._client.disconnect(ReasonCode(PacketTypes.DISCONNECT, "Disconnect with will message"))
        if connection := self._client.socket():
            connection.close()

    def _connect(
        self, settings: MqttSettings, client_id: str, will: tuple[str, str] | None, protocol: MQTTProtocolVersion
    ) -> ReasonCode | None:
        """Connects with one version of the protocol, and returns the broker's answer, or None if it gave none."""
        address, secure = settings.address(), settings.address().scheme == "mqtts"
        answers: list[ReasonCode] = []
        clean = None if protocol == MQTTv5 else not self._lasting
        self._client = client = Client(CallbackAPIVersion.VERSION2, client_id, clean, protocol=protocol)
        client.on_connect = lambda _client, _data, _flags, reason, _properties: answers.append(reason)
        client.on_publish, client.on_subscribe = self._on_publish, self._on_subscribe
        client.on_message = self._on_message
        client.username_pw_set(settings.username, settings.password.get_secret_value() if settings.password else None)
        if will:
            client.will_set(*will, qos=1, retain=True)
        try:
            if secure:
                client.tls_set_context(settings.tls())
            port = address.port or (8883 if secure else 1883)
            more = _resuming() if self._lasting and protocol == MQTTv5 else {}
            client.connect(address.hostname or "", port, KEEPALIVE_SECONDS, **more)
            with suppress(Unreachable):
                self._wait(lambda: bool(answers), FIRST_ANSWER_SECONDS if protocol == MQTTv5 else ANSWER_SECONDS)
        except OSError as error:
            problem = f"cannot connect ({error.strerror or error}); check the broker, and the url"
            raise Unreachable(problem, RECONNECT_SECONDS) from None
        return answers[0] if answers else None

    def _receipt(self, number: int | None) -> ReasonCode:
        self._wait(lambda: number in self._receipts)
        return self._receipts.pop(number or 0)

    def _wait(self, done: Callable[[], bool], seconds: float = ANSWER_SECONDS) -> None:
        deadline = time.monotonic() + seconds
        while not done():
            if time.monotonic() > deadline:
                raise Unreachable("the broker does not answer; check it, and the network")
            self.keep_alive(0.5)

    def _on_publish(self, _client: Client, _data: Any, number: int, reason: ReasonCode, _properties: Any) -> None:
        self._receipts[number] = reason

    def _on_subscribe(self, _client: Client, _data: Any, number: int, reasons: list[ReasonCode], _more: Any) -> None:
        self._receipts[number] = reasons[0]

    def _on_message(self, _client: Client, _data: Any, message: MQTTMessage) -> None:
        self._arrived = True
        self._hear(message.topic, bytes(message.payload), message.retain)


def _resuming() -> dict[str, Any]:
    properties = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
    properties.SessionExpiryInterval = LASTING_SECONDS
    return {"clean_start": False, "properties": properties}
