import io
import logging
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from hypothesis.strategies import lists, sampled_from

from benchmarks.vocabulary import fixed_sentences
from sensor.cli.demo import ACTIONS
from sensor.config.loading import load_settings
from sensor.core import waiting
from sensor.core.turns import turn_to_make
from sensor.embedded import Watcher
from sensor.inference import download
from sensor.inference.cards import load_card
from sensor.inference.graphs.weights import add_constant, move_to_file
from sensor.inference.runtime import Runtime
from sensor.inference.store import ModelStore
from sensor.inference.text_tower import TextTower, shipped_vectors_path
from sensor.inference.vector_cache import VectorCache
from sensor.naming.encoders.siglip import open_scorer
from tests.support.models import own_models
from tests.support.programs import wait_for

HOLD_A_TURN = """
import sys, pathlib
from sensor.core.files import replacing
from sensor.core.turns import turn_to_make
with turn_to_make(path := pathlib.Path(sys.argv[1])), replacing(path) as draft:
    draft.write_text("half")
    print(flush=True)
    input()
"""


@pytest.mark.parametrize("model", ["siglip", "xclip"])
def test_the_shipped_vectors_are_those_of_todays_vocabulary(model):
    shipped = np.load(shipped_vectors_path(model))["sentences"].tolist()
    assert shipped == fixed_sentences(model), "run: python -m benchmarks.vocabulary"


@pytest.mark.parametrize("model", ["siglip", "xclip"])
def test_the_shipped_vectors_are_the_models(store, model):
    sentences = fixed_sentences(model)[::150]
    tower = TextTower(store, Runtime("cpu", precision="fp32"), model)
    assert (tower.embed(sentences) * list(tower.compute(sentences))).sum(axis=1).min() > 0.9995


@pytest.mark.parametrize("actions", [None, ACTIONS], ids=["default", "demo"])
def test_the_usual_phrases_need_no_text_model(actions, tmp_path, monkeypatch):
    monkeypatch.setattr(TextTower, "compute", lambda _, sentences: pytest.fail(f"it embeds {sentences}"))
    settings = load_settings(None, {"models_dir": tmp_path, "actions": actions}, environment={})
    assert open_scorer(settings).prepare(settings.phrases(None))


def test_two_starts_at_once_build_and_compile_each_graph_once(store, tmp_path, caplog):
    caplog.set_level(logging.INFO, "sensor")
    card = load_card("resnet18")
    (tmp_path / card.name).mkdir()
    (tmp_path / card.name / "model.safetensors").symlink_to(store.file(card, "model.safetensors"))

    def start(_):
        return Runtime(precision="int8", cache=tmp_path / "compiled").open(ModelStore(tmp_path).graph(card, "resnet"))

    assert len(list(ThreadPoolExecutor(2).map(start, range(2)))) == 2
    work = [line for line in caplog.messages if line.startswith(("building", "compiling")) and line.endswith(")")]
    assert len(work) == len(set(work)) >= 2
    assert not list(tmp_path.rglob(".*"))


def test_the_same_request_waits_for_its_vectors_and_another_does_not(tmp_path, caplog):
    caplog.set_level(logging.INFO, "sensor")
    cache, computed, release = VectorCache(tmp_path / "cache"), [], threading.Event()

    def slowly(missing):
        computed.extend(missing)
        release.wait(60)
        return np.ones((len(missing), 1))

    both = [ThreadPoolExecutor(1).submit(cache.get, ["a", "b"], slowly) for _ in range(2)]
    wait_for(lambda: "another start" in caplog.text)
    assert cache.get(["c"], lambda _: [[3]]) == [3] and not any(each.done() for each in both)
    release.set()
    assert [each.result() for each in both] == [[1, 1]] * 2 and computed == ["a", "b"]


def test_a_killed_start_leaves_neither_its_turn_nor_its_draft(tmp_path):
    command = [sys.executable, "-c", HOLD_A_TURN, tmp_path / "graph[1].onnx"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as killed:
        killed.stdout.readline()
        killed.kill()
    assert len(list(tmp_path.iterdir())) == 2
    with turn_to_make(tmp_path / "graph[1].onnx"):
        pass
    assert not any(tmp_path.iterdir())


def test_vectors_come_where_no_lock_can_be_made(tmp_path):
    (tmp_path / "file").touch()  # unlike a missing permission, this stops root too
    assert VectorCache(tmp_path / "file" / "cache").get(["a"], lambda _: [[1]]) == [1]


def test_a_long_wait_says_how_far_it_is(monkeypatch, caplog):
    caplog.set_level(logging.INFO, "sensor")
    monkeypatch.setattr(waiting, "FIRST_PAUSE", 0.01)
    with waiting.waiting("sorting", total=8) as progress:
        wait_for(lambda: " s so far" in caplog.text)
        progress.done = 2
        wait_for(lambda: "sorting: 2 of 8, about" in caplog.text)
    assert waiting.Progress(8, 2, " MB").describe(60) == "2 of 8 MB, about 3 min left"


def test_a_download_counts_its_bytes(tmp_path, monkeypatch):
    progress = waiting.Progress()
    monkeypatch.setattr(waiting, "Progress", lambda total: progress)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "empty"))  # else it may only copy
    download.download(load_card("resnet18"), "model.safetensors", tmp_path)
    assert progress.describe(1) == "47 of 47 MB, about 0 s left"


@pytest.mark.slow
def test_a_background_watcher_does_ahead_what_would_stop_its_threads(store, tmp_path, monkeypatch, caplog):
    caplog.set_level(logging.INFO, "sensor")
    own_models(store, tmp_path / "models", "*siglip-text*.blob", "*.sqlite3")
    with Watcher(background=True, detector="none", models_dir=tmp_path / "models") as watcher:
        caplog.clear()
        monkeypatch.delattr("tokenizers.Tokenizer")
        watcher.set_actions("stacking crates").result()
    assert "embedding 2 new sentences" in caplog.text and "compiling" not in caplog.text


@given(lists(arrays(sampled_from(["f4", "f2", "i1", "u1", "i8"]), array_shapes(min_dims=0, max_side=40)), max_size=4))
def test_a_graph_is_written_as_onnx_would(values):
    node = onnx.helper.make_node("Relu", ["x"], ["y"])
    tensors = [onnx.numpy_helper.from_array(value.T, f"w{index}") for index, value in enumerate(values)]
    expected, ours = (onnx.helper.make_model(onnx.helper.make_graph([node], "g", [], [], x)) for x in (tensors, []))
    for index, value in enumerate(values):
        add_constant(ours.graph, f"w{index}", value.T)
    move_to_file(ours, file := io.BytesIO())
    assert onnx.load_from_string(file.getvalue()) == expected
