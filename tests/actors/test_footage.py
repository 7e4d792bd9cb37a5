"""The tracker with the real detector on real cameras."""

import json
from collections import Counter

import numpy as np
import pytest

from sensor.actors import boxes
from sensor.actors.detector import open_detector
from sensor.actors.stage import ActorStage
from sensor.capture.recording import Recording
from sensor.config.settings import Settings
from sensor.core.steps import StepFormat
from tests.support.command import json_output, of_type

pytestmark = pytest.mark.slow


def test_every_person_appears_with_a_look_only_every_ten_seconds(store, data):
    video = json.loads((data / "cameras" / "truth.json").read_text())["database"]["crossing"]
    rows = np.loadtxt(data / "cameras" / video["tracks"], delimiter=",")
    settings, shown, looked_at = Settings(models_dir=store.folder), Counter(), -99
    stage, detector = ActorStage(settings, ""), open_detector(settings)
    with Recording(data / "cameras" / video["file"]) as recording:
        for step in recording.steps(StepFormat()):
            if (request := stage.notice(step.time, step.picture)) and step.time - looked_at >= 10:
                stage.see(request, detector.detect([stage.look_at(request)])[0])
                looked_at = step.time
            stage.conclude()
            now = rows[rows[:, 0] == int(step.time * video["fps"]) + 1]
            true = np.hstack([now[:, 2:4], now[:, 2:4] + now[:, 4:6]]) / (768, 576, 768, 576)
            for actor in stage.tracker.actors:
                if actor.seen_at == step.time and (overlaps := boxes.overlap(true, actor.box)).max(initial=0) > 0.3:
                    shown[now[overlaps.argmax(), 1]] += 1
    assert {person for person, steps in shown.items() if steps > 1} == set(rows[:, 1])


def test_cars_in_the_next_lane_never_enter_a_zone(store, data, tmp_path):
    (video,) = json.loads((data / "traffic" / "truth.json").read_text())["database"].values()
    x0, y0, x1, y1 = video["zone"]
    (config := tmp_path / "sensor.toml").write_text(
        f"cameras.road.zones.lane = {[[x0, y0], [x1, y0], [x1, y1], [x0, y1]]}"
    )
    events = json_output("analyze", data / "traffic" / video["file"], "--camera", "road", "--config", config)
    bursts, closed = [each["segment"] for each in video["annotations"]], of_type(events, "closed")
    assert len(closed) >= len(bursts)
    assert all(any(start < (each["start"] + each["end"]) / 2 < end for start, end in bursts) for each in closed)
