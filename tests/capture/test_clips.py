import io
import itertools
import re
import shutil
import time
from contextlib import closing
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest

from sensor.capture import clips
from sensor.capture.clips import ClipRecorder
from sensor.capture.joining import Joined
from sensor.capture.packet_buffer import KEPT_BYTES, PacketBuffer
from sensor.capture.recording import Recording
from sensor.capture.sources import FileSource
from sensor.client import Pusher
from sensor.storage.media import MediaFolder
from tests.capture.test_recording import ffmpeg
from tests.support.capture import Capture, format_of, numbered, shown_in
from tests.support.programs import free_port
from tests.support.rtsp import encode_like_a_camera
from tests.support.video import write_video

EPISODE, NEXT_EPISODE = "a" * 16, "b" * 16


@pytest.fixture
def media(tmp_path):
    return MediaFolder(tmp_path)


def record(path, media, orders, sound=False):
    """Plays the file, giving each order at its time. Returns the times of the frames by their pixels."""
    buffer, times = PacketBuffer(sound), {}
    recorder = ClipRecorder(media, buffer)
    with Recording(path, buffer) as recording:
        for at, frame in recording.frames():
            buffer.show(at, frame)
            times[frame.to_ndarray(format="gray").tobytes()] = at
            for due in [due for due in orders if due <= at]:
                orders.pop(due)(recorder)
            recorder.work()
    finish(recorder, buffer)
    return times


def finish(recorder, buffer):
    buffer.interrupt()
    while recorder.work():
        pass


def frames(part):
    with av.open(str(part.path)) as container:
        return [(frame.time, frame.to_ndarray(format="gray").tobytes()) for frame in container.decode(video=0)]


@pytest.mark.parametrize(
    ("name", "codec", "flags"),
    [
        ("a.ts", "libx264", []),
        ("b.mp4", "libx264", ["-bf", "2"]),
        ("d.mkv", "libx264", ["-bf", "2"]),
    ],
)
def test_a_clip_holds_the_cameras_own_frames_with_a_margin(name, codec, flags, bikes, media, tmp_path):
    source = encode_like_a_camera(bikes, tmp_path / name, "160:96", 25, codec, *flags)
    times = record(source, media, {5.5: lambda r: r.begin(EPISODE, 4.5), 7: lambda r: r.end(EPISODE, 5.5)})
    (part,) = media.clips(EPISODE)
    shown = [(part.start + at, times[pixels]) for at, pixels in frames(part)]
    assert 0.4 < shown[0][1] <= 1.6 and 8.4 < shown[-1][1] < 8.8
    assert [claimed for claimed, _ in shown] == pytest.approx([true for _, true in shown], abs=0.25)


def test_a_long_episode_comes_in_parts_that_lose_no_frame_and_play_while_they_grow(street, media, monkeypatch):
    monkeypatch.setattr(clips, "PART_SECONDS", 3.5)
    growing = []
    orders = {1: lambda r: r.begin(EPISODE, 0), 3: lambda r: growing.extend(frames(media.clips(EPISODE)[0]))}
    record(street, media, orders)
    assert len(media.clips(EPISODE)) == 3 and len(growing) >= 30
    assert sum(len(frames(part)) for part in media.clips(EPISODE)) == 300


def test_close_episodes_overlap_and_a_cancelled_one_leaves_nothing(street, media, tmp_path):
    orders = {
        1: lambda r: r.begin(EPISODE, 1),
        3: lambda r: r.end(EPISODE, 3),
        4: lambda r: r.begin(NEXT_EPISODE, 4),
        5: lambda r: r.discard(NEXT_EPISODE),
    }
    record(street, media, orders)
    assert len(frames(media.clips(EPISODE)[0])) >= 180
    assert [path.name for path in (tmp_path / "media").iterdir()] == [EPISODE]


def test_after_an_outage_clips_go_by_the_time_of_the_return(street, media):
    recorder = ClipRecorder(media, buffer := PacketBuffer())
    for now, episode in [(0.0, EPISODE), (600.0, NEXT_EPISODE)]:
        with Recording(street, buffer) as recording:
            for at, frame in itertools.islice(recording.frames(), 60):
                buffer.show(now + at, frame)
                if at == 1:
                    recorder.begin(episode, now + at)
                recorder.work()
        recorder.end(episode, now + 2)
        finish(recorder, buffer)
    assert [[part.start for part in media.clips(episode)] for episode in (EPISODE, NEXT_EPISODE)] == [[0], [600]]


