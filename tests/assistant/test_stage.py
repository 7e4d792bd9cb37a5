"""Which alerts wait, what the assistant is shown, and how they come out."""

import random
import threading
from types import SimpleNamespace

import numpy as np
import pytest

from sensor.assistant import checker, questions, stage
from sensor.assistant.stage import AssistantStage
from sensor.config.settings import Settings
from sensor.core.events import Place, Tracks, as_map, new_id
from tests.support.daemon import broken_promises
from tests.support.events import new_event
from tests.support.programs import wait_for

RULES = {
    "asks": {"ask": "Is it red?"},
    "waves": {"actions": ["waving"], "ask": "Is it red?"},
    "parcel": {"object": "left", "ask": "Is it red?"},
    "plain": {},
    "dark": {"offline": True},
}
STEP, BOX = 8 / 30, [0.5, 0.4, 0.6, 0.6]


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """The stage's own clock stands still until a test moves it."""
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(stage, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


class Door:
    """A camera whose actor is a square on black. Its green is ten times the time."""

    def __init__(self, server, record=True, **more):
        values = {"assistant": server.settings(timeout_seconds=60, **more), "rules": RULES}
        self.settings = Settings.checked(values | {"cameras": {"door": {"record": record}}}, "settings")
        self.held, self.out, self.at, self.fetched = [], [], 0.0, 0
        self.stage = AssistantStage(self.settings, self.held.append)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stage.close()

    def play(self, seconds, actor="a"):
        def picture():
            self.fetched += 1
            pixels = np.zeros((360, 640, 3), np.uint8)
            pixels[144:216, 320:384] = (255, min(255, round(10 * self.at)), 0) if actor else 0
            return pixels

        for _ in range(round(seconds / STEP)):
            self.at = round(self.at + STEP, 3)
            if actor:
                where = {"camera": "door", "source": "", "at": self.at, "start": self.at}
                self.stage.push(Tracks(**where, actors=[Place(actor, "person", BOX)]))
            self.stage.see("door", self.at, picture)

    def alert(self, rule="asks", **fields):
        fields = {"alert": new_id(), "actors": ["a"], "box": BOX, "start": self.at} | fields
        self.out += self.stage.push(alert := new_event("alert", at=self.at, rule=rule, **fields))
        return alert

    def clear(self, alert):
        self.out += self.stage.push(new_event("cleared", at=self.at, rule=alert.rule, alert=alert.alert))

    def poll(self):
        self.out += self.stage.poll()
        return [(event.type, event.answer) for event in self.out]

    def expect(self, count):
        wait_for(lambda: len(self.poll()) >= count, 20)
        return self.poll()


def times_in(request):
    return [picture[len(picture) // 2, picture.shape[1] // 2, 1] / 10 for picture in request.pictures]


@pytest.mark.parametrize(("reply", "answer"), [("Yes.", "yes"), ("No.", "no"), ("Perhaps", "unchecked")])
def test_an_alert_and_its_end_carry_the_answer(server, reply, answer):
    server.reply = lambda _: reply
    with Door(server) as door:
        door.play(5)
        alert = door.alert()
        assert door.out == [] and [each.answer for each in door.held] == ["unchecked"]
        door.expect(1)
        door.clear(alert)
        assert door.poll() == [("alert", answer), ("cleared", answer)]
        assert ("neither yes nor no" in (door.stage.problem or "")) == (answer == "unchecked")
    (request,) = server.requests
    assert request.text.startswith("Is it red?") and [each.shape for each in request.pictures] == [(108, 108, 3)] * 3
    assert times_in(request) == pytest.approx([4.3, 4.7, 5.1], abs=0.4) and request.pictures[0][54, 54, 0] > 240


def test_someone_who_has_just_come_in_is_watched_for_a_second_first(server):
    with Door(server) as door:
        door.play(STEP)
        door.alert()
        assert door.poll() == [] and door.stage.settle(threading.Event()) == []
        door.play(1)
        assert door.expect(1) == [("alert", "yes")] and len(server.requests[0].pictures) == 3


def test_a_name_that_comes_late_is_checked_on_the_pictures_that_were_named(server):
    with Door(server) as door:
        door.play(10)
        door.play(5, actor=None)
        door.stage.push(new_event("changed", at=15.0, seen_at=4.0, actions=[{"name": "waving", "score": 0.9}]))
        door.alert("waves", action="waving")
        door.expect(1)
    assert times_in(server.requests[0]) == pytest.approx([3.2, 3.7, 4.2], abs=0.4)


def test_an_alert_without_a_picture_of_its_actor_goes_out_unasked(server):
    server.reply = lambda _: "No."
    with Door(server) as door:
        door.play(2, actor="someone else")
        door.alert()
        door.play(1, actor="someone else")
        assert door.expect(1) == [("alert", "unchecked")] and "no picture" in door.stage.problem
    assert server.requests == []


@pytest.mark.parametrize(("rule", "actors"), [("asks", []), ("parcel", ["who was there"])])
def test_an_idle_camera_keeps_no_picture_until_an_alert_needs_the_view(server, rule, actors):
    with Door(server) as door:
        door.play(60, actor=None)
        assert door.fetched == 0
        door.alert(rule, actors=actors)
        door.play(5, actor=None)
        door.expect(1)
    assert [each.shape[1] for each in server.requests[0].pictures] == [640, 640, 108] and door.fetched <= 4


def test_a_burst_waits_no_longer_than_one_alert_and_nothing_else_waits(server, clock):
    server.reply = server.hang
    with Door(server) as door:
        door.play(2)
        alerts = [door.alert() for _ in range(100)]
        door.clear(alerts[0])
        door.poll()
        wait_for(lambda: len(server.requests) == checker.AT_ONCE)
        door.alert("plain")
        clock.now = 59.9
        assert door.poll() == [("alert", None)]
        clock.now = 60
        assert door.poll()[1:] == [("alert", "unchecked"), ("cleared", "unchecked")] + [("alert", "unchecked")] * 99
        assert "unchecked: no answer in 60 s" in door.stage.problem

        server.reply = lambda _: "Yes."  # the requests that hang were ended, so the next gets a turn
        door.alert()
        assert door.expect(103)[-1] == ("alert", "yes") and door.stage.problem is None


def test_a_stop_lets_out_what_waits_at_once(server):
    server.reply = server.hang
    with Door(server) as door:
        door.play(2)
        door.clear(door.alert())
        door.poll()
        door.out += door.stage.flush(patient=False)
        assert door.poll() == [("alert", "unchecked"), ("cleared", "unchecked")] and "stopped" in door.stage.problem
    wait_for(lambda: all(thread.name != "action-sensor-assistant" for thread in threading.enumerate()), 20)


def test_descriptions_are_for_every_rule_with_pictures_and_cost_no_answer(server, clock):
    server.reply = lambda request: "A square. It is red." if request.text == questions.DESCRIBE else "No"
    with Door(server, describe=True) as door:
        door.play(2)
        for count, rule in enumerate(["dark", "plain", "asks"], 1):
            door.alert(rule)
            door.expect(count)
        server.reply = lambda request: server.hang(request) if request.text == questions.DESCRIBE else "No"
        door.alert()
        door.poll()
        wait_for(lambda: len(server.requests) == 5)
        clock.now = 60
        door.expect(4)
    opinions = [(event.answer, event.description) for event in door.out]
    assert opinions == [(None, None), (None, "A square."), ("no", "A square."), ("no", None)]
    assert "without a description" in door.stage.problem


def test_an_alert_with_an_unclear_answer_is_still_described(server):
    server.reply = lambda _: "A square."
    with Door(server, describe=True) as door:
        door.play(2)
        door.alert()
        assert door.expect(1) == [("alert", "unchecked")] and door.out[0].description == "A square."
        assert "neither yes nor no" in door.stage.problem


def test_a_camera_that_does_not_record_is_asked_about_and_never_described(server):
    with Door(server, record=False, describe=True) as door:
        door.play(2)
        door.alert("plain")
        door.alert()
        assert door.expect(2) == [("alert", None), ("alert", "yes")]
    assert len(server.requests) == 1 and door.out[1].description is None


@pytest.mark.parametrize("seed", range(5))
def test_whatever_happens_each_alert_comes_once_in_its_rule_s_order_and_then_its_end(server, clock, seed):
    chance, raised, standing = random.Random(seed), [], []
    server.reply = lambda request: random.choice([lambda _: "Yes", lambda _: "No", lambda _: [], server.hang])(request)
    with Door(server) as door:
        for _ in range(80):
            door.play(STEP, chance.choice(["a", None]))
            if chance.random() < 0.4:
                raised.append(door.alert(chance.choice(["asks", "parcel"])))
                standing.append(raised[-1])
            if standing and chance.random() < 0.4:
                door.clear(standing.pop(chance.randrange(len(standing))))
            clock.now += chance.choice([0, 0, 20])
            door.poll()
        door.stage.configure(door.settings.model_copy(update={"assistant": None, "rules": {}}))
        for alert in standing:
            door.clear(alert)
        door.out += door.stage.flush(patient=False)
    assert broken_promises(list(map(as_map, door.out))) == []
    assert len({(event.alert, event.answer) for event in door.out}) == len(raised)
    for rule in ("asks", "parcel"):
        told = [event.alert for event in door.out if (event.type, event.rule) == ("alert", rule)]
        assert told == [alert.alert for alert in raised if alert.rule == rule]
