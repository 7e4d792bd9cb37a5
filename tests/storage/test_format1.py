"""A data folder of the first release opens whole. format1/README.md says how it was made."""

import hashlib
import json
import tarfile
from pathlib import Path

import numpy as np
import pytest

from sensor.client import Client
from sensor.naming.surroundings import SurroundingsStore
from tests.support.command import json_output
from tests.support.daemon import Sensor, broken_promises
from tests.support.mqtt import Mosquitto
from tests.support.programs import wait_for
from tests.support.webhooks import Receiver

FIXTURE = Path(__file__).parent / "format1"
EXPECTED = json.loads((FIXTURE / "expected.json").read_text())
EVENTS = EXPECTED["events"]
SETTINGS = """
name = "box"
actions = ["walking"]
cameras.door.source = "rtsp://127.0.0.1:1/door"
journal.max_days = 365000
media.max_days = 365000
"""


def unpack(folder):
    with tarfile.open(FIXTURE / "folder.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder / "data"


@pytest.fixture(scope="module")
def upgraded(store, tmp_path_factory):
    """Today's daemon on that folder, with what its broker and its receiver got."""
    unpack(folder := tmp_path_factory.mktemp("format1"))
    with Mosquitto(folder) as broker, broker.subscriber() as heard, Receiver() as receiver:
        hook = f"webhooks.alarm = {{url = '{receiver.url}', secret = '{receiver.secret}'}}"
        (config := folder / "sensor.toml").write_text(f"{SETTINGS}mqtt.url = '{broker.url}'\n{hook}")
        with Sensor(folder, "--config", config) as sensor:
            sensor.expect("status", state="offline")
            yield sensor, heard, receiver


def test_every_event_is_replayed_and_the_open_proposal_is_ended(upgraded):
    with Client(upgraded[0].endpoint, since=0) as client:
        events = [client.receive(timeout=30) for _ in range(len(EVENTS) + 3)]
    assert events[: len(EVENTS)] == EVENTS
    closed, labeled, idle = events[len(EVENTS) :]
    assert [closed["type"], labeled["type"], idle["type"]] == ["closed", "labeled", "idle"]
    assert closed["interrupted"] and closed["id"] == EVENTS[-1]["id"] and not broken_promises(events)
    assert (idle["journal"], idle["seq"]) == (EVENTS[0]["journal"], len(events))


def test_old_episodes_are_filtered_by_action_and_zone(upgraded):
    named = next(event for event in EVENTS if event["type"] == "labeled")
    chosen = f"action={named['action']}&zone={named['zones'][0]}"
    (episode,) = upgraded[0].get(f"/api/episodes?{chosen}").json()["episodes"]
    assert [action["name"] for action in episode["cover"]["actions"]] == [named["action"]]
    assert (episode["episode"], episode["actors"]) == (named["episode"], [])


def test_the_backlog_is_delivered_and_nothing_is_repeated(upgraded):
    _, heard, receiver = upgraded
    waiting = [event for event in EVENTS if event["seq"] > EXPECTED["delivered"]]
    heard.expect("status", state="offline")
    assert [event["seq"] for event in heard.events[: len(waiting)]] == [event["seq"] for event in waiting]
    alerts = [event for event in waiting if event["type"] == "updated"]  # one for each episode
    wait_for(lambda: len(receiver.events) >= len(alerts) > 0)
    assert all(sent.items() <= got.items() for sent, got in zip(alerts, receiver.events, strict=True))


def test_episodes_have_their_snapshots_and_clips(upgraded):
    sensor, found = upgraded[0], []
    episodes = sensor.get("/api/episodes").json()["episodes"]
    assert {episode["episode"] for episode in episodes} == {event["episode"] for event in EVENTS[1:]}
    for episode in episodes:
        whole = sensor.get(f"/api/episodes/{episode['episode']}").json()
        for url in [*(p["snapshot"] for p in whole["proposals"]), *(clip["url"] for clip in whole["clips"])]:
            found.append(hashlib.sha256(sensor.get(url).content).hexdigest())
    assert sorted(found) == sorted(EXPECTED["media"].values())
    assert sensor.get("/api/events.json").json()[:2] == [event for event in EVENTS if event["type"] == "labeled"]


def test_the_consoles_edits_are_in_use(upgraded):
    for path, answer in EXPECTED["answers"].items():
        assert answer.items() <= upgraded[0].get(f"/api/{path}").json().items()


def test_search_ranks_the_stored_proposals_as_it_did(upgraded):
    for query, matches in EXPECTED["search"].items():
        results = upgraded[0].get(f"/api/search?q={query}").json()["results"]
        assert [hit["id"] for hit in results] == list(matches)
        assert results[0]["match"] == pytest.approx(max(matches.values()), abs=0.1)


@pytest.mark.usefixtures("store")
def test_the_search_command_reads_a_folder_that_no_later_daemon_has_opened(tmp_path):
    hits = json_output("search", "a blue square", "--data-dir", unpack(tmp_path))
    assert [hit["id"] for hit in hits] == list(EXPECTED["search"]["a blue square"])


def test_the_cameras_surroundings_are_remembered(tmp_path):
    data = unpack(tmp_path)
    with np.load(data / "scenes" / "door-2534e2de.npz") as stored:
        means, counts = stored["means"], stored["counts"]
    learnt = SurroundingsStore(data, "siglip", np.zeros((1, 768))).of("door")
    assert counts.any() and np.array_equal(learnt.means, means) and np.array_equal(learnt.counts, counts)
