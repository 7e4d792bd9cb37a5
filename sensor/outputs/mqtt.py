"""The MQTT output: publishes every event, the state of each camera and rule, and Home Assistant's discovery."""

import json
import math
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Literal

from pydantic import Field

from sensor.config.alerts import MqttSettings
from sensor.config.settings import Settings
from sensor.core.events import UNKNOWN, AlertEvent, Event, as_map
from sensor.outputs import home_assistant
from sensor.outputs.activity import Activity
from sensor.outputs.checkpoint import FOLDER
from sensor.outputs.destinations import NamedDestination
from sensor.outputs.follower import Unreachable
from sensor.outputs.mqtt_alerts import AlertFeed
from sensor.outputs.mqtt_cameras import CameraStates
from sensor.outputs.mqtt_rules import ArmingCommands, RuleStates
from sensor.outputs.mqtt_session import MqttSession, client_id
from sensor.outputs.optional_steps import OptionalSteps
from sensor.outputs.topics import NO_STATE, Topics, command_topics
from sensor.storage.elapsed import DAY
from sensor.storage.media import MediaFolder
from sensor.storage.state_file import StateFile


def probe(settings: MqttSettings, sensor: str) -> str:
    """Tries the broker for `doctor`. It has its own client id and no will, so a running daemon is not disturbed."""
    from sensor.outputs.broker import Broker

    topic = Topics(settings.topic, sensor).probe()
    with closing(Broker(settings, f"{client_id(sensor)}-doctor")) as broker:
        broker.publish(topic, "{}")
    unsure = "" if broker.version == "5" else ", which does not tell whether a topic is forbidden"
    return f"it took a message on {topic}, over MQTT {broker.version}{unsure}"


class Retained(StateFile):
    """The topics that the broker retains for us, so that each can be removed when its camera or rule is gone."""

    version: Literal[1] = 1
    topics: frozenset[str] = frozenset()
    # Those that only an earlier run has used, with since when on the run clock. They stay a day, as it may be back.
    unused: dict[str, float] = Field(default_factory=dict)


