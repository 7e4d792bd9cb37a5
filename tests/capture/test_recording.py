import subprocess
from pathlib import Path

import av
import numpy as np
import pytest

from sensor.capture.recording import Recording
from sensor.core.errors import InputError
from sensor.core.steps import StepFormat
from tests.support.programs import program
from tests.support.rtsp import encode_like_a_camera


def read(path):
    with Recording(path) as recording:
        return list(recording.steps(StepFormat())), recording.damage


def ffmpeg(*arguments):
    subprocess.run([program("ffmpeg"), "-v", "error", "-y", *arguments], check=True, stderr=subprocess.DEVNULL)
    return arguments[-1]


def difference(step, other):
    return np.abs(step.picture.astype(float) - other.picture).mean()


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("10bit.mp4", ["-pix_fmt", "yuv420p10le", "-crf", "10"]),
        ("full.mp4", ["-vf", "scale=out_range=full", "-color_range", "pc", "-crf", "10"]),
        ("bt709.mp4", ["-vf", "scale=out_color_matrix=bt709", "-colorspace", "bt709", "-crf", "10"]),
        ("mjpeg.avi", ["-c:v", "mjpeg", "-q:v", "2"]),
        ("av1.mkv", ["-c:v", "libaom-av1", "-cpu-used", "8", "-usage", "realtime", "-crf", "10"]),
        ("sound.mkv", ["-f", "lavfi", "-i", "sine=duration=8", "-c:v", "copy"]),
        ("12:30 é.ts", ["-c:v", "copy"]),
    ],
)
def test_every_format_reads_like_the_plain_file(name, flags, carphone, tmp_path):
    steps, damage = read(ffmpeg("-i", carphone, *flags, tmp_path / name))
    plain, _ = read(carphone)
    assert damage is None and [step.start for step in steps] == [step.start for step in plain]
    assert np.mean([difference(*pair) for pair in zip(steps, plain, strict=True)]) < 3.5


@pytest.mark.parametrize("name", ["tagged.mp4", "tagged.mkv", "tagged.avi"])
def test_tags_that_are_not_utf8_are_no_obstacle(name, carphone, tmp_path):
    tags = ["-metadata", "title=cafXX", "-metadata:s:v", "title=cafXX", "-metadata:s:v", "handler_name=cafXX"]
    path = ffmpeg("-i", carphone, *tags, "-c:v", "mpeg4", tmp_path / name)
    assert b"cafXX" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"cafXX", b"caf\xe9\xff"))
    steps, damage = read(path)
    assert damage is None and len(steps) == len(read(carphone)[0])


@pytest.mark.parametrize("angle", [90, 180, 270])
def test_a_phones_rotation_is_applied_as_ffmpeg_applies_it(angle, carphone, tmp_path):
    with av.open(str(carphone)) as source, av.open(str(tagged := tmp_path / "tagged.mp4"), "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        stream.set_display_rotation(angle)
        for packet in source.demux(video=0):
            if packet.size:
                packet.stream = stream
                target.mux(packet)
    upright = ffmpeg("-i", tagged, "-crf", "10", tmp_path / "upright.mp4")
    step = read(tagged)[0][3]
    assert difference(step, read(upright)[0][3]) < 3
    assert step.picture.shape != (144, 176, 3) or difference(step, read(carphone)[0][3]) > 20


def test_the_sample_formats_all_open(data):
    for path in (data / "formats").iterdir():
        with Recording(path) as recording:
            steps = list(recording.steps(StepFormat()))
        assert recording.damage is None and steps[-1].end == pytest.approx(recording.duration, abs=0.6)


@pytest.mark.parametrize("name", ["cut.mp4", "cut.mkv", "cut.avi"])
def test_a_cut_recording_is_read_up_to_the_cut_which_is_reported(name, street, tmp_path):
    path = ffmpeg("-i", street, "-c", "copy", "-movflags", "faststart", tmp_path / name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    steps, damage = read(path)
    assert 3 < steps[-1].end < 7 and "cut short" in damage


@pytest.mark.parametrize("codec", ["libx264", "libx265"])
@pytest.mark.parametrize("lost", [range(10), range(100, 103)], ids=["late join", "lost packets"])
def test_no_smeared_frame_gets_through(codec, lost, bikes, tmp_path):
    whole = encode_like_a_camera(bikes, tmp_path / "whole.ts", "160:96", 30, codec, "-t", "6")
    with av.open(str(whole)) as source, av.open(str(holed := tmp_path / "holed.ts"), "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        for index, packet in enumerate(source.demux(video=0)):
            if packet.size and index not in lost:
                packet.stream = stream
                target.mux(packet)
    with Recording(whole) as recording:
        true_frames = {frame.to_ndarray().tobytes() for _, frame in recording.frames()}
    with Recording(holed) as recording:
        frames = [frame.to_ndarray().tobytes() for _, frame in recording.frames()]
    assert len(frames) >= 140
    assert sum(frame not in true_frames for frame in frames) == 0


@pytest.mark.parametrize("name", ["empty.mp4", "notes.txt", "still.png", "song.mp3", "headless.mp4", "absent.mp4", "."])
def test_what_is_not_video_is_named(name, bikes, tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "notes.txt").write_text("words\n" * 2000)
    (tmp_path / "headless.mp4").write_bytes(bikes.read_bytes()[:30])
    if name in ("still.png", "song.mp3"):
        ffmpeg("-f", "lavfi", "-i", "sine" if "song" in name else "testsrc", "-t", "0.04", tmp_path / name)
    with pytest.raises(InputError, match=(tmp_path / name).name):
        read(tmp_path / name)


def test_an_address_given_as_a_file_is_not_repeated():
    with pytest.raises(InputError, match=r"^this reads files; watch an address with 'action-sensor run'$"):
        read(Path("rtsps://admin:hunter2@127.0.0.1/T0KEN"))


@pytest.mark.parametrize("cut", ["in the video", "in the index", "before its length was written"])
def test_an_mp4_without_its_index_is_told_from_other_files(cut, carphone, tmp_path):
    whole = ffmpeg("-i", carphone, "-c", "copy", path := tmp_path / "cut.mp4").read_bytes()
    video, index = whole.index(b"mdat"), whole.rindex(b"moov")
    head = whole[: video - 4] + bytes(4) + b"mdat" if cut.startswith("before") else whole[: video + 4]
    path.write_bytes(head + whole[video + 4 : index + 6 if cut == "in the index" else index // 2])
    with pytest.raises(InputError, match=r"cut\.mp4.*no index.*power cut"):
        Recording(path)
    path.write_text("not a video")
    with pytest.raises(InputError, match="give a video file"):
        Recording(path)