def test_a_nearly_full_disk_stops_clips_with_one_warning(street, media, monkeypatch, caplog):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**6, total=10**10))
    assert len(record(street, media, {1: lambda r: r.begin(EPISODE, 0)})) > 200
    assert media.clips(EPISODE) == [] and ["nearly full" in line for line in caplog.messages] == [True]


UNPLAYABLE = {
    "h265.ts": ["-c:v", "libx265", "-preset", "ultrafast", "-crf", "5", "-g", "10"],
    "mpeg4.avi": ["-c:v", "mpeg4", "-q:v", "1", "-bf", "2"],
    "mjpeg.avi": ["-c:v", "mjpeg", "-q:v", "1", "-pix_fmt", "yuvj422p", "-s", "161x97"],
    "422.mp4": ["-pix_fmt", "yuv422p", "-g", "10", "-crf", "5"],
    "10bit.mkv": ["-pix_fmt", "yuv420p10le", "-g", "10", "-crf", "5"],
    "lossless.mp4": ["-qp", "0", "-g", "10"],
    "unstamped.h264": ["-bf", "2", "-g", "10", "-crf", "5"],
}


@pytest.fixture(scope="module")
def numbers(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("numbers") / "a.mp4", map(numbered, range(100)), 10, crf="5")


@pytest.mark.parametrize("name", UNPLAYABLE)
def test_what_browsers_cannot_play_is_converted_and_keeps_its_times(name, numbers, media, tmp_path):
    source = ffmpeg("-i", numbers, *UNPLAYABLE[name], tmp_path / name)
    record(source, media, {6: lambda r: r.begin(EPISODE, 4.5), 7: lambda r: r.end(EPISODE, 5.5)})
    (part,) = media.clips(EPISODE)
    times, shown = np.array(shown_in(part)).T
    assert format_of(part.path) == ("h264", "yuv420p", 160, 96)
    with av.open(str(part.path)) as clip:
        assert clip.streams.video[0].profile == "High"
    assert times[0] <= 1.6 and times[-1] >= 8.3 and set(np.diff(shown[:-3])) == {1}
    assert times == pytest.approx(shown / 10, abs=0.12)


def beep_times(file):
    with av.open(file) as container:
        loud = [frame.time for frame in container.decode(audio=0) if frame.to_ndarray().std() > 0.2]
    return loud[0], loud[-1]


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("mulaw.mov", ["-c:v", "copy", "-c:a", "pcm_mulaw", "-ar", "8000"]),
        ("alaw.avi", ["-c:v", "mjpeg", "-c:a", "pcm_alaw", "-ar", "8000"]),
        ("aac.ts", ["-c:v", "copy", "-c:a", "aac", "-ac", "2", "-ar", "44100"]),
    ],
)
def test_sound_is_recorded_only_if_asked_for_and_in_time_with_the_picture(name, flags, numbers, media, tmp_path):
    beep = "aevalsrc='sin(2*PI*440*t)*between(t,4,5)':d=6"  # the sound stops before the picture
    source = ffmpeg("-i", numbers, "-f", "lavfi", "-i", beep, *flags, tmp_path / name)
    record(source, media, {6: lambda r: r.begin(EPISODE, 4.5)}, sound=True)
    record(source, media, {6: lambda r: r.begin(NEXT_EPISODE, 4.5)})
    (part,), (mute,) = media.clips(EPISODE), media.clips(NEXT_EPISODE)
    assert np.add(beep_times(str(part.path)), part.start) == pytest.approx([4, 5], abs=0.12)
    assert b"mp4a" in part.path.read_bytes() and b"mp4a" not in mute.path.read_bytes()


def test_a_download_has_the_sound_of_its_parts(numbers, media, tmp_path, monkeypatch):
    monkeypatch.setattr(clips, "PART_SECONDS", 2.5)
    beep = "-f", "lavfi", "-i", "aevalsrc='sin(2*PI*440*t)*between(t,4,7)':d=10"
    source = ffmpeg("-i", numbers, *beep, "-c:v", "copy", "-c:a", "pcm_mulaw", "-ar", "8000", tmp_path / "a.mov")
    record(source, media, {1: lambda r: r.begin(EPISODE, 0)}, sound=True)
    with closing(Joined(media.clips(EPISODE), 1.5, 100)) as joined:
        content = b"".join(joined.chunks())
    assert len(media.clips(EPISODE)) == 4 and len(content) == joined.size
    assert beep_times(io.BytesIO(content)) == pytest.approx([3, 6], abs=0.12)
    with av.open(io.BytesIO(content)) as file:
        assert len(list(file.decode(video=0))) == 90


