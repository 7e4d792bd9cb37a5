import shutil
import sqlite3
import tracemalloc
from contextlib import closing

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensor.capture.bag import Bag
from sensor.capture.clock import BagClock
from sensor.capture.stepper import Stepper
from sensor.config.settings import Settings
from sensor.core.errors import InputError
from sensor.features.registry import step_format
from tests.support.bags import EPOCH, compressed, image, text, write_bag

PICTURE = np.zeros((48, 64, 3), np.uint8)
PICTURE[:, :32], PICTURE[:, 32:] = (200, 60, 30), (30, 120, 220)
GREY = cv2.cvtColor(PICTURE, cv2.COLOR_RGB2GRAY)
DEPTH = GREY.astype(np.uint16)
NOISE = np.random.default_rng(0).integers(0, 256, (240, 320, 3), np.uint8)


def stream(count, first=0, picture=PICTURE):
    return (("/image", EPOCH + n / 10, image(picture, EPOCH + n / 10)) for n in range(first, first + count))


def mosaic(order):
    pixels = np.empty_like(GREY)
    for (row, column), colour in zip(np.ndindex(2, 2), order, strict=True):
        pixels[row::2, column::2] = PICTURE[row::2, column::2, "rgb".index(colour)]
    return pixels


def the_file(bag):
    return next(path for path in bag.iterdir() if path.name != "metadata.yaml")


def refusal(path, topic=None):
    with pytest.raises(InputError) as raised:
        list(Bag(path, topic).frames())
    assert "\n" not in str(raised.value)
    return str(raised.value)


ENCODED = {
    "rgb8": PICTURE,
    "bgr8": PICTURE[..., ::-1],
    "rgba8": cv2.cvtColor(PICTURE, cv2.COLOR_RGB2RGBA),
    "bgra8": cv2.cvtColor(PICTURE, cv2.COLOR_RGB2BGRA),
    "mono8": GREY,
    "yuv422": cv2.cvtColor(PICTURE, cv2.COLOR_RGB2YUV_UYVY),
    "yuv422_yuy2": cv2.cvtColor(PICTURE, cv2.COLOR_RGB2YUV_YUY2),
    **{f"bayer_{order}8": mosaic(order) for order in ("rggb", "bggr", "gbrg", "grbg")},
}


@pytest.mark.parametrize("name", [*ENCODED, ".jpg", ".png"])
def test_an_encoding_gives_the_picture(name, tmp_path):
    message = image(ENCODED[name], EPOCH, name, 6) if name in ENCODED else compressed(PICTURE, EPOCH, name)
    (read,) = Bag(write_bag(tmp_path / "bag", [("/image", EPOCH, message)])).frames()
    stepper = Stepper(step_format(Settings()))
    (step,) = stepper.push(read.time, read.frame) + stepper.flush()
    expected = GREY[..., None] if name.startswith("mono") else PICTURE
    assert np.abs(step.picture.astype(int) - expected)[4:-4, [10, 50]].max() <= 4


@pytest.mark.parametrize(
    ("storage", "compression"),
    [("mcap", "storage"), *((s, c) for s in ("mcap", "sqlite3") for c in (None, "file", "message"))],
)
def test_a_bag_reads_as_its_folder_or_its_file(storage, compression, tmp_path):
    folder = write_bag(tmp_path / "bag", stream(5), storage, compression).rename(tmp_path / "run #1? 100%")
    for bag in map(Bag, (folder, the_file(folder))):
        frames = list(bag.frames())
        assert [each.time for each in frames] == pytest.approx([0, 0.1, 0.2, 0.3, 0.4], abs=1e-5)
        assert [each.stamp - EPOCH for each in frames] == pytest.approx([0, 0.1, 0.2, 0.3, 0.4], abs=1e-5)
        assert bag.damage is None


