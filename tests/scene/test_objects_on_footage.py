"""A bag that is left on a sofa and taken again, through `analyze` and through the daemon."""

import cv2
import numpy as np
import pytest

from tests.support.command import json_output, of_type
from tests.support.daemon import Sensor, broken_promises
from tests.support.things import BAG, FPS, sofa_scenes
from tests.support.video import write_video

pytestmark = [pytest.mark.usefixtures("store"), pytest.mark.slow]

RULES = """
cameras.cam.zones.sofa = [[0.25, 0.4], [0.6, 0.4], [0.6, 0.75], [0.25, 0.75]]
cameras.cam.zones.door = [[0.6, 0], [0.8, 0], [0.8, 0.3], [0.6, 0.3]]
rules.left = {object = "left", zones = ["sofa"]}
rules.taken.object = "taken"
rules.at-the-door = {object = "left", zones = ["door"]}
"""


def shown(jpeg):
    """Returns whether the pale bag lies on the sofa before and after, and whether a third tile shows someone."""
    picture = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)
    views, tiles = picture[:-320], picture[-320:]
    places = (view[round(BAG[1] * len(view)) :, round(BAG[0] * 640) :][:20, :20] for view in np.hsplit(views, 2))
    return *(place[..., 2].mean() > 130 for place in places), tiles[:, 980:1100].mean() > 30


def test_analyze_stores_before_and_after_and_who_was_there(data, tmp_path):
    visit, with_bag, without = sofa_scenes(data)
    video = write_video(tmp_path / "sofa.mp4", visit + 5 * with_bag + visit[::-1] + without, FPS, crf="28")
    (config := tmp_path / "sensor.toml").write_text(RULES)
    events = json_output("analyze", video, "--camera", "cam", "--config", config, "--data-dir", tmp_path / "data")
    left, taken = alerts = of_type(events, "alert")
    assert broken_promises(events) == [] and [alert["rule"] for alert in alerts] == ["left", "taken"]
    assert left["object"] == taken["object"] and left["actors"] != taken["actors"]
    assert len(of_type(events, "idle")) == 2
    files = (tmp_path / "data" / "media" / alert["alert"] / f"{alert['alert']}.jpg" for alert in alerts)
    assert [shown(file.read_bytes()) for file in files] == [(False, True, True), (True, False, True)]


def test_the_daemon_has_the_picture_when_it_tells_of_the_alert(data, tmp_path):
    video = write_video(tmp_path / "sofa.mp4", sofa_scenes(data)[0][::-1] + 2 * sofa_scenes(data)[2], FPS)
    (config := tmp_path / "sensor.toml").write_text(f'cameras.cam.source = "{video}"\n{RULES}')
    with Sensor(tmp_path, "--config", config) as sensor:
        alert = sensor.expect("alert", rule="taken")
        assert shown(sensor.get(f"/api/alerts/{alert['alert']}/picture").content) == (True, False, True)
