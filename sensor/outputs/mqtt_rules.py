"""Each rule's retained state at the broker, and the commands that arm it."""

import json
import logging
from collections.abc import Callable, Collection, Mapping

from sensor.config.cameras import CameraSettings
from sensor.config.names import admits, among
from sensor.config.rules import RuleSettings
from sensor.config.settings import Settings
from sensor.core.errors import SensorError
from sensor.core.events import AlertEvent, as_map
from sensor.outputs.activity import ActivityState
from sensor.outputs.topics import NO_STATE, Topics, command_topics
from sensor.rules.conditions import applies
from sensor.storage.arming import Arming

log = logging.getLogger(__name__)

OF_AN_ALERT = "alert", "text", "camera", "zones", "action", "start_utc"


def _cameras_of(rule: RuleSettings, cameras: dict[str, CameraSettings]) -> list[str]:
    """Returns the cameras on which the rule can fire."""
    return [
        name
        for name, camera in cameras.items()
        if applies(rule, name, camera)
        and admits(rule.zones, *camera.zones)
        and (rule.crosses is None or among([rule.crosses], camera.lines))
    ]


class RuleStates:
    """Makes the rules' messages under one version of the settings."""

    def __init__(self, settings: Settings, topics: Topics, arming: Arming) -> None:
        self._settings, self._topics, self._arming = settings, topics, arming
        watched = settings.watched()
        self._cameras = {name: _cameras_of(rule, watched) for name, rule in settings.rules.items()}

    def messages(self, state: ActivityState, online: Collection[str], cannot_tell: Mapping[str, str]) -> dict[str, str]:
        messages: dict[str, str] = {}
        for rule, cameras in self._cameras.items():
            alerts = [alert for alert in state.alerts if alert.rule == rule]
            offline = [camera for camera in cameras if camera not in online]
            unsure = rule in state.unsure_rules or rule in cannot_tell
            blind = not cameras or unsure or (offline and not self._settings.rules[rule].offline)
            word = {self._topics.rule(rule, "state"): "ON" if alerts else NO_STATE if blind else "OFF"}
            details = {self._topics.rule(rule, "details"): self._details(rule, alerts, offline, cannot_tell.get(rule))}
            messages |= details | word if alerts else word | details  # so that ON is never without its text
            messages[self._topics.rule(rule, "armed")] = "ON" if self._arming.is_armed(rule) else "OFF"
        return messages

    def at_rest(self) -> dict[str, str]:
        """Returns the messages for a stop. The states turn unknown, since a sensor that stops gives no all-clear."""
        return {self._topics.rule(rule, "state"): NO_STATE for rule in self._cameras}

    def _details(self, rule: str, alerts: list[AlertEvent], offline: list[str], doubt: str | None) -> str:
        fields = as_map(alerts[-1]) if alerts else {}
        newest = {name: fields.get(name) for name in OF_AN_ALERT}
        cameras = {"cameras": self._cameras[rule], "cameras_offline": offline, "cannot_tell": doubt}
        until = self._arming.snoozed_until(rule)
        return json.dumps({**newest, "alerts": len(alerts), **cameras, "snoozed_until": until})


class ArmingCommands:
    """Collects and carries out arming commands. It outlasts a connection, since the broker sends each only once."""

    def __init__(self, settings: Callable[[], Settings], arming: Arming) -> None:
        self._settings, self._arming = settings, arming
        self._waiting: dict[str, bool] = {}  # only the last for each rule, so a flood costs few writes
        self.problem: str | None = None

    def hear(self, topic: str, payload: bytes, retained: bool) -> None:
        settings, rule = self._settings(), topic.rpartition("/")[2]
        # A retained one may be of any age, and comes again with every connection.
        if retained or payload not in (b"ON", b"OFF") or rule not in settings.rules:
            return
        if (
            settings.mqtt
            and settings.mqtt.arming
            and topic == command_topics(settings.mqtt, settings).rule(rule, "arm")
        ):
            self._waiting[rule] = payload == b"ON"

    def obey(self) -> None:
        while self._waiting:
            rule, armed = self._waiting.popitem()
            if armed == self._arming.is_armed(rule) and self._arming.snoozed_until(rule) is None:
                continue
            word = "armed" if armed else "disarmed"
            try:
                self._arming.arm(rule) if armed else self._arming.disarm(rule)
            except SensorError as error:
                self.problem = f"rule {rule} was not {word}: {error}, and switch it again"
            else:
                self.problem = None
                log.info("rule %s was %s over MQTT", rule, word)
