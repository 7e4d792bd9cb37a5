"""The papers' own stack through `run`. The two backbones have their real graphs and seeded weights."""

import pytest

from tests.support.backbones import seeded_models
from tests.support.command import of_type
from tests.support.daemon import Sensor, broken_promises


@pytest.mark.parametrize(("choice", "width"), [([], 1024), (["--backbone", "c3d"], 4096)], ids=["googlenet", "c3d"])
@pytest.mark.slow
def test_the_papers_preset_runs_without_siglip(choice, width, store, carphone, tmp_path):
    models = tmp_path / "models"
    seeded_models(models, store, names=("c3d",) if choice else ("googlenet",))
    env = {"ACTION_SENSOR_MODELS_DIR": str(models), "ACTION_SENSOR_FEATURES__PUBLISH": "true"}
    env["ACTION_SENSOR_PAPER__RANK_THRESHOLD"] = "0"  # seeded weights give features with next to no dynamics
    with Sensor(tmp_path, carphone, "--preset", "papers", *choice, "--actions", "driving, swimming", env=env) as sensor:
        assert sensor.finish() == 0
    assert "objects2action runs on" in sensor.log and "siglip" not in sensor.log
    assert {len(event["vector"]) for _, event in sensor.messages if event["type"] == "features"} == {4 * width}
    labeled = of_type(sensor.events, "labeled")
    assert labeled and broken_promises(sensor.events) == []
    assert all({label["name"] for label in event["labels"]} == {"driving", "swimming"} for event in labeled)
    assert all(event["labels"][0]["objects"] for event in labeled)
