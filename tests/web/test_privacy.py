"""A camera's privacy, as the console sets it."""

from unittest import mock

import numpy as np
import pytest

from sensor.capture.pins import Pins
from sensor.config.camera_form import CameraForm
from sensor.web import camera_trial
from tests.support.assistant import picture_in
from tests.support.privacy import BLURRED, SHARP, detail_kept
from tests.web.stage import SETTINGS

ADDRESS = "rtsp://127.0.0.1:9/hall"


def test_it_is_saved_with_the_camera_and_cannot_loosen_the_settings(stage):
    def saved(**form):
        return stage.web.put("/api/cameras/hall", json=form).json()["privacy"]

    added = stage.web.post("/api/cameras", json={"name": "hall", "address": ADDRESS, "privacy": "no-pictures"})
    assert added.json()["privacy"] == saved(address=f"{ADDRESS}-2") == "no-pictures"
    assert saved(privacy="off") == "off"
    stage.config.write_text(f'{SETTINGS}[cameras.hall]\nprivacy = "blur"')
    assert [saved(privacy=each) for each in ("no-pictures", "off")] == ["no-pictures", "blur"]
    assert stage.web.put("/api/cameras/hall", json={"privacy": "some"}).status_code == 400


@pytest.mark.parametrize(("privacy", "least", "most"), [("off", SHARP, 2), ("blur", -1, BLURRED)])
def test_a_trial_shows_what_the_camera_will(tmp_path, privacy, least, most):
    def tried(privacy):
        with mock.patch.object(camera_trial, "_first_picture", return_value=(picture, (320, 180))):
            return camera_trial.try_camera(CameraForm(address=ADDRESS, privacy=privacy), None, Pins(tmp_path)).jpeg

    picture = np.random.default_rng(0).integers(0, 255, (180, 320, 3), np.uint8)
    assert least < detail_kept(picture_in(tried(privacy)), picture, [(0, 0, 1, 1)])[0] < most
    assert tried("no-pictures") == b""
