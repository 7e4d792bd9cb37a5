"""The detector's scheduler: its choice among seeded requests, and its budget for busy cameras on a simulated clock."""

import math
import random

import pytest

from sensor.actors.scheduler import HEAD_START_SECONDS, DetectorScheduler, LookRequest
from sensor.actors.windows import WHOLE
from sensor.capture.ring import MAX_BEHIND

STEP, DUE_SECONDS, SECONDS = 8 / 30, 0.5, 60
REASONS = "falling", "new", "known", "search"


def turns(seed):
    """Yields a scheduler that has a history, with requests that are often equally overdue, and a budget."""
    chance, scheduler = random.Random(seed), DetectorScheduler()
    for now in range(100):
        cameras = chance.sample("abcdefghij", chance.randint(0, 10))
        waits = 0.0, 0.5, 1.5, math.inf, chance.uniform(-0.5, 5)
        requests = [LookRequest(camera, chance.choice(REASONS), chance.choice(waits), WHOLE) for camera in cameras]
        budget = chance.randint(0, 6)
        yield scheduler, requests, budget
        scheduler.spent(scheduler.pick(requests, budget), budget, 0.1, now)


@pytest.mark.parametrize("seed", range(5))
def test_the_budget_is_used_and_never_passed(seed):
    for scheduler, requests, budget in turns(seed):
        granted = scheduler.pick(requests, budget)
        assert len(set(granted)) == len(granted) == min(budget, len(requests)) and set(granted) <= set(requests)


@pytest.mark.parametrize("seed", range(5))
def test_without_a_budget_every_request_is_granted(seed):
    for scheduler, requests, _ in turns(seed):
        assert sorted(scheduler.pick(requests, None)) == sorted(requests)


@pytest.mark.parametrize("seed", range(5))
def test_the_order_of_the_cameras_does_not_matter(seed):
    chance = random.Random(seed)
    for scheduler, requests, budget in turns(seed):
        assert scheduler.pick(chance.sample(requests, len(requests)), budget) == scheduler.pick(requests, budget)


@pytest.mark.parametrize("seed", range(20))
def test_nobody_starves_though_the_others_always_show_something_new(seed):
    chance, scheduler = random.Random(seed), DetectorScheduler()
    reasons = {f"busy {number}": "new" for number in range(chance.randint(1, 20))} | {
        "calm": "known",
        "lying": "search",
    }
    looked_at = dict.fromkeys(reasons, 0)
    for turn in range(1, 300):
        requests = [LookRequest(camera, reasons[camera], (turn - at) * STEP, WHOLE) for camera, at in looked_at.items()]
        granted = scheduler.pick(requests, budget := chance.randint(1, 3))
        scheduler.spent(granted, budget, 0.1, turn * STEP)
        looked_at |= {request.camera: turn for request in granted}
        assert turn - min(looked_at.values()) <= len(reasons) + HEAD_START_SECONDS["new"] / STEP


def test_a_fall_and_then_something_new_come_before_what_has_waited_a_little_longer():
    requests = [
        LookRequest("a", "known", 0.9, WHOLE),
        LookRequest("b", "new", 0, WHOLE),
        LookRequest("c", "search", 1.1, WHOLE),
        LookRequest("d", "falling", -0.25, WHOLE),
    ]
    assert [request.camera for request in DetectorScheduler().pick(requests, 3)] == ["d", "c", "b"]


def test_cameras_that_are_always_equally_overdue_take_turns():
    scheduler, served = DetectorScheduler(), ""
    for turn in range(9):
        granted = scheduler.pick([LookRequest(camera, "known", 0, WHOLE) for camera in "abc"], 1)
        scheduler.spent(granted, 1, 0.1, turn * STEP)
        served += granted[0].camera
    assert served == "abc" * 3


def test_while_steps_are_skipped_a_turn_gets_one_look():
    scheduler = DetectorScheduler()
    scheduler.spent([LookRequest("a", "known", 0, WHOLE)], 1, 0.01, 0)
    assert scheduler.budget(0, 1) > 50 and scheduler.budget(0, 1, skipping=True) == 1


def play(cameras, look_seconds, step_seconds):
    """Returns each camera's looks, the longest lag, and at which turns the looks counted as scarce."""
    scheduler, now, worst, scarce = DetectorScheduler(), 0.0, 0.0, []
    next_step = {str(number): STEP * number / cameras for number in range(cameras)}
    looks = {camera: [-DUE_SECONDS] for camera in next_step}
    while now < SECONDS:
        now = max(now, min(next_step.values()))
        batch = {camera: at for camera, at in next_step.items() if at <= now}
        lag = now - min(batch.values())
        requests = [
            LookRequest(camera, "known", at - looks[camera][-1] - DUE_SECONDS, WHOLE) for camera, at in batch.items()
        ]
        budget = scheduler.budget(lag, now)
        granted = scheduler.pick((request for request in requests if request.overdue >= 0), budget)
        now += len(granted) * look_seconds + len(batch) * step_seconds
        scheduler.spent(granted, budget, len(granted) * look_seconds, now)
        served = [request.camera for request in granted]
        for camera in batch:
            looks[camera] += [batch[camera]] * (camera in served)
            next_step[camera] += STEP
        worst = max(worst, lag)
        scarce.append(scheduler.is_scarce(now))
    return [len(times) - 1 for times in looks.values()], worst, scarce


@pytest.mark.parametrize(("cameras", "look_seconds"), [(1, 0.1), (3, 0.1), (32, 0.002)])
def test_with_time_to_spare_every_request_is_granted(cameras, look_seconds):
    counts, _, scarce = play(cameras, look_seconds, 0.003)
    assert min(counts) >= 0.97 * SECONDS / (2 * STEP) and not any(scarce)


@pytest.mark.parametrize(
    ("cameras", "look_seconds", "reported"), [(6, 0.1, False), (2, 0.4, False), (20, 0.1, True), (2, 1.5, True)]
)
def test_under_load_looks_thin_out_evenly_and_no_step_is_skipped(cameras, look_seconds, reported):
    counts, lag, scarce = play(cameras, look_seconds, 0.006)
    spare = SECONDS * (1 - cameras * 0.006 / STEP)
    assert lag < MAX_BEHIND * STEP / 2 and min(counts) >= 0.8 * max(counts)
    assert sum(counts) * look_seconds > 0.7 * spare
    assert any(scarce) == reported


def test_however_late_the_steps_are_the_detector_still_looks():
    counts, _, _ = play(8, 0.1, 0.04)
    assert min(counts) > 5
