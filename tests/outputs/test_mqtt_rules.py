"""Rules at a real broker: their states, pictures, events and switches."""

import base64
import json
import re
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from paho.mqtt.client import topic_matches_sub

from sensor.config.settings import Settings
from sensor.outputs import activity, home_assistant, lateness, mqtt_cameras, mqtt_session
from sensor.outputs.status import CameraStatus
from sensor.outputs.topics import Topics
from sensor.storage.elapsed import DAY
from tests.outputs.host import CAMERAS, Host
from tests.outputs.mqtt_alerts import clear, raise_alert
from tests.support.mqtt import Mosquitto, only_mqtt_3
from tests.support.programs import wait_for

NAME, BOX = "mqtt broker", "action-sensor/box"
STATE, DETAILS, ARMED, ARM, EVENT, PICTURE = (
    f"{BOX}/rules/{what}/yard" for what in ("state", "details", "armed", "arm", "event", "picture")
)
SHED = "cameras.shed.source = 'rtsp://127.0.0.1:1/shed'\n"


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(mqtt_session, "SETTLE_SECONDS", 0.2)
    monkeypatch.setattr("sensor.outputs.broker.RECONNECT_SECONDS", 0.1)
    monkeypatch.setattr("sensor.outputs.follower.FIRST_RETRY_SECONDS", 0.05)


def settings(url, more="", hold=0):
    return f"rules.yard.kinds = ['person']\nmqtt.url = '{url}'\nmqtt.hold_seconds = {hold}\n{more}\n"


def catch_up(host, heard):
    """All that was published so far has then come."""
    heard.expect("status", 30, seq=host.publish("status")["seq"])


def fired(heard):
    return [(event["event_type"], event["alert"]) for event in map(json.loads, heard.texts(EVENT))]


def pictures(heard):
    return [base64.b64decode(text) for text in heard.texts(PICTURE)]


def components(heard):
    return {topic.split("/")[1] for topic in heard.latest("homeassistant/#") if "action-sensor-rule--" in topic}


def test_a_rule_is_on_while_any_of_its_alerts_stands(tmp_path, broker, heard):
    with Host(tmp_path, settings(broker.url, "rules.other.kinds = ['bag']")) as host:
        heard.expect_state(STATE, "OFF")
        first, second = raise_alert(host, "yard", text="One"), raise_alert(host, "yard", text="Two")
        clear(host, second)
        catch_up(host, heard)
        details = json.loads(heard.latest()[DETAILS])
        assert details.items() >= {"alert": first["alert"], "text": "One", "camera": "door", "alerts": 1}.items()
        assert heard.texts(STATE) == ["OFF", "ON"]
        clear(host, first)
        heard.expect_state(STATE, "OFF")
        clear(host, raise_alert(host, "yard"))  # over before the output has looked
        catch_up(host, heard)
        assert heard.texts(STATE) == ["OFF", "ON", "OFF", "ON", "OFF"]
        assert heard.texts(f"{BOX}/rules/state/other") == ["OFF"]
        host.configure(settings(broker.url, hold=3600))
        catch_up(host, heard)
        clear(host, raise_alert(host, "yard"))
        catch_up(host, heard)
        assert heard.latest()[STATE] == "ON"
    assert [event["type"] for event in heard.events[:3]] == ["alert", "alert", "cleared"]