class Mqtt(NamedDestination):
    """Publishes each event, and keeps the retained states and Home Assistant's entities in line with the present."""

    kind = "mqtt"

    @staticmethod
    def addresses(settings: Settings) -> dict[str, str]:
        return {"broker": f"{settings.mqtt.url.get_secret_value()} {settings.mqtt.topic}"} if settings.mqtt else {}

    def start(self) -> None:
        host, self._listening = self.host, ExitStack()
        self._activity = Activity(lambda: host.settings, host.journal.unfinished)
        self._listening.enter_context(host.journal.listening(self._activity.note))
        self._activity.catch_up()
        self._retained_file = host.settings.data_folder() / FOLDER / "mqtt-retained.json"
        self._retained, now = Retained.read(self._retained_file) or Retained(), host.clock.now
        self._unused = {topic: min(self._retained.unused.get(topic, now), now) for topic in self._retained.topics}
        self._session: MqttSession | None = None
        self._announced: Settings | None = None
        self._tried: Settings | None = None
        self._steps = OptionalSteps()  # under the settings last tried
        self._rules: RuleStates | None = None
        self._cameras: CameraStates | None = None
        self._commands = ArmingCommands(self.newest_settings, host.arming)
        media = MediaFolder(host.settings.data_folder())
        self._alerts = AlertFeed(media, self.checkpoint.memory, self._activity.stands)

    def poll(self) -> None:
        with self._connected() as session:
            session.broker.keep_alive()
            self._show_states(session)
            self._alerts.send_due_pictures(session, self._steps)

    def deliver(self, event: Event) -> bool:
        with self._connected() as session:
            event, camera = self.lateness.marked(event), event.camera
            picture = isinstance(event, AlertEvent) and self._alerts.send_picture(session, self._steps, event)
            session.broker.publish(session.topics.camera(camera, f"events/{event.type}"), json.dumps(as_map(event)))
            if session.settings.discovery and (payload := home_assistant.entity_event(event)):
                session.broker.publish(session.topics.camera(camera, "home_assistant"), payload)
            self._show_states(session)
            if isinstance(event, AlertEvent):
                self._alerts.fire(session, event, picture)  # last, so that an automation finds the rest in place
            return True

    def close(self) -> None:
        self._listening.close()
        self._sign_off()

    def _sign_off(self) -> None:
        if session := self._session:
            with suppress(Unreachable):
                session.retain(self._rules.at_rest() if self._rules else {})
                session.retain(self._cameras.at_rest if self._cameras else {})
            self._hang_up()

    @contextmanager
    def _connected(self) -> Iterator[MqttSession]:
        """Yields a session that has announced the newest settings. It connects if need be, and hangs up on an error."""
        settings = self.newest_settings()
        assert settings.mqtt is not None
        # A replica that is away must still get the commands that the others obey.
        lasting = bool(settings.share and settings.rules and settings.mqtt.arming)
        try:
            if self._session and (self._session.settings, self._session.lasting) != (settings.mqtt, lasting):
                self._sign_off()
            if self._session is None:
                self._session = MqttSession(settings.mqtt, settings.name, self._commands.hear, lasting)
                self._announced = self._rules = self._cameras = None
                self._activity.states()  # what came and went without a connection is past
            is_due = self.host.clock.since(min(self._unused.values(), default=math.inf)) >= DAY
            if (repeat := self._session.must_repeat()) or is_due or settings is not self._announced:
                self._announce(self._session, settings, afresh=repeat or self._announced is None)
            yield self._session
        except Exception:
            self._hang_up()
            raise
        finally:
            self.warning = self._commands.problem or self._steps.warning

    def _hang_up(self) -> None:
        session, self._session = self._session, None
        if session:
            session.broker.close()

    def _announce(self, session: MqttSession, settings: Settings, afresh: bool) -> None:
        """Publishes the states and entities that these settings ask for, and removes those that they no longer do."""
        if settings is not self._tried:
            self._tried, self._steps = settings, OptionalSteps()
        rules = list(settings.rules)
        if rules and session.settings.arming:
            commands = command_topics(session.settings, settings).rule("+", "arm")
            self._steps.attempt("listening for commands", lambda: session.subscribe(commands, qos=1), "arming")
        configs = self._discovery(session, settings, rules) if session.settings.discovery else {}
        cameras = CameraStates(settings, session.topics)
        rule_states = RuleStates(settings, session.topics, self.host.arming)
        wanted = frozenset([*configs, *cameras.at_rest, *rule_states.messages(self._activity.now(), (), {})])
        moved = self._moved(session, settings)
        unused = self._retained.topics - wanted - moved
        self._unused = {
            topic: since
            for topic, since in self._unused.items()
            if topic in unused and self.host.clock.since(since) < DAY
        }
        stale = unused.difference(self._unused)
        self._remember(wanted | unused)
        unwatched = _marked_unwatched(self._unused, session.topics)
        self._steps.attempt("the end of old topics", lambda: session.retain(unwatched), None)
        session.release(moved)
        if self._cameras:  # a camera that has left must not stay on, or available
            self._show_states(session)
            session.retain({topic: text for topic, text in self._cameras.at_rest.items() if topic not in wanted})
        self._cameras, self._rules = cameras, rule_states
        self._show_states(session)
        # Entities go first, or Home Assistant would complain of their empty states.
        removals = dict.fromkeys(sorted(stale, key=lambda topic: not topic.endswith("/config")), "")
        self._steps.attempt("the removal of old topics", lambda: session.retain(removals), None)
        self._remember(wanted.union(self._unused))
        self._steps.attempt("discovery", lambda: session.retain(configs), "discovery")
        self._alerts.configure(settings, set(rules if session.settings.discovery else ()), afresh)
        self._announced = settings

    def _discovery(self, session: MqttSession, settings: Settings, rules: list[str]) -> dict[str, str]:
        """Returns the discovery messages. A camera keeps the device that this sensor, or else a replica, gave it."""
        self._steps.attempt("listening to Home Assistant", session.listen, "discovery")
        root, configs = session.settings.discovery_topic, dict[str, str]()
        for camera in settings.watched():
            ids = {home_assistant.device_topic(root, id_): id_ for id_ in home_assistant.devices(settings, camera)}
            known = [topic for topics in (self._retained.topics, session.devices) for topic in ids if topic in topics]
            device = ids[next(iter(known or ids))]
            configs.update(home_assistant.camera_entities(session.settings, settings, camera, device))
        for rule in rules:
            configs.update(home_assistant.rule_entities(session.settings, settings, rule))
        return configs

    def _moved(self, session: MqttSession, settings: Settings) -> frozenset[str]:
        """Returns our entities whose camera another replica has now. Removing them would undo its announcement."""
        if not (session.settings.discovery and settings.share and len(settings.share.family(settings.name)) > 1):
            return frozenset()
        elsewhere = {name for name, camera in settings.cameras.items() if camera.source} - settings.watched().keys()
        devices = {device for camera in elsewhere for device in home_assistant.devices(settings, camera)}
        return frozenset(topic for topic in self._retained.topics if home_assistant.device_of(topic) in devices)

    def _remember(self, topics: frozenset[str]) -> None:
        if (retained := Retained(topics=topics, unused=self._unused)) != self._retained:
            self._retained = retained
            with suppress(OSError):  # the follower reports a full disk
                retained.save(self._retained_file)

    def _show_states(self, session: MqttSession) -> None:
        assert self._rules and self._cameras
        self._commands.obey()
        status = self.host.status()
        online = {name for name, camera in status.cameras.items() if camera.state == "online"}
        for state in self._activity.states():
            rules = self._rules.messages(state, online, status.cannot_tell)
            session.retain(rules | self._cameras.messages(state, online))


def _marked_unwatched(topics: Collection[str], ours: Topics) -> dict[str, str]:
    """Returns the messages that keep a crashed run's cameras, states and rules from looking watched in this run."""
    offline = {topic: "offline" for topic in topics if topic.endswith("/availability")}
    rules = {topic: NO_STATE for topic in topics if topic.split("/")[-3:-1] == ["rules", "state"]}
    states = {topic: UNKNOWN for topic in topics if topic.split("/")[-4::2] == [ours.sensor, "states"]}
    return offline | rules | states
