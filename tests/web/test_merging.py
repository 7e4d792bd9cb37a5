"""Two people's edits through the API, and what it lets a caller do with examples."""

import itertools
import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from sensor.config.merging import merged_phrases
from sensor.config.phrases import Phrase
from sensor.core.errors import InputError, StaleEdit
from sensor.core.events import from_map
from sensor.naming.teaching.example_files import ExampleFiles
from sensor.web.helper_process import HelperProcess
from sensor.web.searcher import Ranking
from tests.web.stage import SETTINGS, new_id
from tests.web.test_editing import TRIANGLE, names, put_phrases, restart

ZONES, EVENT = "/api/cameras/door/zones", f"event:{'a' * 16}"
TAUGHT = SETTINGS.replace('"running"', '{ name = "running", examples = ["private/a/1.jpg", "private/b/1.jpg"] }')


def facts(phrases):
    return {(each.name, key): getattr(each, key) for each in phrases for key in ("also", "threshold")}


def test_a_merge_has_every_change_of_both_or_is_refused():
    dice, outcomes = random.Random(15), set()

    def new(name):
        return Phrase(name=name, also=dice.choice([(), ("x",)]), threshold=dice.choice([None, 0.0, 0.5]))

    def varied(phrases):
        kept = {each.name: each for each in phrases}
        name = dice.choice("abc")
        return list(filter(None, (kept | {name: dice.choice([None, new(name), new(name)])}).values()))

    for _ in range(500):
        seen = [new(name) for name in "ab"]
        mine, theirs = varied(seen), varied(seen)
        before, sides = facts(seen), [facts(mine), facts(theirs)]
        changes = [
            {k: side.get(k, "gone") for k in before | side if side.get(k, "gone") != before.get(k, "gone")}
            for side in sides
        ]
        clash = any(changes[1].get(key, value) != value for key, value in changes[0].items())
        outcomes.add(clash)
        try:
            merged = facts(merged_phrases(seen, mine, theirs))
        except StaleEdit:
            assert {name for name, _ in changes[0]} & {name for name, _ in changes[1]}
        else:
            assert not clash
            assert merged == {k: v for k, v in (before | changes[0] | changes[1]).items() if v != "gone"}
    assert outcomes == {True, False}


def test_saves_that_come_at_once_all_count(stage):
    def add(number):
        mask = [[0, 0], [1, 0], [1, number / 10]]
        drawn = {"zones": {f"z{number}": TRIANGLE}, "masks": [mask], "replaces": {"zones": {}, "masks": []}}
        stage.web.put(ZONES, json=drawn).raise_for_status()
        stage.web.put("/api/phrases", json={"phrases": [f"deed {number}"], "replaces": []}).raise_for_status()

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(add, range(1, 7)))
    door = stage.settings.cameras["door"]
    assert (len(door.zones), len(door.masks), len(names(stage))) == (6, 6, 8)


def test_a_stale_undo_is_refused_with_what_is_there_now(stage):
    stage.web.put(ZONES, json={"masks": [TRIANGLE]})
    put_phrases(stage, "digging", camera="door")
    for method, path, body in [
        ("DELETE", ZONES, {"replaces": {"masks": []}}),
        ("DELETE", "/api/phrases?camera=door", {"replaces": ["walking"]}),
        ("PUT", "/api/phrases?camera=door", {"phrases": None, "replaces": ["walking"]}),
    ]:
        response = stage.web.request(method, path, json=body)
        assert response.status_code == 409 and response.json()["current"] == stage.web.get(path).json()
    assert stage.settings.cameras["door"].masks and names(stage, "door") == ["digging"]


def test_a_phrase_is_not_added_in_another_case_but_older_twins_stay(stage):
    for phrases in (["walking", "Walking"], ["a", "WALKING", "Walking"]):
        assert "is the same phrase as" in put_phrases(stage, *phrases).json()["error"]
    assert put_phrases(stage, "Walking").is_success
    twins = [{"name": "Walking"}, {"name": "walking"}]
    edit = {"camera": "yard", "setting": "actions", "value": twins, "replaced": None}
    (stage.data_dir / "edits.json").write_text(json.dumps({"version": 1, "edits": [edit]}))
    restart(stage, SETTINGS.replace("running", "WALKING"))
    assert (names(stage), names(stage, "yard")) == (["walking", "WALKING"], ["Walking", "walking"])
    assert put_phrases(stage, "walking", "WALKING", "digging").is_success


def test_examples_outlast_edits_and_their_paths_stay_hidden(stage):
    def examples(camera=None):
        return [each.removeprefix(f"{stage.config.parent}/") for each in stage.settings.phrases(camera)[-1].examples]

    restart(stage, TAUGHT)
    assert stage.get("phrases")["phrases"][1]["examples"] == ["1.jpg", "1.jpg (2)"]
    assert "private" not in put_phrases(stage, "digging", "running | 0.5").text
    restart(stage, TAUGHT)
    assert examples() == ["private/a/1.jpg", "private/b/1.jpg"]
    stage.get("phrases")
    put_phrases(stage, {"text": "sprinting | 0.4", "examples": ["1.jpg (2)", EVENT]}, camera="yard")
    assert examples("yard") == ["private/b/1.jpg", EVENT]
    put_phrases(stage, {"name": "running", "examples": []})
    assert examples() == []


@pytest.mark.parametrize("name", ["absent.jpg", "torn.jpg", "torn.mp4"])
def test_a_failure_names_no_folder_of_an_example(stage, tmp_path, name):
    if name.startswith("torn"):
        (tmp_path / name).write_text("no picture")
    with pytest.raises(InputError, match=name) as failure:
        ExampleFiles(stage.settings.model_copy(update={"models_dir": tmp_path}), "", None).read(str(tmp_path / name))
    assert str(tmp_path) not in str(failure.value)


def test_a_results_example_is_its_moment_and_in_a_crowd_its_actor(stage, monkeypatch):
    hits = []
    for _ in range(2):
        actor = stage.appear()["actor"]
        hits.append((from_map(stage.proposal("walking", episode=new_id())), 0.5, actor, None))
    monkeypatch.setattr(HelperProcess, "call", lambda *_: Ranking(hits, 0.3))
    found = [each["example"] for each in stage.get("search", q="limping")["results"]]
    assert found == [f"event:{hits[0][0].id}", f"event:{hits[1][0].id}/{actor}"]
    assert put_phrases(stage, {"name": "limping", "examples": found}).json()["phrases"][0]["examples"] == found


@pytest.mark.parametrize("seen", [{}, {"replaces": []}])
def test_no_caller_can_name_a_file(stage, seen):
    restart(stage, TAUGHT)
    files = [str(stage.config), "sensor.toml", "../1.jpg", f"{stage.config.parent}/private/a/1.jpg", "event:/../1.jpg"]
    for file, form in itertools.product(files, ("name", "text")):
        response = stage.web.put("/api/phrases", json={"phrases": [{form: "spying", "examples": [file]}], **seen})
        assert response.status_code == 400 and "event:" in response.json()["error"]
        assert stage.web.get("/api/search", params={"q": "spying", "example": file}).status_code == 400
    assert not (stage.data_dir / "edits.json").exists()