def test_losing_the_camera_or_the_sensor_is_no_all_clear(tmp_path, broker, heard, monkeypatch):
    more = f"{SHED}rules.yard.zones = ['porch']\nrules.dark.offline = true"
    with Host(tmp_path, settings(broker.url, more)) as host:
        heard.expect_state(STATE, "OFF")  # the shed is not online, but has no porch
        clear(host, raise_alert(host, "yard"), "camera_lost")
        heard.expect_state(STATE, "None")  # though the camera does not count as offline yet
        host.cameras["door"].state = "offline"
        monkeypatch.setattr(activity, "UNSURE_SECONDS", 0)
        catch_up(host, heard)
        assert json.loads(heard.latest()[DETAILS])["cameras_offline"] == ["door"]
        assert heard.latest()[STATE] == "None" and heard.latest()[f"{BOX}/rules/state/dark"] == "OFF"
        host.cameras["door"].state = "online"
        heard.expect_state(STATE, "OFF")
        raise_alert(host, "yard")
    heard.expect_state(f"{BOX}/availability", "offline")
    assert heard.texts(STATE) == ["OFF", "ON", "None", "OFF", "ON", "None"]


def test_a_broker_that_a_reload_adds_shows_what_is_open_already(tmp_path, broker, heard):
    with Host(tmp_path, "rules.yard.kinds = ['person']") as host:
        host.publish("appeared", zones=["porch"])
        alert = raise_alert(host, "yard", text="One")
        host.configure(settings(broker.url))
        heard.expect_state(f"{BOX}/door/counts/person", "1")
        assert heard.texts(STATE) == ["ON"] and json.loads(heard.latest()[DETAILS])["text"] == "One"
        clear(host, alert)
        heard.expect_state(STATE, "OFF")


def test_zones_have_counts_of_their_own(tmp_path, broker, heard):
    two_zones = CAMERAS.replace("zones.porch", "zones.drive = [[0, 0], [0, 1], [1, 1]], zones.porch")
    with Host(tmp_path, settings(broker.url), two_zones) as host:
        heard.expect_state(f"{BOX}/availability", "online")
        host.publish("appeared", actor="a", zones=["drive"])
        host.publish("appeared", actor="b", zones=["drive", "porch"])
        host.publish("appeared", actor="car", kind="vehicle", zones=["drive"])
        host.publish("changed", actor="a", zones=["porch"])
        host.publish("gone", actor="b", zones=["drive", "porch"])
        catch_up(host, heard)
        leaves = "drive/person", "porch/person", "drive/vehicle", "porch/vehicle"
        assert ["".join(heard.texts(f"{BOX}/door/zones/{leaf}")) for leaf in leaves] == ["01210", "0121", "01", "0"]


def test_entities_and_topics_leave_with_their_rule_or_zone(tmp_path, broker, heard):
    with Host(tmp_path, settings(broker.url)) as host:
        wait_for(lambda: components(heard) == {"binary_sensor", "event", "image", "switch"}, 30)
        host.configure(settings(broker.url, "mqtt.arming = false"), CAMERAS.replace("{", "{record = false, "))
        wait_for(lambda: components(heard) == {"binary_sensor", "event"}, 30)
        heard.publish(ARM, "OFF")
        raise_alert(host, "yard")
        catch_up(host, heard)
        assert host.arming.is_armed("yard") and not pictures(heard)
    with Host(tmp_path, f"mqtt.url = '{broker.url}'", CAMERAS.replace("porch", "step")) as host:
        host.clock.now += DAY
        catch_up(host, heard)
        with broker.subscriber() as late:
            catch_up(host, late)
            assert any("step" in topic for topic in late.latest())
            assert not [topic for topic in late.latest() if "yard" in topic or "porch" in topic]


def test_the_picture_comes_first_is_not_retained_and_is_sent_again_when_needed(tmp_path, broker, heard):
    with Host(tmp_path, settings(broker.url)) as host:
        catch_up(host, heard)
        alerts = [raise_alert(host, "yard", picture=has_one) for has_one in (True, False, True)]
        catch_up(host, heard)
        before = [dict(heard.messages[:at]) for at, (topic, _) in enumerate(heard.messages) if topic == EVENT]
        assert [base64.b64decode(each[PICTURE]) for each in before] == [alert["jpeg"] or b"" for alert in alerts]
        assert [json.loads(text)["picture"] for text in heard.texts(EVENT)] == [True, False, True]
    with broker.subscriber() as late:
        late.expect_state(f"{BOX}/availability", "offline")
        assert not pictures(late)
        with Host(tmp_path, settings(broker.url)):
            wait_for(lambda: pictures(late) == [alerts[-1]["jpeg"]], 30)
            late.publish("homeassistant/status", "online")
            wait_for(lambda: pictures(late) == [alerts[-1]["jpeg"]] * 2, 30)
        assert not fired(late)


