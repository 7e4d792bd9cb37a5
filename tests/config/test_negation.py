"""A phrase with a negation would find its opposite, so it is refused wherever it can be typed."""

import pytest

from sensor.config.loading import load_settings
from sensor.config.phrases import default_phrases
from sensor.core.errors import InputError
from sensor.embedded import Watcher
from tests.support.command import error_line

REMEDY = "has a negation .*; say what is seen instead"


@pytest.mark.parametrize(
    "phrase",
    [
        *("not wearing a hard hat", "without a helmet", "no vest", "a man who isn't wearing gloves", "NO-Hardhat"),
        *("doesn\u2019t hold the rail", "doesnt hold the rail", "no_helmet", "NoHelmet", "a no-helmet rider"),
        *("a worker w/o goggles", "nobody at the till", "no one at the desk", "never looking up", "cannot get up"),
        *("missing a hard hat", "lacking a harness", "failing to stop", "a helmetless rider", "Not moving"),
        *("a wet floor with no warning sign", "not stopping at a no-entry sign", "neither hat nor vest"),
        *("cycling (not wearing a helmet)", "a worker (no vest)", "cycling without lights (not at night)"),
        *("nohelmet", "NOMASK", "a rider w/out a helmet", "a helmet-less rider", "a hardhatless worker", "wont stop"),
        *("forgot to wear a helmet", "neglecting to wear gloves", "a street devoid of cars", "missing child seat"),
    ],
)
def test_a_negation_is_refused(phrase):
    with pytest.raises(InputError, match=REMEDY):
        load_settings(flags={"actions": [phrase]})


def test_what_only_looks_like_one_passes():
    phrases = ["a no-entry sign", "playing knots", "no parking sign", "smoking in a no smoking area", "taking notes"]
    phrases += ["a do not enter sign", "a no left turn sign", 'a sign saying "no entry"', "waiting at gate no. 3"]
    phrases += ["playing the piano", "blowing one's nose", "a non-slip mat", "a homeless man", "lying motionless"]
    phrases += ["an unattended bag", "missing a step", "a no-look pass", "Notre Dame", "a cannon", "a black cat"]
    phrases += ["skiing (not slalom or crosscountry)", "using remote controller (not gaming)"]
    phrases += ['ignoring a "No Entry" sign', "a 'do not enter' sign", "an absent-minded walk", "missing the last step"]
    phrases += ["missing a rung", "a man missing the chair", "a missing child", "novelty hat", "shaking head no"]
    phrases += [phrase.name for phrase in default_phrases()]
    assert [phrase.name for phrase in load_settings(flags={"actions": phrases}).actions] == phrases


@pytest.mark.parametrize(
    ("line", "place"),
    [
        ('actions = [{name = "bare-headed", also = ["no hat"]}]', "actions"),
        ('cameras.site.actions_file = "phrases.txt"', "cameras.site.actions"),
        ('rules.hats.actions = ["no hat"]', "rule hats"),
    ],
)
def test_the_message_names_the_setting(tmp_path, line, place):
    (tmp_path / "phrases.txt").write_text("walking\nno hat | 0.4\n")
    (config := tmp_path / "sensor.toml").write_text(line)
    with pytest.raises(InputError, match=f"^{place}: 'no hat' {REMEDY}"):
        load_settings(config)


def test_the_commands_and_the_watcher_refuse_it(tmp_path):
    assert "'no vest' has a negation" in error_line("search", "no vest", "--data-dir", tmp_path)
    assert "'no vest' has a negation" in error_line("label", "clip.mp4", env={"ACTION_SENSOR_ACTIONS": "no vest"})
    with pytest.raises(InputError, match=REMEDY):
        Watcher(actions=["no vest"])
