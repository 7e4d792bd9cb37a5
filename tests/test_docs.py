"""What can be checked of the manual without a model. test_docs_commands.py runs the rest."""

import json
import re
import subprocess
import tomllib

import pytest
from typer.main import get_command

from sensor.cli.commands import app
from sensor.config.loading import load_settings
from sensor.config.phrases import read_phrases
from sensor.config.settings import Settings
from sensor.inference.cards import load_card
from sensor.rules.references import check_rules
from tests.support.manual import CHECKOUT, PAGES, blocks, commands

SAMPLE = CHECKOUT / "examples" / "sensor.toml"
MAX_WORDS = 29_500


def each_block(language):
    found = [pytest.param(code, id=page.stem) for page in PAGES for code in blocks(page.read_text(), language)]
    return pytest.mark.parametrize("code", found)


def test_the_manual_is_short():
    """The changelog is left out, since the upgrade steps of every release stay in it."""
    assert sum(len(page.read_text().split()) for page in PAGES if page.name != "CHANGELOG.md") < MAX_WORDS


def test_the_readme_lists_every_page():
    readme = (CHECKOUT / "README.md").read_text()
    assert [page.name for page in (CHECKOUT / "docs").glob("*.md") if f"(docs/{page.name})" not in readme] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_block_escapes_the_checks_by_its_language(page):
    assert set(re.findall(r"(?m)^ *```(.*)", page.read_text())[::2]) <= {"toml", "python", "sh", "json", "csv", "text"}


@each_block("toml")
def test_settings_and_cards_load(code, tmp_path):
    (path := tmp_path / "block.toml").write_text(code)
    for name in re.findall(r'file = "(.*?)"', code):
        (tmp_path / name).write_text("person\n")
    if "outputs" in (table := tomllib.loads(code)):
        load_card(str(path), "detector" if "form" in table["outputs"] else "backbone")
    else:
        check_rules(load_settings(path, environment={}))


@each_block("python")
def test_python_compiles(code):
    compile(code, "manual", "exec")


@each_block("json")
def test_json_parses(code):
    json.loads(code)


@each_block("sh")
def test_shell_parses(code):
    subprocess.run(["sh", "-n"], input=code, text=True, check=True)


def test_the_phrase_file_is_read_as_described(tmp_path):
    (path := tmp_path / "phrases.txt").write_text(blocks((CHECKOUT / "docs" / "naming.md").read_text(), "text")[0])
    box, fall = load_settings(flags={"actions": read_phrases(path)}, environment={}).actions
    assert (box.name, list(box.also), fall.threshold) == ("carrying a box", ["delivering a parcel"], 0.3)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_parse(page):
    """Those in running text, and those given to a container, too. None is run."""
    text = page.read_text()
    lines = [*re.findall(r"`(action-sensor [a-z][^`]*)`", text)]
    for code in blocks(text, "sh"):
        for line in code.replace("\\\n", " ").splitlines():
            if found := re.search(r"(?:^|/bin/|^docker run .* )(action-sensor [a-z].*)", line):
                lines.append(found[1])
    for words in commands("\n".join(lines)):
        command = get_command(app)
        while words and hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        command.make_context(command.name, words)


def test_the_readme_lists_every_command():
    table = re.search(r"(?s)## Commands\n(.*?)\n## ", (CHECKOUT / "README.md").read_text())[1]
    assert set(get_command(app).commands) <= set(re.findall(r"`([\w-]+)", table))


def test_the_sample_configuration_hides_nothing_as_it_stands():
    cameras = load_settings(SAMPLE, environment={}).cameras.values()
    assert cameras and all(camera.record and not (camera.zones or camera.masks or camera.actions) for camera in cameras)


def test_the_sample_configuration_loads_with_every_setting_in_use(tmp_path):
    (path := tmp_path / "sensor.toml").write_text(re.sub(r"(?m)^#(?=\S)", "", SAMPLE.read_text()))
    settings = load_settings(path, environment={})
    check_rules(settings)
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
