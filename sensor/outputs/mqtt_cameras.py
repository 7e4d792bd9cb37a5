"""Each camera's retained topics, and what they say in a given state."""

from itertools import product

from sensor.config.settings import Settings
from sensor.outputs.activity import ActivityState
from sensor.outputs.topics import COUNTED_KINDS, KINDS_IN_ZONES, Topics

ON_OFF, ONLINE_OFFLINE = ("ON", "OFF"), ("online", "offline")


def switches(topics: Topics, settings: Settings) -> dict[str, tuple[str, str]]:
    """By topic, its words for on and off."""
    words = {}
    for camera in settings.watched():
        words[topics.camera(camera, "availability")] = ONLINE_OFFLINE
        words[topics.camera(camera, "activity")] = ON_OFF
        words |= {topics.action(camera, phrase.name): ON_OFF for phrase in settings.phrases(camera)}
    return words | {topics.availability(): ONLINE_OFFLINE}  # last, so that the rest is right by then


def lit(topics: Topics, state: ActivityState, online: set[str]) -> set[str]:
    return {
        topics.availability(),
        *(topics.camera(name, "availability") for name in online),
        *(topics.camera(name, "activity") for name in state.cameras),
        *(topics.action(*pair) for pair in state.actions),
    }


def counters(topics: Topics, settings: Settings) -> set[str]:
    found = set()
    for name, camera in settings.watched().items():
        found |= {topics.count(name, kind) for kind in COUNTED_KINDS}
        found |= {topics.zone_count(name, zone, kind) for zone, kind in product(camera.zones, KINDS_IN_ZONES)}
    return found


def counts(topics: Topics, state: ActivityState) -> dict[str, int]:
    in_zones = {topics.zone_count(*key): count for key, count in state.zone_counts.items()}
    return {topics.count(*key): count for key, count in state.counts.items()} | in_zones
