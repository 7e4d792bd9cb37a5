"""A short gate on the two sets that count most, with 28 phrases and the default settings."""

import json

import pytest

from tests.support.command import json_output

pytestmark = pytest.mark.slow


def alarms_of(source, folder, longest, every=1):
    """Scores every so many of the set's files that last at most so many seconds."""
    videos = json.loads((source / "truth.json").read_text())["database"]
    chosen = dict([(name, video) for name, video in sorted(videos.items()) if video["duration"] <= longest][::every])
    for video in chosen.values():
        (folder / video["file"]).symlink_to(source / video["file"])
    (folder / "truth.json").write_text(json.dumps({"database": chosen}))
    return json_output("eval", folder, "--actions-file", source / "actions.txt")[0]["alarms"]


def test_most_everyday_actions_are_caught_with_few_false_names(data, store, tmp_path):
    alarms = alarms_of(data / "everyday", tmp_path, longest=6, every=3)
    assert alarms["caught"] >= 0.55 * alarms["to_catch"] and alarms["false_alarms"] <= 6, alarms


def test_ordinary_footage_is_quiet(data, store, tmp_path):
    assert alarms_of(data / "ordinary", tmp_path, longest=16)["false"] == []
