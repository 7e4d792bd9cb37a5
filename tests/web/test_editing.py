import errno
import json
from concurrent.futures import Future

import pytest

from sensor.config.loading import load_settings
from sensor.core.errors import InputError
from sensor.rules.references import fault_in
from sensor.storage import edits
from tests.web.stage import SETTINGS

TRIANGLE = [[0, 0], [0.5, 0], [0.5, 1]]


def names(stage, camera=None):
    return [phrase.name for phrase in stage.settings.phrases(camera)]


def put_phrases(stage, *phrases, **where):
    return stage.web.put("/api/phrases", params=where, json={"phrases": phrases})


def restart(stage, settings=SETTINGS):
    stage.stop()
    stage.config.write_text(settings)
    stage.start()


def test_edits_apply_at_once_outlast_a_restart_and_can_be_taken_back(stage):
    fence = {"name": "climbing a fence", "also": ["scaling a wall"], "threshold": 0.4}
    assert put_phrases(stage, fence, "walking").json()["phrases"][0] == fence
    assert stage.get("phrases", camera="yard")["inherited"]
    put_phrases(stage, "digging | 30%", camera="yard")
    stage.web.put("/api/cameras/door/zones", json={"zones": {"porch": TRIANGLE}, "masks": [TRIANGLE]})
    for _ in range(2):
        assert (names(stage, "door"), names(stage, "yard")) == (["climbing a fence", "walking"], ["digging"])
        assert stage.settings.phrases("yard")[0].threshold == 0.3
        drawn = {
            "zones": {"porch": TRIANGLE},
            "masks": [TRIANGLE],
            "lines": {},
            "edited": True,
            "proposer_ignores": False,
        }
        assert stage.get("cameras/door/zones") == drawn
        assert stage.settings.cameras["door"].address().passwords == ("hunter2",)
        restart(stage)
    assert "hunter2" not in (stage.data_dir / "edits.json").read_text()
    for path in ("phrases", "phrases?camera=yard", "cameras/door/zones"):
        assert not stage.web.delete(f"/api/{path}").json()["edited"]
    assert names(stage, "yard") == ["walking", "running"] and not stage.settings.cameras["door"].zones


def test_the_files_zones_can_all_be_removed(stage):
    settings = f"{SETTINGS}zones.gate = {TRIANGLE}"
    restart(stage, settings)
    stage.web.put("/api/cameras/yard/zones", json={"zones": {}})
    restart(stage, settings)
    assert stage.settings.cameras["yard"].zones == {}


def test_a_later_change_of_the_file_overrules_an_edit_until_the_file_changes_back(stage, caplog):
    put_phrases(stage, "dancing")
    stage.web.put("/api/cameras/door/zones", json={"masks": [TRIANGLE]})
    stage.config.write_text(SETTINGS.replace("running", "jumping"))
    stage.reload().result()
    assert names(stage) == ["walking", "jumping"] and stage.settings.cameras["door"].masks
    assert caplog.text.count("overrule the console's actions") == 1
    put_phrases(stage, "hopping")
    stage.web.put("/api/rules/late", json={"rule": {"for_seconds": 9}})
    restart(stage)
    assert names(stage) == ["dancing"] and "late" in stage.settings.rules
    stage.web.delete("/api/phrases")
    restart(stage, SETTINGS.replace("running", "jumping"))
    assert names(stage) == ["hopping"]


def test_edits_outlast_a_run_without_their_camera_and_a_second_daemons_attempt(stage):
    put_phrases(stage, "dancing")
    put_phrases(stage, "digging", camera="yard")
    flags = {"data_dir": stage.data_dir, "actions": "swimming"}
    assert edits.EditedSettings(lambda: load_settings(flags=flags), fault_in).read().actions[0].name == "swimming"
    restart(stage, SETTINGS.partition("[cameras.yard]")[0])
    put_phrases(stage, "waving", camera="door")
    restart(stage)
    assert [names(stage, camera) for camera in (None, "door", "yard")] == [["dancing"], ["waving"], ["digging"]]


@pytest.mark.parametrize("fault", ["refused", "broken settings", "full disk", "no answer"])
def test_a_failed_edit_says_why_and_changes_nothing(stage, fault, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    put_phrases(stage, "dancing")
    if fault == "refused":
        stage.refusal, cause = InputError("no word of it is known"), "no word of it"
    elif fault == "broken settings":
        stage.config.write_text(SETTINGS.replace('door"', "door"))
        cause = "sensor.toml is not valid TOML"
    elif fault == "full disk":
        monkeypatch.setattr("os.fsync", fail)
        cause = "free some disk space"
    else:
        monkeypatch.setattr(edits, "APPLY_SECONDS", 0.01)
        monkeypatch.setattr(stage, "reload", Future)
        cause = "does not answer"
    response = put_phrases(stage, "xyzzy")
    assert response.is_error and cause in response.json()["error"] and "hunter2" not in response.text
    assert names(stage) == ["dancing"]
    monkeypatch.undo()
    restart(stage)
    assert names(stage) == ["dancing"]


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("phrases", {"phrases": []}, "at least one"),
        ("phrases", {"phrases": [{"name": "walking", "threshold": 2}]}, "threshold"),
        ("phrases", {"phrases": ["\ud800 walking"]}, "not saved"),
        ("phrases", ["walking"], "JSON object"),
        ("cameras/door/zones", {"zones": {"porch": TRIANGLE[:2]}}, "the zone 'porch': a polygon has 3 to 256"),
        ("cameras/door/zones", {"masks": [[[0, 0], [640, 0], [640, 360]]]}, "mask 1: points are fractions"),
        ("cameras/door/zones", {"source": "other.mp4"}, "zones"),
    ],
)
def test_a_bad_edit_is_refused(stage, path, body, cause):
    response = stage.web.put(f"/api/{path}", content=json.dumps(body), headers={"Content-Type": "application/json"})
    assert response.status_code == 400 and cause in response.json()["error"]
    assert not (stage.data_dir / "edits.json").exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"version": 1, "edits": [', "is damaged"),
        ('{"version": 1, "edits": [{"camera": "a", "setting": "masks", "value": 1, "replaced": []}]}', "is damaged"),
        ('{"version": 3}', "upgrade"),
    ],
)
def test_an_unreadable_file_of_edits_is_named_and_left_alone(tmp_path, content, cause):
    (tmp_path / "edits.json").write_text(content)
    with pytest.raises(InputError, match=cause):
        edits.EditedSettings(lambda: load_settings(flags={"data_dir": tmp_path}), fault_in).claimed(tmp_path)
    assert (tmp_path / "edits.json").read_text() == content


def test_cameras_keep_the_order_of_the_settings_when_one_is_restarted(stage):
    stage.cameras["door"] = stage.cameras.pop("door")
    assert [camera["name"] for camera in stage.web.get("/api/state").json()["cameras"]] == ["door", "yard"]
