"""Rules as edits, their arming, and test messages."""

import json
import time

import pytest

from sensor.config.rules import RuleSettings
from sensor.config.settings import Settings
from sensor.core.errors import InputError
from sensor.web import trial_message
from sensor.web.rule_wording import described
from tests.web.stage import SETTINGS
from tests.web.test_editing import TRIANGLE, restart

LINE = [[0.5, 1], [0.5, 0]]
PLACES = f"{SETTINGS}zones.porch = {TRIANGLE}\nlines.gate = {LINE}\n"
PHONE = '[notify.phone]\nurl = "json://user:hunter2@127.0.0.1:9/hunter2"\n'
STATES = 'states.door = { zone = "porch", values = { closed = ["a closed door"], open = ["an open door"] } }\n'
FILED = '[rules.filed]\nkinds = ["person"]\n'


def save(stage, name, revision=None, **rule):
    return stage.web.put(f"/api/rules/{name}", json={"rule": rule, "revision": revision})


def rename(stage, old, new, **rule):
    seen = stage.get(f"rules/{old}")
    return stage.web.put(f"/api/rules/{old}", json={"rule": rule, "revision": seen["revision"], "name": new})


def states(stage):
    return {rule["name"]: rule["state"] for rule in stage.get("rules")["rules"]}


def test_rules_are_made_changed_removed_and_restored_and_outlast_a_restart(stage):
    restart(stage, text := PLACES + PHONE + FILED)
    save(stage, "new", zones=["porch"], actions=["digging"], notify=["phone"])
    save(stage, "filed", stage.get("rules/filed")["revision"], kinds=["dog"])
    restart(stage, text)
    assert {rule["name"]: rule["origin"] for rule in stage.get("rules")["rules"]} == {
        "filed": "edited",
        "new": "console",
    }
    assert stage.settings.rules["filed"].kinds == ("dog",)
    assert stage.get("phrases")["for_rules"] == [{"name": "digging", "rules": ["new"]}]
    assert "hunter2" not in stage.web.get("/api/rules").text + (stage.data_dir / "edits.json").read_text()
    for name in ("new", "filed"):
        stage.web.delete(f"/api/rules/{name}")
    restart(stage, text)
    assert stage.settings.rules == {} and stage.get("rules")["removed"] == ["filed"]
    assert stage.web.post("/api/rules/filed/restore").json()["rule"] == {"kinds": ["person"]}
    assert json.loads((stage.data_dir / "edits.json").read_text())["edits"] == []


def test_only_a_stale_change_of_the_same_rule_is_refused(stage):
    seen = save(stage, "one").json()["revision"]
    save(stage, "two", at_least=2)
    assert save(stage, "one", seen, for_seconds=5).is_success
    assert save(stage, "one", seen, for_seconds=9).status_code == 409
    assert stage.web.delete("/api/rules/one", params={"revision": seen}).status_code == 409
    assert "already" in save(stage, "ONE").json()["error"]
    assert stage.settings.rules == {"one": RuleSettings(for_seconds=5), "two": RuleSettings(at_least=2)}


@pytest.mark.parametrize(
    ("name", "rule", "cause"),
    [
        ("r", {"cameras": ["dor"]}, "did you mean 'door'"),
        ("r", {"cameras": ["door"], "zones": ["porch"]}, "no zone 'porch'"),
        ("r", {"crosses": "fence"}, "no line 'fence'"),
        ("r", {"notify": ["pager"]}, "no destination 'pager'"),
        ("r", {"hours": "late"}, "24-hour"),
        ("r", {"kind": "person"}, "did you mean 'kinds'"),
        ("r", {"zones": ["\ud800"]}, "not saved"),
        ("r", {"actions": ["\ud800 walking"]}, "not saved"),
        ("a+b", {}, "a rule's name"),
    ],
)
def test_a_bad_rule_is_refused_with_the_cause(stage, name, rule, cause):
    stage.config.write_text(PLACES)
    headers = {"Content-Type": "application/json"}
    response = stage.web.put(f"/api/rules/{name}", content=json.dumps({"rule": rule}), headers=headers)
    assert response.status_code == 400 and cause in response.json()["error"]
    assert not (stage.data_dir / "edits.json").exists()


