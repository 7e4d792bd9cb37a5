"""Whatever is nested too deeply gets a message, and takes no more than a moment."""

import pytest

from sensor.config.loading import load_settings
from sensor.core.errors import InputError
from sensor.inference.cards import load_card
from tests.support.command import error_line

SHAPES = {
    "lists": lambda depth: f"actions = {'[' * depth}{']' * depth}",
    "tables": lambda depth: f"cameras = {'{a=' * depth}1{'}' * depth}",
    "key": lambda depth: f"{'a.' * depth}a = 1",
    "quoted key": lambda depth: "x = {" + '"a" . ' * depth + "a = 1}",
    "section": lambda depth: f"[{'a.' * depth}a]",
}


@pytest.mark.parametrize("depth", [40, 190, 450, 150_000])
@pytest.mark.parametrize("shape", SHAPES)
def test_settings_and_cards(tmp_path, shape, depth):
    (path := tmp_path / "deep.toml").write_text(SHAPES[shape](depth))
    for read in (load_settings, lambda path: load_card(str(path), "detector")):
        with pytest.raises(InputError, match=r"deep\.toml is nested more than 32 levels deep"):
            read(path)


def test_variables_and_keywords():
    with pytest.raises(InputError, match=r"^the variable ACTION_SENSOR_A__A.{,60} is nested"):
        load_settings(environment={f"ACTION_SENSOR_{'A__' * 2000}A": "1"})
    endless = {}
    endless["door"] = endless
    with pytest.raises(InputError, match="is nested"):
        load_settings(flags={"cameras": endless})


def test_a_command_prints_one_line(tmp_path):
    (path := tmp_path / "deep.toml").write_text(SHAPES["lists"](5000))
    assert "deep.toml is nested" in error_line("run", "--config", path, "--data-dir", tmp_path / "data")
