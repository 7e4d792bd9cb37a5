import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensor.naming.history import RECENT_FRAMES, FrameHistory, PastFrame, mean_objects
from tests.actors.world import Street, going
from tests.support.figures import STEP


@given(st.sampled_from([(90, 160), (360, 640), (540, 960)]), st.integers(RECENT_FRAMES, 230), st.floats(0, 1))
def test_the_newest_frames_are_all_there_and_the_memory_is_bounded(shape, steps, start):
    history, picture = FrameHistory(), np.zeros((*shape, 3), np.uint8)
    for index in range(steps):
        history.push(PastFrame(index, picture))
        history.keep_since(min(start * steps, index))
        assert len(history.frames) * picture.nbytes < 22_000_000
    assert [frame.time for frame in history.recent(RECENT_FRAMES)] == list(range(steps - RECENT_FRAMES, steps))


def test_a_long_proposal_is_evenly_seen_and_averages_every_step():
    history, objects = FrameHistory(), np.random.default_rng(0).dirichlet(np.ones(5), 225).astype(np.float32)
    for index, row in enumerate(objects):
        history.push(PastFrame(index * STEP, np.zeros((540, 960, 3), np.uint8), objects=row))
    assert [frame.time for frame in history.spread(0, 60, 4)] == pytest.approx([7.5, 22.5, 37.5, 52.5], abs=6)
    assert mean_objects(history.between(0, 60)) == pytest.approx(objects.mean(axis=0), abs=1e-5)


def test_an_idle_camera_keeps_no_history():
    def visit(time):
        return going(time, (2, -0.1), (6, 1.1))

    street = Street().watch(visit, 5, flush=False)
    assert len(street.pipeline._requests._history.frames) >= RECENT_FRAMES
    street.watch(visit, 20, since=5, flush=False)
    assert [
        frame.picture is street.pipeline._previous.picture for frame in street.pipeline._requests._history.frames
    ] == [True]
