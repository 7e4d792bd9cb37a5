import ctypes.util
import importlib.util
import os
from pathlib import Path

import numpy as np
import pytest

from sensor.core.errors import SensorError
from sensor.inference import gpu, onnxruntime_session
from sensor.inference.graphs.builder import GraphBuilder
from sensor.inference.onnxruntime_session import ort, require_cuda_libraries
from sensor.inference.processor import is_x86
from sensor.inference.runtime import Runtime, gpu_problem
from sensor.inference.session import DeviceUnavailable
from tests.support.gpu import broken_driver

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
    assert session.provider == "cpu (fp32)" and result(session) == pytest.approx(ROWS @ WEIGHT.T, abs=1e-4)


def test_a_compiled_model_is_cached_and_a_damaged_cache_is_rebuilt(graph, tmp_path, openvino):
    runtime = Runtime("openvino", 1, "fp32", tmp_path / "cache")
    assert runtime.open(graph).provider == "openvino (fp32)"
    (blob,) = runtime.cache.iterdir()
    blob.write_bytes(b"damaged")
    for _ in range(2):
        assert result(runtime.open(graph)) == pytest.approx(ROWS @ WEIGHT.T, abs=1e-4)
    assert blob.stat().st_size > WEIGHT.nbytes


def test_what_an_older_openvino_compiled_is_removed(graph, tmp_path, openvino):
    (cache := tmp_path / "cache").mkdir()
    (stale := cache / "2025.0.0-model-0123456789ab.blob").touch()
    for precision in ("fp32", "bf16"):
        Runtime("openvino", 1, precision, cache).open(graph)
    assert not stale.exists() and len(list(cache.iterdir())) == 2


def test_blobs_go_with_their_graphs_and_those_of_other_processors_stay(graph, tmp_path, openvino):
    from sensor.inference.openvino_session import RELEASE

    def made(name, at):
        (path := tmp_path / "models" / name).parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        os.utime(path, (at, at))
        return path

    for name in ("a/net-v2.onnx", "a/net-v2-int8-new.onnx", "b/onnx/text.onnx"):
        made(name, 2000)
    kept = "net-v2-here", "net-v2-elsewhere", "net-v2-int8-new-here", "text-here"
    blobs = {name: made(f"compiled/{RELEASE}-{name}.blob", 3000) for name in (*kept, "net-v1-a", "net-v2-int8-old-a")}
    blobs["built anew since"] = made(f"compiled/{RELEASE}-net-v2-early.blob", 1000)
    Runtime("openvino", 1, "fp32", tmp_path / "models" / "compiled").open(graph)
    assert tuple(name for name, blob in blobs.items() if blob.exists()) == kept


@pytest.mark.skipif(Path("/dev/dri").exists(), reason="this machine may have an Intel GPU")
def test_a_missing_intel_gpu_is_named_with_what_it_needs(graph, tmp_path, openvino):
    with pytest.raises(DeviceUnavailable, match=r"no Intel GPU.*intel-opencl-icd.*/dev/dri.*--device auto"):
        Runtime("intel-gpu", cache=tmp_path / "cache").open(graph)


def test_the_gpu_plugin_knows_every_property_that_it_is_given(openvino):
    from sensor.inference.openvino_session import openvino, properties

    if not (is_x86() and ctypes.util.find_library("OpenCL")):
        pytest.skip("OpenVINO's GPU plugin needs x86 and OpenCL's loader")
    known = openvino.Core().get_property("GPU", "SUPPORTED_PROPERTIES")  # it answers without a GPU
    assert {known.get(name) for name in properties("intel-gpu", 1, "fp32")} == {"RW"}


def test_an_intel_gpu_gets_the_float_graph_and_only_when_it_is_asked_for(graph, tmp_path, monkeypatch, openvino):
    from sensor.inference.openvino_session import openvino

    class WithGpu(openvino.Core):
        """The processor stands in for the GPU."""

        def get_property(self, plugin, name):
            return "Intel(R) UHD Graphics (iGPU)" if plugin == "GPU" else super().get_property(plugin, name)

        def compile_model(self, model, plugin, config):
            compiled_for.append(plugin)
            return super().compile_model(model, "CPU")

        def import_model(self, blob, plugin, config):
            imported_by.append(plugin)
            return super().import_model(blob, "CPU")

    compiled_for, imported_by = [], []
    monkeypatch.setattr(openvino, "Core", WithGpu)
    monkeypatch.setattr(gpu, "has_driver", lambda: False)
    assert Runtime(cache=tmp_path / "cache").open(graph).provider.startswith("openvino")
    monkeypatch.setattr("sensor.inference.runtime.derive", lambda *_: pytest.fail("that form is for a processor"))
    for _ in range(2):
        session = Runtime("intel-gpu", cache=tmp_path / "cache").open_transformer(graph)
        assert session.provider.startswith("intel-gpu") and result(session) == pytest.approx(ROWS @ WEIGHT.T, abs=0.1)
    assert (compiled_for, imported_by) == (["CPU", "GPU"], ["CPU", "GPU", "GPU"])


