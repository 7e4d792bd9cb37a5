import json
import re
import time
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensor.daemon.publisher import Publisher
from sensor.outputs import lateness
from sensor.outputs.topics import slug
from sensor.storage.elapsed import DAY
from tests.outputs.host import CAMERAS, Host, set_the_clock, unmarked
from tests.support.events import naming
from tests.support.mqtt import Mosquitto, only_mqtt_3
from tests.support.programs import wait_for
from tests.support.webhooks import self_signed

BOX, DOOR = "action-sensor/box", "action-sensor/box/door"
NAME = "mqtt broker"
OF_EVERY_CAMERA = "Activity", "Event", "Tamper", "People", "Vehicles", "Animals"
OF_EVERY_CAMERA += "People seen today", "Vehicles seen today"
OF_THE_DOOR = *OF_EVERY_CAMERA, "climbing a fence", "walking", "People in porch", "Vehicles in porch"
OF_THE_DOOR += "People visiting porch today", "Vehicles visiting porch today"


def mqtt(broker, more=""):
    return f"[mqtt]\nurl = '{broker.url}'\n{more}\n"


def entities(heard):
    return {topic: json.loads(text) for topic, text in heard.latest("homeassistant/#").items()}


def names(heard):
    return {(config["device"]["name"], config["name"]) for config in entities(heard).values()}


def test_sensors_turn_on_and_clear(tmp_path, broker, heard):
    fence, walking = f"{DOOR}/actions/climbing_a_fence", f"{DOOR}/actions/walking"
    with Host(tmp_path, mqtt(broker, "hold_seconds = 0.5")) as host:
        heard.expect_state(f"{BOX}/availability", "online")
        sent = [host.publish("started"), host.publish("updated", action="walking")]
        heard.expect_state(walking, "ON")
        sent += [host.publish("closed"), host.publish("idle"), host.publish(action="climbing a fence")]
        wait_for(lambda: heard.texts(fence) == heard.texts(walking) == ["OFF", "ON", "OFF"], 30)
        sent += [host.publish("started"), host.publish("updated", action="walking"), host.publish("cancelled")]
        wait_for(lambda: heard.texts(walking) == ["OFF", "ON", "OFF", "ON", "OFF"], 30)
        host.cameras["door"].state = "offline"
        heard.expect_state(f"{DOOR}/availability", "offline")
        assert heard.texts(f"{DOOR}/activity") == ["OFF", "ON", "OFF", "ON", "OFF"]
    heard.expect_state(f"{BOX}/availability", "offline")
    assert heard.events == sent
    (entity,) = [config for topic, config in entities(heard).items() if topic.startswith("homeassistant/event/")]
    fired = [json.loads(text) for text in heard.texts(entity["state_topic"])]
    assert {event["event_type"] for event in fired} == set(entity["event_types"]) - {"left", "taken"}
    assert [event["action"] for event in fired if event["event_type"] == "labeled"] == ["climbing a fence"]


def test_every_phrase_turns_on_and_an_actors_stays_on_between_proposals(tmp_path, broker, heard):
    fence, walking = f"{DOOR}/actions/climbing_a_fence", f"{DOOR}/actions/walking"
    both = naming("climbing a fence", "walking")
    with Host(tmp_path, mqtt(broker, "hold_seconds = 0")) as host:
        heard.expect_state(f"{BOX}/availability", "online")
        host.publish("appeared", zones=["porch"])
        host.publish("appeared", actor="outside the zones", **naming("climbing a fence"))
        host.publish("updated", **both)
        heard.expect_state(walking, "ON")
        host.publish("changed", zones=["porch"], **naming("walking"))
        for kind in ("closed", "idle"):
            host.publish(kind)
        heard.expect_state(fence, "OFF")
        host.publish(**both)
        heard.expect("labeled")
        assert heard.texts(walking) == ["OFF", "ON"]
        host.publish("gone", zones=["porch"], **both)
        heard.expect_state(walking, "OFF")
    (entity,) = [config for topic, config in entities(heard).items() if topic.startswith("homeassistant/event/")]
    assert json.loads(heard.texts(entity["state_topic"])[-1])["actions"] == ["climbing a fence", "walking"]


