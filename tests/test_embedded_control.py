"""A `Watcher` that is changed, asked and ended while it runs."""

import threading

import numpy as np
import pytest

from sensor.core.errors import InputError
from sensor.embedded import Watcher
from sensor.naming.namer import Namer
from sensor.pipeline.camera import Pipeline
from tests.support.command import of_type
from tests.support.daemon import broken_promises
from tests.support.video import read_pictures

pytestmark = pytest.mark.usefixtures("store")

RULES = {"someone": {"kinds": ["person"]}}


@pytest.fixture(scope="module")
def play(carphone):
    pictures = read_pictures(carphone)

    def play(watcher, first, end):
        pushes = (watcher.push(pictures[n % 120], 500 + n / 30, frame=np.int64(n)) for n in range(first, end))
        return [event for events in pushes for event in events]

    return play


def play_slowly(play, watcher, first, end):
    """No step is skipped, however busy the machine is."""
    events = []
    for number in range(first, end):
        watcher._handover.insist(lambda: None).result()
        events += play(watcher, number, number + 1)
    return events


def held(monkeypatch, owner, name):
    """The real method, which waits for the second event, and sets the first when it is called."""
    real, called, go = getattr(owner, name), threading.Event(), threading.Event()

    def waiting(*arguments):
        called.set()
        assert go.wait(60)
        return real(*arguments)

    monkeypatch.setattr(owner, name, waiting)
    return called, go


def test_phrases_actors_alerts_and_stamps(play, tmp_path):
    with Watcher("head", cameras={"head": {"actions": ["swimming"]}}, rules=RULES) as watcher:
        events = play(watcher, 0, 60)
        (actor,), (alert,) = watcher.actors, watcher.alerts
        assert actor["kind"] == "person" and actor["actions"] == [] and actor["frame"] > 45
        assert alert == of_type(events, "alert")[0] and alert["actors"] == [actor["actor"]]

        watcher.set_actions([])
        assert watcher.actions == []
        watcher.set_actions("talking in a car")
        for refused in (["waving | 7"], [{"name": "waving", "examples": [str(tmp_path / "absent.jpg")]}]):
            with pytest.raises(InputError):
                watcher.set_actions(refused)
        assert watcher.actions == ["talking in a car"]
        events += play(watcher, 60, 150)
        assert [action["name"] for action in watcher.actors[0]["actions"]] == ["talking in a car"]
        watcher.set_actions(None)
        assert watcher.actions == ["swimming"]
        with pytest.raises(ValueError, match="integer or a text"):
            watcher.push(np.zeros((8, 8, 3), np.uint8), 0, frame=1.5)

    events += watcher.poll()
    assert broken_promises(events) == [] and watcher.actors == watcher.alerts == watcher.close() == []
    for event in events:
        assert event["stamp"] == 500 + event["frame"] / 30 and type(event["frame"]) is int
        assert event["start_stamp"] - 500 == pytest.approx(event["start"], abs=0.04)
    with pytest.raises(ValueError, match="closed"):
        play(watcher, 0, 1)


def test_in_the_background_push_waits_for_no_model(play, monkeypatch, tmp_path, caplog):
    watcher = Watcher(actions=["swimming"], rules=RULES, background=True)
    (looking, look), (reading, read) = held(monkeypatch, Pipeline, "push"), held(monkeypatch, Namer, "configure")
    change = watcher.set_actions(["talking in a car"])
    assert play(watcher, 0, 9) == [] and looking.wait(60) and reading.wait(60)
    assert play(watcher, 9, 97) == [] and watcher.skipped_steps == 8 and watcher.actions == ["swimming"]
    read.set()
    change.result()
    (broken := tmp_path / "broken.jpg").write_text("no picture")
    assert isinstance(watcher.set_actions([{"name": "waving", "examples": [str(broken)]}]).exception(), InputError)
    look.set()

    events = play_slowly(play, watcher, 97, 170) + watcher.close()
    assert broken_promises(events) == [] and of_type(events, "cleared") and events[-1]["frame"] == 169
    assert of_type(events, "labeled")[-1]["action"] == "talking in a car"
    assert [event["seq"] for event in events] == list(range(1, len(events) + 1))
    assert watcher.close() == watcher.flush() == [] and "the phrases stay" in caplog.text
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("action-sensor")]


def test_a_failure_of_the_thread_reaches_the_caller_and_loses_no_ending(play, monkeypatch):
    def fail(*_):
        raise RuntimeError("out of memory")

    watcher = Watcher(actions=["swimming"], background=True)
    events = play_slowly(play, watcher, 0, 60)
    watcher._handover.insist(lambda: monkeypatch.setattr(Namer, "name", fail)).result()
    with pytest.raises(RuntimeError, match="out of memory"):
        watcher.close()
    events += watcher.poll()
    assert broken_promises(events) == [] and of_type(events, "labeled")[0]["error"] == "the labeler failed"
