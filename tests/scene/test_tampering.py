import functools
import itertools

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sensor.actors.grid import Regions
from sensor.actors.motion import SceneChange
from sensor.scene.tampering import REAIMED_SECONDS, TamperingStage
from tests.support import tampering as acts
from tests.support.command import json_output, of_type
from tests.support.daemon import Sensor
from tests.support.programs import wait_for
from tests.support.samples import sample_video
from tests.support.video import read_pictures, write_video

STEP = 16 / 30
UNMASKED = Regions({}, []).visible


@functools.cache
def scenes():
    pictures = read_pictures(sample_video("bikes.mp4"))
    return [cv2.resize(pictures[index], (432, 243)) for index in (215, 110, 160)]


class Camera:
    """Feeds a stage, and never says that anything moved, so that the stage must notice by itself."""

    def __init__(self):
        self.stage, self.time, self.visible, self.people = TamperingStage(), 0.0, UNMASKED, []

    def shows(self, act, seconds, scene=0, since=0.0, step=STEP):
        """Returns what is told meanwhile, each with the seconds until then."""
        told = []
        for passed in np.arange(0, seconds, step):
            picture = acts.film(scenes()[scene], act, since + passed, scenes()[1])
            self.time += step
            if news := self.stage.push(self.time, picture, self.visible, SceneChange("usual"), self.people):
                told.append((news.value, passed))
        return told

    def values(self, *arguments, **options):
        return [value for value, _ in self.shows(*arguments, **options)]

    def reconnects(self):
        self.stage.interrupt()
        self.time = 0.0


@pytest.fixture
def camera():
    camera = Camera()
    assert camera.shows(acts.untouched, 13) == []
    return camera


@pytest.mark.parametrize("act", acts.TAMPERING)
def test_an_act_is_told_within_15_seconds_and_cleared_when_it_is_undone(camera, act):
    *doubts, (value, delay) = camera.shows(act, 25)
    assert value in acts.TAMPERING[act] and 10 <= delay <= 15
    assert [value for value, _ in doubts] == ["unknown"] and doubts[0][1] < 6
    assert camera.values(acts.untouched, 4) == ["clear"]


@pytest.mark.parametrize("act", acts.HARMLESS)
def test_what_only_looks_like_tampering_gives_no_event(act):
    camera = Camera()
    assert camera.shows(act, 44, since=-12) + camera.shows(act, 14, since=-14) == []


def test_a_brief_cover_is_unknown_and_then_clear(camera):
    assert camera.values(acts.tape, 6, since=2) + camera.values(acts.untouched, 4) == ["unknown", "clear"]


@pytest.mark.parametrize("act", [acts.tape, acts.noisy_cover, acts.paper, acts.hand])
def test_a_camera_that_starts_covered_says_so_and_does_not_take_the_cover_for_its_view(act):
    camera = Camera()
    (doubt, soon), (verdict, _) = camera.shows(act, 15, since=2)
    assert (doubt, verdict) == ("unknown", "covered") and soon < 2
    assert camera.values(acts.untouched, 15) == ["clear"]


def test_a_new_aim_becomes_the_usual_view_and_a_cover_never_does(camera):
    _, (turned, _), (clear, delay) = camera.shows(acts.turned_away, REAIMED_SECONDS + 30, step=3)
    assert (turned, clear) == ("turned", "clear") and delay > REAIMED_SECONDS
    assert camera.values(acts.cloth, REAIMED_SECONDS + 30, scene=1, step=3) == ["unknown", "covered"]


def test_a_camera_that_was_turned_under_its_cover_is_not_clear(camera):
    assert camera.values(acts.tape, 15) + camera.values(acts.untouched, 15, scene=1) == ["unknown", "covered", "turned"]


def test_a_lens_that_mists_over_slowly_is_blurred_in_the_end(camera):
    def misting(scene, seconds, other):
        return acts.defocus(scene, seconds / 200, other)

    assert camera.values(misting, 330, step=2.1) == ["unknown", "blurred"]


def test_a_stream_that_comes_back_turned_is_turned(camera):
    camera.reconnects()
    assert camera.values(acts.untouched, 15, scene=1) == ["unknown", "turned"]


def test_after_a_break_it_tells_at_once_whether_the_cover_is_still_there(camera):
    camera.shows(acts.tape, 15)
    camera.reconnects()
    assert camera.shows(acts.tape, 15, since=2) == [("covered", 0)]
    camera.reconnects()
    assert camera.shows(acts.untouched, 5) == [("clear", 0)]
    camera.reconnects()
    assert camera.shows(acts.untouched, 5) == []


