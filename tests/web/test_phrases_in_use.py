"""Negated phrases, and phrases that rules name, in the console's API."""

import json
import signal

import pytest

from tests.support.daemon import Sensor
from tests.support.programs import free_port, wait_for
from tests.web.stage import SETTINGS, Stage

FALL = {"name": "man down", "also": ["lying on the floor"], "threshold": 0.1}


def put(stage, camera=None, **body):
    return stage.web.put("/api/phrases", params={"camera": camera} if camera else {}, json=body)


def watched(stage):
    return [str(phrase) for phrase in stage.settings.phrases("door")]


def test_a_negation_is_refused_in_a_list_a_rule_a_preview_and_a_search(stage):
    for answer in (
        put(stage, phrases=["walking", "not wearing a hard hat"]),
        put(stage, "door", phrases=[{"name": "bare-headed", "also": ["without a helmet"]}], replaces=[]),
        stage.web.put("/api/rules/hats", json={"rule": {"actions": ["no vest"]}}),
        stage.web.post("/api/rules/preview", json={"actions": ["no vest"]}),
        stage.web.put("/api/rules/hats", json={"rule": {"not_actions": ["no vest"]}}),
        stage.web.get("/api/search?q=no vest"),
        stage.web.get("/api/search?q=working&also=no vest"),
    ):
        assert answer.status_code == 400 and "say what is seen instead" in answer.json()["error"]
    assert watched(stage) == ["walking", "running"]


@pytest.fixture
def upgraded(tmp_path):
    """With negations that the last release took in its console. One was in the settings too, and is gone from there."""
    value = [
        {"name": "no vest", "threshold": 0.4},
        {"name": "bare-headed", "also": ["no hat", "bald"]},
        {"name": "digging"},
    ]
    replaced = [{"name": name} for name in ("walking", "not moving", "running")]
    edits = [{"camera": None, "setting": "actions", "value": value, "replaced": replaced}]
    edits += [{"camera": "yard", "setting": "actions", "value": [{"name": "no gloves"}], "replaced": None}]
    edits += [{"rule": "vests", "value": {"actions": ["no vest"]}, "replaced": None}]
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "edits.json").write_text(json.dumps({"version": 2, "edits": edits}))
    with Stage(tmp_path) as stage:
        yield stage


def test_stored_negations_are_set_aside_and_kept_until_they_are_changed(upgraded):
    assert watched(upgraded) == ["bare-headed | bald", "digging"]
    assert upgraded.settings.phrases("yard") == upgraded.settings.phrases("door")
    rule = upgraded.get("rules/vests")
    assert rule["state"] == "set_aside" and "negation" in rule["problem"]
    health = " ".join(upgraded.web.get("/healthz").json()["problems"])
    assert all(words in health for words in ("'no vest', 'no hat', 'no gloves'", "vests"))

    assert put(upgraded, phrases=["waving"], replaces=["digging"]).status_code == 200
    upgraded.stop()
    upgraded.start()
    listing = upgraded.get("phrases")
    assert listing["set_aside"].keys() == {"no vest", "bare-headed"}
    assert {"name": "no vest", "also": [], "threshold": 0.4} in listing["phrases"]
    assert put(upgraded, phrases=listing["phrases"]).json()["phrases"] == listing["phrases"]

    assert put(upgraded, phrases=["a plain shirt"], replaces=["no vest | 0.4"]).json()["set_aside"].keys() == {
        "bare-headed"
    }
    assert sorted(watched(upgraded)) == ["a plain shirt", "bare-headed | bald", "waving"]


def test_the_phrases_page_shows_what_is_set_aside_and_removes_it(upgraded, page):
    from playwright.sync_api import expect

    page.goto(f"{upgraded.url}/#phrases")
    expect(page.get_by_text("Set aside: 'no vest' has a negation")).to_be_visible()
    page.get_by_label("Remove no vest").click()
    expect(page.get_by_text("Set aside: 'no vest'")).to_have_count(0)
    assert upgraded.get("phrases")["set_aside"].keys() == {"bare-headed"}