def test_actors_are_counted_by_kind(tmp_path, broker, heard):
    def counts(kind):
        return "".join(heard.texts(f"{DOOR}/counts/{kind}"))

    with Host(tmp_path, mqtt(broker)) as host:
        heard.expect_state(f"{BOX}/availability", "online")
        sent = [
            host.publish(event, actor=actor, kind=kind, zones=zones)
            for event, actor, kind, zones in [
                ("gone", "of the last run", "person", ["porch"]),
                ("appeared", "a", "person", ["porch"]),
                ("appeared", "b", "person", []),
                ("changed", "b", "person", ["porch"]),
                ("appeared", "c", "other", ["porch"]),
                ("changed", "c", "animal", ["porch"]),
                ("gone", "a", "person", ["porch"]),
            ]
        ]
        wait_for(lambda: counts("person") == "0121" and heard.events == sent, 30)
        with broker.subscriber() as late:
            late.expect_state(f"{DOOR}/counts/animal", "1")
    heard.expect_state(f"{BOX}/availability", "offline")
    assert [counts(kind) for kind in ("person", "vehicle", "animal")] == ["01210", "0", "010"]
    (people,) = [config for config in entities(heard).values() if config["name"] == "People"]
    assert people["state_topic"] == f"{DOOR}/counts/person"


def test_discovery_follows_the_settings_even_across_a_restart(tmp_path, broker, heard):
    odd = ["a/b + #c", "A/B + #C", "{{ states }}", "跌倒"]
    yard = f"cameras.'Hof Süd' = {{source = 'rtsp://127.0.0.1:1/', actions = {odd}}}\n"
    door = {("door", name) for name in OF_THE_DOOR}
    with Host(tmp_path, mqtt(broker)) as host:
        wait_for(lambda: names(heard) == door, 30)
        host.configure(yard + mqtt(broker), CAMERAS.replace(', "walking"', ""))
        both = door - {("door", "walking")} | {("Hof Süd", name) for name in (*OF_EVERY_CAMERA, *odd)}
        wait_for(lambda: names(heard) == both, 30)
    with broker.subscriber() as late:  # as Home Assistant is, after its own restart
        wait_for(lambda: late.latest().keys() == heard.latest().keys() and names(late) == both, 30)
        configs = entities(late)
        assert len({config["unique_id"] for config in configs.values()}) == len(both)
        for topic, config in configs.items():
            assert re.fullmatch(r"homeassistant/(binary_sensor|sensor|event)(/[a-zA-Z0-9_-]+){2}/config", topic)
            assert all(late.latest()[entry["topic"]] == "offline" for entry in config["availability"])
            at_rest = {"binary_sensor": "OFF", "sensor": "0", "event": None}[topic.split("/")[1]]
            is_unknown = config["name"] == "Tamper" or config["name"].endswith(" today")
            assert late.latest().get(config["state_topic"]) == ("None" if is_unknown else at_rest)
    with Host(tmp_path, mqtt(broker)) as host:
        host.clock.now += DAY
        wait_for(lambda: names(heard) == door and not heard.latest(f"{BOX}/Hof Süd/#"), 30)


def test_outages_and_restarts_lose_nothing(tmp_path, broker, heard):
    with Host(tmp_path, mqtt(broker)) as host:
        sent = [host.publish("started")]
        host.settle(NAME)
        broker.stop()
        sent += [host.publish("updated", action="walking") for _ in range(250)]
        host.problem(NAME)
        broker.start()
        host.settle(NAME)
        broker.stop()
        sent.append(host.publish("closed"))
    broker.start()
    with Host(tmp_path, mqtt(broker)):
        heard.expect("closed")
    assert unmarked({event["seq"]: event for event in heard.events}.values()) == sent
    assert heard.events[-1]["late"] is True


@pytest.mark.parametrize("jump", [0, -86_400])
def test_an_alarm_that_ended_in_an_outage_is_replayed_and_turns_nothing_on(tmp_path, broker, heard, monkeypatch, jump):
    monkeypatch.setattr(lateness, "LATE_SECONDS", 1.0)
    with Host(tmp_path, mqtt(broker, "hold_seconds = 1")) as host:
        heard.expect_state(f"{BOX}/availability", "online")
        broker.stop()
        past = [host.publish(kind, action="walking") for kind in ("started", "updated", "closed", "labeled", "idle")]
        set_the_clock(monkeypatch, jump)
        time.sleep(1.5)
        broker.start()
        host.settle(NAME)
        set_the_clock(monkeypatch, jump)
        fresh = host.publish("cancelled")
        heard.expect("cancelled")
    heard.expect_state(f"{BOX}/availability", "offline")
    assert heard.events == [*(event | {"late": True} for event in past), fresh]
    assert "ON" not in heard.texts(f"{DOOR}/#")
    assert [json.loads(text)["seq"] for text in heard.texts(f"{DOOR}/home_assistant")] == [fresh["seq"]]


def test_an_alarm_that_outlasts_an_outage_shows_at_once(tmp_path, broker, heard, monkeypatch):
    monkeypatch.setattr(lateness, "LATE_SECONDS", 0.2)
    with Host(tmp_path, mqtt(broker)) as host:
        heard.expect_state(f"{BOX}/availability", "online")
        broker.stop()
        for kind in ("started", "cancelled", "started", "updated"):
            host.publish(kind, action="walking" if kind == "updated" else None)
        time.sleep(0.5)
        broker.start()
        assert heard.expect("updated")["late"]
        assert heard.texts(f"{DOOR}/activity") == heard.texts(f"{DOOR}/actions/walking") == ["OFF", "ON"]


