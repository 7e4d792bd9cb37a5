import cv2
import numpy as np
import pytest

from sensor.inference.cards import Input
from sensor.inference.pixels import to_tensor
from tests.support.video import read_pictures


@pytest.mark.parametrize("shape", [(320, 240), (640, 360), (360, 640), (960, 540), (1920, 1080)])
def test_shrinking_is_as_good_as_averaging_over_areas(shape, bikes):
    picture = cv2.resize(read_pictures(bikes)[120], shape)
    expected = cv2.resize(picture, (224, 224), interpolation=cv2.INTER_AREA).transpose(2, 0, 1)
    assert np.abs(to_tensor([picture], Input())[0] - expected).mean() < 1


@pytest.mark.parametrize("width", [640, 960, 1920])
def test_fine_stripes_do_not_alias(width):
    picture = np.zeros((360, width, 3), np.uint8)
    picture[:, ::2] = 255
    assert to_tensor([picture], Input()).std() < 55  # one linear pass leaves over 70
