import pytest

from sensor.core.errors import SensorError
from sensor.inference.cards import load_card
from sensor.inference.store import ModelStore
from tests.support.command import error_line, json_output, of_type, run_command
from tests.support.programs import free_port


def test_a_download_is_checked(tmp_path):
    store, card = ModelStore(tmp_path), load_card("imagenet-classes")
    assert not store.is_ready(card)
    store.pull(card)
    assert store.is_ready(card)
    store.file(card, "config.json").write_text("{}")
    with pytest.raises(SensorError, match="wrong checksum"):
        store.file(card, "config.json")


def test_what_a_killed_download_left_is_removed(tmp_path):
    card = load_card("imagenet-classes")
    (folder := tmp_path / card.name / ".cache" / "huggingface" / "download").mkdir(parents=True)
    (left := folder / f"name.{card.files['config.json']}.2f02a49f.incomplete").touch()
    (of_another_file := folder / f"name.{'0' * 64}.2f02a49f.incomplete").touch()
    ModelStore(tmp_path).pull(card)
    assert not left.exists() and of_another_file.exists()


@pytest.mark.slow
def test_an_unreachable_hub_is_one_line(tmp_path):
    env = {"HF_ENDPOINT": f"http://127.0.0.1:{free_port()}", "ACTION_SENSOR_MODELS_DIR": str(tmp_path)}
    result = run_command("models", "pull", "resnet18", env=env)
    assert result.returncode == 1 and "Traceback" not in result.stderr
    (line,) = [line for line in result.stderr.splitlines() if not line.startswith("downloading")]
    assert "cannot download" in line and "check the network" in line and line.endswith(str(tmp_path))


def test_an_unknown_model_lists_the_known_ones():
    assert "resnet50" in error_line("models", "pull", "resnet5")


def test_once_pulled_nothing_opens_a_connection(store, carphone, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import os, sys\n"
        "def watch(event, arguments):\n"
        "    telemetry = event == 'import' and arguments[0].startswith(('openvino_telemetry', 'huggingface_hub'))\n"
        "    if telemetry or event in ('socket.connect', 'socket.getaddrinfo', 'socket.sendto'):\n"
        "        os._exit(99)\n"
        "sys.addaudithook(watch)\n"
    )
    assert {model["name"] for model in json_output("models") if model["ready"]} >= {"resnet50", "siglip"}
    assert of_type(json_output("analyze", carphone, env={"PYTHONPATH": str(tmp_path)}), "labeled")
