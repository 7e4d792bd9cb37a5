import json
from importlib.metadata import version

from sensor.config.edits import new_edit
from sensor.config.loading import load_settings
from tests.outputs.host import Host
from tests.support.command import json_output, run_command
from tests.support.detectors import write_detector
from tests.support.gpu import broken_driver
from tests.support.mail import Mailpit
from tests.support.mqtt import Mosquitto
from tests.support.ntfy import Ntfy
from tests.support.programs import free_port
from tests.support.webhooks import Receiver, self_signed


def test_a_sound_installation_passes(store, rtsp, street, tmp_path):
    url = rtsp.publish(street)
    findings = {f["check"]: f for f in json_output("doctor", f"door={url}", "--data-dir", tmp_path / "data")}
    assert "640×360" in findings["camera door"]["message"] and "runs on" in findings["device"]["message"]
    assert "detr runs on" in findings["detector"]["message"]
    assert not (tmp_path / "data").exists()


def test_each_fault_comes_with_its_remedy(tmp_path):
    (tmp_path / "journal.sqlite3").write_text("torn" * 500)
    env = {"ACTION_SENSOR_MODELS_DIR": str(tmp_path), "ACTION_SENSOR_BIND": "tcp://0.0.0.0:5556"}
    camera = f"door=rtsp://admin:hunter2@127.0.0.1:{free_port()}/cam"
    result = run_command("doctor", camera, "--data-dir", tmp_path, "--json", env=env)
    faults = {f["check"]: f["message"] for f in map(json.loads, result.stdout.splitlines()) if not f["ok"]}
    assert result.returncode == 1 and "hunter2" not in result.stdout + result.stderr
    assert "keygen" in faults["access"] and "models pull" in faults["models"] and "models pull" in faults["detector"]
    assert "damaged" in faults["journal"] and "refused" in faults["camera door"]


def test_a_model_that_was_copied_in_part_is_named(store, tmp_path):
    for path in store.folder.rglob("*"):
        if path.is_file() and path.suffix != ".blob":
            (copy := tmp_path / path.relative_to(store.folder)).parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(b"cut short") if path.name.startswith("siglip-image") else copy.symlink_to(path)
    result = run_command("doctor", "--data-dir", tmp_path, "--json", env={"ACTION_SENSOR_MODELS_DIR": str(tmp_path)})
    (models,) = (finding for finding in map(json.loads, result.stdout.splitlines()) if finding["check"] == "models")
    assert not models["ok"] and "siglip-image" in models["message"]


def test_a_users_detector_is_tried_and_none_needs_no_model(tmp_path):
    def finding(detector):
        lines = run_command("doctor", "--detector", detector, "--data-dir", tmp_path, env=env).stdout.splitlines()
        return next(line for line in lines if " detector: " in line)

    card, env = write_detector(tmp_path, "yolo columns"), {"ACTION_SENSOR_MODELS_DIR": str(tmp_path / "models")}
    assert finding("none").startswith("ok") and finding(card).startswith("ok")
    card.write_text(card.read_text().replace("output0", "output"))
    assert "has no tensor 'output'" in finding(card)


def test_the_version_is_printed():
    assert run_command("--version").stdout.split() == ["action-sensor", version("action-sensor")]


def test_a_camera_without_a_source_is_named(tmp_path):
    (config := tmp_path / "sensor.toml").write_text('models_dir = "none"\n[cameras.shed]\nusername = "admin"')
    result = run_command("doctor", "--config", config, "--data-dir", tmp_path, env={"ACTION_SENSOR_MODELS_DIR": ""})
    assert "0 camera(s); not watched for lack of a source: shed" in result.stdout


def outputs_checked(folder, text):
    (config := folder / "sensor.toml").write_text(f"name = 'box'\n{text}")
    env = {"ACTION_SENSOR_MODELS_DIR": str(folder)}
    result = run_command("doctor", "--config", config, "--data-dir", folder / "data", "--json", env=env)
    assert "T0KEN" not in result.stdout + result.stderr
    findings = map(json.loads, result.stdout.splitlines())
    return {
        f["check"]: (f["ok"], f["message"])
        for f in findings
        if f["check"].startswith(("mqtt", "webhook", "notify", "rules"))
    }


