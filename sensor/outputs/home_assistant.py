"""The discovery messages that make each camera and each rule a device in Home Assistant."""

import json
from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

from sensor.config.alerts import MqttSettings
from sensor.config.names import admits
from sensor.config.rules import RuleSettings
from sensor.config.settings import Settings
from sensor.core.events import UNKNOWN, VIEW, AlertEvent, Event, ObjectChange, actions_of, as_map
from sensor.outputs.mqtt_counts import todays_counts
from sensor.outputs.topics import COUNTED_KINDS, KINDS_IN_ZONES, NO_STATE, Topics, command_topics, replicas, slug

# Home Assistant drops a type that was not declared, and phrases change. So the action is an attribute.
EVENT_TYPES = ("started", "updated", "labeled", "cancelled", "idle", "left", "taken")
ATTRIBUTES = ("action", "zones", "labels", "box", "id", "episode", "seq", "at_utc")
OBJECT_ATTRIBUTES = ("object", "actors")
ALERT_ATTRIBUTES = ("alert", "rule", "text", "camera", "zones", "action", "start_utc", "reason")
SNOOZE_TEMPLATE = "{{ {'snoozed_until': (value_json | default({})).get('snoozed_until')} | tojson }}"
VIEW_TEMPLATE = "{{ {'view': value} | tojson }}"
VALUE_TEMPLATE = f"{{{{ '{NO_STATE}' if value == '{UNKNOWN}' else value }}}}"
CAN_TELL_TEMPLATE = f"{{{{ 'offline' if value == '{NO_STATE}' else 'online' }}}}"


def devices(settings: Settings, camera: str) -> list[str]:
    """Returns the ids that this sensor or another replica may have given a camera. A new device gets the first."""
    sensors = settings.share.family(settings.name) if settings.share else [settings.name]
    return [f"action-sensor--{slug(sensor)}--{slug(camera)}" for sensor in sensors]


def birth_topic(root: str) -> str:
    return f"{root}/status"


def device_topic(root: str, device: str) -> str:
    """Returns the topic of the one entity that every device has. Deleting the device in Home Assistant empties it."""
    return f"{root}/event/{device}/event/config"


def device_of(topic: str) -> str:
    """Returns the device that an entity's discovery topic belongs to."""
    return topic.split("/")[-3]


def camera_entities(mqtt: MqttSettings, settings: Settings, camera: str, device: str) -> Iterator[tuple[str, str]]:
    """Yields the discovery topic and the retained payload of each of a camera's entities."""
    topics = Topics(mqtt.topic, settings.name)
    sensor_up, camera_up = {"topic": topics.availability()}, {"topic": topics.camera(camera, "availability")}
    entity = partial(_entity, mqtt, settings, device, settings.title(camera), availability=[sensor_up, camera_up])
    counter = partial(entity, "sensor", state_class="measurement")

    activity = topics.camera(camera, "activity")
    yield entity("binary_sensor", "activity", "Activity", state_topic=activity, device_class="motion")
    # The last events of a camera come after it has gone offline.
    events = topics.camera(camera, "home_assistant")
    yield entity("event", "event", "Event", state_topic=events, event_types=EVENT_TYPES, availability=[sensor_up])
    yield entity(
        "binary_sensor",
        "tampered",
        "Tamper",
        state_topic=topics.camera(camera, "tampered"),
        device_class="tamper",
        json_attributes_topic=topics.state(camera, VIEW),
        json_attributes_template=VIEW_TEMPLATE,
    )
    for name, state in settings.camera(camera).states.items():
        values = {"device_class": "enum", "options": list(state.values), "value_template": VALUE_TEMPLATE}
        yield entity("sensor", f"state-{slug(name)}", name, state_topic=topics.state(camera, name), **values)
    for kind, name in COUNTED_KINDS.items():
        yield counter(f"count-{kind}", name, state_topic=topics.count(camera, kind))
    for zone, kind in product(settings.camera(camera).zones, KINDS_IN_ZONES):
        name = f"{COUNTED_KINDS[kind]} in {zone}"
        yield counter(f"zone-{slug(zone)}-{kind}", name, state_topic=topics.zone_count(camera, zone, kind))
    for count in todays_counts(settings, camera):
        yield entity("sensor", count.key, count.name, **count.discovery(topics, camera))
    for action in (phrase.name for phrase in settings.phrases(camera)):
        yield entity("binary_sensor", f"action-{slug(action)}", action, state_topic=topics.action(camera, action))


