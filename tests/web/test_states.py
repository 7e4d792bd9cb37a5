"""Teaching states through the API."""

import json

import cv2
import numpy as np
import pytest

from sensor.core.errors import InputError
from tests.web.stage import PICTURE, SETTINGS
from tests.web.test_editing import TRIANGLE, restart
from tests.web.test_rules import save

PATH = "/api/cameras/yard/states"
WITH_ZONE = f"{SETTINGS}zones.gate = {TRIANGLE}\n"
WITH_STATE = WITH_ZONE + 'states.gate = { zone = "gate", values = { open = ["open.jpg"], shut = ["a shut gate"] } }'


@pytest.fixture
def yard(stage):
    restart(stage, WITH_ZONE)
    stage.web.post(PATH, json={"state": "gate", "zone": "gate", "values": ["open", "shut"]}).raise_for_status()
    return stage


def teach(stage, value, **more):
    return stage.web.post(f"{PATH}/examples", json={"state": "gate", "value": value, **more})


def examples(stage):
    return {value["name"]: value["examples"] for value in stage.get("cameras/yard/states")["states"][0]["values"]}


def stored(stage):
    return list((stage.data_dir / "states").glob("*"))


def test_what_is_taught_outlasts_a_restart_and_its_pictures_go_with_it(yard):
    for value in ("open", "open", "shut"):
        teach(yard, value).raise_for_status()
    teach(yard, "shut", phrase="a shut gate")
    restart(yard, WITH_ZONE)
    first = {"state": "gate", "example": examples(yard)["open"][0]["id"]}
    shown = cv2.imdecode(np.frombuffer(yard.web.get(f"{PATH}/picture", params=first).content, np.uint8), 1)
    assert shown.shape == (360, 320, 3) and np.allclose(shown[0, 0, ::-1], PICTURE[0, 0], atol=3)
    assert examples(yard)["shut"][1]["phrase"] == "a shut gate" and len(stored(yard)) == 3
    for left, what in [(2, first | {"value": "open"}), (1, {"value": "shut"}), (0, {})]:
        yard.web.delete(PATH, params={"state": "gate", **what}).raise_for_status()
        assert len(stored(yard)) == left
    assert yard.settings.cameras["yard"].states == {}
    assert yard.web.get(f"{PATH}/picture", params=first).status_code == 404


def test_the_current_value_is_that_of_the_last_event(yard):
    assert yard.get("cameras/yard/states")["states"][0]["value"] is None
    for camera, value in ("yard", "open"), ("door", "shut"):
        yard.publish("state", camera, start=1.0, name="gate", value=value)
    assert yard.get("cameras/yard/states")["states"][0]["value"] == "open"


def test_a_refused_picture_is_not_kept(yard):
    yard.refusal = InputError("no")
    assert teach(yard, "open").status_code == 400
    yard.refusal, yard.cameras["yard"].state = None, "offline"
    assert "no picture now" in teach(yard, "open").json()["error"]
    assert stored(yard) == [] and examples(yard)["open"] == []


def test_mistakes_are_explained_and_change_nothing(yard):
    before = yard.get("cameras/yard/states")
    for rest, body, cause in [
        ("", {"state": "view", "zone": "gate", "values": ["a"]}, "reserved"),
        ("", {"state": "Gate", "zone": "gate", "values": ["a"]}, "already"),
        ("", {"state": "b", "zone": "porch", "values": ["a"]}, "no zone 'porch'"),
        ("", {"state": "\ud800", "zone": "gate", "values": ["a"]}, "printable characters"),
        ("/values", {"state": "gate", "value": "open"}, "already"),
        ("/values", {"state": "other", "value": "open"}, "no state 'other'"),
        ("/examples", {"state": "gate", "value": "open", "phrase": "/home/photo.jpg"}, "no phrase"),
        ("/examples", {"state": "gate", "value": "open", "phrase": "no gate"}, "negation"),
    ]:
        answer = yard.web.post(PATH + rest, content=json.dumps(body), headers={"Content-Type": "application/json"})
        assert answer.is_client_error and cause in answer.json()["error"]
    assert yard.web.delete(PATH, params={"value": "open"}).status_code == 400
    assert yard.get("cameras/yard/states") == before


def test_the_files_state_can_be_taught_further_and_tells_no_path(stage):
    restart(stage, WITH_STATE)
    answer = teach(stage, "open")
    assert examples(stage)["open"][0]["file"] == "open.jpg" and str(stage.config.parent) not in answer.text
    restart(stage, WITH_STATE.replace("a shut gate", "a closed gate"))
    teach(stage, "shut", phrase="a gate")
    assert len(examples(stage)["open"]) == 1 and len(stored(stage)) == 1  # overruled, and kept
    assert not stage.web.delete(PATH).json()["edited"] and len(examples(stage)["shut"]) == 1


def test_a_state_follows_its_renamed_zone_and_keeps_it_from_being_removed(yard):
    answer = yard.web.put("/api/cameras/yard/zones", json={"zones": {}})
    assert "the state 'gate' uses the zone 'gate'" in answer.json()["error"]
    yard.web.put("/api/cameras/yard/zones", json={"zones": {"drive": TRIANGLE}}).raise_for_status()
    assert yard.settings.cameras["yard"].states["gate"].zone == "drive"


def test_a_state_whose_zone_has_left_the_file_is_kept_and_can_be_given_another(yard):
    teach(yard, "open")
    restart(yard, WITH_ZONE.replace("gate", "drive"))
    assert "zone is gone: gate of yard" in yard.status().problems[0]
    yard.web.put(f"{PATH}/zone", json={"state": "gate", "zone": "drive"}).raise_for_status()
    assert not yard.status().problems and len(examples(yard)["open"]) == 1


def test_a_value_that_a_rule_names_cannot_be_removed(yard):
    save(yard, "left-open", state="Gate:open").raise_for_status()
    for what in {"value": "open"}, {}:
        assert "the rule 'left-open' uses" in yard.web.delete(PATH, params={"state": "gate", **what}).json()["error"]
    yard.web.delete(PATH, params={"state": "gate", "value": "shut"}).raise_for_status()