def test_frames_without_packets_are_kept_in_bounded_memory_and_encoded_only_for_a_clip(media, tmp_path):
    recorder = ClipRecorder(media, buffer := PacketBuffer(keeps_frames=True))
    for number in range(14 * 15):
        if number == 13 * 15:
            kept = buffer.since(0)
            assert sum(piece.size for piece in kept) <= KEPT_BYTES and kept[0].time < 2 and not any(media.files())
            recorder.begin(EPISODE, 12)
        buffer.show(number / 15, av.VideoFrame.from_ndarray(numbered(number, 801, 601)))
        recorder.work()
    finish(recorder, buffer)
    (part,) = media.clips(EPISODE)
    times, shown = np.array(shown_in(part)).T
    assert times == pytest.approx(shown / 15, abs=0.01) and times[0] <= 9 and np.diff(times).max() < 0.25
    assert format_of(part.path) == ("h264", "yuv420p", 800, 600) and set(np.diff(shown[-12:])) == {1}


def test_pushed_frames_get_a_clip(tmp_path):
    with Capture(tmp_path, source=f"push://:{(port := free_port())}") as capture:
        capture.begin(0)
        with Pusher(f"tcp://127.0.0.1:{port}") as pusher:
            for number in range(18):
                pusher.push(numbered(number), "rgb8", number / 10)
                if number == 15:  # it notices the stop at its next frame
                    capture.stopping.set()
                time.sleep(0.1)
    (part,) = capture.media.clips(EPISODE)
    assert capture.misalignment(part, 10).max() <= 0.1


def test_a_local_camera_gets_a_clip(numbers, tmp_path, monkeypatch):
    file = cv2.VideoCapture(str(numbers))  # OpenCV reads a file as it reads a device, but does not wait for frames
    device = SimpleNamespace(read=lambda: time.sleep(0.1) or file.read(), release=file.release)
    monkeypatch.setattr(cv2, "VideoCapture", lambda _: device)
    with Capture(tmp_path, source="/dev/video9") as capture:
        capture.begin(0)
        capture.reach(1)
    (part,) = capture.media.clips(EPISODE)
    assert shown_in(part)[0][1] == 0 and capture.misalignment(part, 10).max() <= 0.1


def test_a_file_that_is_taken_up_in_its_middle_keeps_its_times(numbers, media):
    recorder = ClipRecorder(media, buffer := PacketBuffer())
    for at, frame in FileSource(numbers, False, buffer).frames(lambda: 100.0, 8.0):
        buffer.show(at, frame)
    recorder.begin(EPISODE, 8)
    finish(recorder, buffer)
    times, shown = np.array(shown_in(media.clips(EPISODE)[0])).T
    assert times == pytest.approx(shown / 10, abs=0.01) and times[0] <= 5


def test_a_writer_that_cannot_keep_up_leaves_a_gap_and_says_so(numbers, media, monkeypatch):
    monkeypatch.setattr("sensor.capture.packet_buffer.KEPT_SECONDS", 2)
    recorder = ClipRecorder(media, buffer := PacketBuffer())
    recorder.begin(EPISODE, 0)
    with Recording(numbers, buffer) as recording:
        for at, frame in recording.frames():
            buffer.show(at, frame)
            if not 1.5 < at < 8:
                recorder.work()
                assert (recorder.problem == clips.CANNOT_KEEP_UP) == (at >= 8)
    finish(recorder, buffer)
    times, shown = np.array(shown_in(media.clips(EPISODE)[0])).T
    assert times == pytest.approx(shown / 10, abs=0.01) and np.diff(times).max() > 3


def test_each_key_frame_carries_the_format_that_a_camera_told_only_once(numbers, media, tmp_path):
    once = ffmpeg("-i", numbers, "-t", "3", "-g", "10", "-bf", "0", "-sc_threshold", "0", tmp_path / "once.h264")
    content = once.read_bytes()
    parameters = re.search(rb"\0\0\0\x01\x67.*?\0\0\x01\x68.*?(?=\0?\0\0\x01)", content, re.DOTALL)
    once.write_bytes(content[: parameters.end()] + content[parameters.end() :].replace(parameters[0], b""))
    record(once, media, {2.5: lambda r: r.begin(EPISODE, 4.5)})
    (part,) = media.clips(EPISODE)
    with av.open(str(part.path)) as clip:
        assert [bytes(packet)[4] for packet in clip.demux() if packet.is_keyframe] == [0x67, 0x67]
    assert [number for _, number in shown_in(part)] == list(range(10, 30))
