"""Pushed frames, over real sockets."""

import random
import struct
import threading
import time
import zlib
from contextlib import closing, contextmanager
from dataclasses import replace

import cv2
import msgpack
import numpy as np
import psutil
import pytest
import zmq

from sensor.capture import pushed
from sensor.capture.images import RAW, BadImage, compressed_frame, raw_frame
from sensor.capture.push_log import MAX_ID_BYTES, FrameNote, PushLog, unpack_notes
from sensor.capture.pushed import PushSource
from sensor.capture.ring import Ring
from sensor.capture.sources import PlaceTaken, Silence, SourceError
from sensor.capture.stepper import Stepper
from sensor.cli import checkup
from sensor.client import MAX_FRAME_BYTES, Pusher
from sensor.config.address import Address
from sensor.config.loading import load_settings
from sensor.core.access import Access
from sensor.core.errors import InputError
from sensor.core.events import Tracks
from sensor.core.keys import create_key_pair
from sensor.core.steps import StepFormat
from sensor.daemon.cameras import check_sources
from sensor.daemon.messages import Noted
from sensor.daemon.stamp_book import StampBook
from tests.support.programs import free_port, wait_for

PICTURE = np.zeros((32, 50, 3), np.uint8)
PICTURE[:, :24], PICTURE[:, 24:] = (200, 40, 10), (10, 90, 220)
GOOD = {"data": PICTURE.tobytes(), "encoding": "rgb8", "stamp": 1.5, "width": 50, "height": 32}


def encoded(kind, picture=PICTURE):
    return cv2.imencode(f".{kind}", picture[..., ::-1])[1].tobytes()


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


class Camera:
    def __init__(self, source, access):
        self.address, self.log = replace(Address.parse(source), access=access), PushLog()
        self.source, self.began = PushSource(self.address, self.log), time.monotonic()
        self.source._bind()
        self.again()

    def again(self):
        self.frames = self.source.frames(lambda: time.monotonic() - self.began, 0.0)

    def after(self, send):
        """The first frame that is taken while `send` is repeated."""
        with repeating(send):
            return next(self.frames)

    def silence(self, send, monkeypatch):
        with monkeypatch.context() as patch, pytest.raises(Silence) as error:
            patch.setattr(pushed, "TIMEOUT", 0.4)
            self.after(send)
        self.again()
        return str(error.value)


@contextmanager
def repeating(send):
    def repeat():
        while not done.wait(0.01):
            send()

    done, thread = threading.Event(), threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


@contextmanager
def opened(source=None, **access):
    camera = Camera(source or f"push://:{free_port()}", Access(**access))
    with closing(camera.source):
        yield camera


@contextmanager
def plain_pusher(camera):
    with zmq.Context() as context, context.socket(zmq.PUSH) as socket:
        socket.linger = 0
        socket.connect(camera.address.endpoint)
        yield socket


def test_every_encoding_gives_the_picture():
    opaque = np.full((32, 50, 1), 255, np.uint8)
    mosaic = PICTURE[np.arange(32)[:, None], np.arange(50), np.tile([[0, 1], [1, 2]], (16, 25))]
    colour = {
        **{"rgb8": PICTURE, "bgr8": PICTURE[..., ::-1], "rgba8": np.dstack([PICTURE, opaque]), "bayer_rggb8": mosaic},
        "yuyv": cv2.cvtColor(PICTURE, cv2.COLOR_RGB2YUV_YUY2),
        "uyvy": cv2.cvtColor(PICTURE, cv2.COLOR_RGB2YUV_UYVY),
    }
    grey = {"mono8": PICTURE[..., 0], "mono16": PICTURE[..., 0].astype("<u2") * 256}
    frames = [(compressed_frame(encoded(kind)), PICTURE) for kind in ("jpeg", "png")]
    for name, pixels in (colour | grey).items():
        rows = np.ascontiguousarray(pixels).view(np.uint8).reshape(32, -1)
        for padding in (0, 7):
            padded = np.pad(rows, [(0, 0), (0, padding)], constant_values=255)
            frame = raw_frame(padded.tobytes(), name, 50, 32, padded.shape[1] if padding else 0)
            frames.append((frame, PICTURE if name in colour else PICTURE[..., :1]))
    for frame, expected in frames:
        assert np.median(abs(frame.to_ndarray(format="rgb24").astype(int) - expected).max(axis=2)) <= 4, frame


