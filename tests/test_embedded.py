import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from sensor.embedded import Watcher, _frame_of
from tests.support.command import json_output
from tests.support.daemon import broken_promises
from tests.support.video import read_pictures

pytestmark = pytest.mark.usefixtures("store")


def test_pushed_frames_give_the_events_of_analyze(bikes):
    def essence(events):
        return [[event.get(key) for key in ("seq", "type", "start", "end", "at", "action")] for event in events]

    watcher, pictures, events = Watcher(actions=["riding a bicycle"]), read_pictures(bikes), []
    buffer = np.empty_like(pictures[0])
    for index, picture in enumerate(pictures):
        buffer[:] = picture
        events += watcher.push(buffer, 1.8e9 + index / 25)
    events += watcher.flush()
    assert essence(events) == essence(json_output("analyze", bikes, "--actions", "riding a bicycle"))

    timed = [event for event in events if "start" in event]
    assert {"appeared", "gone"} <= {event["type"] for event in timed}
    for event in timed:
        assert event["start_utc"] - 1.8e9 == pytest.approx(event["start"], abs=0.002)
        assert event["end_utc"] is None or event["end_utc"] - 1.8e9 == pytest.approx(event["end"], abs=0.002)

    later = [event for index, picture in enumerate(pictures[:75]) for event in watcher.push(picture, index / 25)]
    later += watcher.flush()
    assert later[0]["start"] >= 10 and broken_promises(later) == []
    assert later[0]["start_utc"] == pytest.approx(time.time(), abs=300)
    with pytest.raises(ValueError, match="uint8"):
        watcher.push(buffer / 255, 0)


@pytest.mark.parametrize(
    ("shape", "dtype"), [((7, 22, 3), "u1"), ((7, 22, 1), "u1"), ((7, 22), "<u2"), ((7, 22), ">u2")]
)
def test_a_picture_of_any_layout_is_copied_whole(shape, dtype):
    picture = np.random.default_rng(0).integers(0, np.iinfo(dtype).max, shape).astype(dtype)[::-1, ::2]
    frame, original = _frame_of(picture, bgr=False), picture.squeeze().copy()
    picture[:] = 0
    assert np.array_equal(frame.to_ndarray(), original)


def test_the_example(street):
    example = Path(__file__).parents[1] / "examples" / "in_process.py"
    assert "riding a bicycle" in subprocess.check_output([sys.executable, example, street], text=True)