def rule_entities(mqtt: MqttSettings, settings: Settings, rule: str) -> Iterator[tuple[str, str]]:
    """Yields the discovery messages of a rule. Each replica has its own device, as it knows only its own cameras."""
    topics, device = Topics(mqtt.topic, settings.name), f"action-sensor-rule--{slug(settings.name)}--{slug(rule)}"
    title = f"Rule {rule}" + (f" on {settings.name}" if settings.share else "")
    sensor_up = {"topic": topics.availability()}
    entity = partial(_entity, mqtt, settings, device, title, availability=[sensor_up])
    details = topics.rule(rule, "details")

    state = topics.rule(rule, "state")
    shown: dict[str, Any] = {"icon": "mdi:bell"}
    if look := _look_of(settings.rules[rule]):
        shown = look | {"availability": [sensor_up, {"topic": state, "value_template": CAN_TELL_TEMPLATE}]}
    yield entity("binary_sensor", "state", None, state_topic=state, json_attributes_topic=details, **shown)
    yield entity("event", "event", "Alert", state_topic=topics.rule(rule, "event"), event_types=("alert", "cleared"))
    if has_pictures(settings, rule):
        picture = topics.rule(rule, "picture")
        yield entity("image", "picture", "Picture", image_topic=picture, image_encoding="b64")
    if mqtt.arming:
        yield entity(
            "switch",
            "armed",
            "Armed",
            state_topic=topics.rule(rule, "armed"),
            command_topic=command_topics(mqtt, settings).rule(rule, "arm"),
            json_attributes_topic=details,
            json_attributes_template=SNOOZE_TEMPLATE,
            # Home Assistant passes over a switch that is unavailable, and the other replicas would not be armed.
            availability=[{"topic": Topics(mqtt.topic, name).availability()} for name in replicas(settings)],
            availability_mode="any",
            icon="mdi:shield",
        )


def _look_of(rule: RuleSettings) -> dict[str, Any]:
    """Returns how the binary sensor is shown, unless the rule is about actors or about a camera being offline."""
    if rule.tampered:
        return {"device_class": "tamper"}
    if rule.is_about_absence:
        return {"device_class": "problem"}
    if rule.object:
        return {"icon": "mdi:package-variant-closed"}
    return {"icon": "mdi:state-machine"} if rule.is_about_state else {}


def has_pictures(settings: Settings, name: str) -> bool:
    rule, mqtt = settings.rules[name], settings.mqtt
    recorded = any(camera.stores_pictures for each, camera in settings.cameras.items() if admits(rule.cameras, each))
    return bool(mqtt and mqtt.pictures and recorded and not rule.offline)


def _entity(
    mqtt: MqttSettings,
    settings: Settings,
    device: str,
    title: str,
    component: str,
    key: str,
    name: str | None,
    **more: Any,
) -> tuple[str, str]:
    config = {
        "name": name,
        "unique_id": f"{device}--{key}",
        "qos": 1,
        "availability_mode": "all",
        "device": {"identifiers": [device], "name": title, "model": f"action-sensor on {settings.name}"},
        "origin": {"name": "action-sensor"},
    }
    return f"{mqtt.discovery_topic}/{component}/{device}/{key}/config", json.dumps(config | more)


def entity_event(event: Event) -> str | None:
    """Returns the payload for a camera's event entity, which sets off automations."""
    kind, more = (event.change, OBJECT_ATTRIBUTES) if isinstance(event, ObjectChange) else (event.type, ())
    if kind not in EVENT_TYPES or event.late:
        return None
    fields = as_map(event)
    attributes = {name: fields.get(name) for name in (*ATTRIBUTES, *more)}
    return json.dumps({"event_type": kind, **attributes, "actions": actions_of(event)})


def alert_event(event: AlertEvent, picture: bool) -> str:
    """Returns the payload for a rule's event entity."""
    fields = as_map(event)
    attributes = {name: fields.get(name) for name in ALERT_ATTRIBUTES}
    attributes |= {name: fields[name] for name in ("answer", "description") if name in fields}
    return json.dumps({"event_type": event.type, **attributes, "late": event.late, "picture": picture})
