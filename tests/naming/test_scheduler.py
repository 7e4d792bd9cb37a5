"""The encoder's scheduler, alone and inside a namer whose encoder only counts."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensor.actors.cues import Cues
from sensor.config.settings import Settings
from sensor.naming import scheduler
from sensor.naming.camera_namer import CameraNamer
from sensor.naming.contracts import Scorer
from sensor.naming.cues.switches import Haste, Needs
from sensor.naming.jobs import LiveJob
from sensor.naming.observations import FIELDS, SubjectType
from sensor.naming.scheduler import Budget, EncoderScheduler, ObservationRequest
from sensor.naming.subjects import Subject
from tests.support.events import new_event
from tests.support.figures import STEP

requests = st.lists(
    st.tuples(st.floats(0, 20) | st.just(math.inf), st.floats(0.1, 8), st.none() | st.floats(0, 6)), max_size=20
).map(lambda rows: [ObservationRequest(str(index), *row) for index, row in enumerate(rows)])
budgets = st.builds(Budget, st.floats(0, scheduler.SAVED), st.floats(0, scheduler.SAVED))


@given(requests, budgets, st.booleans())
def test_it_grants_only_what_is_due_and_paid_for(asked, budget, hurry):
    before = replace(budget)
    granted = EncoderScheduler(None, hurry).pick(asked, budget)
    assert all(each.waited >= each.interval for each in granted) and len(set(granted)) == len(granted)
    assert 0 <= budget.total == pytest.approx(before.total - len(granted))
    assert 0 <= budget.routine == pytest.approx(before.routine - sum(each.cost or 0 for each in granted))
    assert not hurry or len(granted) <= scheduler.HURRIED


@given(requests, budgets, st.booleans())
def test_routine_requests_never_take_what_an_urgent_one_needs(asked, budget, hurry):
    granted = EncoderScheduler(None, hurry).pick(asked, budget)
    if any(each.cost is not None for each in granted):
        assert budget.total >= scheduler.RESERVED
        assert all(each in granted for each in asked if each.cost is None and each.waited >= each.interval)


class Scripted(Scorer):
    """Is both the encoder and the scorer. A subject's picture is its score."""

    name, provider, dtype = "script/1", "a script", np.dtype([*FIELDS, ("score", "f4")])

    def __init__(self):
        self.observed = []

    def observe(self, subject, is_promising):
        """The score of its frames, if it has any, stands for what a dear model adds."""
        self.observed.append(subject)
        vector = np.float32(subject.picture)
        return np.float32(subject.frames) if subject.frames and is_promising(vector) else vector

    def prepare(self, phrases):
        return Needs(frozenset(), np.array([0.5]), np.zeros(1, bool), frozenset({"person"}))

    def fill(self, observation, vector):
        observation["score"] = vector

    def score(self, observations, phrases, rough=False):
        return observations["score"][:, None].copy()


def person(id, time, score=0.0, **fields):
    usual = {"cues": Cues(pace=0.3), "actors": (id,), "kind": "person"}
    return Subject(SubjectType.ACTOR, id, time, [score], (0, 0, 0.1, 0.2), **usual | fields)


def play(script, seconds, for_search=False, hurry=False):
    """Returns the subjects that were observed, and when each actor was first named."""
    model, named = Scripted(), {}
    namer = CameraNamer(model, model, for_search)
    namer.use(Settings(actions=["waving"]), None)
    for time in np.arange(0, seconds, STEP).tolist():
        subjects = script(time)
        job = LiveJob("door", "stream", time, time, frozenset(each.id for each in subjects), subjects)
        named = {name.actor: time for name in namer.name_live(job, hurry).actors if name.actions} | named
    return model.observed, named


@pytest.mark.parametrize("people", [1, 4, 12])
def test_nobody_starves_and_a_calm_crowd_costs_no_more_than_the_routine_budget(people):
    observed, _ = play(lambda time: [person(str(index), time) for index in range(people)], 120)
    counts = Counter(each.id for each in observed)
    assert len(counts) == people and max(counts.values()) <= 2 * min(counts.values())
    assert len(observed) <= scheduler.SAVED + 120 * scheduler.ROUTINE_A_SECOND + people


