import pytest

from sensor.config.settings import Settings
from sensor.core.errors import InputError
from tests.proposals.world import Camera, near, settings, walk

LEFT = [[0, 0], [0.3, 0], [0.3, 1], [0, 1]]
RIGHT = [[0.7, 0], [1, 0], [1, 1], [0.7, 1]]
SKY = [[0, 0], [1, 0], [1, 0.2], [0, 0.2]]
EVERYTHING = [[0, 0], [1, 0], [1, 1], [0, 1]]


def crossing(time):
    return walk(time, (2, 0), (12, 1))


def test_without_zones_the_list_is_empty():
    camera = Camera().watch(crossing, 15)
    assert {tuple(event["zones"]) for event in camera.of("started") + camera.of("closed")} == {()}


def test_events_count_only_in_zones_and_name_them():
    camera = Camera(zones={"gate": LEFT, "porch": RIGHT, "sky": SKY}).watch(crossing, 15)
    assert near(camera.spans(), (2, 5.4), (8.6, 12))
    for kind in ("started", "closed"):
        assert {(event["start"] > 6, *event["zones"]) for event in camera.of(kind)} == {(0, "gate"), (1, "porch")}


def test_feet_in_a_zone_on_the_floor_are_enough_and_the_box_is_the_whole_person():
    camera = Camera(zones={"floor": [[0, 0.72], [1, 0.72], [1, 1], [0, 1]]}).watch(crossing, 15)
    assert near(camera.spans(), (2, 12))
    assert camera.interest_at(7).box[1] < 0.35


def test_a_mask_hides_motion_even_in_a_zone():
    assert near(Camera(masks=[LEFT, LEFT]).watch(crossing, 15).spans(), (4.7, 12))
    assert Camera(masks=[EVERYTHING], zones={"gate": LEFT}).watch(crossing, 15).events == []


def test_new_settings_keep_what_was_learnt():
    def stays(time):
        return walk(time, (2, 0), (5, 0.5), (20, 0.5))

    camera = Camera().watch(stays, 8, flush=False)
    camera.stage.configure(settings(zones={"all": EVERYTHING}, sensitivity=0.6), "door")
    camera.watch(stays, 14, since=8, flush=False)
    camera.stage.configure(settings(masks=[EVERYTHING]), "door")
    camera.watch(stays, 18, since=14)
    assert near(camera.spans(), (2, 14))
    assert camera.of("closed")[-1]["zones"] == ["all"]


@pytest.mark.parametrize(
    ("camera", "message"),
    [
        ({"zones": {"a": [[0, 0], [640, 0], [640, 360]]}}, "divide pixels"),
        ({"zones": {"a": [[0, 0], [1, 1]]}}, "3 to 256 points"),
        ({"zones": {"a": [0.1, 0.1, 0.5, 0.5]}}, "list of"),
        ({"zones": {"a": [[0, 0], [0.5, 0.5], [1, 1]]}}, "encloses nothing"),
        ({"zones": {"a\n": LEFT}}, "a name is 1 to 64"),
        ({"masks": LEFT}, "list of"),
        ({"masks": [LEFT] * 33}, "at most 32"),
        ({"sensitivity": 2}, "sensitivity"),
    ],
)
def test_mistakes_are_named(camera, message):
    with pytest.raises(InputError, match=message):
        Settings.checked({"cameras": {"door": camera}}, "test")
