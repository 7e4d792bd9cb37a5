import json
from importlib.metadata import version

from tests.support.command import json_output, run_command
from tests.support.programs import free_port


def test_a_sound_installation_passes(store, rtsp, street, tmp_path):
    url = rtsp.publish(street)
    findings = {f["check"]: f for f in json_output("doctor", f"door={url}", "--data-dir", tmp_path / "data")}
    assert "640×360" in findings["camera door"]["message"] and "runs on" in findings["device"]["message"]
    assert not (tmp_path / "data").exists()


def test_each_fault_comes_with_its_remedy(tmp_path):
    (tmp_path / "journal.sqlite3").write_text("torn" * 500)
    env = {"ACTION_SENSOR_MODELS_DIR": str(tmp_path), "ACTION_SENSOR_BIND": "tcp://0.0.0.0:5556"}
    camera = f"door=rtsp://admin:hunter2@127.0.0.1:{free_port()}/cam"
    result = run_command("doctor", camera, "--data-dir", tmp_path, "--json", env=env)
    faults = {f["check"]: f["message"] for f in map(json.loads, result.stdout.splitlines()) if not f["ok"]}
    assert result.returncode == 1 and "hunter2" not in result.stdout + result.stderr
    assert "keygen" in faults["access"] and "models pull" in faults["models"]
    assert "damaged" in faults["journal"] and "refused" in faults["camera door"]


def test_a_model_that_was_copied_in_part_is_named(store, tmp_path):
    for path in store.folder.rglob("*"):
        if path.is_file() and path.suffix != ".blob":
            (copy := tmp_path / path.relative_to(store.folder)).parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(b"cut short") if path.name.startswith("siglip-image") else copy.symlink_to(path)
    result = run_command("doctor", "--data-dir", tmp_path, "--json", env={"ACTION_SENSOR_MODELS_DIR": str(tmp_path)})
    (models,) = (finding for finding in map(json.loads, result.stdout.splitlines()) if finding["check"] == "models")
    assert not models["ok"] and "siglip-image" in models["message"]


def test_the_version_is_printed():
    assert run_command("--version").stdout.split() == ["action-sensor", version("action-sensor")]


def test_a_camera_without_a_source_is_named(tmp_path):
    (config := tmp_path / "sensor.toml").write_text('models_dir = "none"\n[cameras.shed]\nusername = "admin"')
    result = run_command("doctor", "--config", config, "--data-dir", tmp_path, env={"ACTION_SENSOR_MODELS_DIR": ""})
    assert "0 camera(s); not watched for lack of a source: shed" in result.stdout
