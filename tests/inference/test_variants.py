import os
import subprocess
import sys

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from sensor.core.errors import SensorError
from sensor.inference import processor, runtime, variants
from sensor.inference.calibration import Channels, calibration_path, format_calibration, read_calibration
from sensor.inference.cards import load_card
from sensor.inference.rewriting import convnet, integers, transformer
from sensor.inference.runtime import Runtime
from sensor.inference.variants import derive, variant_for
from tests.support.command import json_output

RUN_IN_INT8 = """
import sys, numpy as np
from pathlib import Path
from sensor.inference.runtime import Runtime
from sensor.inference.variants import derive
graph = Path(sys.argv[1])
pixels = {"pixels": np.kron(np.random.default_rng(0).normal(size=(1, 3, 14, 14)), np.ones((16, 16))).astype("f")}
runtime = Runtime("openvino", 1, "fp32")
exact, narrow = (runtime.open(g).run(["feature"], pixels)[0][0] for g in (graph, derive(graph, "int7")))
print(exact @ narrow / np.linalg.norm(exact) / np.linalg.norm(narrow))
"""


@pytest.fixture
def graph(store, tmp_path):
    """ResNet-18, in a model folder of its own."""
    source = store.graph(load_card("resnet18"), "resnet")
    (path := tmp_path / "resnet18" / source.name).parent.mkdir()
    path.symlink_to(source)
    return path


@pytest.mark.parametrize(
    ("machine", "dot_products", "auto", "asked"),
    [("x86_64", True, "int8", "int8"), ("x86_64", False, "int7", "int7"), ("aarch64", False, None, "int8")],
)
def test_the_variant_suits_the_processor(machine, dot_products, auto, asked, monkeypatch):
    monkeypatch.setattr(processor, "has_dot_products", lambda: dot_products)
    monkeypatch.setattr(processor.platform, "machine", lambda: machine)
    assert [variant_for("cpu", precision) for precision in ("auto", "int8", "bf16", "fp32")] == [
        auto,
        asked,
        None,
        None,
    ]
    assert [variant_for("cuda", precision) for precision in ("auto", "fp32")] == ["fp16", None]


@pytest.mark.parametrize("name", ["detr", "resnet18", "resnet50", "siglip", "xclip"])
def test_the_shipped_calibration_is_of_todays_graph(name, store):
    card = load_card(name)
    graph = store.graph(card, card.graphs[0])
    assert list(read_calibration(calibration_path(graph))) == integers.measured_tensors(onnx.load(graph))


def test_a_variant_is_derived_once_and_always_the_same(graph):
    (outdated := graph.with_name(f"{graph.stem}-int8-00000000.onnx")).touch()
    path = derive(graph, "int8")
    onnx.checker.check_model(path, full_check=True)
    first, written = path.read_bytes(), path.stat().st_mtime_ns
    assert not outdated.exists() and len(first) < graph.stat().st_size / 2
    assert derive(graph, "int8").stat().st_mtime_ns == written
    path.unlink()
    assert derive(graph, "int8").read_bytes() == first


def test_fp16_keeps_softmax_in_float32(graph):
    model = onnx.shape_inference.infer_shapes(onnx.load(derive(graph, "fp16")), check_type=True, strict_mode=True)
    kinds = {tensor.name: tensor.type.tensor_type.elem_type for tensor in model.graph.value_info}
    read = {node.op_type: kinds.get(node.input[0]) for node in model.graph.node}
    assert (read["Conv"], read["Softmax"]) == (onnx.TensorProto.FLOAT16, onnx.TensorProto.FLOAT)


def test_seven_bit_weights_survive_plain_avx2(graph):
    pytest.importorskip("sensor.inference.openvino_session")
    env = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    assert float(subprocess.check_output([sys.executable, "-c", RUN_IN_INT8, graph], env=env)) > 0.99


@given(arrays(np.float32, (8, 3), elements=st.floats(-9, 9, width=32)))
def test_neighbouring_weights_cannot_overflow_16_bits(weight):
    integers = np.rint(weight / transformer._weight_steps(weight, saturating=True))
    assert np.abs(integers).max() <= 127 and 255 * np.abs(integers[::2] + integers[1::2]).max() < 2**15


def test_without_vnni_a_transformer_takes_the_plain_provider(graph, monkeypatch):
    monkeypatch.setattr(processor, "saturates", lambda: True)
    monkeypatch.setattr(runtime.gpu, "has_driver", lambda: False)
    assert Runtime().open_transformer(graph).provider == "cpu (int7)"


def test_a_read_only_folder_falls_back_to_float_and_says_so(graph, monkeypatch, caplog):
    def refuse(path):  # permissions would not stop root
        raise OSError(30, "Read-only file system")

    monkeypatch.setattr(variants, "replacing", refuse)
    assert Runtime("cpu", precision="int8").open(graph).provider == "cpu (fp32)"
    assert "Read-only file system" in caplog.text and "models pull" in caplog.text


def test_a_damaged_graph_is_named_and_leaves_nothing_behind(graph):
    graph.unlink()
    graph.write_text("not a model")
    with pytest.raises(SensorError, match=f"{graph.name} is damaged"):
        derive(graph, "int8")
    assert list(graph.parent.iterdir()) == [graph]


@pytest.mark.parametrize(("device", "variant"), [("auto", "int8"), ("cuda", "fp16")])
def test_pull_derives_ahead_of_time(device, variant, graph, tmp_path):
    env = {"ACTION_SENSOR_MODELS_DIR": str(tmp_path), "ACTION_SENSOR_DEVICE": device}
    json_output("models", "pull", "resnet18", env=env)
    assert len(list(graph.parent.glob(f"*-{variant}-*.onnx"))) == 1


@given(arrays(np.float32, (3, 9), elements=st.floats(-127, 127, width=32)))
def test_rounding_keeps_each_filters_sum(taps):
    rounded = convnet._rounded_keeping_sums(taps)
    assert np.array_equal(rounded, np.rint(rounded)) and np.abs(rounded - taps).max() <= 1
    assert np.abs((rounded - taps).sum(axis=1)).max() <= 0.5001


def test_a_calibration_survives_its_file(tmp_path):
    channels = Channels(np.zeros(3), np.array([0.0123, 4.56, 789.0]), np.array([-0.5, 0.0, 10.5]))
    (path := tmp_path / "calibration.txt").write_text(format_calibration({"a": channels}))
    assert np.array(read_calibration(path)["a"]) == pytest.approx(np.array(channels), rel=0.05)
