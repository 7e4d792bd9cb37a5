"""Entities keep their ids, and come back."""

import json
import time

import pytest

from sensor.outputs import mqtt_session
from sensor.outputs.topics import slug
from sensor.storage.elapsed import DAY
from tests.outputs.host import Host
from tests.support.programs import wait_for

DOOR = "actions = ['walking']\ncameras.door.source = 'rtsp://127.0.0.1:1/'\n"


@pytest.fixture(autouse=True)
def quick_repeats(monkeypatch):
    monkeypatch.setattr(mqtt_session, "SETTLE_SECONDS", 0.2)


def settings(broker, name, owner=None, names=()):
    share = "" if owner is None else f"share = {{replicas = 3, pinned.door = {owner}, names = {list(names)}}}\n"
    return f"name = '{name}'\nmqtt.url = '{broker.url}'\n{share}"


def sensor(folder, broker, name, *share):
    return Host(folder / name, settings(broker, name, *share), DOOR)


def feeders(heard):
    """By each entity's id, the sensor that feeds it."""
    configs = map(json.loads, heard.latest("homeassistant/+/+/+/config").values())
    return {config["unique_id"]: config["state_topic"].split("/")[1] for config in configs}


def entities(named_after, fed_by):
    keys = "activity", "event", "tampered", "action-walking", "count-person", "count-vehicle", "count-animal"
    keys += "today-visits-person", "today-visits-vehicle"
    return {f"action-sensor--{slug(named_after)}--door--{key}": fed_by for key in keys}


@pytest.mark.parametrize(
    ("names", "listed"), [(["box-0", "box-1", "box-2"], False), (["north", "south", "west"], True)]
)
@pytest.mark.parametrize("heir_first", [False, True])
def test_a_camera_that_moves_keeps_its_entities(tmp_path, broker, heard, names, listed, heir_first):
    (first, old, new), listed = names, names if listed else []
    with sensor(tmp_path, broker, old, 1, listed) as giver, sensor(tmp_path, broker, new, 1, listed) as heir:
        wait_for(lambda: feeders(heard) == entities(first, old), 10)
        if heir_first:
            heir.configure(settings(broker, new, 2, listed), DOOR)
            wait_for(lambda: feeders(heard) == entities(first, new), 10)
            time.sleep(0.4)  # in which the two take it from each other
        giver.configure(settings(broker, old, 2, listed), DOOR)
        wait_for(lambda: not heard.latest(f"action-sensor/{old}/door/#"), 10)
        assert heard.texts(f"action-sensor/{old}/door/availability")[-2:] == ["offline", ""]
        if not heir_first:
            heir.configure(settings(broker, new, 2, listed), DOOR)
        wait_for(lambda: feeders(heard) == entities(first, new), 10)
    assert "" not in heard.texts("homeassistant/#")  # which would delete an entity, and what its user has set on it


def test_ids_that_were_named_after_a_replica_outlast_an_upgrade_and_a_move(tmp_path, broker, heard):
    with sensor(tmp_path, broker, "box-1"):  # leaves what version 0.1.0 left, with or without [share]
        wait_for(lambda: feeders(heard) == entities("box-1", "box-1"), 10)
    for name, owner, fed_by in (("box-1", 1, "box-1"), ("box-1", 2, "box-1"), ("box-2", 2, "box-2")):
        with sensor(tmp_path, broker, name, owner) as host:
            host.publish("status")
            host.settle("mqtt broker")
            wait_for(lambda fed_by=fed_by: feeders(heard) == entities("box-1", fed_by), 10)
    assert "" not in heard.texts("homeassistant/#")


def test_unrelated_sensors_each_keep_their_own_door(tmp_path, broker, heard):
    with (
        sensor(tmp_path, broker, "box"),
        sensor(tmp_path, broker, "shed-1"),
        sensor(tmp_path, broker, "shed-2"),
        sensor(tmp_path, broker, "box-1", 1),
    ):
        apart = entities("box", "box") | entities("shed-1", "shed-1") | entities("shed-2", "shed-2")
        wait_for(lambda: feeders(heard) == apart | entities("box-0", "box-1"), 10)


def test_a_camera_that_leaves_the_list_takes_its_entities_along(tmp_path, broker, heard):
    with sensor(tmp_path, broker, "box-1", 1) as host:
        wait_for(lambda: feeders(heard) == entities("box-0", "box-1"), 10)
        host.configure(f"name = 'box-1'\nmqtt.url = '{broker.url}'\nshare.replicas = 3", "")
        wait_for(lambda: not feeders(heard), 10)


@pytest.mark.parametrize("cause", ["a restart", "a deleted device"])
def test_entities_come_back(tmp_path, broker, heard, cause):
    with sensor(tmp_path, broker, "box") as host:
        host.publish("started")
        heard.expect("started")
        heard.expect_state("action-sensor/box/door/activity", "ON")
        topics = heard.latest("homeassistant/#")
        heard.messages.clear()
        if cause == "a restart":
            heard.publish("homeassistant/status", "online")
        else:
            for topic in topics:
                heard.publish(topic, "", retain=True)
        wait_for(lambda: heard.latest("homeassistant/+/+/+/config") == topics, 10)
        assert heard.latest()["action-sensor/box/door/activity"] == "ON"
        count = len(heard.messages)
        time.sleep(0.6)
        assert len(heard.messages) == count  # its own announcement does not set it off again


@pytest.mark.parametrize("crash", [False, True])
def test_entities_outlast_a_short_run_with_other_cameras_and_go_after_a_day(tmp_path, broker, heard, crash):
    with sensor(tmp_path, broker, "box"):
        wait_for(lambda: feeders(heard) == entities("box", "box"), 10)
    if crash:
        heard.publish("action-sensor/box/door/availability", "online", retain=True)
    for seconds in (DAY - 1, 1):
        with Host(tmp_path / "box", settings(broker, "box"), DOOR.replace("door", "file")) as other:
            heard.expect("status", seq=other.publish("status")["seq"])
            assert entities("box", "box").items() < feeders(heard).items()
            assert heard.latest()["action-sensor/box/door/availability"] == "offline"
            other.clock.now += seconds
            if seconds == 1:
                wait_for(lambda: not entities("box", "box").keys() & feeders(heard).keys(), 10)
