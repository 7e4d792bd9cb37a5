import os
import subprocess
import sys

import numpy as np
import pytest

from sensor.capture.ring import KEPT_READ, MAX_BEHIND, SLOTS, USUAL_PLACES, Ring
from sensor.core.steps import Step, StepFormat


def step(number, shape=(36, 64, 3)):
    return Step(number, number + 1, np.full(shape, number % 256, np.uint8))


@pytest.fixture
def ring():
    ring = Ring.create(StepFormat())
    yield ring
    ring.close()


def test_wrap_around_with_changing_sizes_and_breaks(ring):
    for number in range(3 * SLOTS):
        ring.write(written := step(number, (10 + number, 20, 3)))
        ring.write(None)
        read = ring.read().step
        assert (read.start, read.end) == (number, number + 1) and np.array_equal(read.picture, written.picture)
        assert ring.read().step is None and ring.behind == 0


def test_a_lapped_reader_gets_nothing_stale_and_can_skip(ring):
    for number in range(SLOTS + 5):
        ring.write(step(number))
    assert ring.read() is None
    assert ring.skip_to_newest() == SLOTS + 3
    assert ring.read().step.start == SLOTS + 4


def test_a_restarted_writer_carries_on_the_count_and_the_clock(ring):
    ring.write(step(0))
    before = ring.stream_time(starting=True)
    successor = Ring(os.dup(ring.descriptor), StepFormat())
    assert successor.last_end == 1 and successor.stream_time(starting=True) > before
    successor.write(step(1))
    assert [ring.read().step.start, ring.read().step.start] == [0, 1]


def test_clips_travel_too():
    ring, clip = Ring.create(StepFormat(clip_size=4)), np.arange(8 * 48).reshape(8, 4, 4, 3).astype(np.uint8)
    ring.write(Step(0, 1, step(0).picture, clip))
    assert np.array_equal(ring.read().step.clip, clip)


def test_it_takes_nothing_from_dev_shm(ring):
    assert "/dev/shm" not in os.path.realpath(f"/dev/fd/{ring.descriptor}")


def test_a_racing_writer_never_tears_a_picture(ring):
    writer = f"""
import numpy as np
from sensor.capture.ring import *
ring = Ring({ring.descriptor}, StepFormat())
for number in range(5000):
    ring.write(Step(number, number + 1, np.full((360, 640, 3), number % 256, np.uint8)))
"""
    whole = 0
    with subprocess.Popen([sys.executable, "-c", writer], pass_fds=[ring.descriptor]) as process:
        while process.poll() is None or ring.behind:
            if ring.behind and (entry := ring.read()):
                assert entry.step.picture.min() == entry.step.picture.max() == entry.step.start % 256
                whole += 1
    assert whole >= SLOTS


def test_no_backlog_loses_a_picture_and_its_memory_is_given_back(ring):
    shape, random, written, read = (360, 640, 3), np.random.default_rng(0), 0, 0
    for backlog in [*random.integers(1, MAX_BEHIND, 20), MAX_BEHIND, *[1] * SLOTS]:
        while ring.behind < backlog:
            ring.write(step(written, shape))
            written += 1
        for _ in range(random.integers(1, ring.behind + 1) if backlog > 1 else ring.behind):
            assert np.array_equal(ring.read().step.picture, step(read, shape).picture)
            read += 1
        for number in range(max(0, read - KEPT_READ, written - SLOTS), written):
            assert ring.picture_at(number + 1)[-1, -1, -1] == number % 256
    assert os.fstat(ring.descriptor).st_blocks * 512 < (USUAL_PLACES + 1) * np.prod(shape)