def test_in_a_crowd_a_promising_observation_is_followed_up_as_soon_as_it_can_count():
    observed, named = play(lambda time: [person(str(i), time, float(i == 0 and time > 20)) for i in range(8)], 60)
    first = next(each.time for each in observed if each.picture == [1])
    assert named == {"0": pytest.approx(first + 2 * STEP)}


def test_a_fleeting_moment_is_observed_at_every_step_and_once_after_it():
    def script(time):
        return [person(str(i), time, haste=Haste(0.5 * (i == 0 and 20 < time < 21))) for i in range(8)]

    times = [each.time for each in play(script, 22)[0] if each.id == "0" and each.time > 20]
    assert np.diff(times) == pytest.approx([STEP] * 3)


def test_a_pose_that_a_gesture_ends_in_is_named_without_waiting_for_a_still_persons_turn():
    def script(time):
        cues = Cues(pace=0.0, flailing=0.2 * (20 < time < 20.7))
        return [person("a", time, float(20.7 < time < 22.2), cues=cues)]

    observed, named = play(script, 40)
    assert 20.7 < named["a"] < 22.2
    assert sum(each.time > 25 for each in observed) <= 15 / scheduler.STILL + 1


def test_the_dear_model_is_heard_only_where_the_cheap_one_leaves_a_chance():
    def script(time):
        return [person("hopeless", time, 0.001, frames=[1.0]), person("doubtful", time, 0.03, frames=[1.0])]

    assert play(script, 5)[1].keys() == {"doubtful"}


@pytest.mark.parametrize(("for_search", "hurry", "looked"), [(False, False, 0), (True, False, 2), (True, True, 0)])
def test_a_car_that_no_phrase_asks_about_is_observed_only_for_search_and_in_spare_time(for_search, hurry, looked):
    def script(time):
        return [person("car", time, kind="vehicle"), person("bike", time, kind="vehicle", ridden=True)]

    counts = Counter(each.id for each in play(script, 5, for_search, hurry)[0])
    assert counts["car"] == looked and counts["bike"] > 0


def test_a_bicycle_loses_its_name_once_it_is_parked():
    model = Scripted()
    (namer := CameraNamer(model, model)).use(Settings(actions=["riding a bicycle"]), None)
    named = {}
    for time in np.arange(0, 30, STEP).tolist():
        bike = person("bike", time, float(time < 5), kind="vehicle", ridden=time < 5)
        answer = namer.name_live(LiveJob("door", "stream", time, time, frozenset({"bike"}), [bike]), hurry=False)
        named[int(time)] = any(each.actions for each in answer.actors)
    assert named[4] and not named[12] and model.observed[-1].time < 12


def test_a_proposal_with_only_a_car_still_gets_its_updated():
    model, proposal = Scripted(), new_event("updated", "door", start=0.0, at=3.0)
    (namer := CameraNamer(model, model)).use(Settings(actions=["waving"]), None)
    job = LiveJob("door", "stream", 3, 3, frozenset({"car"}), [person("car", 3, kind="vehicle")], proposal)
    (label,) = namer.name_live(job, hurry=False).proposal.event.labels
    assert (label.name, label.score, model.observed) == ("waving", 0, [])


def test_what_a_pair_does_both_of_its_actors_do():
    def script(time):
        pair = replace(person("a+b", time, 1.0), type=SubjectType.PAIR, actors=("a", "b"))
        return [pair, *(person(id, time) for id in "abc")]

    assert play(script, 5)[1].keys() == {"a", "b"}


@given(st.lists(st.tuples(st.booleans(), st.floats(0, 1)), min_size=1, max_size=4), st.booleans(), st.booleans())
def test_a_closed_proposal_always_has_views_to_be_named_from(specs, film, hurry):
    views = [Subject(SubjectType.VIEW, "", 0, [], None, haste=Haste(drop), hand_held=film) for _, drop in specs]
    covered, drops = zip(*specs, strict=True)
    picked = EncoderScheduler(None, hurry).pick_views(views, covered)
    seen = {*picked, *np.flatnonzero(covered)}
    assert len(seen) >= (min(len(views), scheduler.HURRIED) if hurry else len(views))
    assert not max(drops) or max(drops) in [drops[index] for index in picked]
    assert not hurry or len(picked) <= scheduler.HURRIED + 1
