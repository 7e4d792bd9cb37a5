import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

CHECKOUT = Path(__file__).parents[2]
PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]


def required(extras=(), **machine):
    lines = PROJECT["dependencies"] + [line for extra in extras for line in PROJECT["optional-dependencies"][extra]]
    return {need.name for need in map(Requirement, lines) if not need.marker or need.marker.evaluate(machine)}


@pytest.mark.parametrize("extras", [(), ("cuda",)])
@pytest.mark.parametrize(
    ("system", "processor", "runtime"),
    [("linux", "x86_64", "onnxruntime-gpu"), ("linux", "aarch64", "onnxruntime"), ("darwin", "arm64", "onnxruntime")],
)
def test_there_is_one_onnx_runtime(system, processor, runtime, extras):
    names = required(extras, sys_platform=system, platform_machine=processor)
    assert {name for name in names if name.startswith("onnxruntime")} == {runtime}


def test_gensim_is_required_only_where_it_has_a_wheel():
    assert ["gensim" in required(python_version=f"3.{minor}") for minor in (11, 13, 14)] == [True, True, False]


def test_all_that_make_installs_is_pinned_to_a_version_that_the_project_accepts():
    lines = [line for line in (CHECKOUT / "constraints.txt").read_text().splitlines() if not line.startswith("#")]
    pins = {pin.name: next(iter(pin.specifier)) for pin in map(Requirement, lines) if not pin.url}
    assert len(pins) == len(lines) and {pin.operator for pin in pins.values()} == {"=="}
    extras = PROJECT["optional-dependencies"]
    for need in map(Requirement, PROJECT["dependencies"] + extras["dev"] + extras["hdf5"]):
        if need.name != PROJECT["name"]:
            assert pins[canonicalize_name(need.name)].version in need.specifier, f"{need}: run make constraints"
