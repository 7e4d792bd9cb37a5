"""Imports point one way."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "sensor"

# A part may import only those before it.
ORDER = [
    *(
        "core",
        "client",
        "config",
        "inference",
        "actors",
        "scene",
        "privacy",
        "proposals",
        "storage",
        "capture",
        "onvif",
        "features",
        "naming",
        "rules",
        "assistant",
        "counts",
        "pipeline",
    ),
    *("embedded", "evaluation", "outputs", "web", "daemon", "analysis", "cli", "__main__"),
]
INPUT_AND_OUTPUT = {"os", "pathlib", "socket", "sqlite3", "subprocess", "multiprocessing", "threading", "zmq"}
NAMING = {str(path.relative_to(PACKAGE).with_suffix("")) for path in (PACKAGE / "naming").rglob("*.py")}
NAMING_WITH_FILES = {
    "naming/surroundings",
    "naming/search",
    "naming/likeness",
    "naming/teaching/example_files",
    "naming/states/example_files",
}


def imports(part):
    for path in [PACKAGE / f"{part}.py"] if (PACKAGE / f"{part}.py").exists() else (PACKAGE / part).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from (f"{prefix}{alias.name}".split(".") for alias in node.names)


def test_every_part_has_its_place():
    assert {path.stem for path in PACKAGE.iterdir()} - {"__init__", "__pycache__"} == set(ORDER)


@pytest.mark.parametrize("part", ORDER)
def test_a_part_imports_only_those_before_it(part):
    assert {name[1] for name in imports(part) if name[0] == "sensor"} <= set(ORDER[: ORDER.index(part) + 1])


def test_the_settings_import_only_the_core():
    assert {name[1] for name in imports("config") if name[0] == "sensor"} == {"core", "config"}


@pytest.mark.parametrize(
    "part", ["actors", "scene", "privacy", "proposals", "rules", *sorted(NAMING - NAMING_WITH_FILES)]
)
def test_the_methods_know_nothing_of_processes_sockets_or_disks(part):
    assert not {name[0] for name in imports(part)} & INPUT_AND_OUTPUT


def test_a_capture_process_imports_nothing_heavy():
    script = "import sys, sensor.daemon.capture_process; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "av" in loaded and not loaded & {"cv2", "pydantic", "sklearn", "onnxruntime", "openvino", "zmq", "http"}


def test_the_main_process_imports_nothing_that_only_models_or_scores_need():
    script = "import sys, sensor.cli.commands, sensor.daemon.service, sensor.web.server; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "typer" in loaded and not loaded & {"scipy", "sklearn", "onnxruntime", "openvino", "tokenizers", "httpx"}
