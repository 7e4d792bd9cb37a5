"""Adding, changing, renaming and removing cameras over the API. None is contacted here."""

import json
import stat

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sensor.config import added_cameras
from sensor.config.camera_form import CameraForm
from sensor.config.loading import load_settings
from sensor.core.errors import InputError
from sensor.outputs import home_assistant
from tests.web.stage import SETTINGS, Stage

PASSWORD = "p@ss:w/o#r%41d é+"
SHED = {"name": "shed", "address": "rtsp://127.0.0.1:9/live?key=t0ken", "username": "admin", "password": PASSWORD}
PORCH = {"zones": {"porch": [[0, 0], [1, 0], [1, 1]]}}


def send(stage, method, path, body=None, status=200):
    response = stage.web.request(method, f"/api/{path}", content=body and json.dumps(body), headers=JSON)
    assert response.status_code == status, response.text
    assert not any(secret in response.text for secret in ("w/o#r", "t0ken", "hunter2"))
    return response.json()


JSON = {"Content-Type": "application/json"}


def refusal(stage, method, path, body=None):
    return send(stage, method, path, body, 400)["error"]


def restart(stage):
    stage.stop()
    stage.start()


def test_a_camera_outlasts_a_restart_and_its_password_is_in_one_private_file(stage):
    assert send(stage, "POST", "cameras", SHED)["source"] == "rtsp://127.0.0.1:9"
    send(stage, "PUT", "cameras/shed/zones", PORCH)
    restart(stage)
    assert stage.settings.address("shed").passwords == (PASSWORD,) and stage.settings.camera("shed").zones
    listed = [(each["name"], each["origin"]) for each in send(stage, "GET", "cameras")["cameras"]]
    assert listed == [("door", "settings"), ("yard", "settings"), ("shed", "console")]
    for path in ("state", "rules", "names", "cameras/shed/zones"):
        send(stage, "GET", path)
    (holder,) = [path for path in stage.data_dir.rglob("*") if path.is_file() and b"w/o#r" in path.read_bytes()]
    assert stat.S_IMODE(holder.stat().st_mode) == 0o600
    send(stage, "DELETE", "cameras/shed")
    assert "w/o#r" not in holder.read_text()


def test_the_form_takes_only_network_addresses(stage, tmp_path):
    (clip := tmp_path / "clip.mp4").touch()
    others = [str(clip), f"file://{clip}", f"concat:{clip}", "~/clip.mp4", "0", "/dev/video0", "push://", ""]
    for address in (*others, "udp://127.0.0.1:9", "rtsp://127.0.0.1:9/a\r\nX: y", "rtsp://127.0.0.1:9/\ud800"):
        for path, body in (("cameras", {"name": "shed"}), ("cameras/try", {})):
            refusal(stage, "POST", path, body | {"address": address})
            if address:
                refusal(stage, "POST", path, body | {"address": SHED["address"], "record_address": address})
    assert "needs a user name" in refusal(stage, "POST", "cameras", SHED | {"username": ""})
    assert "'password' is wrong" in refusal(stage, "POST", "cameras", SHED | {"password": PASSWORD * 9})
    assert "'name' is wrong" in refusal(stage, "POST", "cameras", SHED | {"name": "../shed"})
    assert list(stage.settings.cameras) == ["door", "yard"]


@pytest.mark.parametrize("login", [{}, {"address": "rtsp://admin:w/o#r@127.0.0.1:9/live", "password": None}])
def test_a_stored_password_goes_to_no_other_place(stage, login):
    send(stage, "POST", "cameras", SHED | login | {"record_address": "rtsp://127.0.0.2:9/large"})
    before = stage.settings.address("shed")
    assert not stage.settings.camera("shed").record_address().username
    places = ("rtsp://127.0.0.2:9/a", "rtsp://127.0.0.1:10/a", "http://127.0.0.1:9/a", "127.0.0.2:9")
    forms = [{"address": place} for place in (*places, "rtsp://admin@127.0.0.2:9/a", "rtsp://admin:@127.0.0.2:9/a")]
    for form in (*forms, {"record_address": places[1]}):
        assert "type the password again" in refusal(stage, "PUT", "cameras/shed", form)
        assert "type the password again" in refusal(stage, "POST", "cameras/try", form | {"camera": "shed"})
    assert "settings file" in refusal(stage, "POST", "cameras/try", {"camera": "door", "address": places[0]})
    send(stage, "PUT", "cameras/shed", {"address": "rtsp://127.0.0.1:9/other"})
    assert (stage.settings.address("shed").path, stage.settings.address("shed").passwords) == (
        "/other",
        before.passwords,
    )
    send(stage, "PUT", "cameras/shed", {"address": places[0], "password": "new"})
    assert stage.settings.address("shed").urls() == ["rtsp://admin:new@127.0.0.2:9/a"]
    assert not send(stage, "PUT", "cameras/shed", {"username": ""})["has_password"]


