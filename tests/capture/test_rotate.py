"""A camera that is on its side or upside down, with `rotate`."""

import tempfile
import threading
import time

import av
import numpy as np
import pytest

from sensor.analysis.event_file import write_event
from sensor.analysis.inputs import InputFile
from sensor.analysis.plan import Plan
from sensor.analysis.videos import write_videos
from sensor.capture.recording import Recording
from sensor.client import Pusher
from sensor.config.camera_form import CameraForm
from sensor.config.loading import load_settings
from sensor.config.settings import Settings
from sensor.core.errors import InputError
from sensor.core.events import Idle
from sensor.core.steps import StepFormat
from sensor.naming.jobs import Named
from sensor.storage.media import MediaFolder
from tests.capture.test_recording import ffmpeg
from tests.support.capture import EPISODE, Capture
from tests.support.programs import free_port, wait_for
from tests.support.video import read_pictures, write_video

UPRIGHT = np.zeros((96, 160, 3), np.uint8)
UPRIGHT[:48, :80] = 255  # no turn or mirror leaves it the same


def as_mounted(rotate):
    return np.ascontiguousarray(np.rot90(UPRIGHT, rotate // 90))


def is_upright(picture):
    return picture.shape == UPRIGHT.shape and np.abs(picture.astype(int) - UPRIGHT).mean() < 4


def plays_upright(path):
    with av.open(str(path)) as file:
        return not next(file.decode(video=0)).rotation and all(map(is_upright, read_pictures(path)))


@pytest.mark.parametrize("rotate", [0, 90, 180, 270])
def test_it_turns_what_a_player_shows(rotate, tmp_path):
    plain = write_video(tmp_path / "plain.mp4", [as_mounted(rotate)] * 8)
    stored = write_video(tmp_path / "stored.mp4", [as_mounted(rotate - 90)] * 8)
    tagged = ffmpeg("-i", stored, "-c", "copy", "-metadata:s:v", "rotate=90", tmp_path / "tagged.mp4")
    for path in (plain, tagged):
        with Recording(path, rotate=rotate) as recording:
            assert is_upright(next(recording.steps(StepFormat())).picture)


def test_both_streams_of_a_camera_give_upright_pictures_and_clips(rtsp, tmp_path):
    video = write_video(tmp_path / "side.mp4", [as_mounted(90)] * 40, 10, g="5")
    with Capture(tmp_path, source=rtsp.publish_both(video, video), record_source=rtsp.url("main"), rotate=90) as camera:
        camera.begin(0)
        wait_for(lambda: camera.player._main.buffer.since(0) and not camera.clip_problem)
        camera.begin(camera.ring.last_end + 3.5, "b" * 16)
        wait_for(lambda: camera.media.clips("b" * 16))
    parts = camera.media.clips(EPISODE) + camera.media.clips("b" * 16)
    assert all(is_upright(step.picture) for step in camera.steps) and all(plays_upright(part.path) for part in parts)


def test_pushed_frames_are_turned(tmp_path):
    with Capture(tmp_path, source=f"push://:{(port := free_port())}", rotate=270) as camera:
        camera.begin(0)
        with Pusher(f"tcp://127.0.0.1:{port}") as pusher:
            for number in range(12):
                pusher.push(as_mounted(270), "rgb8", number / 10)
                if number == 9:  # it notices the stop at its next frame
                    camera.stopping.set()
                time.sleep(0.1)
    (part,) = camera.media.clips(EPISODE)
    assert is_upright(camera.steps[0].picture) and plays_upright(part.path)


def test_the_clips_and_the_drawn_copy_of_a_recording_are_upright(tmp_path):
    path, media = write_video(tmp_path / "cam.mp4", [as_mounted(90)] * 8), MediaFolder(tmp_path)
    plan = Plan(Settings(cameras={"cam": {"rotate": 90}}), clips=tmp_path, drawn=tmp_path)
    idle = Idle(camera="cam", source="cam.mp4", at=1, episode=EPISODE, start=0, end=1, start_utc=None, end_utc=None)
    with tempfile.TemporaryFile() as events:
        write_event(events, Named(idle))
        recording = InputFile(path, "cam.mp4", "cam", "cam", "cam")
        files = write_videos(recording, plan, events, media, lambda *_: None, threading.Event())
    files += [part.path for part in media.clips(EPISODE)]
    assert len(files) == 3 and all(map(plays_upright, files))


def test_the_form_keeps_it_at_a_new_address_and_may_take_it_back():
    stored = CameraForm(address="rtsp://127.0.0.1:9/a", rotate=180).filled(None)
    assert CameraForm(address="rtsp://127.0.0.1:9/b").filled(stored).over().rotate == 180
    assert CameraForm(rotate=0).filled(stored).over().rotate == 0


def test_only_quarter_turns_are_taken():
    assert load_settings(environment={"ACTION_SENSOR_CAMERAS__DOOR__ROTATE": "90"}).camera("door").rotate == 90
    with pytest.raises(InputError, match="0, 90, 180 or 270"):
        load_settings(flags={"cameras": {"door": {"rotate": 45}}}, environment={})
