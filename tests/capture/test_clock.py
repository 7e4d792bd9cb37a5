import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensor.capture.clock import MAX_DRIFT, LiveClock, recorded_times

STEADY = [index / 10 for index in range(40)]
FAULTS = {
    "no first stamp": [None, *STEADY[1:]],
    "reset": [50 + time for time in STEADY[:20]] + STEADY[:20],
    "wrap": [(2**32 / 90_000 - 2 + time) % (2**32 / 90_000) for time in STEADY],
    "step back": STEADY[:20] + [time - 1.5 for time in STEADY[20:]],
    "one frame hours ahead": [*STEADY[:20], 9000.0, *STEADY[21:]],
    "one frame hours behind": [*STEADY[:20], -9000.0, *STEADY[21:]],
    "first frame hours behind": [-9000.0, *STEADY[1:]],
}


@pytest.mark.parametrize("fault", FAULTS)
def test_live_time_stays_true(fault):
    clock = LiveClock()
    assert [clock.time_of(*pair) for pair in zip(FAULTS[fault], STEADY, strict=True)] == pytest.approx(STEADY)


@pytest.mark.parametrize("fault", FAULTS)
def test_recorded_time_stays_true(fault):
    for time, true_time in recorded_times(zip(FAULTS[fault], STEADY, strict=True)):
        assert time == pytest.approx(true_time, abs=0.15)
    assert true_time == STEADY[-1]


def test_a_real_pause_in_a_recording_is_kept():
    stamps = STEADY + [600 + time for time in STEADY]
    assert [time for time, _ in recorded_times((7 + stamp, None) for stamp in stamps)] == pytest.approx(stamps)


def test_jitter_on_the_network_does_not_reach_the_times():
    clock = LiveClock()
    assert [clock.time_of(time, 0 if time == 0 else time // 1 + 1) for time in STEADY] == pytest.approx(STEADY)


def test_stamps_of_a_camera_that_claims_180000_fps_give_way_to_the_wall_clock():
    clock = LiveClock()
    assert [clock.time_of(index / 180_000, now) for index, now in enumerate(STEADY)] == pytest.approx(STEADY)


@given(st.lists(st.tuples(st.none() | st.floats(-1e5, 1e5) | st.floats(0, 9), st.floats(0, 2))))
def test_any_stamps_give_monotonic_time_near_the_wall_clock(frames):
    clock, now, last = LiveClock(), 0.0, 0.0
    for stamp, wait in frames:
        now += wait
        time = clock.time_of(stamp, now)
        assert time >= last and abs(time - now) <= MAX_DRIFT + 1e-9
        last = time
    times = [time for time, _ in recorded_times(frames)]
    assert times == sorted(times)


def live_times(stamps, arrivals):
    clock = LiveClock()
    return np.array([clock.time_of(*pair) for pair in zip(stamps, arrivals, strict=True)])


@pytest.mark.parametrize(("real", "claimed"), [(10, 15), (15, 10), (5, 30), (25, 30), (30, 25), (24, 25), (2, 25)])
def test_frames_stamped_at_another_rate_than_they_come_run_in_real_time(real, claimed):
    true = np.arange(60 * real) / real
    times = live_times(true * real / claimed, true + np.random.default_rng(0).uniform(0, 0.02, len(true)))
    assert np.abs(times - true)[11 * real :].max() < 0.35
    assert (times[23 * real] - times[11 * real]) == pytest.approx(12, abs=0.2)


def test_time_is_true_again_soon_after_the_stamps_are():
    true = np.cumsum([0, *[1 / 15] * 150, *[1 / 10] * 200, *[1 / 15] * 300])
    error = live_times(np.arange(len(true)) / 15, true) - true
    assert np.abs(error).max() < 1.5 and np.abs(error[250:350]).max() < 0.1 and np.abs(error[-150:]).max() < 0.1


@pytest.mark.parametrize("seed", range(5))
def test_stalls_and_bursts_do_not_bend_true_stamps(seed):
    random, true = np.random.default_rng(seed), np.arange(3000) / 25
    delays = random.exponential(0.05, 3000) + (random.random(3000) < 0.004) * random.uniform(0, 2.5, 3000)
    arrivals = np.maximum.accumulate(true + delays * (true > 0))
    assert np.abs(live_times(true, arrivals) - true).max() < 0.1