def test_the_broker_and_the_receivers_are_tried_and_not_disturbed(tmp_path):
    certificate = self_signed(tmp_path)
    with (
        Mosquitto(tmp_path, ("box", "T0KEN")) as broker,
        broker.subscriber() as heard,
        Receiver() as plain,
        Receiver(certificate=certificate) as secure,
    ):
        mqtt = f"mqtt = {{url = '{broker.url}', username = 'box', password = 'T0KEN'}}\n"
        with Host(tmp_path, mqtt) as daemon:
            daemon.publish("status")
            heard.expect("status")
            heard.messages.clear()
            found = outputs_checked(
                tmp_path,
                f"{mqtt}webhooks.plain = {{url = '{plain.url}', secret = 'T0KEN'}}\n"
                f"webhooks.secure = {{url = '{secure.url}', secret = 'T0KEN', ca_file = '{certificate[0]}'}}\n"
                f"webhooks.untrusted = {{url = '{secure.url}', secret = 'T0KEN'}}\n",
            )
            daemon.publish("status", state="last")
            heard.expect("status", state="last")
            topics = [topic for topic, _ in heard.messages]
            assert topics == ["action-sensor/box/doctor", "action-sensor/box/door/events/status"]
        with broker.subscriber() as late:
            late.expect_state("action-sensor/box/availability", "offline")
            assert not late.texts("+/+/doctor")
    assert [name for name, (ok, _) in found.items() if ok] == ["mqtt broker", "webhook plain", "webhook secure"]
    assert "CERTIFICATE_VERIFY_FAILED" in found["webhook untrusted"][1]
    assert plain.requests == secure.requests == []


def test_a_wrong_login_a_forbidden_topic_and_an_absent_receiver_are_named(tmp_path):
    with Receiver() as absent:
        hook = f"webhooks.alarm = {{url = '{absent.url}', secret = 'T0KEN'}}\n"
    with Mosquitto(tmp_path, ("box", "right"), writable=["other/#"]) as broker:
        mqtt = f"[mqtt]\nurl = '{broker.url}'\nusername = 'box'\n"
        wrong = outputs_checked(tmp_path, f"{hook}{mqtt}password = 'T0KEN'")
        forbidden = outputs_checked(tmp_path, f"{mqtt}password = 'right'")
    assert not any(ok for ok, _ in [*wrong.values(), *forbidden.values()])
    assert "check username and password" in wrong["mqtt broker"][1] and "refused" in wrong["webhook alarm"][1]
    assert "refused action-sensor/box/doctor" in forbidden["mqtt broker"][1]


def test_a_camera_whose_certificate_has_changed_is_sent_nothing(tmp_path):
    with Receiver(certificate=self_signed(tmp_path)) as camera:
        (tmp_path / "certificates").mkdir()
        (tmp_path / "certificates" / f"127.0.0.1-{camera.port}").write_text("AA:BB\n")
        source, env = f"door=https://admin:pw@127.0.0.1:{camera.port}/", {"ACTION_SENSOR_MODELS_DIR": str(tmp_path)}
        result = run_command("doctor", source, "--data-dir", tmp_path, env=env)
    assert "its certificate has changed" in result.stdout and not camera.requests


def test_the_main_stream_is_tried_too(tmp_path):
    place = f"rtsp://admin:T0KEN@127.0.0.1:{free_port()}"
    env = {"ACTION_SENSOR_MODELS_DIR": str(tmp_path), "ACTION_SENSOR_CAMERAS__DOOR__RECORD_SOURCE": f"{place}/T0KEN"}
    result = run_command("doctor", f"door={place}/small", "--data-dir", tmp_path, env=env)
    assert "camera door, record_source: Connection refused" in result.stdout and "T0KEN" not in result.stdout


def test_a_gpu_that_cannot_be_used_is_a_fault(store, tmp_path):
    broken_driver(tmp_path, 0)
    env = {"LD_LIBRARY_PATH": str(tmp_path), "CUDA_VISIBLE_DEVICES": "0"}
    assert "FIX  device: the GPU cannot be used" in run_command("doctor", "--data-dir", tmp_path, env=env).stdout


def test_rules_and_destinations_are_checked_and_nobody_is_notified(tmp_path):
    with Mailpit(tmp_path) as mail, Ntfy() as ntfy:
        found = outputs_checked(
            tmp_path,
            f"notify.mail.url = '{mail.url}'\nnotify.phone.url = '{ntfy.url}'\nnotify.down.url = '{Ntfy().url}'\n"
            "rules.loiterer.notify = ['phoen']",
        )
        assert not mail.mails() and not ntfy.tries
    assert [name for name, (ok, _) in found.items() if ok] == ["notify mail", "notify phone"]
    assert "refused" in found["notify down"][1] and "did you mean 'phone'" in found["rules"][1]


def test_a_rule_may_name_a_zone_that_was_drawn_in_the_console(tmp_path):
    (tmp_path / "sensor.toml").write_text(text := "rules.loiterer.zones = ['porch']\n[cameras.door]\n")
    edit = new_edit(load_settings(tmp_path / "sensor.toml"), "door", "zones", {"porch": [[0, 0], [1, 0], [1, 1]]})
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "edits.json").write_text(json.dumps({"version": 1, "edits": [edit.model_dump()]}))
    assert outputs_checked(tmp_path, text)["rules"] == (True, "1 valid")
