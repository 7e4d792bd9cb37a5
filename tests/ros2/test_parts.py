"""The parts of the ROS 2 node that need no rclpy. `make ros2` runs the whole of it."""

import array
import random
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from sensor.core.errors import InputError
from tests.support.programs import free_port
from tests.web.stage import Stage

PACKAGE = Path(__file__).parents[2] / "deploy" / "ros2"
sys.path.append(str(PACKAGE))

from action_sensor_ros import phrases  # noqa: E402
from action_sensor_ros.actors import Actors  # noqa: E402
from action_sensor_ros.api import Api, Refused, Unreachable  # noqa: E402
from action_sensor_ros.diagnosis import ERROR, OK, WARN, Facts  # noqa: E402
from action_sensor_ros.images import KEPT_IMAGES, Sent, SentImages, describe_compressed  # noqa: E402

ONLINE = {"state": "online", "reason": None, "broken_frames": 0, "broken_because": None}
HEALTH = {"ready": True, "problems": [], "cameras": {"robot": ONLINE}}


def test_the_client_is_the_daemons_own():
    assert (PACKAGE / "action_sensor_ros" / "client.py").samefile(PACKAGE.parents[1] / "sensor" / "client.py")


def test_headers_come_back_to_the_nanosecond_and_are_bounded():
    chance, images = random.Random(0), SentImages()
    sent = [Sent(1_800_000_000 + n, chance.randrange(10**9), "eye", 640, 480) for n in range(KEPT_IMAGES + 1)]
    for image in sent:
        images.add(image)
    assert [images.of({"stamp": image.stamp, "frame": "eye"}) for image in sent] == [None, *sent[1:]]


@pytest.mark.parametrize(("kind", "flags"), [("png", []), ("jpeg", []), ("jpeg", [cv2.IMWRITE_JPEG_PROGRESSIVE, 1])])
def test_the_size_of_a_compressed_image(kind, flags):
    data = array.array("B", cv2.imencode(f".{kind}", np.zeros((48, 300, 3), np.uint8), flags)[1].tobytes())
    assert describe_compressed(data) == (kind, 300, 48)
    for broken in data[:20], data[1:], b"":
        with pytest.raises(ValueError, match="not a whole JPEG or PNG"):
            describe_compressed(broken)


def test_actors_have_their_current_actions_and_the_last_to_go_leaves_an_empty_list():
    actors, places = Actors(), [{"actor": id, "kind": "person", "box": [0.25, 0.5, 0.75, 1]} for id in "ab"]
    for name in "walking", "falling down":
        assert actors.follow({"type": "changed", "actor": "a", "actions": [{"name": name, "score": 0.5}]}) is None
    a, b = actors.follow({"type": "tracks", "actors": places})
    assert (a.names, b.names) == ([("person", 1), ("falling down", 0.5)], [("person", 1)])
    assert a.in_pixels(640, 480) == (320, 360, 320, 240)
    assert [actors.follow({"type": "gone", "actor": id}) for id in "abc"] == [None, [], None]


@pytest.mark.parametrize(
    ("facts", "level", "text"),
    [
        ({}, OK, "watching"),
        ({"image_at": 0}, ERROR, "no image on /eye"),
        ({"image_at": 0, "bad_image": "torn", "bad_image_at": 99}, ERROR, "torn"),
        ({"health": "no sensor answers"}, ERROR, "no sensor answers"),
        ({"camera": "head"}, ERROR, "one of: robot"),
        ({"connected": False}, ERROR, "parameter push"),
        ({"silent": True}, ERROR, "parameter events"),
        ({"phrases_refusal": "too long"}, ERROR, "too long"),
        ({"actor_at": 0}, WARN, "tracks.publish"),
        ({"health": HEALTH | {"problems": ["labeler: it is behind"]}}, WARN, "behind"),
    ],
)
def test_the_verdict_names_the_cause(facts, level, text):
    sound = {"camera": "robot", "topic": "/eye", "health": HEALTH, "image_at": 99, "connected": True}
    verdict = Facts(**sound | facts).verdict(100)
    assert verdict[0] == level and text in verdict[1]


def test_phrases_reach_the_real_api_with_its_token_or_fail_with_its_reason(tmp_path):
    with Stage(tmp_path, bound_to="0.0.0.0") as stage:

        def in_use():
            return [phrase.name for phrase in stage.settings.phrases("door")]

        with pytest.raises(Refused, match="set token_file"):
            Api(stage.url).health()
        api = Api(stage.url, str(stage.data_dir / "console.token"))
        own = phrases.Phrases(api, "door", ["waving"])
        own.daemon_is_ready()
        assert in_use() == ["waving"] and "door" in api.health()["cameras"]
        stage.refusal = InputError("the labeler knows no such word")
        with pytest.raises(Refused, match="no such word"):
            own.change(["zzz"])
        stage.refusal = None
        api.set_phrases("door", [])
        assert in_use() == ["walking", "running"]
        own.daemon_is_away()
        own.daemon_is_ready()
        assert in_use() == ["waving"]
    with pytest.raises(Unreachable, match="is it running"):
        Api(f"http://127.0.0.1:{free_port()}").set_phrases("door", ["waving"])