def test_a_split_bag_is_read_in_order_and_past_a_broken_file(tmp_path):
    (folder := tmp_path / "bag").mkdir()
    for number in (10, 2, 1):
        the_file(write_bag(tmp_path / f"p{number}", stream(1, number))).rename(folder / f"bag_{number}.mcap")
    (folder / "bag_0.mcap").touch()
    bag = Bag(folder)
    assert [round(each.stamp - EPOCH, 1) for each in bag.frames()] == [0.1, 0.2, 1.0]
    assert "bag_0.mcap" in bag.damage


@pytest.mark.parametrize(
    ("storage", "compression"), [("mcap", None), ("mcap", "storage"), ("mcap", "file"), ("sqlite3", None)]
)
def test_a_bag_that_is_cut_gives_what_it_has(storage, compression, tmp_path):
    rng = np.random.default_rng(0)
    messages = (row for n in range(30) for row in stream(1, n, rng.permutation(NOISE.ravel()).reshape(NOISE.shape)))
    folder = write_bag(tmp_path / "bag", messages, storage, compression)
    (folder / "metadata.yaml").unlink()
    whole = the_file(folder).read_bytes()
    for tail in (b"", bytes(4096)):
        the_file(folder).write_bytes(whole[: len(whole) * 2 // 3] + tail)
        bag = Bag(folder)
        numbers = [each.number for each in bag.frames()]
        assert numbers == list(range(len(numbers))) and 14 <= len(numbers) <= 21 and "cut short" in bag.damage
    for size in (0, 5, 20, 300, 5000):
        the_file(folder).write_bytes(whole[:size])
        assert "cannot read" in refusal(folder)


def test_what_is_still_in_the_write_ahead_log_is_read(tmp_path):
    folder = write_bag(tmp_path / "bag", stream(2), "sqlite3")
    with closing(sqlite3.connect(the_file(folder), isolation_level=None)) as recorder:
        recorder.execute("PRAGMA journal_mode = WAL")
        recorder.execute("INSERT INTO messages SELECT id + 2, topic_id, timestamp + 200000000, data FROM messages")
        shutil.copytree(folder, tmp_path / "left")
    assert len(list(Bag(tmp_path / "left").frames())) == 4


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_broken_bytes_give_frames_or_a_cause(storage, tmp_path):
    path = the_file(write_bag(tmp_path / "bag", stream(3, picture=PICTURE[:16, :16]), storage))
    whole, rng = np.fromfile(path, np.uint8), np.random.default_rng(1)
    for _ in range(150):
        broken = whole.copy()
        broken[rng.integers(0, len(whole), len(whole) // 400)] = rng.integers(0, 256)
        broken.tofile(path)
        try:
            assert list(Bag(path).frames())
        except InputError as error:
            assert "\n" not in str(error)


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_memory_does_not_grow_with_the_bag(storage, tmp_path):
    bag = Bag(write_bag(tmp_path / "bag", stream(200, picture=NOISE), storage))  # 46 MB
    tracemalloc.start()
    count = sum(1 for _ in bag.frames())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 200 and peak < 8e6


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_the_choice_of_a_topic(storage, tmp_path):
    def bag(name, topics):
        return write_bag(tmp_path / name, [(topic, EPOCH, each) for topic, each in topics.items()], storage)

    other = {"/chatter": text("hello")}
    depth = {
        "/range": image(DEPTH, encoding="16UC1"),
        "/depth/image": image(DEPTH, encoding="mono16"),
        "/far/compressedDepth": compressed(PICTURE, form="32FC1; compressedDepth png"),
    }
    head = {"/head/image/compressed": compressed(PICTURE), "/head/image": image(PICTURE)}
    assert Bag(bag("one", other | depth | head)).topic == "/head/image"
    two = bag("two", depth | head | {"/rear/image/compressed": compressed(PICTURE)})
    assert refusal(two).endswith("choose with --topic among /head/image, /rear/image/compressed")
    assert Bag(two, "rear/image").topic == "/rear/image/compressed"
    assert Bag(two, "/head/image/compressed").topic == "/head/image/compressed"
    assert "no pictures on /nose;" in refusal(two, "/nose") and "only depth" in refusal(two, "/range")
    assert "has only depth" in refusal(bag("depth", depth))
    assert "has no images" in refusal(bag("none", other))
    assert "'64FC3' is not one of" in refusal(bag("odd", {"/image": image(PICTURE, encoding="64FC3")}))


def test_a_bad_image_is_left_out(tmp_path):
    bad = ("/image", EPOCH + 0.1, image(GREY, EPOCH + 0.1, "rgb8"))
    bag = Bag(write_bag(tmp_path / "bag", [*stream(1), bad, *stream(1, 2)]))
    assert [each.number for each in bag.frames()] == [0, 2] and "left out 1 of 3 images" in bag.damage


def test_a_ros_1_bag_is_told_how_to_convert(tmp_path):
    (path := tmp_path / "old.bag").write_bytes(b"#ROSBAG V2.0\n")
    assert "rosbags-convert" in refusal(path)


@pytest.mark.parametrize(
    ("stamps", "logged", "times"),
    [
        ([7, 8, 9, 10], [50, 50, 50, 53], [0, 1, 2, 3]),  # they reached the recorder in a burst
        ([0, 0, 0, 0], [50, 51, 52, 54], [0, 1, 2, 4]),
        ([70, 71, 0, 73], [50, 51, 52, 53], [0, 1, 2, 3]),
        ([70, 71, 5, 6], [50, 51, 52, 53], [0, 1, 2, 3]),  # a simulation starts again
        ([70, 71, 70.5, 72], [50, 51, 51.1, 52], [0, 1, 1, 2]),
        ([70, 71, 171, 172], [50, 51, 151, 152], [0, 1, 101, 102]),  # the recording was paused
    ],
)
def test_stream_time(stamps, logged, times):
    assert list(map(BagClock().time_of, stamps, logged)) == pytest.approx(times)


@given(st.lists(st.tuples(*[st.floats(0, 20) | st.floats(0, 4e9)] * 2), min_size=1))
def test_stream_time_starts_at_zero_and_never_goes_back(rows):
    times = list(map(BagClock().time_of, *zip(*rows, strict=True)))
    assert times[0] == 0 and times == sorted(times)


@pytest.mark.parametrize("is_cut", [False, True])
def test_a_topic_with_an_unknown_schema_does_not_hide_the_images(is_cut, tmp_path):
    file = the_file(write_bag(tmp_path / "bag", [("/odd", EPOCH, text("hello")), *stream(3)]))
    known = b"std_msgs/msg/String\x07\0\0\0ros2msg"
    data = file.read_bytes()
    assert known in data
    file.write_bytes(data.replace(known, known.replace(b"ros2msg", b"unknown"))[: -8 if is_cut else None])
    assert len(list(Bag(file).frames())) == 3


@pytest.mark.parametrize(("padding", "counts_both_planes"), [(0, False), (6, False), (0, True)])
@pytest.mark.parametrize("name", ["nv12", "nv21", "nv24"])
def test_an_image_in_two_planes_gives_the_picture(name, padding, counts_both_planes, tmp_path):
    planes = cv2.cvtColor(PICTURE, cv2.COLOR_RGB2YUV_I420)
    colours = np.dstack(planes[48:].reshape(2, 24, 32))
    colours = {"nv12": colours, "nv21": colours[..., ::-1], "nv24": colours.repeat(2, 0).repeat(2, 1)}[name]
    message, rows = image(planes[:48], EPOCH, name, padding), colours.reshape(len(colours), -1)
    message.data = np.append(message.data, np.pad(rows, ((0, 0), (0, padding * rows.shape[1] // 64))))
    message.step = len(message.data) // 48 if counts_both_planes else message.step
    (read,) = Bag(write_bag(tmp_path / "bag", [("/image", EPOCH, message)])).frames()
    assert np.abs(read.frame.to_ndarray(format="rgb24").astype(int) - PICTURE)[:, [10, 50]].max() <= 4
