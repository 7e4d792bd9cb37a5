"""Every event, and each camera's state, at an MQTT broker."""

import json
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any

from sensor.config.alerts import MqttSettings
from sensor.config.settings import Settings
from sensor.events import Event
from sensor.outputs import home_assistant
from sensor.outputs.activity import Activity
from sensor.outputs.bookmark import FOLDER, Remembered
from sensor.outputs.follower import Destination, Refused, Unreachable
from sensor.outputs.roster import following
from sensor.outputs.topics import Topics, slug
from sensor.status import Host

ON_OFF, ONLINE_OFFLINE = ("ON", "OFF"), ("online", "offline")


def publishing(host: Host) -> AbstractContextManager[None]:
    return following(host, "mqtt", lambda now: ["broker"] if now.mqtt else [], lambda _, memory: Mqtt(host, memory))


class Retained(Remembered):
    """What the broker keeps of ours, so that it can be removed when its camera or phrase is gone."""

    topics: frozenset[str] = frozenset()


class _Session:
    """A connection, and the retained messages that were sent over it."""

    def __init__(self, settings: MqttSettings, sensor: str) -> None:
        from sensor.outputs.broker import Broker

        self.settings = settings
        self.topics = Topics(settings.topic, sensor)
        self.broker = Broker(settings, f"action-sensor-{slug(sensor)}", (self.topics.availability(), "offline"))
        self.switches: dict[str, tuple[str, str]] = {}  # by topic, its words for on and off
        self.lit: set[str] = set()
        self._sent: dict[str, str] = {}

    def light(self, topics: set[str]) -> None:
        """Turns these switches on, and the others off."""
        lit = topics & self.switches.keys()
        self.retain({topic: self.switches[topic][topic not in lit] for topic in sorted(lit ^ self.lit)})
        self.lit = lit

    def retain(self, messages: dict[str, str]) -> None:
        for topic, payload in messages.items():
            if self._sent.get(topic) != payload:
                self.broker.publish(topic, payload, retain=True)
                self._sent[topic] = payload


class Mqtt(Destination):
    def __init__(self, host: Host, memory: dict[str, Any]) -> None:
        self._host = host
        self._activity = Activity(memory)
        self._retained_file = host.settings.data_folder() / FOLDER / "mqtt-retained.json"
        self._retained = Retained.load(self._retained_file)
        self._session: _Session | None = None
        self._announced: Settings | None = None
        self._refused: Settings | None = None

    def tend(self) -> None:
        with self._connected() as session:
            if session:
                session.broker.keep_alive()
                session.light(self._lit(session))

    def deliver(self, event: Event) -> bool:
        with self._connected() as session:
            if session is None:
                return False
            camera = event["camera"]
            session.broker.publish(session.topics.camera(camera, f"events/{event['type']}"), json.dumps(event))
            if session.settings.discovery and (payload := home_assistant.entity_event(event)):
                session.broker.publish(session.topics.camera(camera, "home_assistant"), payload)
            self._activity.note(event, time.time())
            session.light(self._lit(session))
            return True

    def close(self) -> None:
        if session := self._session:
            with suppress(Unreachable):
                session.light(set())
            self._hang_up()

    @contextmanager
    def _connected(self) -> Iterator[_Session | None]:
        """In line with the newest settings. None if they have no broker any more."""
        settings = self._host.settings
        try:
            if self._session and self._session.settings != settings.mqtt:
                self.close()
            if settings.mqtt and self._session is None:
                self._session, self._announced = _Session(settings.mqtt, settings.name), None
            if self._session and settings is not self._announced:
                self._announce(self._session, settings)
            yield self._session
        except Exception:
            self._hang_up()
            raise

    def _hang_up(self) -> None:
        session, self._session = self._session, None
        if session:
            session.broker.close()

    def _announce(self, session: _Session, settings: Settings) -> None:
        topics, configs, switches = session.topics, dict[str, str](), {}
        for camera in settings.watched():
            actions = [phrase.name for phrase in settings.phrases(camera)]
            switches[topics.camera(camera, "availability")] = ONLINE_OFFLINE
            switches[topics.camera(camera, "activity")] = ON_OFF
            switches |= {topics.action(camera, action): ON_OFF for action in actions}
            if session.settings.discovery:
                configs.update(home_assistant.discovery(session.settings.discovery_topic, topics, camera, actions))
        switches[topics.availability()] = ONLINE_OFFLINE  # last, so that the rest is right by then
        wanted = frozenset([*configs, *switches])
        stale = self._retained.topics - wanted
        self._remember(wanted | stale)
        session.switches, session.lit = switches, self._lit(session) & switches.keys()
        session.retain({topic: words[topic not in session.lit] for topic, words in switches.items()})
        # Events can do without the rest. Some brokers hang up on a refusal, so the next connection leaves it out.
        try:
            session.retain(dict.fromkeys(stale, ""))
        except Refused:
            self._remember(wanted)
            raise
        self._remember(wanted)
        if settings is not self._refused:
            try:
                session.retain(configs)
            except Refused as refusal:
                self._refused, self.warning = settings, f"{refusal} and reload, or set discovery = false"
                raise
            self.warning = None
        self._announced = settings

    def _remember(self, topics: frozenset[str]) -> None:
        if topics != self._retained.topics:
            self._retained.topics = topics
            with suppress(OSError):  # the follower reports a full disk
                self._retained.save(self._retained_file)

    def _lit(self, session: _Session) -> set[str]:
        topics, cameras = session.topics, self._host.status().cameras
        return {
            topics.availability(),
            *(topics.camera(name, "availability") for name, camera in cameras.items() if camera.state == "online"),
            *(topics.camera(name, "activity") for name in self._activity.busy),
            *(topics.action(*pair) for pair in self._activity.actions(time.time(), session.settings.hold_seconds)),
        }
