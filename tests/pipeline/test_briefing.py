"""When a view that no actor explains is looked at."""

import numpy as np
import pytest

from sensor.naming.evidence import Moment
from sensor.naming.flow import FlowMeter
from sensor.naming.jobs import LiveJob
from tests.actors.world import Figure, Street, going


def looks_at_the_view(street):
    return [job.at for job in street.jobs if isinstance(job, LiveJob) and job.evidence]


def swelling(time):
    """Something that is no actor drifts along, and at 6.4 s doubles."""
    return going(time, (2, 0.1), (9, 0.9), height=0.2 if time < 6.4 else 0.5, width=0.1 if time < 6.4 else 0.2)


def test_it_is_looked_at_a_second_after_it_begins_and_after_a_sudden_change(monkeypatch):
    monkeypatch.setattr("sensor.actors.tracker.OTHER_SECONDS", 99)
    monkeypatch.setattr("sensor.proposals.segment.Segment.find_split", lambda *_: None)
    street = Street(detector="none").watch(swelling, 7.8, flush=False)
    (started,) = street.of("started")
    at_once, first_mark, sudden, *_ = (at - started["start"] for at in looks_at_the_view(street))
    assert at_once < 1.6 < 2 <= first_mark < 2.3
    assert started["start"] + sudden == pytest.approx(7.6, abs=0.25)


def test_a_person_has_looks_of_their_own():
    street = Street().watch(lambda time: [Figure(0.2 + time / 20)] if time > 2 else [], 10)
    assert street.of("appeared") and looks_at_the_view(street) == []


@pytest.mark.parametrize(("people", "measured"), [(2, True), (3, False)])
def test_the_views_motion_is_not_measured_while_a_crowd_explains_it(monkeypatch, people, measured):
    def crowd(time):
        return [Figure(0.1 + 0.25 * place + time / 25) for place in range(people)] if time > 6 else []

    street, calls, measure = Street().watch(crowd, 9, flush=False), [], FlowMeter.measure
    monkeypatch.setattr(FlowMeter, "measure", lambda *pictures: calls.append(1) or measure(*pictures))
    street.watch(crowd, 10, since=9, flush=False)
    assert bool(calls) == measured
    calls.clear()
    street.watch(lambda time: [Figure(0.5, score=0, height=0.1 + time % 0.6)], 11, since=10)
    assert calls


@pytest.mark.parametrize(("score", "packed"), [(0.99, True), (0, False)])
def test_pictures_are_packed_only_while_actors_explain_them(monkeypatch, score, packed):
    monkeypatch.setattr("sensor.actors.tracker.OTHER_SECONDS", 99)
    pairs, pack = [], Moment.packed
    monkeypatch.setattr(Moment, "packed", lambda moment: pairs.append((moment, pack(moment))) or pairs[-1][1])
    Street().watch(lambda time: [Figure(time / 10 - 0.5, score=score)] if time > 7 else [], 11, flush=False)
    assert bool(pairs) == packed
    for before, after in pairs:
        assert after.pixels.nbytes * 2 == before.picture.nbytes and after.picture.shape == before.picture.shape
        assert np.abs(after.picture.mean(axis=(0, 1)) - before.picture.mean(axis=(0, 1))).max() < 2