def test_a_zone_or_line_in_use_cannot_be_taken_away(stage):
    for camera in ("door", "yard"):
        stage.web.put(f"/api/cameras/{camera}/zones", json={"zones": {"porch": TRIANGLE}, "lines": {"gate": LINE}})
    save(stage, "r", zones=["Porch"], crosses="gate")
    path = "/api/cameras/door/zones"
    assert "'r' uses the zone 'porch'" in stage.web.delete(path).json()["error"]
    assert "'r' uses the line 'gate'" in stage.web.put(path, json={"lines": {"other": LINE}}).json()["error"]
    assert stage.web.put(path, json={"lines": {"gate": LINE[::-1]}}).json()["lines"] == {"gate": LINE[::-1]}


def test_a_rule_that_the_file_orphans_is_set_aside_until_it_is_whole_again(stage, caplog):
    restart(stage, PLACES)
    save(stage, "orphan", zones=["porch"])
    restart(stage, SETTINGS)
    assert save(stage, "other").is_success and list(stage.settings.rules) == ["other"]
    assert states(stage)["orphan"] == "set_aside" and "no zone 'porch'" in stage.get("rules/orphan")["problem"]
    assert caplog.text.count("rule orphan is set aside") == 1 and "orphan" in stage.web.get("/healthz").text
    stage.config.write_text(PLACES)
    stage.reload().result()
    assert states(stage)["orphan"] == "armed" and not stage.get("state")["problems"]


def test_a_later_change_of_a_rule_in_the_file_drops_only_that_edit(stage):
    restart(stage, SETTINGS + FILED)
    save(stage, "filed", stage.get("rules/filed")["revision"], kinds=["dog"])
    save(stage, "own")
    restart(stage, SETTINGS + FILED.replace("person", "cat"))
    assert stage.settings.rules == {"filed": RuleSettings(kinds=["cat"]), "own": RuleSettings()}


def test_edits_of_format_1_open_and_outlast_a_new_rule(stage):
    edit = {"camera": "door", "setting": "zones", "value": {"porch": TRIANGLE}, "replaced": {}}
    (stage.data_dir / "edits.json").write_text(json.dumps({"version": 1, "edits": [edit]}))
    restart(stage)
    assert save(stage, "r", zones=["porch"]).is_success
    restart(stage)
    assert stage.get("cameras/door/zones")["zones"] == {"porch": TRIANGLE} and states(stage) == {"r": "armed"}


def test_states(stage):
    save(stage, "r")
    save(stage, "later", days=[time.strftime("%a", time.localtime(time.time() + 3 * 86400))])
    alert = stage.alert(time.time())
    assert states(stage) == {"r": "armed", "later": "off_hours"} and stage.get("rules/r")["standing"] == [
        alert["alert"]
    ]
    snoozed = stage.web.post("/api/rules/r/snooze", json={"seconds": 900}).json()
    assert snoozed["state"] == "snoozed" and snoozed["snoozed_until"] == pytest.approx(time.time() + 900, abs=60)
    assert stage.web.post("/api/rules/r/disarm").json()["state"] == "disarmed" and not stage.arming.is_armed("r")
    assert stage.web.post("/api/rules/r/snooze", json={"seconds": -1}).status_code == 400
    assert stage.web.post("/api/rules/r/arm").json()["state"] == "armed"
    assert stage.web.post("/api/rules/nobody/disarm").status_code == 404


@pytest.mark.parametrize(
    ("verb", "body", "state"),
    [("arm", None, "armed"), ("disarm", None, "disarmed"), ("snooze", {"seconds": 900}, "snoozed")],
)
def test_a_renamed_rule_is_as_armed_as_it_was_from_its_first_moment(stage, monkeypatch, verb, body, state):
    restart(stage, SETTINGS + FILED)
    until = stage.web.post(f"/api/rules/filed/{verb}", json=body).json()["snoozed_until"]
    at_reload, reload = [], stage.reload
    monkeypatch.setattr(stage, "reload", lambda: (reload(), at_reload.append(states(stage)))[0])
    for old, new in [("filed", "own"), ("own", "Own")]:
        assert rename(stage, old, new, kinds=["dog"]).json()["name"] == new
    assert at_reload == [{"own": state}, {"Own": state}]
    restart(stage, SETTINGS + FILED)
    assert stage.settings.rules == {"Own": RuleSettings(kinds=["dog"])} and states(stage) == {"Own": state}
    assert stage.get("rules/Own")["snoozed_until"] == until
    assert stage.web.post("/api/rules/filed/restore").json()["state"] == "armed"