@pytest.mark.parametrize("origin", ["file", "console"])
def test_a_rules_phrase_cannot_lose_its_definition(tmp_path, origin):
    (tmp_path / "sensor.toml").write_text(SETTINGS + '[rules.fall]\nactions = ["Man down"]' * (origin == "file"))
    with Stage(tmp_path) as stage:
        if origin == "console":
            stage.web.put("/api/rules/fall", json={"rule": {"actions": ["Man down"]}}).raise_for_status()
        put(stage, phrases=["walking", FALL]).raise_for_status()
        for answer in (
            put(stage, phrases=[FALL | {"name": "fallen"}], replaces=[FALL]),
            put(stage, phrases=["walking", FALL | {"name": "fallen"}]),
            put(stage, phrases=[], replaces=[FALL]),
            put(stage, "door", phrases=["walking"]),
            stage.web.delete("/api/phrases"),
        ):
            assert answer.json() == {
                "error": "not saved: the rule 'fall' uses the phrase 'Man down'; change that rule first"
            }
        assert "man down | lying on the floor | 0.1" in watched(stage)

        put(stage, phrases=[FALL | {"threshold": 0.2}], replaces=[FALL]).raise_for_status()
        change = {"rule": {"actions": ["fallen"]}, "revision": stage.get("rules/fall")["revision"]}
        stage.web.put("/api/rules/fall", json=change).raise_for_status()
        put(stage, phrases=[FALL | {"name": "fallen"}]).raise_for_status()
        assert watched(stage) == ["fallen | lying on the floor | 0.1"]


def test_a_plain_phrase_of_a_rule_is_not_renamed_but_may_leave_the_list_and_is_still_watched_for(stage):
    stage.web.put("/api/rules/run", json={"rule": {"actions": ["running"], "cameras": ["door"]}}).raise_for_status()
    assert "the rule 'run' uses" in put(stage, phrases=["jogging"], replaces=["running"]).json()["error"]
    assert put(stage, "yard", phrases=["jogging"], replaces=["running"]).status_code == 200
    assert put(stage, phrases=["waving"]).json()["for_rules"] == [{"name": "running", "rules": ["run"]}]
    assert watched(stage) == ["waving", "running"]


@pytest.mark.usefixtures("store")
def test_a_rename_in_the_file_is_refused_at_a_reload_and_at_the_next_start(tmp_path):
    def write(name, listed):
        lines = ["detector = 'none'", f"cameras.door.source = 'push://:{port}'", f"rules.fall.actions = ['{name}']"]
        config.write_text("\n".join([*lines, f"actions = ['{listed}']"]))

    config, port = tmp_path / "sensor.toml", free_port()
    refusal = "rule fall: 'man down' has left the phrases of camera door"
    write("man down", "man down | lying on the floor")
    with Sensor(tmp_path, "--config", config) as sensor:
        wait_for(lambda: sensor.health() and sensor.get("/readyz").is_success, 120)
        write("man down", "fallen | lying on the floor")
        sensor.process.send_signal(signal.SIGHUP)
        wait_for(lambda: f"keeping the old settings: {refusal}" in sensor.log)
        assert sensor.get("/api/phrases").json()["phrases"][0]["name"] == "man down"
        assert sensor.stop() == 0
        sensor.start()
        assert sensor.finish() == 2 and sensor.log.count(refusal) == 2


def test_starts_with_other_lists_set_a_console_rule_aside_but_never_lock_out_the_usual_list(tmp_path):
    def state_with(phrase):
        (tmp_path / "sensor.toml").write_text(SETTINGS.replace('"running"', f'"{phrase}"'))
        with Stage(tmp_path) as stage:
            stage.web.put("/api/rules/crawl", json={"rule": {"actions": ["crawling"]}})
            stage._edited.accepted(stage.settings)
            return stage.get("rules/crawl")["state"]

    lists = "running", "crawling | 0.2", "running", "crawling | 0.2", "creeping | 0.2", "creeping | 0.2", "crawling"
    assert [state_with(each) for each in lists] == [*["armed"] * 4, "set_aside", "set_aside", "armed"]
    lists = "waving", "crawling | 0.2", "running"  # several experiments, and then the usual list
    assert [state_with(each) for each in lists] == ["armed"] * 3
