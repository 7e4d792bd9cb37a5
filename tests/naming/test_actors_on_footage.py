"""Naming each actor, with the real models on real footage."""

import subprocess

import pytest

from tests.support.command import json_output, of_type
from tests.support.programs import program

FALL, LYING = "falling down", "lying on the floor"
PHRASES = f"{FALL}, {LYING}, a person, a dog"
HELD_SECONDS = 70


def ffmpeg(*arguments):
    subprocess.run([program("ffmpeg"), "-v", "error", *map(str, arguments)], check=True)
    return arguments[-1]


@pytest.fixture(scope="module")
def two_rooms(data, tmp_path_factory):
    """On the left someone stays on their feet. On the right someone falls at 3 s, and the last picture is held."""
    clips = data / "cameras"
    graph = f"[0]trim=0:5,setpts=1.6*PTS[a];[a][1]hstack,fps=15,tpad=stop_mode=clone:stop_duration={HELD_SECONDS}"
    inputs = "-i", clips / "canteen-b.avi", "-i", clips / "canteen-a.avi"
    return ffmpeg(*inputs, "-filter_complex", graph, "-an", tmp_path_factory.mktemp("footage") / "rooms.mp4")


@pytest.fixture(scope="module")
def stored(store, two_rooms, tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    return folder, json_output("analyze", two_rooms, "--actions", PHRASES, "--data-dir", folder)


def named(events, phrase):
    return [(event, each) for event in events for each in event.get("actions", ()) if each["name"] == phrase]


def test_the_fall_and_its_box_belong_to_the_one_who_fell(stored):
    _, events = stored
    stays, falls = sorted(of_type(events, "gone"), key=lambda event: event["box"][0])
    assert {each["name"] for each in stays["actions"]} == {"a person"}
    assert {each["name"] for each in falls["actions"]} == {"a person", FALL, LYING}
    placed = [each for _, each in named(of_type(events, "updated") + of_type(events, "labeled"), FALL)]
    assert placed and all(each["actor"] == falls["actor"] and each["box"][0] > 0.5 for each in placed)


def test_a_fall_is_over_soon_and_lying_stays_named(stored):
    _, events = stored
    assert all(3 < event["at"] < 7 for event, _ in named(of_type(events, "changed"), FALL))
    last = of_type(events, "labeled")[-1]
    assert last["end"] > HELD_SECONDS and LYING in [each["name"] for each in last["actions"]]
    assert of_type(events, "cancelled") == [] and len(of_type(events, "idle")) == 1


def test_search_finds_the_actor_with_the_published_score(stored):
    folder, events = stored
    best = max((each for _, each in named(of_type(events, "labeled"), FALL)), key=lambda each: each["score"])
    hit = json_output("search", FALL, "--data-dir", folder)[0]
    ((_, published),) = named([hit], FALL)  # two proposals that share a look can tie
    assert hit["match"] == best["score"] == published["score"]
    assert (hit["match_actor"], hit["match_box"]) == (published["actor"], published["box"])
    assert json_output("search", "a man", "--data-dir", folder)[0]["match"] > 0.3
    assert json_output("search", "a delivery van", "--data-dir", folder)[0]["match"] == 0


def test_unrelated_phrases_change_no_score(store, data):
    def fall_scores(phrases):
        events = json_output("analyze", data / "cameras" / "canteen-c.avi", "--actions", phrases)
        return [each["score"] for _, each in named(of_type(events, "labeled"), FALL)]

    things = "oboe harp banjo tuba sitar lute bagpipes xylophone ukulele bassoon".split()  # noqa: SIM905
    more = [f"{verb} a {thing}" for verb in ("tuning", "polishing", "selling") for thing in things]
    assert fall_scores(FALL) == fall_scores(", ".join([FALL, *more])) != []


def test_a_cat_is_a_cat_and_does_nothing_that_a_person_does(store, data):
    events = json_output("analyze", data / "cameras" / "cat.mp4", "--actions", f"{PHRASES}, a cat, sitting")
    assert {each["name"] for event in events for each in event.get("actions", ())} == {"a cat"}


def test_of_two_in_a_corridor_one_goes_away_and_the_other_comes_nearer(store, data):
    events = json_output("analyze", data / "cameras" / "hall.mp4", "--actions", "coming nearer, going away")
    people = sorted(of_type(events, "gone"), key=lambda event: event["start"])
    assert [[each["name"] for each in person["actions"]] for person in people] == [["going away"], ["coming nearer"]]


@pytest.mark.parametrize(
    ("clip", "gets_up"), [("xrf-rise", True), ("xrf-pick-up", False), ("wall-bend-daria", False), ("xrf-squat", False)]
)
def test_of_those_who_straighten_only_one_who_sat_gets_up_from_a_seat(store, data, clip, gets_up):
    events = json_output("analyze", data / "everyday" / f"{clip}.mp4", "--actions", "standing up from a chair")
    assert any(event.get("actions") for event in events) == gets_up


def test_a_posture_is_named_whatever_the_hands_do(store, data):
    events = json_output("analyze", data / "everyday" / "xrf-phone.mp4", "--actions", "standing, sitting, walking")
    assert {each["name"] for event in events for each in event.get("actions", ())} == {"standing"}


def test_a_description_of_someone_in_trouble_fits_who_fell_and_not_who_walks(store, data):
    phrases = "a fallen person, an unconscious person, a person on the ground, a person with a knife, men in a fight"
    events = json_output(
        "analyze", *(data / "cameras" / f for f in ("hall.mp4", "canteen-a.avi")), "--actions", phrases
    )
    said = {(event["source"], each["name"]) for event in events for each in event.get("actions", ())}
    assert {source for source, _ in said} == {"canteen-a.avi"}
    assert {"a fallen person", "an unconscious person"} <= {name for _, name in said}
