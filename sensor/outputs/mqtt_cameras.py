"""The retained topics of the cameras, and what they say in a given state."""

from itertools import product

from sensor.config.settings import Settings
from sensor.outputs.activity import ActivityState
from sensor.outputs.topics import COUNTED_KINDS, KINDS_IN_ZONES, Topics


class CameraStates:
    """Makes the cameras' messages under one version of the settings."""

    def __init__(self, settings: Settings, topics: Topics) -> None:
        self._topics = topics
        self.at_rest: dict[str, str] = {}  # every topic, with what it says once the sensor has stopped
        for name, camera in settings.watched().items():
            self.at_rest |= {topics.count(name, kind): "0" for kind in COUNTED_KINDS}
            self.at_rest |= {topics.zone_count(name, *pair): "0" for pair in product(camera.zones, KINDS_IN_ZONES)}
            self.at_rest |= {topics.action(name, phrase.name): "OFF" for phrase in settings.phrases(name)}
            self.at_rest |= {topics.camera(name, "activity"): "OFF", topics.camera(name, "availability"): "offline"}
        self.at_rest[topics.availability()] = "offline"  # last, so that the rest is right when it turns online

    def messages(self, state: ActivityState, online: set[str]) -> dict[str, str]:
        topics = self._topics
        active = {topics.availability(): "online"} | {topics.camera(name, "availability"): "online" for name in online}
        active |= {topics.camera(name, "activity"): "ON" for name in state.cameras}
        active |= {topics.action(*pair): "ON" for pair in state.actions}
        active |= {topics.count(*key): str(count) for key, count in state.counts.items()}
        active |= {topics.zone_count(*key): str(count) for key, count in state.zone_counts.items()}
        return self.at_rest | {topic: payload for topic, payload in active.items() if topic in self.at_rest}