def test_after_an_outage_only_an_alert_that_still_stands_fires(tmp_path, broker, heard, monkeypatch):
    with Host(tmp_path, settings(broker.url)) as host:
        told = raise_alert(host, "yard")
        catch_up(host, heard)
        host.settle(NAME)
        broker.stop()
        monkeypatch.setattr(lateness, "LATE_SECONDS", 0.1)
        clear(host, told)
        clear(host, over := raise_alert(host, "yard"))
        standing = raise_alert(host, "yard")
        time.sleep(0.5)
        broker.start()
        catch_up(host, heard)
    assert fired(heard) == [("alert", told["alert"]), ("cleared", told["alert"]), ("alert", standing["alert"])]
    assert heard.expect("alert", alert=over["alert"])["late"]
    assert set(pictures(heard)) == {told["jpeg"], standing["jpeg"]}


def test_a_picture_that_is_too_large_for_the_broker_holds_no_alert_up(tmp_path):
    with (
        Mosquitto(tmp_path, max_bytes=5000) as broker,
        broker.subscriber() as heard,
        Host(tmp_path, settings(broker.url)) as host,
    ):
        alert = raise_alert(host, "yard")
        catch_up(host, heard)
        host.problem(NAME, "set pictures = false")
        assert fired(heard) == [("alert", alert["alert"])] and len(heard.texts("+/+/+/events/alert")) == 1
        assert not json.loads(heard.latest()[EVENT])["picture"]


def test_the_switch_works_both_ways_under_the_documented_access_list(tmp_path):
    with (
        Mosquitto(tmp_path, writable=[f"{BOX}/#", "homeassistant/#"], readable=[f"{BOX}/rules/arm/+"]) as broker,
        broker.subscriber() as heard,
        Host(tmp_path, settings(broker.url)) as host,
    ):
        heard.expect_state(ARMED, "ON")
        for word in ("OFF", "ON"):
            heard.publish(ARM, word)
            heard.expect_state(ARMED, word)
            assert host.arming.is_armed("yard") == (word == "ON")
        host.arming.disarm("yard", 1)
        wait_for(lambda: heard.texts(ARMED) == ["ON", "OFF", "ON", "OFF", "ON"], 30)
        host.arming.disarm("yard", 3600)
        wait_for(lambda: json.loads(heard.latest()[DETAILS])["snoozed_until"] == host.arming.snoozed_until("yard"), 30)
        heard.publish(ARM, "OFF")
        wait_for(lambda: host.arming.snoozed_until("yard") is None, 30)
        assert not host.arming.is_armed("yard")


def test_a_command_that_cannot_be_stored_is_reported(tmp_path, broker, heard):
    with Host(tmp_path, settings(broker.url)) as host:
        heard.expect_state(ARMED, "ON")
        (host.folder / "arming.json").mkdir()
        heard.publish(ARM, "OFF")
        host.problem(NAME, "rule yard was not disarmed")
        assert heard.texts(ARMED) == ["ON"]


@pytest.mark.parametrize("version", [3, 5])
def test_retained_commands_and_junk_disarm_nothing(tmp_path, broker, heard, version):
    heard.publish(ARM, "OFF", retain=True)
    with (
        only_mqtt_3(broker) as old,
        Host(tmp_path, settings(old if version == 3 else broker.url, "rules.last = {}")) as host,
    ):
        heard.expect_state(ARMED, "ON")
        if version == 5:
            heard.publish(ARM, "OFF", retain=True)
        for junk in ("", "off", "OFF ", "0", '{"state": "OFF"}', "OFF" * 10_000):
            heard.publish(ARM, junk)
        for topic in (f"{BOX}/rules/arm/none", "action-sensor/other/rules/arm/yard", f"{BOX}/rules/arm/last"):
            heard.publish(topic, "OFF")
        heard.expect_state(f"{BOX}/rules/armed/last", "OFF")
        assert heard.texts(ARMED) == ["ON"] and host.arming.is_armed("none") and not host.outputs[NAME].problem


