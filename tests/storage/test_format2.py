"""A data folder of the second release opens whole. format2/README.md says how it was made."""

import hashlib
import json
import tarfile
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest

from sensor.client import Client
from tests.storage.format2.make import PHRASE, write_settings
from tests.support.daemon import Sensor
from tests.support.mqtt import Mosquitto
from tests.support.ntfy import Ntfy
from tests.support.programs import free_port, wait_for
from tests.support.webhooks import Receiver

FIXTURE = Path(__file__).parent / "format2"
RECORDED = (FIXTURE / "expected.json").read_text()
EVENTS = json.loads(RECORDED)["events"]
WAITING = [event for event in EVENTS if event["seq"] > json.loads(RECORDED)["delivered"]]


def unpack(folder):
    """Returns what the old daemon answered. The console's camera is moved to a port that is free here."""
    with tarfile.open(FIXTURE / "folder.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    addresses = [f"127.0.0.1:{port}" for port in (json.loads(RECORDED)["camera_port"], free_port())]
    cameras = folder / "data" / "cameras.json"
    cameras.write_text(cameras.read_text().replace(*addresses))
    return json.loads(RECORDED.replace(*addresses))


@pytest.fixture(scope="module")
def upgraded(store, tmp_path_factory):
    """Today's daemon on that folder, with the old settings. Before its camera, the block crosses again and again."""
    expected = unpack(folder := tmp_path_factory.mktemp("format2"))
    with ExitStack() as stack:
        broker, receiver, ntfy = map(stack.enter_context, (Mosquitto(folder), Receiver(), Ntfy()))
        heard = stack.enter_context(broker.subscriber())
        config, linked = write_settings(folder, broker, receiver, ntfy), {"ACTION_SENSOR_CONSOLE__URL": "http://box/"}
        sensor = stack.enter_context(Sensor(folder, "--config", config, env=linked))
        sensor.expect("status", state="online")
        yield SimpleNamespace(sensor=sensor, heard=heard, receiver=receiver, ntfy=ntfy, **expected)


def as_far_as(old, new):
    """`new` without the fields that `old` lacks, since a later version may add some."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: as_far_as(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [as_far_as(*pair) for pair in zip(old, new, strict=True)]
    return new


def assert_same_answer(upgraded, path, key=None, without=()):
    old, new = upgraded.answers[path], upgraded.sensor.get(f"/api/{path}").json()
    if key:
        old, new = ([{k: v for k, v in each.items() if k not in without} for each in both[key]] for both in (old, new))
    assert as_far_as(old, new) == old


def test_every_event_is_replayed(upgraded):
    with Client(upgraded.sensor.endpoint, since=0) as client:
        *events, first_new = [client.receive(timeout=30) for _ in range(len(EVENTS) + 1)]
    assert as_far_as(EVENTS, events) == EVENTS
    assert (first_new["journal"], first_new["seq"]) == (EVENTS[0]["journal"], len(EVENTS) + 1)


def test_alerts_keep_their_reviews_and_pins_and_episodes_their_actors(upgraded):
    for path in upgraded.answers:
        if path.startswith(("alerts/", "episodes/")):
            assert_same_answer(upgraded, path)
    (pinned,) = upgraded.sensor.get("/api/alerts?pinned=true").json()["alerts"]
    assert (pinned["rule"], pinned["verdict"]) == ("visitor", "right")
    for kind, key in (("alerts", "alert"), ("episodes", "episode"), ("actors", "actor")):
        old, listed = upgraded.answers[kind][kind], upgraded.sensor.get(f"/api/{kind}").json()[kind]
        assert [each[key] for each in listed[-len(old) :]] == [each[key] for each in old]


def test_every_picture_and_clip_is_there(upgraded):
    assert {
        url: hashlib.sha256(upgraded.sensor.get(url).content).hexdigest() for url in upgraded.media
    } == upgraded.media


def test_the_consoles_cameras_phrases_zones_and_rules_are_in_use(upgraded):
    for path in ("phrases", "phrases?camera=yard", "cameras/door/zones"):
        assert_same_answer(upgraded, path)
    assert_same_answer(upgraded, "cameras", "cameras")
    assert_same_answer(upgraded, "rules", "rules", without=("standing", "state", "text"))
    rules = upgraded.sensor.get("/api/rules").json()
    silent = {rule["name"]: rule["state"] for rule in rules["rules"] if rule["state"] not in ("armed", "off_hours")}
    assert (silent, rules["removed"]) == ({"disarmed": "disarmed"}, ["removed"])


def test_search_finds_the_stored_proposals(upgraded):
    results = upgraded.sensor.get("/api/search?q=a red block").json()["results"]
    assert {hit["id"] for hit in results} >= set(upgraded.search)


def test_the_broker_gets_the_waiting_events_and_no_earlier_one(upgraded):
    wait_for(lambda: len(upgraded.heard.events) >= len(WAITING))
    assert [event["seq"] for event in upgraded.heard.events[: len(WAITING)]] == [event["seq"] for event in WAITING]


def test_the_webhook_gets_the_waiting_alerts_and_no_earlier_one(upgraded):
    waiting = [event for event in WAITING if event["type"] in ("alert", "cleared")]
    wait_for(lambda: len(upgraded.receiver.events) >= len(waiting) > 0)
    got = upgraded.receiver.events[: len(waiting)]
    assert as_far_as(waiting, got) == waiting and all(event["late"] for event in got)


def test_the_phone_gets_the_waiting_message_with_its_picture(upgraded):
    (alert,) = [event for event in WAITING if event["type"] == "alert" and "phone" in event["notify"]]
    upgraded.ntfy.expect()
    message = upgraded.ntfy.messages[0]
    assert f"#alert={alert['alert']}" in message["message"] and alert["text"] in message["title"]
    assert hashlib.sha256(message["picture"]).hexdigest() == upgraded.media[f"/api/alerts/{alert['alert']}/picture"]


def test_the_mark_still_withholds_its_twin_and_only_the_armed_rule_alerts(upgraded):
    assert_same_answer(upgraded, "marks", "marks")
    assert_same_answer(upgraded, "marks/records", "records")
    # The second crossing was marked. The first is no twin: it is looked at in other places, and named far more clearly.
    labeled = upgraded.sensor.expect("labeled", after=len(EVENTS), actions=[])
    assert [action["name"] for action in labeled["withheld"]] == [PHRASE]
    rules = {event["rule"] for event in upgraded.sensor.events if event["type"] == "alert"}
    assert "visitor" in rules and not rules & {"disarmed", "removed"}
