"""With `actions = []`, only the phrases that rules name are watched for, and with none the labeler loads nothing."""

import numpy as np
import pytest

from sensor.config.loading import load_settings
from sensor.config.settings import Settings
from sensor.core.errors import InputError
from sensor.naming.jobs import LiveJob
from sensor.naming.namer import Namer
from sensor.naming.observations import SubjectType
from sensor.naming.subjects import Subject
from tests.support.command import error_line, json_output, of_type
from tests.support.models import own_models


def test_a_rule_about_kinds_fires_without_the_labelers_models(data, store, tmp_path):
    env = own_models(store, tmp_path / "models", "siglip", "xclip")
    (config := tmp_path / "sensor.toml").write_text('actions = []\n[rules]\nvisitor = { kinds = ["person"] }\n')
    events = json_output("analyze", data / "cameras" / "canteen-a.avi", "--config", config, env=env)
    assert [each["rule"] for each in of_type(events, "alert")] == ["visitor"]
    names = [(each["actions"], each["labels"], each.get("error")) for each in of_type(events, "labeled")]
    assert names == [([], [], None)] * len(of_type(events, "closed")) != []
    assert not (tmp_path / "models" / "siglip").exists()
    assert "--actions" in error_line("label", data / "cameras" / "canteen-a.avi", "--config", config, env=env)


def test_a_rules_phrase_is_watched_for_alone_and_an_empty_text_is_still_a_mistake():
    settings = Settings(actions=[], rules={"fall": {"actions": ["falling down"]}})
    assert settings.has_phrases() and [phrase.name for phrase in settings.phrases("hall")] == ["falling down"]
    with pytest.raises(InputError, match="there is no phrase"):
        load_settings(flags={"actions": " , "})


def test_phrases_can_come_and_go_while_someone_is_in_view(store):
    def names(time):
        picture = np.zeros((64, 64, 3), np.uint8)
        walker = Subject(SubjectType.ACTOR, "a", time, picture, (0, 0, 0.2, 0.5), actors=("a",), kind="person")
        job = LiveJob("hall", "stream", time, time, frozenset({"a"}), [walker])
        return [[action.name for action in each.actions] for each in namer.name(job).actors]

    namer = Namer(Settings(actions=[]))
    assert names(0) == []
    namer.configure(Settings(actions=["a person"]))
    assert [names(time) for time in (1, 2, 3)][-1] == [["a person"]]
    namer.configure(Settings(actions=[]))
    assert (names(4), names(5)) == ([[]], [])
