import importlib.util

import numpy as np
import pytest

from sensor.errors import SensorError
from sensor.inference.graphs.builder import GraphBuilder
from sensor.inference.runtime import Runtime

WEIGHT = np.random.default_rng(0).normal(size=(4, 32)).astype(np.float32)
ROWS = np.random.default_rng(1).normal(size=(3, 32)).astype(np.float32)


@pytest.fixture
def graph(tmp_path):
    builder = GraphBuilder("linear")
    builder.output("y", builder.linear(builder.input("x", [32]), WEIGHT, np.zeros(4, np.float32)), 4)
    (path := tmp_path / "linear.onnx").write_bytes(builder.model().SerializeToString())
    return path


@pytest.fixture
def openvino():
    if importlib.util.find_spec("openvino") is None:
        pytest.skip("OpenVINO is not installed on this platform")


def result(session):
    return session.run(["y"], {"x": ROWS})[0]


def test_the_plain_provider_runs_batches(graph):
    session = Runtime("cpu").open(graph)
    assert session.provider == "cpu" and result(session) == pytest.approx(ROWS @ WEIGHT.T, abs=1e-4)


def test_a_compiled_model_is_cached_and_a_damaged_cache_is_rebuilt(graph, tmp_path, openvino):
    runtime = Runtime("openvino", 1, "fp32", tmp_path / "cache")
    assert runtime.open(graph).provider == "openvino (f32)"
    (blob,) = runtime.cache.iterdir()
    blob.write_bytes(b"damaged")
    for _ in range(2):
        assert result(runtime.open(graph)) == pytest.approx(ROWS @ WEIGHT.T, abs=1e-4)
    assert blob.stat().st_size > WEIGHT.nbytes


def test_a_graph_that_cannot_load_is_named(tmp_path):
    (path := tmp_path / "broken.onnx").write_text("not a model")
    with pytest.raises(SensorError, match=r"broken\.onnx"):
        Runtime().open(path)
