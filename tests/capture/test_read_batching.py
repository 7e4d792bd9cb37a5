import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensor.capture.read_batching import ReadBatching


def read(arrivals, frame_bytes=2000, is_stamped=True):
    """For frames at 30 fps in steps of 8: how late each step is read, and the seconds slept."""
    batching, now, late, slept = ReadBatching(), 0.0, [], 0.0
    for index, arrival in enumerate(arrivals):
        now = max(now, arrival)
        batching.note(index / 30, now, is_stamped)
        if index % 8 == 0:
            late.append(now - arrival)
            seconds = batching.seconds((index + 8) / 30, now, index * frame_bytes)
            now, slept = now + seconds, slept + seconds
    return late, slept


@given(st.lists(st.floats(0, 3), min_size=1, max_size=40))
def test_no_step_is_read_later_for_batching_whatever_the_stalls(stalls):
    arrivals = [0.1]
    for index in range(1, 8 * len(stalls)):
        arrivals.append(max(arrivals[-1], index / 30 + 0.1 + stalls[index // 8] * (8 < index < 48)))
    assert max(read(arrivals)[0]) == 0


@pytest.mark.parametrize(("options", "share"), [({}, 0.77), ({"frame_bytes": 20_000}, 0), ({"is_stamped": False}, 0)])
def test_only_a_small_stream_with_stamps_is_left_to_gather(options, share):
    assert read([index / 30 for index in range(800)], **options)[1] / (800 / 30) == pytest.approx(share, abs=0.02)
