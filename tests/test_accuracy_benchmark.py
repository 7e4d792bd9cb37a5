"""The measure that changes to naming are judged by must itself be true."""

import json
import sqlite3
from contextlib import closing

import pytest

from benchmarks.accuracy import differences, told
from tests.support.command import json_output


def test_only_events_that_say_something_else_are_listed():
    def run(actor, *phrases):
        event = {"type": "changed", "source": "a.mp4", "at": 2.0, "start": 1.0, "kind": "person", "actor": actor}
        named = [event | {"actions": [{"name": phrase, "score": len(actor)}]} for phrase in phrases]
        return [json.dumps(each) for each in (*named, event | {"type": "tracks", "at": len(actor)})]

    assert differences(run("one", "waving", "running"), run("other", "running", "jumping")) == [
        "+ a.mp4 at 2.0 s: changed 1.0 person jumping",
        "- a.mp4 at 2.0 s: changed 1.0 person waving",
    ]


@pytest.mark.usefixtures("store")
def test_remembered_results_give_the_same_events_as_the_models(carphone, tmp_path):
    cache, runs, sizes = {"SENSOR_MODEL_CACHE": str(tmp_path / "cache")}, [], []
    for _ in range(2):
        runs.append(json_output("analyze", carphone, "--actions", "talking in a car", env=cache))
        with closing(sqlite3.connect(tmp_path / "cache")) as database:
            sizes += database.execute("SELECT count(*) FROM results").fetchone()
    first, second = ([event.get("labels") or event.get("actions") for event in run] for run in runs)
    assert sizes[0] == sizes[1] > 0 and any(first) and first == second
    assert told(map(json.dumps, runs[0])) == told(map(json.dumps, runs[1]))