@pytest.mark.parametrize("version", [3, 5])
def test_one_command_arms_every_replica_even_one_that_was_away(tmp_path, broker, heard, version):
    def replica(name, url):
        text = settings(url, f"{SHED}share = {{replicas = 2, pinned = {{door = 0, shed = 1}}}}")
        return Host(tmp_path / name, text, CAMERAS.replace("box", name))

    def expect(word, *names):
        for name in names:
            heard.expect_state(f"action-sensor/{name}/rules/armed/yard", word)

    with only_mqtt_3(broker) as old, replica("box-0", broker.url):
        url = old if version == 3 else broker.url
        with replica("box-1", url) as away:
            away.cameras["shed"] = CameraStatus("shed", "online")
            switches = "homeassistant/switch/#"
            wait_for(lambda: len(heard.latest(switches)) == 2, 30)
            (command,) = {json.loads(text)["command_topic"] for text in heard.latest(switches).values()}
            heard.publish(command, "OFF")
            expect("OFF", "box-0", "box-1")
        heard.publish(command, "ON")
        expect("ON", "box-0")
        with Host(tmp_path / "box-1", settings(url), CAMERAS.replace("box", "box-1")) as unshared:
            catch_up(unshared, heard)
        expect("OFF", "box-1")
        with replica("box-1", url):
            expect("ON", "box-1")


WORDS = st.sampled_from(["rules", "events", "state", "arm", "zones", "actions", "counts", "person", "availability"])
NAMES = WORDS | st.from_regex(r"[aAé][aA _.-]{0,2}", fullmatch=True)
ZONES = NAMES | st.sampled_from(["+", "#", "a/b", "a-person", "{{ x }}", "{% x %}"])


@given(st.sets(NAMES, min_size=1, max_size=3), st.sets(NAMES, max_size=4), st.sets(ZONES.map(str.strip), max_size=3))
def test_no_names_make_two_things_share_a_topic_or_an_id(cameras, rules, zones):
    camera = {"source": "a.mp4", "zones": dict.fromkeys(zones, ((0, 0), (1, 0), (1, 1)))}
    values = {"name": "box", "actions": ["state", "arm"], "mqtt": {"url": "mqtt://127.0.0.1:1"}}
    now = Settings.checked(values | {"cameras": dict.fromkeys(cameras, camera), "rules": {r: {} for r in rules}}, "it")
    entities = [each for rule in rules for each in home_assistant.rule_entities(now.mqtt, now, rule)]
    for name in cameras:
        entities += home_assistant.camera_entities(now.mqtt, now, name, home_assistant.devices(now, name)[0])
    configs = [json.loads(text) for _, text in entities]
    assert len(dict(entities)) == len({config["unique_id"] for config in configs}) == len(entities)
    assert all(re.fullmatch(r"homeassistant(/[a-z0-9_-]+){3}/config", topic) for topic, _ in entities)
    topics = [
        config[key] for config in configs for key in ("state_topic", "image_topic", "command_topic") if key in config
    ]
    assert len(set(topics)) == len(topics) and not set("".join(topics)) & set("+#{")
    assert not any(topic_matches_sub("+/+/+/events/#", topic) for topic in topics)
    at_rest = mqtt_cameras.CameraStates(now, Topics("action-sensor", "box")).at_rest
    counters = {topic for topic, payload in at_rest.items() if payload == "0"}
    assert counters and counters <= set(topics)