def test_a_refused_renaming_changes_nothing(stage):
    seen = save(stage, "one").json()["revision"]
    save(stage, "two")
    stage.web.post("/api/rules/one/disarm")
    assert "already" in rename(stage, "one", "two").json()["error"]
    assert "a rule's name" in rename(stage, "one", "a/b").json()["error"]
    assert "no zone" in rename(stage, "one", "three", zones=["porch"]).json()["error"]
    for revision, status in [(None, 400), (seen[::-1], 409)]:
        body = {"rule": {}, "revision": revision, "name": "three"}
        assert stage.web.put("/api/rules/one", json=body).status_code == status
    stage.refusal = InputError("the labeler says no")
    assert "labeler" in rename(stage, "one", "three").json()["error"]
    stage.refusal = None
    save(stage, "three")
    assert states(stage) == {"one": "disarmed", "two": "armed", "three": "armed"}


def test_a_rule_that_cannot_tell_says_why(stage):
    save(stage, "till", at_most=0)
    save(stage, "other")
    stage.cannot_tell["till"] = "the camera door is covered"
    assert [rule["cannot_tell"] for rule in stage.get("rules")["rules"]] == ["the camera door is covered", None]
    assert stage.get("rules/till")["cannot_tell"] == "the camera door is covered"


def test_a_test_message_has_a_picture_only_of_a_camera_that_records_and_is_rationed(stage, monkeypatch):
    restart(stage, f"{SETTINGS}record = false\n{PHONE}{PHONE.replace('phone', 'mail')}")
    save(stage, "door", cameras=["door"], notify=["Phone"])
    save(stage, "yard", cameras=["yard"], notify=["mail"])
    failed = stage.web.post("/api/rules/door/test")
    assert [bool(each["problem"]) for each in failed.json()["results"]] == [True] and "hunter2" not in failed.text
    sent = []
    monkeypatch.setattr(trial_message, "send_test", lambda _, *message: sent.append(message))
    codes = [stage.web.post(f"/api/rules/{name}/test").status_code for name in ["door", "yard"] * 3]
    assert codes == [200] * 5 + [429] and len(sent) == 5
    assert sent[0][:3] == ("phone", "door", "door") and sent[0][3].startswith(b"\xff\xd8")
    assert sent[1] == ("mail", "yard", "yard", None)


@pytest.mark.parametrize(
    ("rule", "text"),
    [
        ({}, "Anyone or anything is in view, on any camera."),
        (
            {"kinds": ["person"], "zones": ["yard"], "for_seconds": 30, "hours": "22:00-6:00", "days": ["sun", "sat"]},
            "A person stays in “yard” for 30 s, on any camera, between 22:00 and 06:00, on Saturday or Sunday.",
        ),
        (
            {"kinds": ["person", "bus"], "at_least": 6, "crosses": "gate", "direction": "left", "cameras": ["door"]},
            "6 or more people or buses cross “gate” to the left, on the camera “door”.",
        ),
        ({"unattended": True}, "A bag is left unattended, on any camera."),
        ({"offline": True, "for_seconds": 60}, "Any camera is offline for 1 min."),
        ({"tampered": True, "cameras": ["door"]}, "The camera “door” is covered, blurred or turned away."),
        (
            {"kinds": ["person"], "zones": ["till"], "at_most": 0, "for_seconds": 300},
            "Nobody is in “till” for 5 min, on any one camera.",
        ),
        ({"kinds": ["car", "other"], "at_most": 0}, "No car or unknown thing is in view, on any one camera."),
        ({"kinds": ["person"], "at_most": 1}, "At most 1 person is in view, on any one camera."),
        (
            {"kinds": ["person"], "at_most": 2, "actions": ["cooking"]},
            "At most 2 people are seen “cooking”, on any one camera.",
        ),
        ({"motionless": True, "for_seconds": 14400}, "Nothing moves for 4 h, on any one camera."),
        ({"motionless": True, "kinds": ["person"], "zones": ["bed"]}, "Nobody moves in “bed”, on any one camera."),
        ({"object": "left", "for_seconds": 60}, "Something is left behind and stays for 1 min, on any camera."),
        ({"object": "taken", "zones": ["porch"]}, "Something is taken from “porch”, on any camera."),
        ({"state": "door:open", "for_seconds": 600}, "“door” is “open” for 10 min, on any camera."),
        (
            {"kinds": ["dog"], "state": "gate:open", "ask": "Is it loose?"},
            "A dog is in view, on any camera, while “gate” is “open”. "
            "Before anyone is told, the assistant is asked “Is it loose?”",
        ),
    ],
)
def test_a_rule_in_words(rule, text):
    assert described(RuleSettings(**rule), Settings()) == text