def test_a_graph_that_cannot_load_is_named(tmp_path):
    (path := tmp_path / "broken.onnx").write_text("not a model")
    with pytest.raises(SensorError, match=r"broken\.onnx"):
        Runtime().open(path)


def test_a_graph_without_calibration_stays_in_float(graph):
    assert Runtime("cpu", precision="int8").open(graph).provider == "cpu (fp32)"


@pytest.mark.skipif(ctypes.util.find_library("cuda") is not None, reason="this machine has NVIDIA's driver")
def test_a_missing_driver_is_named(graph):
    with pytest.raises(DeviceUnavailable, match=r"libcuda\.so\.1"):
        Runtime("cuda").open(graph)


def test_missing_cuda_libraries_are_named_and_nothing_is_printed(capsys):
    if "CUDAExecutionProvider" not in ort.get_available_providers():
        pytest.skip("this platform's ONNX Runtime has no CUDA")
    if ctypes.util.find_library("cublas") or importlib.util.find_spec("nvidia"):
        pytest.skip("CUDA's libraries are installed")
    with pytest.raises(DeviceUnavailable, match=r"libcublas\.so.*libcudnn\.so.*onnxruntime-gpu\[cuda,cudnn\]"):
        require_cuda_libraries()
    assert capsys.readouterr().out == ""


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """With no GPU, no driver and no CUDA, whatever the real one has."""

    def lacking():
        raise DeviceUnavailable("CUDA cannot load: libcublas.so.13 missing; install it, or use --device auto")

    monkeypatch.setattr(gpu, "DEVICES", tmp_path)
    monkeypatch.setattr(gpu, "DRIVER", str(tmp_path / "libcuda.so.1"))
    monkeypatch.setattr("sensor.inference.runtime._gpu_problem", None)
    monkeypatch.setattr("sensor.inference.onnxruntime_session.require_cuda_libraries", lacking)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    return tmp_path


@pytest.mark.parametrize(
    ("driver_says", "device_file", "visible", "cause"),
    [
        (None, False, None, None),
        (gpu.NO_DEVICE, False, None, None),
        (0, True, "-1", None),
        (0, False, None, "libcublas.so.13 missing; install it"),
        (gpu.NO_DEVICE, True, "0", "libcublas.so.13 missing; install it"),
        (None, True, None, "libcuda.so.1 is missing; install the NVIDIA driver"),
    ],
)
def test_auto_tells_of_a_gpu_that_it_cannot_use(
    graph, machine, monkeypatch, caplog, driver_says, device_file, visible, cause
):
    if driver_says is not None:
        broken_driver(machine, driver_says)
    if device_file:
        (machine / "nvidia0").touch()
    if visible:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    for _ in range(2):
        assert result(Runtime(precision="fp32").open(graph)) == pytest.approx(ROWS @ WEIGHT.T, abs=1e-4)
    assert gpu_problem().endswith(cause) if cause else gpu_problem() is None
    assert caplog.messages == ([gpu_problem()] if cause else [])


@pytest.fixture
def card(machine, monkeypatch):
    """The plain provider stands in for an NVIDIA GPU."""
    broken_driver(machine, 0)
    monkeypatch.setattr(onnxruntime_session, "require_cuda_libraries", lambda: None)
    monkeypatch.setitem(onnxruntime_session.PROVIDERS, "cuda", "CPUExecutionProvider")


def test_cuda_sees_one_shape_whatever_the_batch(graph, card, monkeypatch):
    shapes, run = set(), ort.InferenceSession.run

    def noting(session, outputs, inputs):
        shapes.add(inputs["x"].shape)
        return run(session, outputs, inputs)

    monkeypatch.setattr(ort.InferenceSession, "run", noting)
    session, random = Runtime("cuda").open(graph), np.random.default_rng(2)
    for count in (3, 1, 40, 2):
        rows = random.normal(size=(32, count)).astype(np.float32).T
        assert session.run(["y"], {"x": rows})[0] == pytest.approx(rows @ WEIGHT.T, abs=1e-4)
    assert shapes == {(1, 32)}


def test_a_card_that_loads_a_graph_and_cannot_run_it_is_passed_over_until_it_can(graph, card, monkeypatch):
    def no_kernel(*_):
        raise RuntimeError("no kernel image is available for execution on the device")

    with monkeypatch.context() as old_card:
        old_card.setattr(ort.InferenceSession, "run", no_kernel)
        assert not Runtime().open(graph).provider.startswith("cuda") and "no kernel image" in gpu_problem()
    assert Runtime().open(graph).provider.startswith("cuda") and gpu_problem() is None
