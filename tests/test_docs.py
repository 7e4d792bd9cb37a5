import re
from pathlib import Path

import pytest

from sensor.config.loading import load_settings
from sensor.config.settings import Settings

ROOT = Path(__file__).parents[1]
SAMPLE = ROOT / "examples" / "sensor.toml"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_sample_configuration_hides_nothing_as_it_stands():
    cameras = load_settings(SAMPLE, environment={}).cameras.values()
    assert cameras and all(camera.record and not (camera.zones or camera.masks or camera.actions) for camera in cameras)


def test_the_sample_configuration_loads_with_every_setting_in_use(tmp_path):
    (path := tmp_path / "sensor.toml").write_text(re.sub(r"(?m)^#(?=\S)", "", SAMPLE.read_text()))
    settings = load_settings(path, environment={})
    assert settings.mqtt and settings.webhooks
    assert list(settings.camera("door").zones) == ["porch"] and not settings.camera("yard").record
    assert [phrase.name for phrase in settings.phrases("yard")] == ["climbing a fence", "riding a bicycle"]


def test_every_setting_is_documented():
    code = " ".join(span for page in PAGES for span in re.findall(r"```.*?```|`.*?`", page.read_text(), re.DOTALL))
    schema = Settings.model_json_schema()
    settings = {name for table in (schema, *schema["$defs"].values()) for name in table.get("properties", ())}
    assert settings - set(re.findall(r"\w+", code)) == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], path
