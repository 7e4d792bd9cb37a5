"""The names of a sensor's MQTT topics."""

import hashlib
import re
from dataclasses import dataclass
from typing import Literal

from sensor.config.alerts import MqttSettings
from sensor.config.settings import Settings

COUNTED_KINDS = {"person": "People", "vehicle": "Vehicles", "animal": "Animals"}  # with their names for a reader
KINDS_IN_ZONES = "person", "vehicle"
NO_STATE = "None"  # the payload that Home Assistant shows as unknown

# None is a word that follows a camera's name, so a camera that is called "rules" shares no topic with a rule.
RuleTopic = Literal["state", "details", "armed", "arm", "event", "picture"]


def slug(text: str) -> str:
    """Turns a text into one topic level of the characters that Home Assistant takes. Different texts stay different."""
    words = "_".join(re.findall("[a-z0-9]+", text.lower()))
    if words.replace("_", " ") == text:
        return words
    return f"{words[:48]}-{hashlib.sha256(text.encode()).hexdigest()[:8]}".lstrip("-")


@dataclass(frozen=True)
class Topics:
    """Builds topics. The names of sensors, cameras and rules hold no separator or wildcard, so they need no slug."""

    prefix: str
    sensor: str

    def availability(self) -> str:
        return f"{self.prefix}/{self.sensor}/availability"

    def probe(self) -> str:
        return f"{self.prefix}/{self.sensor}/doctor"

    def camera(self, camera: str, leaf: str) -> str:
        return f"{self.prefix}/{self.sensor}/{camera}/{leaf}"

    def count(self, camera: str, kind: str) -> str:
        return self.camera(camera, f"counts/{kind}")

    def action(self, camera: str, action: str) -> str:
        return self.camera(camera, f"actions/{slug(action)}")

    def zone_count(self, camera: str, zone: str, kind: str) -> str:
        return self.camera(camera, f"zones/{slug(zone)}/{kind}")

    def state(self, camera: str, state: str) -> str:
        return self.camera(camera, f"states/{slug(state)}")

    def rule(self, rule: str, what: RuleTopic) -> str:
        return f"{self.prefix}/{self.sensor}/rules/{what}/{rule}"


def replicas(settings: Settings) -> list[str]:
    """Returns the sensors that share the list of cameras, or only this one if the others' names are unknown."""
    return settings.share.family(settings.name)[: settings.share.replicas] if settings.share else [settings.name]


def command_topics(mqtt: MqttSettings, settings: Settings) -> Topics:
    """Returns the first replica's topics. All replicas listen there, so one command arms a rule on every camera."""
    return Topics(mqtt.topic, replicas(settings)[0])
