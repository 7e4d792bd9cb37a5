"""States, tampering and things that are left, at a real broker."""

import json

import pytest

from sensor.outputs.topics import slug
from tests.outputs.host import Host
from tests.outputs.mqtt_alerts import raise_alert
from tests.support.programs import wait_for

DOOR, RULES = "action-sensor/box/door", "action-sensor/box/rules"
ODD_NAME, ODD_VALUE = "Tür/#+ {{ 6 * 7 }}", "{{ 6 * 7 }} zu"
GARAGE, VIEW, TAMPERED = f"{DOOR}/states/{slug(ODD_NAME)}", f"{DOOR}/states/view", f"{DOOR}/tampered"
CAMERA = """
name = "box"
actions = ["walking"]
[cameras.door]
source = "rtsp://127.0.0.1:1/"
zones.porch = [[0, 0], [1, 0], [1, 1]]
"""
STATE = f"states.'{ODD_NAME}' = {{zone = 'porch', values = {{open = ['an open door'], '{ODD_VALUE}' = ['a door']}}}}\n"


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr("sensor.outputs.broker.RECONNECT_SECONDS", 0.1)
    monkeypatch.setattr("sensor.outputs.follower.FIRST_RETRY_SECONDS", 0.05)


def settings(broker, more=""):
    return f"[mqtt]\nurl = '{broker.url}'\nhold_seconds = 0\n{more}"


def change(host, what):
    return host.publish("object", object="b0", change=what, box=[0, 0, 1, 1], zones=["porch"], actors=["a"])


def test_a_state_has_its_value_while_it_is_known_and_goes_with_its_settings(tmp_path, broker, heard):
    with Host(tmp_path, settings(broker), CAMERA + STATE) as host:
        heard.expect_state(GARAGE, "unknown")
        for value in ("open", ODD_VALUE, "one that was removed", "open"):
            host.publish("state", name=ODD_NAME, value=value)
        host.publish("status")  # a new stream
        wait_for(lambda: heard.texts(GARAGE) == ["unknown", "open", ODD_VALUE, "unknown", "open", "unknown"], 30)
        (entity,) = (json.loads(text) for text in heard.latest("homeassistant/#").values() if GARAGE in text)
        assert (entity["name"], entity["options"]) == (ODD_NAME, ["open", ODD_VALUE])
        host.configure(settings(broker), CAMERA)
        wait_for(lambda: not any(slug(ODD_NAME) in topic for topic in heard.latest()), 30)


def test_tampering_shows_without_a_rule_and_losing_sight_of_it_is_no_all_clear(tmp_path, broker, heard):
    with Host(tmp_path, settings(broker), CAMERA) as host:
        heard.expect_state(TAMPERED, "OFF")
        for value in ("covered", "turned", "unknown", "clear", "blurred"):
            host.publish("state", name="view", value=value)
        heard.expect_state(VIEW, "blurred")
        host.cameras["door"].state = "offline"
        host.publish("status", state="offline")
        wait_for(lambda: heard.texts(TAMPERED) == ["OFF", "ON", "None", "OFF", "ON", "None"], 30)
    assert heard.texts(VIEW) == ["clear", "covered", "turned", "unknown", "clear", "blurred", "unknown"]


def test_a_camera_that_is_tampered_with_shows_no_state(tmp_path, broker, heard):
    with Host(tmp_path, settings(broker), CAMERA + STATE) as host:
        for name, value in (ODD_NAME, "open"), ("view", "turned"), (ODD_NAME, ODD_VALUE), (ODD_NAME, "open"):
            host.publish("state", name=name, value=value)
        host.publish("state", name="view", value="clear")
        wait_for(lambda: heard.texts(GARAGE)[-3:] == ["open", "unknown", "open"], 30)
        assert ODD_VALUE not in heard.texts(GARAGE)


def test_a_broker_that_has_lost_everything_gets_the_states_again(tmp_path, broker, heard):
    with Host(tmp_path, settings(broker), CAMERA + STATE) as host:
        host.publish("state", name=ODD_NAME, value="open")
        heard.expect_state(GARAGE, "open")
        broker.stop()
        next(tmp_path.glob("mosquitto-*.db")).unlink()
        host.publish("state", name="view", value="unknown")
        broker.start()
        with broker.subscriber() as late:
            late.expect_state(GARAGE, "open")
            late.expect_state(TAMPERED, "None")


def test_the_value_that_a_crash_left_does_not_outlast_its_state(tmp_path, broker, heard):
    with Host(tmp_path, settings(broker), CAMERA + STATE):
        heard.expect_state(GARAGE, "unknown")
    heard.publish(GARAGE, "open", retain=True)
    heard.expect_state(GARAGE, "open")
    with Host(tmp_path, settings(broker), CAMERA):
        heard.expect_state(GARAGE, "unknown")


def test_things_left_and_taken_reach_the_event_entity(tmp_path, broker, heard):
    with Host(tmp_path, settings(broker), CAMERA) as host:
        heard.expect_state(TAMPERED, "OFF")
        for what in ("left", "lost", "taken"):
            change(host, what)
        heard.expect("status", seq=host.publish("status")["seq"])
    fired = [json.loads(text) for text in heard.texts(f"{DOOR}/home_assistant")]
    assert [(each["event_type"], each["object"], each["zones"]) for each in fired] == [
        ("left", "b0", ["porch"]),
        ("taken", "b0", ["porch"]),
    ]


def test_a_rule_that_cannot_tell_is_not_off(tmp_path, broker, heard):
    shed = "[cameras.shed]\nsource = 'rtsp://127.0.0.1:1/shed'\n"  # it is offline, but has no such state
    with Host(tmp_path, settings(broker, f"[rules.r]\nstate = '{ODD_NAME}:open'"), CAMERA + STATE + shed) as host:
        heard.expect_state(f"{RULES}/state/r", "OFF")
        host.cannot_tell["r"] = "the camera door is covered"
        wait_for(lambda: json.loads(heard.latest()[f"{RULES}/details/r"])["cannot_tell"] == host.cannot_tell["r"], 30)
        assert heard.latest()[f"{RULES}/state/r"] == "None"
        raise_alert(host, "r")
        heard.expect_state(f"{RULES}/state/r", "ON")
