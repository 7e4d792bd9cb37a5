"""When the whole view is offered to the namer."""

from types import SimpleNamespace

import pytest

from sensor.actors.sight import SceneSummary
from sensor.actors.stage import ActorStage
from sensor.config.settings import Settings
from sensor.core.steps import Step
from sensor.naming.jobs import LiveJob
from sensor.naming.observations import SubjectType
from sensor.naming.whole_view.flow import FlowMeter
from sensor.pipeline.label_requests import LabelRequests
from sensor.proposals.proposer import Interest
from tests.actors.world import Figure, Street, going
from tests.support.figures import STEP, scene_with


def views_of(street):
    subjects = (each for job in street.jobs if isinstance(job, LiveJob) for each in job.subjects)
    return [each for each in subjects if each.type == SubjectType.VIEW]


def swelling(time):
    """Something that is no actor drifts along, and at 6.4 s doubles."""
    return going(time, (2, 0.1), (9, 0.9), height=0.2 if time < 6.4 else 0.5, width=0.1 if time < 6.4 else 0.2)


def test_it_is_offered_a_second_after_it_begins_and_is_notable_after_a_sudden_change(monkeypatch):
    monkeypatch.setattr("sensor.actors.tracker.OTHER_SECONDS", 99)
    monkeypatch.setattr("sensor.proposals.segment.OpenSegment.find_split", lambda *_: None)
    street = Street(detector="none").watch(swelling, 8.5, flush=False)
    (started,) = street.of("started")
    assert 0.9 < views_of(street)[0].time - started["start"] < 1.6
    notable = [view.time for view in views_of(street) if view.haste.notable and view.time > 4]
    assert (notable[0], notable[-1]) == pytest.approx((6.5, 7.6), abs=0.3)


def test_a_person_explains_the_proposal():
    street = Street().watch(lambda time: [Figure(0.2 + time / 20)] if time > 2 else [], 10)
    assert street.of("appeared") and views_of(street) == []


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


@pytest.mark.parametrize(
    ("moving_steps", "hand_held", "nobody"), [(0, False, True), (5, True, True), (10, True, False)]
)
def test_only_in_a_film_may_the_person_be_out_of_view(moving_steps, hand_held, nobody):
    stage, requests = ActorStage(Settings(), "car"), LabelRequests(Settings(), "car")
    for n in range(10):
        stage.sight = SceneSummary(present=True, camera_moves=n < moving_steps)
        requests.push(Step(n * STEP, (n + 1) * STEP, scene_with(pan=8 * n)), stage, Interest(), None, frozenset())
    job, _ = requests.final_job(SimpleNamespace(start=0, end=10 * STEP))
    assert {(view.hand_held, view.shows_nobody) for view in job.views} == {(hand_held, nobody)}
