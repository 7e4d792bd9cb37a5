"""Someone in fine stripes passes a camera. No picture that the daemon or `analyze` gives out may show the stripes."""

import os
import signal

import cv2
import httpx
import numpy as np
import pytest

from tests.support.assistant import AssistantServer, picture_in
from tests.support.command import json_output, of_type
from tests.support.daemon import Sensor
from tests.support.detectors import write_detector
from tests.support.privacy import BLURRED, SHARP, detail_kept
from tests.support.programs import wait_for
from tests.support.video import read_pictures, write_video

FPS, TOP = 10, (0, 0, 1, 0.2)  # nobody passes there
WALL = cv2.resize(np.random.default_rng(0).integers(90, 170, (45, 80), np.uint8), (320, 180))[..., None].repeat(3, 2)
SETTINGS = """actions = []
detector = "{detector}"
rules.someone = {{ kinds = ["person"], ask = "Who is it?", cameras = ["blur", "none"] }}
cameras.blur.privacy = "blur"
cameras.none.privacy = "no-pictures"
"""


def frame(time):
    picture = WALL.copy()
    if 6 <= time < 8:
        person = picture[70:170, round(20 + 100 * (time - 6)) :][:, :40]
        person[:] = np.where(np.arange(100) // 3 % 2, 255, 150)[:, None, None] * (1, 0, 0)
    return picture


def shows_stripes(picture):
    """Whether red that is darker and brighter by turns runs down the picture. A drawn box has too little of that."""
    red = np.where(picture[..., 1] < 25, picture[..., 0], np.nan)
    return np.count_nonzero(abs(red[3:] - red[:-3]) > 40) > 500


@pytest.fixture(scope="module")
def visit(store, tmp_path_factory):
    folder = tmp_path_factory.mktemp("visit")
    video = write_video(folder / "visit.mp4", [frame(index / FPS) for index in range(9 * FPS)], FPS)
    assert shows_stripes(read_pictures(video)[7 * FPS])
    return video, write_detector(folder, "yolo rows", {"person": 0.95, "car": 0.01})


def pictures_in(*folders):
    files = [path for folder in folders for path in folder.rglob("*")]
    jpegs = [picture_in(path.read_bytes()) for path in files if path.suffix == ".jpg"]
    return jpegs, [picture for path in files if path.suffix == ".mp4" for picture in read_pictures(path)]


def folders_of(events, camera, data_dir):
    own = (event for event in events if event["camera"] == camera)
    return {data_dir / "media" / event[key] for event in own for key in ("episode", "actor", "alert") if key in event}


@pytest.mark.slow
def test_the_daemon(visit, tmp_path):
    (video, detector), config, live = visit, tmp_path / "sensor.toml", []
    sources = (f"{name}={video}" for name in ("plain", "blur", "none"))
    with AssistantServer() as assistant:
        config.write_text(SETTINGS.format(detector=detector) + assistant.toml())
        with (
            Sensor(tmp_path, *sources, "--loop", "--config", config) as sensor,
            httpx.Client(base_url=f"{sensor.http}/api/cameras", trust_env=False, timeout=60) as web,
        ):

            def watch(camera):
                answer = web.get(f"{camera}/picture")
                live.extend([picture_in(answer.content)] if answer.is_success else [])
                return answer.is_success

            for camera in "plain", "blur", "none":
                sensor.expect("status", camera=camera, state="online")
            wait_for(
                lambda: (
                    watch("blur")
                    and {"plain", "blur", "none"} <= {e["camera"] for e in sensor.events if e["type"] == "gone"}
                )
            )
            assert detail_kept(live[0], WALL, [TOP])[0] < BLURRED < SHARP < detail_kept(live[-1], WALL, [TOP])[0]
            assert not watch("none")
            config.write_text(config.read_text() + 'cameras.plain.privacy = "blur"')
            os.kill(sensor.process.pid, signal.SIGHUP)
            wait_for(lambda: "reloaded the settings" in sensor.log and watch("plain"))
            assert detail_kept(live[-1], WALL, [TOP])[0] < BLURRED
            assert sensor.stop() == 0
    stored = {
        name: pictures_in(*folders_of(sensor.events, name, sensor.data_dir)) for name in ("plain", "blur", "none")
    }
    assert all(any(map(shows_stripes, pictures)) for pictures in stored["plain"]) and stored["none"] == ([], [])
    (jpegs, clips), asked = stored["blur"], [each for request in assistant.requests for each in request.pictures]
    assert len(jpegs) >= 3 and asked and any(each[..., 1].min() < 60 for each in clips)
    assert not any(map(shows_stripes, [*jpegs, *clips, *asked, *live]))
    assert detail_kept(clips[-1], WALL, [TOP])[0] > SHARP
    answers = {each["camera"]: each["answer"] for each in of_type(sensor.events, "alert")}
    assert answers == {"blur": "yes", "none": "unchecked"}


@pytest.mark.slow
def test_analyze(visit, tmp_path):
    (video, detector), config, out = visit, tmp_path / "sensor.toml", tmp_path / "out"
    for name in "blur", "none":
        (tmp_path / f"{name}.mp4").write_bytes(video.read_bytes())
    with AssistantServer() as assistant:
        config.write_text(SETTINGS.format(detector=detector) + assistant.toml())
        outputs = "--clips", out / "clips", "--draw", out / "drawn", "--data-dir", out / "data"
        events = json_output("analyze", tmp_path / "blur.mp4", tmp_path / "none.mp4", "--config", config, *outputs)
    assert {path.name.partition(".")[0] for path in out.glob("*/*.mp4")} == {"blur"}
    assert pictures_in(*folders_of(events, "none", out / "data")) == ([], [])
    (jpegs, clips), asked = pictures_in(out), [each for request in assistant.requests for each in request.pictures]
    assert len(jpegs) >= 3 and asked and list(out.glob("data/media/*/*.mp4")) and len(clips) > 9 * FPS
    assert not any(map(shows_stripes, [*jpegs, *clips, *asked]))
    assert min(detail_kept(each, WALL, [TOP])[0] for each in pictures_in(out / "clips")[1]) > SHARP