def test_an_alarm_that_a_crash_cut_off_does_not_come_back(tmp_path, broker, heard):
    with Host(tmp_path, mqtt(broker)) as host:
        host.publish("updated", action="walking")
        heard.expect_state(f"{DOOR}/actions/walking", "ON")
    heard.expect_state(f"{BOX}/availability", "offline")
    heard.messages.clear()
    host = Host(tmp_path, mqtt(broker))
    Publisher("box", host.journal, mock.Mock()).end_everything()  # as the daemon does before its outputs start
    with host:
        heard.expect_state(f"{BOX}/availability", "online")
        heard.expect("idle")
    assert "ON" not in heard.texts(f"{DOOR}/#")


@pytest.mark.parametrize("refusal", [b"\x20\x02\x00\x01", b"", None], ids=["says so", "hangs up", "keeps silent"])
def test_a_broker_without_mqtt_5_works(tmp_path, refusal, monkeypatch):
    monkeypatch.setattr("sensor.outputs.broker.FIRST_ANSWER_SECONDS", 0.4)
    with (
        Mosquitto(tmp_path, ("box", "right")) as broker,
        broker.subscriber() as heard,
        only_mqtt_3(broker, refusal) as url,
    ):
        login = f"[mqtt]\nurl = '{url}'\nusername = 'box'\n"
        with Host(tmp_path, f"{login}password = 'wrong'") as host:
            host.problem(NAME, "(Not authorized); check username and password")
            host.configure(f"{login}password = 'right'")
            event = host.publish("started")
            assert unmarked([heard.expect("started")]) == [event]
            heard.expect_state(f"{DOOR}/activity", "ON")
            assert len(entities(heard)) == len(OF_THE_DOOR)
        heard.expect_state(f"{BOX}/availability", "offline")


def test_events_flow_through_a_broker_that_hangs_up_on_discovery(tmp_path, broker, heard, monkeypatch):
    monkeypatch.setattr("sensor.outputs.follower.LAST_RETRY_SECONDS", 0.05)
    with only_mqtt_3(broker, forbidden=b"homeassistant/") as url, Host(tmp_path, f"mqtt.url = '{url}'") as host:
        host.publish("started")
        heard.expect("started", 30)
        host.problem(NAME, "hangs up on discovery")


def test_tls_and_credentials(tmp_path, caplog):
    certificate, key = files = self_signed(tmp_path)
    trust = f"ca_file = '{certificate}'\n"
    identity = f"{trust}cert_file = '{certificate}'\nkey_file = '{key}'\nusername = 'box'\n"
    with (
        Mosquitto(tmp_path, ("box", "pä55 w#rd"), files) as broker,
        broker.subscriber() as heard,
        Host(tmp_path, mqtt(broker)) as host,
    ):
        event = host.publish("started")
        host.problem(NAME, "CERTIFICATE_VERIFY_FAILED")
        host.configure(mqtt(broker).replace("mqtts:", "mqtt:"))
        host.problem(NAME, "needs TLS")
        host.configure(mqtt(broker, f"{identity}password = 'wr0ng'"))
        host.problem(NAME, "check username and password")
        host.configure(mqtt(broker, f"{identity}password = 'pä55 w#rd'"))
        assert unmarked([heard.expect("started")]) == [event]
    assert "refused the connection" in caplog.text and "wr0ng" not in caplog.text


def test_events_wait_when_they_are_forbidden_but_not_when_only_discovery_is(tmp_path):
    with (
        Mosquitto(tmp_path, writable=["allowed/#"]) as broker,
        broker.subscriber() as heard,
        Host(tmp_path, mqtt(broker)) as host,
    ):
        event = host.publish("started")
        host.problem(NAME, f"refused {DOOR}/")
        host.configure(mqtt(broker, "topic = 'allowed'"))
        assert unmarked([heard.expect("started")]) == [event]
        host.problem(NAME, "refused homeassistant/")
        host.configure(mqtt(broker, "topic = 'allowed'\ndiscovery = false"))
        wait_for(lambda: not host.outputs[NAME].problem, 30)


@given(st.sets(st.text("aA _-/#+é", min_size=1, max_size=4) | st.text(min_size=1)))
def test_slugs_are_safe_and_distinct(texts):
    slugs = set(map(slug, texts))
    assert len(slugs) == len(texts)
    assert all(re.fullmatch("[a-z0-9_]+(-[0-9a-f]{8})?", text) for text in slugs)
