"""The features process passes on the cues that each camera's phrases need."""

from collections import defaultdict
from unittest.mock import Mock

from sensor.config.settings import Settings
from sensor.daemon import features_process
from sensor.daemon.messages import Stop, Watch
from sensor.naming.cues.switches import ALL_SWITCHES
from sensor.naming.jobs import WatchedCues
from sensor.pipeline.camera import Models, Pipeline


def test_cues_reach_cameras_that_are_watched_already_and_those_watched_later(tmp_path, monkeypatch):
    told, pace, drop = defaultdict(list), frozenset({"pace"}), frozenset({"drop"})
    monkeypatch.setattr(Models, "open", lambda settings: Models(Mock(), None))
    monkeypatch.setattr(Pipeline, "watch_for", lambda pipeline, cues: told[pipeline._camera].append(cues))
    monkeypatch.setattr(features_process, "Ring", lambda descriptor, form: Mock(behind=0))
    messages = [
        Watch("door", "", True, []),
        WatchedCues({None: pace}),
        WatchedCues({"door": drop, "hall": drop, None: pace}),
        Watch("hall", "", True, []),
        Watch("yard", "", True, []),
        Stop(),
    ]
    parent = Mock(**{"receive.side_effect": [(message, 0) for message in messages]})
    features_process.Feeds(parent, Settings(data_dir=tmp_path, detector="none")).run()
    assert told == {"door": [ALL_SWITCHES, pace, drop], "hall": [drop], "yard": [pace]}
