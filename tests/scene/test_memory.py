"""What a camera's pipeline makes of a restart, a break and tampering."""

import cv2
import pytest

from sensor.daemon.scene_files import read_scene, write_scene
from sensor.scene import objects, tampering
from tests.actors.world import Street
from tests.proposals.world import ROOM, room
from tests.scene.test_objects import WITH_PARCEL, changes, parcel, passing
from tests.scene.test_tampering import scenes
from tests.support import tampering as acts

ELSEWHERE = room(7)


class Camera(Street):
    """Stores its memory as the daemon does, and starts from what is stored."""

    def __init__(self, folder):
        super().__init__()
        self._folder, self.breaks = folder, []
        self.pipeline.restore(read_scene(folder, "door"))

    def shows(self, base, until, script=lambda time: []):
        return self.watch(script, until, base=base, flush=False)

    @property
    def views(self):
        return [event["value"] for event in self.of("state")]

    def _take(self, outcome):
        self.breaks += [len(self.views)] * outcome.broke
        if outcome.memory:
            write_scene(self._folder, "door", outcome.memory)
        return super()._take(outcome)


def test_a_camera_that_was_turned_while_the_sensor_was_off_is_turned_until_it_is_turned_back(tmp_path):
    assert Camera(tmp_path).shows(lambda time: ROOM, 11).views == []
    assert Camera(tmp_path).shows(lambda time: ELSEWHERE, 12).views == ["unknown", "turned"]
    assert Camera(tmp_path).shows(lambda time: ELSEWHERE, 3).views == ["turned"]
    assert Camera(tmp_path).shows(lambda time: ROOM, 1).views == ["clear"]


def test_another_source_and_a_damaged_file_begin_anew(tmp_path, caplog):
    Camera(tmp_path).shows(lambda time: ROOM, 11)
    write_scene(tmp_path, "door", read_scene(tmp_path, "door")._replace(source="rtsp://other"))
    assert Camera(tmp_path).shows(lambda time: ELSEWHERE, 4).views == []
    (file,) = tmp_path.glob("scenes/*")
    file.write_bytes(file.read_bytes()[:-9])
    assert read_scene(tmp_path, "door") is None and "learnt anew" in caplog.text
    write_scene(tmp_path, "door", None)
    assert not file.exists()


def test_a_new_aim_breaks_the_stream_before_it_is_clear_and_so_gives_no_all_clear(tmp_path, monkeypatch):
    monkeypatch.setattr(tampering, "REAIMED_SECONDS", 12)
    camera = Camera(tmp_path).shows(lambda time: ROOM if time < 5 else ELSEWHERE, 21)
    assert (camera.views, camera.breaks) == (["unknown", "turned", "clear"], [2])


def test_a_thing_is_still_left_after_a_restart_and_can_be_taken(tmp_path):
    (left,) = Camera(tmp_path).shows(parcel(3), 7, passing(3)).of("object")
    after = Camera(tmp_path).shows(parcel(-1, 5), 9, passing(5))
    assert [(each["change"], each["object"]) for each in after.of("object")] == [
        (change, left["object"]) for change in ("left", "taken")
    ]
    assert changes(Camera(tmp_path).shows(parcel(-1), 2)) == []


@pytest.mark.parametrize(("news_seconds", "starts"), [(100, [pytest.approx(6, abs=2)]), (1, [])])
def test_after_a_break_a_thing_keeps_its_age_and_an_old_one_is_no_news(monkeypatch, news_seconds, starts):
    monkeypatch.setattr(objects, "NEWS_SECONDS", news_seconds)
    street = Street().watch(passing(3), 11, base=parcel(3)).watch(lambda time: [], 14, 12, parcel(3), flush=False)
    assert changes(street)[:2] == ["left", "lost"] and [each["start"] for each in street.of("object")[2:]] == starts


def test_a_blur_takes_nothing_away():
    sharp = cv2.resize(scenes()[0], ROOM.shape[1::-1])
    sharp[124:145, 150:171] = WITH_PARCEL[124:145, 150:171]
    blurred = cv2.GaussianBlur(sharp, (0, 0), 6)
    street = Street().watch(passing(7), 14, base=lambda time: sharp if time < 7 else blurred)
    assert changes(street) == []


def test_a_hand_on_the_lens_does_not_hold_an_episode_open():
    street = Street("none").watch(
        lambda _: [], 20, base=lambda t: acts.film(scenes()[0], acts.hand, t - 4), flush=False
    )
    assert len(street.of("idle")) == 1
