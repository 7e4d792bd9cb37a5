"""The retained topics of the cameras, and what they say in a given state."""

from itertools import product

from sensor.config.settings import Settings
from sensor.core.events import CLEAR, TAMPERED, UNKNOWN, VIEW
from sensor.outputs.activity import ActivityState
from sensor.outputs.mqtt_counts import CountStates
from sensor.outputs.topics import COUNTED_KINDS, KINDS_IN_ZONES, NO_STATE, Topics


class CameraStates:
    """Makes the cameras' messages under one version of the settings."""

    def __init__(self, settings: Settings, topics: Topics) -> None:
        self._topics, self._cameras = topics, settings.watched()
        self._counts = CountStates(settings, topics)
        self.at_rest = dict.fromkeys(
            self._counts.topics, NO_STATE
        )  # every topic, with what it says once the sensor has stopped
        for name, camera in self._cameras.items():
            self.at_rest |= {topics.count(name, kind): "0" for kind in COUNTED_KINDS}
            self.at_rest |= {topics.zone_count(name, *pair): "0" for pair in product(camera.zones, KINDS_IN_ZONES)}
            self.at_rest |= {topics.action(name, phrase.name): "OFF" for phrase in settings.phrases(name)}
            self.at_rest |= {topics.state(name, state): UNKNOWN for state in (VIEW, *camera.states)}
            self.at_rest |= {topics.camera(name, "tampered"): NO_STATE}
            self.at_rest |= {topics.camera(name, "activity"): "OFF", topics.camera(name, "availability"): "offline"}
        self.at_rest[topics.availability()] = "offline"  # last, so that the rest is right when it turns online

    def messages(self, state: ActivityState, online: set[str]) -> dict[str, str]:
        topics = self._topics
        active = {topics.availability(): "online"} | {topics.camera(name, "availability"): "online" for name in online}
        active |= {topics.camera(name, "activity"): "ON" for name in state.cameras}
        active |= {topics.action(*pair): "ON" for pair in state.actions}
        active |= {topics.count(*key): str(count) for key, count in state.counts.items()}
        active |= {topics.zone_count(*key): str(count) for key, count in state.zone_counts.items()}
        active |= self._counts.messages()
        for name in online & self._cameras.keys():
            active |= self._values(name, state)
        return self.at_rest | {topic: payload for topic, payload in active.items() if topic in self.at_rest}

    def _values(self, camera: str, state: ActivityState) -> dict[str, str]:
        """Leaves out what a tampered camera shows, and a value that is no longer announced to Home Assistant."""
        topics, view = self._topics, state.values.get((camera, VIEW), CLEAR)
        tampered = "ON" if view in TAMPERED else "OFF" if view == CLEAR else NO_STATE
        return {topics.state(camera, VIEW): view, topics.camera(camera, "tampered"): tampered} | {
            topics.state(camera, name): value
            for name, each in self._cameras[camera].states.items()
            if view not in TAMPERED and (value := state.values.get((camera, name), UNKNOWN)) in each.values
        }