def test_whatever_is_accepted_makes_steps():
    chance, stepper, taken = random.Random(1), Stepper(StepFormat(1, clip_size=112)), 0
    for number in range(400):
        name, width, height = chance.choice([*RAW, "jpeg", "png"]), chance.randrange(10, 90), chance.randrange(10, 90)
        try:
            if name in RAW:
                frame = raw_frame(chance.randbytes(width * height * RAW[name][1]), name, width, height)
            else:
                data = bytearray(encoded(name))
                data[chance.randrange(len(data))] = chance.randrange(256)
                frame = compressed_frame(bytes(data))
        except BadImage:
            continue
        taken += len(stepper.push(number / 30, frame)) > 0
    assert taken > 150


def test_bombs_are_not_unpacked():
    png, jpeg = encoded("png"), encoded("jpeg")
    size_at = jpeg.index(b"\xff\xc0") + 5
    packer = zlib.compressobj(1)
    zeros = b"".join(packer.compress(bytes(2**20)) for _ in range(200)) + packer.flush()
    huge_png = png[:8] + chunk(b"IHDR", struct.pack(">II5B", 12000, 12000, 8, 0, 0, 0, 0)) + chunk(b"IDAT", zeros)
    for bomb in huge_png + png[-12:], jpeg[:size_at] + struct.pack(">HH", 12000, 12000) + jpeg[size_at + 4 :]:
        with pytest.raises(BadImage, match="or has more than 9,437,184 pixels"):
            compressed_frame(bomb)
    before = psutil.Process().memory_info().rss
    frame = compressed_frame(png[:33] + chunk(b"iCCP", b"p\0\0" + zeros) + png[33:])
    assert frame.width == 50 and psutil.Process().memory_info().rss - before < 50e6


def test_a_tag_does_not_turn_the_picture():
    tiff = b"Exif\0\0MM\0*" + struct.pack(">IHHHIHHI", 8, 1, 0x112, 3, 1, 6, 0, 0)
    jpeg = b"\xff\xd8\xff\xe1" + struct.pack(">H", len(tiff) + 2) + tiff + encoded("jpeg")[2:]
    assert cv2.imdecode(np.frombuffer(jpeg, np.uint8), 1).shape == (50, 32, 3)
    frame = compressed_frame(jpeg)
    assert (frame.width, frame.rotation) == (50, 0)


def test_a_bad_frame_is_counted_and_named_and_the_stream_goes_on():
    faults = [
        ([b"\xc1"], "msgpack map"),
        ([b"a", b"b"], "one part"),
        ([b"\x81\xa1x" + b"\x91" * 100_000], "msgpack map"),
        ({"stamp": None}, "stamp"),
        ({"stamp": float("nan")}, "not a time in seconds"),
        ({"stamp": time.time_ns()}, "not a time in seconds"),
        ({"frame": "x" * 300}, "at most 256 bytes"),
        ({"encoding": "32FC1"}, "'32FC1' is not one of"),
        ({"width": 10**9, "height": 10**9}, "a side has"),
        ({"step": -1}, "4800 bytes are not"),
        ({"encoding": "jpeg"}, "neither a JPEG nor a PNG"),
        ({"encoding": "jpeg", "data": encoded("jpeg")[:-40]}, "damaged"),
        ({"encoding": "png", "data": encoded("png")[:-30]}, "cut short"),
    ]
    with opened() as camera, plain_pusher(camera) as socket:
        for count, (fault, cause) in enumerate(faults, 1):
            socket.send_multipart(fault if isinstance(fault, list) else [msgpack.packb(GOOD | fault)])

            def good_once_refused(count=count):
                wait_for(lambda: camera.log.refused == count, 10)
                socket.send(msgpack.packb(GOOD | {"frame": count}))

            (thread := threading.Thread(target=good_once_refused)).start()
            next(camera.frames)
            thread.join()
            assert cause in camera.log.refusal and camera.log.newest[1:] == (1.5, count)