@settings(max_examples=400, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(["cam", "other", "@", ":", "/", "?", "#", "554", "%40", "u"]), max_size=7), st.booleans()
)
def test_no_address_leads_a_stored_password_elsewhere(parts, is_recorded):
    stored = CameraForm(address="rtsp://cam/live", username="admin", password="stored").filled(None)
    try:
        camera = CameraForm(**{"record_address" if is_recorded else "address": f"rtsp://{''.join(parts)}"}).filled(
            stored
        )
    except InputError:
        return
    for address in filter(None, (camera.over().address(), camera.over().record_address())):
        assert "stored" not in address.passwords or (address.host, address.port) == ("cam", 554)


def test_a_login_in_the_settings_is_not_lent_to_a_camera_of_the_console(tmp_path):
    section = '[cameras.shed]\nusername = "admin"\npassword = "hunter2"\nrecord = false\n'
    (tmp_path / "sensor.toml").write_text(f"{SETTINGS}{section}[share]\nreplicas = 200\nindex = 7\n")
    with Stage(tmp_path) as stage:
        send(stage, "POST", "cameras", {"name": "shed", "address": "rtsp://127.0.0.2:9/live"})
        assert stage.settings.address("shed").urls() == ["rtsp://127.0.0.2:9/live"]
        assert not stage.settings.watched()["shed"].record
        stage.config.write_text(f'{SETTINGS}{section}source = "rtsp://127.0.0.1:9/shed"')
        restart(stage)
        assert stage.settings.address("shed").path == "/shed"
        for method in ("PUT", "DELETE"):
            assert "settings file" in refusal(stage, method, "cameras/shed", {"username": "other"})


@pytest.mark.parametrize("name", ["door", "shed"])
def test_a_rename_changes_only_what_people_see(stage, name):
    def entities():
        mqtt = load_settings(flags={"mqtt": {"url": "mqtt://127.0.0.1:9"}}, environment={}).mqtt
        return dict(home_assistant.camera_entities(mqtt, stage.settings, name, "device"))

    send(stage, "POST", "cameras", SHED)
    send(stage, "PUT", f"cameras/{name}/zones", PORCH)
    send(stage, "PUT", "rules/r", {"rule": {"cameras": [name], "zones": ["porch"]}})
    before = entities()
    assert "already" in refusal(stage, "PUT", f"cameras/{name}/title", {"title": "YARD"})
    send(stage, "PUT", f"cameras/{name}/title", {"title": "Back door"})
    restart(stage)
    assert {each["name"]: each["title"] for each in stage.get("state")["cameras"]}[name] == "Back door"
    rule = stage.get("rules/r")
    assert rule["state"] == "armed" and "Back door" in rule["text"]
    assert entities().keys() == before.keys()
    assert {json.loads(config)["device"]["name"] for config in entities().values()} == {"Back door"}
    for taken in ("back  door", name):
        assert "already" in refusal(stage, "POST", "cameras", SHED | {"name": taken})


def test_a_camera_that_a_rule_needs_stays_and_one_that_goes_takes_its_zones_along(stage):
    send(stage, "POST", "cameras", SHED)
    send(stage, "PUT", "cameras/shed/zones", PORCH)
    for rule in ({"cameras": ["door", "shed"]}, {"zones": ["porch"]}):
        send(stage, "PUT", "rules/r", {"rule": rule})
        assert "the rule 'r' needs" in refusal(stage, "DELETE", "cameras/shed")
        send(stage, "DELETE", "rules/r")
    stage.proposal("walking", "shed")
    send(stage, "DELETE", "cameras/shed")
    send(stage, "DELETE", "cameras/shed", status=404)
    assert len(stage.get("episodes", camera="shed")["episodes"]) == 1
    send(stage, "POST", "cameras", SHED)
    assert not stage.settings.camera("shed").zones


def test_what_the_daemon_refuses_or_has_no_room_for_is_not_stored(stage, monkeypatch):
    stage.refusal = InputError("the labeler says no")
    assert "says no" in refusal(stage, "POST", "cameras", SHED)
    stage.refusal = None
    monkeypatch.setattr(added_cameras, "MAX_CAMERAS", 2)
    assert "the limit is 2" in refusal(stage, "POST", "cameras", SHED)
    assert not list(stage.data_dir.glob("*cameras.json")) and len(stage.get("cameras")["cameras"]) == 2


def test_a_damaged_file_is_named_and_not_quoted(stage):
    (stage.data_dir / "cameras.json").write_text('{"version": 1, "cameras": {"shed": {"password": "hunter2"}}}')
    assert "cameras.json is damaged" in refusal(stage, "POST", "cameras", SHED)
