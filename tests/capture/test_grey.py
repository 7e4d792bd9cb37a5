"""Grey of more than 8 bits, as thermal and industrial cameras give it."""

import av
import msgpack
import numpy as np
import pytest
from av import VideoFrame

from sensor.capture.bag import Bag
from sensor.capture.grey import GreyScaler
from sensor.capture.recording import Recording
from sensor.embedded import Watcher
from tests.capture.test_pushed import opened, plain_pusher
from tests.support.bags import EPOCH, compressed, image, write_bag
from tests.support.figures import texture
from tests.support.video import read_pictures

SCENE = np.linspace(0, 255, 96 * 128).reshape(96, 128).astype(np.uint8)
CAMERAS = {
    "thermal": lambda grey: (29_250 + grey * (1500 / 255)).astype(np.uint16),
    "10 bits": lambda grey: grey.astype(np.uint16) * 4,
    "16 bits": lambda grey: grey.astype(np.uint16) * 256,
}


def shown(frame):
    return frame.to_ndarray(format="rgb24")[..., 0].astype(int)


def play(pictures, fps=10):
    scaler, frames = GreyScaler(), (VideoFrame.from_ndarray(np.uint16(each), "gray16le") for each in pictures)
    return [shown(scaler.scaled(frame, number / fps)) for number, frame in enumerate(frames)]


def from_a_file(pixels, folder, form="gray16le", codec="ffv1"):
    with av.open(str(folder / "grey.nut"), "w") as container:
        stream = container.add_stream(codec, rate=10, width=128, height=96, pix_fmt=form)
        container.mux([*stream.encode(VideoFrame.from_ndarray(pixels, "gray16le")), *stream.encode()])
    with Recording(folder / "grey.nut") as recording:
        return next(recording.frames())[1]


def from_a_bag(message, folder):
    return next(Bag(write_bag(folder / "bag", [("/thermal", EPOCH, message)])).frames()).frame


def pushed(pixels, _):
    message = {"data": pixels.tobytes(), "encoding": "mono16", "stamp": 1.0, "width": 128, "height": 96}
    with opened() as camera, plain_pusher(camera) as socket:
        return camera.after(lambda: socket.send(msgpack.packb(message)))[1]


WAYS_IN = {
    "file": from_a_file,
    "big-endian file": lambda pixels, folder: from_a_file(pixels, folder, "gray16be", "png"),
    "bag": lambda pixels, folder: from_a_bag(image(pixels, encoding="mono16"), folder),
    "big-endian bag": lambda pixels, folder: from_a_bag(
        image(pixels.astype(">u2"), encoding="mono16", padding=6), folder
    ),
    "bag of PNGs": lambda pixels, folder: from_a_bag(compressed(pixels[..., None], ending=".png"), folder),
    "pushed": pushed,
}


@pytest.mark.parametrize("camera", CAMERAS)
@pytest.mark.parametrize("way", WAYS_IN)
def test_every_way_in_gives_the_picture_of_8_bits(way, camera, tmp_path):
    picture = shown(WAYS_IN[way](CAMERAS[camera](SCENE), tmp_path))
    if camera == "thermal":
        assert np.ptp(picture) > 180 and np.corrcoef(picture.ravel(), SCENE.ravel())[0, 1] > 0.999
    else:
        assert np.array_equal(picture, SCENE)


def room(level=29_500):
    """Three kelvins from its coldest spot to its warmest, in hundredths."""
    return level + texture(96, 128, 0)[..., 0] * (300 / 255)


@pytest.mark.parametrize("width", [8, 50])
def test_a_warm_body_stands_out_and_changes_no_other_pixel(width):
    visited = room()
    visited[:, :width] = 30_600
    empty, *others = play([room()] * 5 + [visited] * 90 + [room()] * 5)
    assert all(np.array_equal(each[:, width:], empty[:, width:]) for each in others)
    assert others[50][:, :width].min() > empty.max() + 100


def test_noise_stays_faint_and_makes_no_flicker():
    noise = np.random.default_rng(0).normal(0, 1, (200, 96, 128))
    for level, deviation in ((30_000, 6), (8000, 20), (900, 200)):  # the last has 16 bits, and is in the dark
        pictures = np.array(play((level + deviation * noise).clip(0)))
        assert pictures.std(axis=0).mean() < 13 and np.ptp(pictures.mean(axis=(1, 2))) < 1


def test_a_border_telemetry_and_a_stove_do_not_flatten_the_scene():
    spoilt = room()
    spoilt[:, :30], spoilt[-2:], spoilt[:20, -20:] = 0, 77, 45_000
    (clean,), (picture,) = play([room()]), play([spoilt])
    assert picture[20:-2, 30:].std() == pytest.approx(clean[20:-2, 30:].std(), rel=0.1)


def test_the_range_follows_a_warming_scene_gently():
    pictures = play((room(29_500 + 2 * second) for second in range(1500)), fps=1)  # 30 K in 25 minutes
    assert np.abs(np.diff(pictures, axis=0)).max() <= 1
    assert pictures[-1].max() < 160 and np.ptp(pictures[-1]) > 0.8 * np.ptp(pictures[0])


def test_the_range_is_chosen_anew_when_the_lights_come_on():
    black, dim, lit = np.zeros_like(SCENE), SCENE // 8, SCENE
    assert np.array_equal(play(map(CAMERAS["10 bits"], (black, dim, lit)))[-1], SCENE)


def test_a_watcher_finds_the_same_actors_as_in_8_bits(store, carphone):
    def actors(form):
        with Watcher(actions=["talking"]) as watcher:
            events = [event for number, each in enumerate(grey) for event in watcher.push(form(each), number / 30)]
            return [(event["kind"], event["box"]) for event in events + watcher.flush() if event["type"] == "gone"]

    grey = [picture[..., 1] for picture in read_pictures(carphone)]
    ((kind, box),) = actors(np.asarray)
    assert kind == "person" and actors(CAMERAS["thermal"]) == [(kind, pytest.approx(box, abs=0.08))]