def test_silence_says_why_and_frames_end_it(monkeypatch):
    with opened() as camera, Pusher(camera.address.endpoint) as pusher:
        assert camera.address.endpoint in camera.silence(lambda: None, monkeypatch)
        wait_for(lambda: pusher.push(b"", "depth", 1))
        assert "'depth' is not one of" in camera.silence(lambda: pusher.push(b"", "depth", 1), monkeypatch)
        _, frame = camera.after(lambda: pusher.push(PICTURE[:, ::-1], "rgb8", 2))
        assert (frame.to_ndarray() == PICTURE[:, ::-1]).all()


def test_a_message_that_is_too_large_is_never_read():
    with opened() as camera, plain_pusher(camera) as socket, Pusher(camera.address.endpoint) as pusher:
        with pytest.raises(ValueError, match="scale it down"):
            pusher.push(bytes(MAX_FRAME_BYTES), "rgb8", 1)
        socket.send(msgpack.packb(GOOD | {"padding": bytes(MAX_FRAME_BYTES), "frame": "large"}))
        assert not camera.source._socket.poll(500)
        camera.after(lambda: socket.send(msgpack.packb(GOOD)))
        assert camera.log.newest.frame is None


def test_the_newest_frame_wins():
    with opened() as camera, plain_pusher(camera) as socket:
        for number in range(200):
            socket.send(msgpack.packb(GOOD | {"frame": number}))
        taken = []
        while 199 not in taken:
            time.sleep(0.1)  # a slow reader
            next(camera.frames)
            taken.append(camera.log.newest.frame)
        assert len(taken) < 60 and taken == sorted(taken)


def test_stream_time_outlasts_a_clock_that_jumps_restarts_or_stands():
    with opened() as camera, plain_pusher(camera) as socket:
        times = []
        for stamp in [100, 100.1, 9e8, 9e8 + 0.1, 0, 0, 0.1]:
            socket.send(msgpack.packb(GOOD | {"stamp": stamp}))
            times.append(next(camera.frames)[0])
            assert camera.log.newest.stamp == stamp
        assert times == sorted(set(times)) and times[-1] < time.monotonic() - camera.began + 0.5
        assert np.diff(times)[[0, 2, 5]] == pytest.approx(0.1, abs=1e-4)


def test_a_second_pusher_gets_the_camera_only_once_the_first_is_silent(monkeypatch):
    monkeypatch.setattr(pushed, "TAKE_OVER_SECONDS", 60)
    with opened() as camera, Pusher(camera.address.endpoint) as first, Pusher(camera.address.endpoint) as second:
        camera.after(lambda: first.push(PICTURE, "rgb8", 1, "first"))
        with repeating(lambda: second.push(PICTURE, "rgb8", 1, "second")):
            while camera.log.refused < 5:
                camera.after(lambda: first.push(PICTURE, "rgb8", 1, "first"))
                assert camera.log.newest.frame == "first"
            assert "a second program" in camera.log.refusal
            monkeypatch.setattr(pushed, "TAKE_OVER_SECONDS", 0.2)
            wait_for(lambda: next(camera.frames) and camera.log.newest.frame == "second")


