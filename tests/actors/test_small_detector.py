"""YOLOX-Nano, from the copies in the benchmark sets. No test asks for its makers' address."""

import functools
import hashlib
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import av
import numpy as np
import pytest

from sensor.actors import boxes
from sensor.actors.detector import Look, OnnxDetector
from sensor.actors.detector_choice import detector_name
from sensor.config.settings import Settings
from sensor.core.errors import InputError, SensorError
from sensor.inference.cards import load_card
from sensor.inference.runtime import Runtime
from sensor.inference.store import ModelStore
from tests.support.command import error_line, json_output, of_type
from tests.support.detectors import write_detector
from tests.support.models import own_models

NANO = load_card("yolox-nano")
EXPORTS = "yolox_nano.onnx", "yolox_nano.other-export.onnx"


def people(detector, look):
    return np.array([each.box for each in detector.detect([look])[0] if each.kind == "person" and each.score > 0.9])


@pytest.mark.parametrize("export", EXPORTS)
def test_it_finds_whom_detr_does_and_the_same_in_the_default_precision(data, store, tmp_path, export):
    own = ModelStore(tmp_path)
    own.install(NANO, data / "detectors" / export)
    with av.open(str(data / "cameras" / "crossing.mp4")) as video:
        look = Look(next(video.decode(video=0)).to_ndarray(format="rgb24"))
    exact, usual = (
        people(OnnxDetector(NANO, own, runtime), look) for runtime in (Runtime("cpu", 1, "fp32"), Runtime())
    )
    large = people(OnnxDetector(load_card("detr"), store, Runtime()), look)
    assert len(exact) >= 3
    assert boxes.overlap(exact[:, None], usual).max(axis=1).min() > 0.93
    assert boxes.overlap(exact[:, None], large).max(axis=1).min() > 0.65


def test_another_model_is_refused(tmp_path):
    other = load_card(str(write_detector(tmp_path, "yolo grid"))).file
    with pytest.raises(InputError, match="is not YOLOX-Nano"):
        ModelStore(tmp_path / "models").install(NANO, other)


@pytest.fixture
def makers(data, monkeypatch):
    """The address of a server on loopback that has the copies."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = functools.partial(SimpleHTTPRequestHandler, directory=data / "detectors")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_only_a_download_with_the_right_checksum_is_used(data, makers, tmp_path):
    own, checksum = ModelStore(tmp_path), hashlib.sha256((data / "detectors" / EXPORTS[0]).read_bytes()).hexdigest()

    def fetch(name):
        own.fetch_from_makers(NANO.model_copy(update={"url": f"{makers}/{name}", "files": {EXPORTS[0]: checksum}}))

    for name, problem in ((EXPORTS[1], "wrong checksum"), ("gone.onnx", "404")):
        with pytest.raises(SensorError, match=f"{problem}.*--from FILE"):
            fetch(name)
    assert not own.is_ready(NANO)
    fetch(EXPORTS[0])
    assert own.is_ready(NANO)


def test_it_is_never_fetched_unasked_and_is_the_default_once_pulled(data, store, tmp_path):
    env = own_models(store, tmp_path / "models", "yolox-nano")
    analyze = "analyze", data / "cameras" / "canteen-a.avi", "--actions", "falling down"
    refusal = error_line(*analyze, "--detector", "yolox-nano", status=1, env=env)
    assert "run: action-sensor models pull yolox-nano" in refusal
    assert detector_name(Settings(models_dir=tmp_path / "models")) == "detr"
    json_output("models", "pull", "yolox-nano", "--from", data / "detectors" / EXPORTS[0], env=env)
    assert detector_name(Settings(models_dir=tmp_path / "models")) == "yolox-nano"
    assert detector_name(Settings(models_dir=tmp_path / "models", detector="detr")) == "detr"
    (gone,) = of_type(json_output(*analyze, env=env), "gone")
    assert (gone["kind"], [each["name"] for each in gone["actions"]]) == ("person", ["falling down"])
