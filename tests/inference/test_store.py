import hashlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from sensor.core.errors import SensorError
from sensor.inference.cards import load_card
from sensor.inference.store import ModelStore
from tests.support.backbones import write_googlenet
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


@pytest.fixture
def hub(monkeypatch):
    """A hub on loopback, which serves what a test puts into it by path."""
    files = {}

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            content = files.get(self.path, b"")
            self.send_response(200 if content else 404)
            self.send_header("Content-Length", str(len(content)))
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
            self.send_header("X-Repo-Commit", "0" * 40)
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(files.get(self.path, b""))

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", address)
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", template)
        yield files
        server.shutdown()


def test_googlenet_comes_from_the_hub_or_else_from_the_users_file(hub, tmp_path):
    store, card = ModelStore(tmp_path / "models"), load_card("googlenet")
    with pytest.raises(SensorError, match=r"cannot download.*models pull googlenet --from FILE"):
        store.pull(card)

    seeded = write_googlenet(tmp_path / "seeded.onnx").read_bytes()
    hub["/onnxmodelzoo/googlenet-12/resolve/main/googlenet-12.onnx"] = seeded
    with pytest.raises(SensorError, match=r"wrong checksum.*models pull googlenet --from FILE"):
        store.pull(card)
    assert not store.is_ready(card)

    store.pull(card.model_copy(update={"files": {"googlenet-12.onnx": hashlib.sha256(seeded).hexdigest()}}))
    assert store.is_ready(card)
    # A file that the user has supplied is built to this name too, and so is never downloaded.
    assert store.graph(card, "googlenet").name == "googlenet-supplied-v1.onnx"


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