def test_only_listed_keys_may_push(tmp_path, monkeypatch):
    (own, public), (robot, listed), (stranger, _) = (create_key_pair(tmp_path, name) for name in "abc")
    with opened(key_file=own, client_keys=(listed,)) as camera:
        for keys in ({"server_key": public, "key_file": stranger}, {}):
            with Pusher(camera.address.endpoint, **keys) as pusher:
                assert "with a listed key" in camera.silence(lambda: pusher.push(PICTURE, "rgb8", 1), monkeypatch)
        with Pusher(camera.address.endpoint, server_key=public, key_file=robot) as pusher:
            assert camera.after(lambda: pusher.push(PICTURE, "rgb8", 1))[1].width == 50


@pytest.mark.parametrize(
    ("source", "endpoint"),
    [("push://", "tcp://127.0.0.1:5558"), ("push://:77", "tcp://127.0.0.1:77"), ("push:///run/a", "ipc:///run/a")],
)
def test_addresses(source, endpoint):
    assert Address.parse(source).endpoint == endpoint


@pytest.mark.parametrize(
    ("sources", "cause"),
    [
        (["push://0.0.0.0:6000"], "keygen"),
        (["push://:5557"], "taken by the events"),
        (["a=push://", "b=push://localhost"], "taken by camera a"),
        *(([f"push://{place}"], "write push://") for place in ("5560", ":0", "me:secret@host", "/" + "x" * 200)),
    ],
)
def test_the_daemon_refuses(sources, cause):
    with pytest.raises(InputError, match=cause):
        check_sources(load_settings(sources=sources, environment={}))


@pytest.mark.parametrize("kind", ["port", "path"])
def test_doctor_waits_for_a_frame_and_leaves_a_running_sensor_alone(kind, tmp_path_factory, monkeypatch):
    source = f"push://:{free_port()}" if kind == "port" else f"push://{tmp_path_factory.mktemp('p')}/a"
    address = Address.parse(source)
    with opened(source) as camera:
        assert "is in use" in checkup._camera(address, None)
        with pytest.raises(PlaceTaken):
            Camera(source, Access())
        with Pusher(address.endpoint) as pusher:
            camera.after(lambda: pusher.push(PICTURE, "rgb8", 1))
    with Pusher(address.endpoint) as pusher, repeating(lambda: pusher.push(PICTURE, "rgb8", 1)):
        assert checkup._camera(address, None).endswith("delivers 50×32")
    monkeypatch.setattr(pushed, "TIMEOUT", 0.1)
    with pytest.raises(SourceError, match="check that a program pushes"):
        checkup._camera(address, None)


@pytest.mark.parametrize("seed", range(8))
def test_ids_cross_the_ring_with_their_pictures_though_steps_are_skipped(seed):
    chance = random.Random(seed)
    form, fps = StepFormat(chance.choice([1, 8, 30])), chance.choice([2, 30, 100])
    log, stepper, book, checked = PushLog(), Stepper(form), StampBook(), 0
    with closing(Ring.create(form)) as ring:
        for number in range(500):
            at = number % 250 / fps  # half way, the camera is replaced and its stream time begins anew
            if not at:
                log, stepper = PushLog(), Stepper(form)
            log.accept(FrameNote(at, 1e9 + number, str(number).rjust(MAX_ID_BYTES)))
            for step in stepper.push(at, raw_frame(bytes([number // 2]) * 768, "rgb8", 16, 16)):
                ring.write(step, log.packed_for(step))
                entry = ring.read()
                if chance.random() < 0.7:
                    book.note(Noted("head", "push", unpack_notes(entry.notes)))
                    when = {"at": round(step.end, 3), "start": round(step.time, 3)}
                    tracks = book.onto(Tracks(camera="head", source="push", actors=[], **when))
                    assert int(tracks.frame) // 2 == (tracks.stamp - 1e9) // 2 == entry.step.picture[0, 0, 0]
                    checked += 1
    assert checked and book.onto(Tracks(camera="head", source="rtsp", actors=[], **when)).stamp is None