def test_a_camera_that_moves_between_rests_is_never_turned_but_can_be_covered():
    camera = Camera()
    for scene, seconds in zip(itertools.cycle(range(3)), [1, 1, 1, 1, 15, 15, 15, 15]):
        assert camera.shows(acts.untouched, seconds, scene) == []
    assert camera.values(acts.tape, 15) == ["unknown", "covered"]


def test_a_person_who_hides_all_of_the_view_has_not_turned_the_camera(camera):
    camera.people = [np.array([0.1, 0, 0.9, 1])]
    assert camera.shows(acts.untouched, 30, scene=1) == []


def test_a_view_that_is_lost_with_people_in_it_is_unknown_at_once(camera):
    camera.people = [np.array([0.1, 0.2, 0.3, 0.8])]
    assert camera.shows(acts.untouched, 3) == []
    assert camera.shows(acts.untouched, 3, scene=1) == [("unknown", 0)]


def test_only_the_unmasked_part_counts_and_a_new_mask_is_no_turn(camera):
    def half_covered(scene, seconds, other):
        return np.where(acts.X < 0.5, 0, acts.aimed(scene))

    assert camera.shows(half_covered, 15) + camera.shows(acts.untouched, 5) == []
    camera.visible = Regions({}, [[(0.42, 0), (1, 0), (1, 1), (0.42, 1)]]).visible
    assert camera.shows(acts.untouched, 15) == []
    assert camera.values(half_covered, 15) == ["unknown", "covered"]


def test_a_camera_that_is_all_masked_is_not_covered(camera):
    camera.visible = ~UNMASKED
    assert camera.shows(acts.untouched, 15) == []


@settings(max_examples=12)
@given(st.lists(st.tuples(st.sampled_from([*acts.TAMPERING, *acts.HARMLESS]), st.integers(1, 20)), max_size=4))
def test_whatever_happens_each_event_is_a_change_and_the_usual_view_ends_clear(turns):
    camera = Camera()
    values = ["clear", *camera.values(acts.untouched, 20, step=1)]
    for act, seconds in [*turns, (acts.untouched, 5)]:
        values += camera.values(act, seconds, step=1)
    assert values[-1] == "clear" and all(one != next for one, next in itertools.pairwise(values))


@pytest.fixture
def taped(tmp_path):
    """Black from 3 to 17 s, of 22."""
    seen, hidden = (acts.film(scenes()[0], act, 2) for act in (acts.untouched, acts.tape))
    return write_video(tmp_path / "door.mp4", [seen] * 15 + [hidden] * 70 + [seen] * 25, fps=5)


@pytest.mark.slow
@pytest.mark.usefixtures("store")
def test_analyze_raises_and_clears_the_alert_of_a_covered_camera(taped, tmp_path):
    (config := tmp_path / "sensor.toml").write_text("actions = []\nrules.tampered = { tampered = true }")
    events = json_output("analyze", taped, "--config", config, "--detector", "none")
    doubt, covered, clear = of_type(events, "state")
    assert [each["value"] for each in (doubt, covered, clear)] == ["unknown", "covered", "clear"]
    assert doubt["at"] < 3 + 2.3 and covered["start"] == pytest.approx(3, abs=0.7) and covered["name"] == "view"
    (alert,), (cleared,) = of_type(events, "alert"), of_type(events, "cleared")
    assert alert["at"] < 3 + 15 and cleared["reason"] == "ended"


@pytest.mark.slow
@pytest.mark.usefixtures("store")
def test_health_shows_a_covered_camera_without_any_rule(taped, tmp_path):
    (config := tmp_path / "sensor.toml").write_text(
        f"actions = []\ncameras.door = {{ source = '{taped}', loop = true }}"
    )
    with Sensor(tmp_path / "run", "--config", config, "--detector", "none") as sensor:
        health = wait_for(lambda: "its view" in str(health := sensor.health()) and health, 120, "the problem")
        assert "camera door: its view is covered" in health["problems"] and health["status"] == "degraded"
        assert health["cameras"]["door"]["view"] == "covered"
        assert sensor.expect("state", name="view", value="covered")["start_utc"]
        wait_for(lambda: sensor.health()["cameras"]["door"]["view"] == "clear", 60, "a clear view")
        assert "its view" not in str(sensor.health()["problems"])
