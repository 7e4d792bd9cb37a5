import tempfile
import threading
from contextlib import suppress

import av
import numpy as np
import pytest

from sensor.analysis.event_file import write_event
from sensor.analysis.inputs import InputFile
from sensor.analysis.plan import Plan
from sensor.analysis.videos import with_clip, write_videos
from sensor.capture import packet_buffer
from sensor.config.settings import Settings
from sensor.core.errors import SensorError
from sensor.core.events import Action, Alert, Appeared, Cleared, Idle, Place, Tracks
from sensor.naming.jobs import Named
from sensor.storage.media import MediaFolder
from tests.support.video import read_pictures, write_video

OWN = {"camera": "cam", "source": "cam.avi"}
EPISODE = "e" * 16


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    """80 s in a format that no browser plays. Each picture's brightness tells its time."""
    pictures = (np.full((120, 160, 3), 40 + index, np.uint8) for index in range(160))
    path = write_video(tmp_path_factory.mktemp("in") / "cam.avi", pictures, fps=2, codec="ffv1")
    return InputFile(path, "cam.avi", "cam", "cam", "cam")


def videos(recording, events, media=None, stop=None, progress=lambda *_: None, **folders):
    with tempfile.TemporaryFile() as event_file:
        for event in events:
            write_event(event_file, Named(event))
        return write_videos(
            recording, Plan(Settings(), **folders), event_file, media, progress, stop or threading.Event()
        )


def shown(path):
    """The first and the last second of the recording that it has."""
    with av.open(str(path)) as file:
        assert (file.streams.video[0].codec_context.name, file.streams.video[0].pix_fmt) == ("h264", "yuv420p")
    pictures = read_pictures(path)
    return pytest.approx([(picture.mean() - 40) / 2 for picture in (pictures[0], pictures[-1])], abs=1.6)


def alert(number, start, end):
    fields = OWN | {"alert": f"{number:016x}", "rule": "a/b", "text": "", "actors": [], "box": None, "zones": []}
    fields |= {"action": None, "notify": [], "start": start}
    return [Alert(**fields, at=start + 1), Cleared(**fields, at=end, end=end, reason="ended")]


def test_each_episode_and_alert_gets_its_own_stretch_however_many_overlap(recording, tmp_path):
    events = [Idle(**OWN, at=76, start=5, end=75, episode=EPISODE)]
    events += [event for number in range(6) for event in alert(number, 20, 30 + 5 * number)]
    made = videos(recording, events, media := MediaFolder(tmp_path), clips=tmp_path / "clips")
    assert sorted(made) == sorted((tmp_path / "clips").iterdir())
    assert [shown(path) for path in made] == [[2, 77.5], *([17, 32.5 + 5 * number] for number in range(6))]
    assert [(part.start, shown(part.path)) for part in media.clips(EPISODE)] == [(2, [2, 61.5]), (62, [62, 77.5])]
    assert all(media.snapshot(f"{number:016x}", f"{number:016x}").exists() for number in range(6))


def test_alerts_that_stand_together_share_one_clip_in_the_data_folder(recording, tmp_path):
    told = [
        event for number, span in enumerate([(20, 30), (10, 25), (28, 40), (60, 70)]) for event in alert(number, *span)
    ]
    standing = {}
    events = [with_clip(event, standing) for event in sorted(told, key=lambda event: event.at)]
    assert {(int(event.alert), int(event.clip)) for event in events} == {(0, 1), (1, 1), (2, 1), (3, 3)}
    videos(recording, events, media := MediaFolder(tmp_path))
    stored = [[shown(part.path) for part in media.clips(f"{number:016x}")] for number in range(4)]
    assert stored == [[], [[7, 42.5]], [], [[57, 72.5]]]


@pytest.mark.parametrize(
    ("key_seconds", "kept_bytes", "stretches"),
    [(10, 1e9, [[10, 69.5], [70, 77.5]]), (80, 1e9, [[17, 76.5], [77, 77.5]]), (10, 100, [[17, 76.5], [77, 77.5]])],
    ids=["copied", "the key frame is long before", "the packets are too many"],
)
def test_h264_is_stored_from_its_last_key_frame_if_it_can_be(tmp_path, monkeypatch, key_seconds, kept_bytes, stretches):
    monkeypatch.setattr(packet_buffer, "KEPT_BYTES", kept_bytes)
    pictures = (np.full((120, 160, 3), 40 + index, np.uint8) for index in range(160))
    path = write_video(tmp_path / "cam.mp4", pictures, fps=2, g=str(2 * key_seconds))
    episode, media = Idle(**OWN, at=76, start=20, end=75, episode=EPISODE), MediaFolder(tmp_path)
    videos(InputFile(path, "cam.mp4", "cam", "cam", "cam"), [episode], media)
    assert [(part.start, shown(part.path)) for part in media.clips(EPISODE)] == [(each[0], each) for each in stretches]


def test_a_clip_has_no_gap_where_copying_has_to_end(tmp_path, monkeypatch):
    monkeypatch.setattr(packet_buffer, "KEPT_BYTES", 200_000)
    pictures = np.random.default_rng(0).integers(0, 255, (40, 120, 160, 3), np.uint8)
    path = write_video(tmp_path / "cam.mp4", pictures, fps=10, g="40", sc_threshold="0")
    episode, media = Idle(**OWN, at=4, start=0, end=4, episode=EPISODE), MediaFolder(tmp_path)
    videos(InputFile(path, "cam.mp4", "cam", "cam", "cam"), [episode], media)
    copied, encoded = (read_pictures(part.path) for part in media.clips(EPISODE))
    assert len(copied) + len(encoded) == 40 and np.array_equal(copied, read_pictures(path)[: len(copied)])


def test_a_box_follows_its_actor_on_a_copy_of_the_whole_video(recording, tmp_path):
    def tracks(time, left):
        return Tracks(**OWN, at=time, start=time, actors=[Place("a", "person", [left, 0.5, left + 0.2, 0.9])])

    box = {"actor": "a", "kind": "person", "word": None, "box": [0, 0, 1, 1], "zones": []}
    events = [Appeared(**OWN, **box, at=10, start=10, actions=[Action("müde", 1)]), tracks(10, 0.1), tracks(11, 0.7)]
    (copy,) = videos(recording, events, drawn=tmp_path)
    coloured = [np.ptp(picture, axis=2) > 60 for picture in read_pictures(copy)]
    assert len(coloured) == 160 and [index for index, each in enumerate(coloured) if each.any()] == [20, 21, 22]
    assert [each[85].argmax() / 160 for each in coloured[20:23]] == pytest.approx([0.1, 0.4, 0.7], abs=0.02)
    assert coloured[21][47:58].sum() > 300  # its name


@pytest.fixture
def namesake(tmp_path_factory):
    pictures = [np.full((120, 160, 3), 240, np.uint8)] * 12
    path = write_video(tmp_path_factory.mktemp("other") / "cam.avi", pictures, fps=2, codec="ffv1")
    return InputFile(path, "cam.avi", "cam", "cam", "cam")


def test_a_film_replaces_only_one_of_its_own_recording(recording, namesake, tmp_path):
    events = [Idle(**OWN, at=3, start=1, end=2, episode=EPISODE)]
    (notes := tmp_path / "cam-2.00-00-01.0.episode.mp4").write_text("not a video")
    for _ in range(2):
        (first,), (second,) = (videos(each, events, clips=tmp_path) for each in (recording, namesake))
        assert (shown(first), shown(second), notes.read_text()) == ([0, 4.5], [100, 100], "not a video")
        assert sorted(tmp_path.iterdir()) == [notes, second, first] and second.name.startswith("cam-3.")


def test_a_command_that_comes_and_goes_meanwhile_takes_nothing_away(recording, namesake, tmp_path):
    def other_command(time, _):
        if time == 9:
            others.extend(videos(namesake, [], drawn=tmp_path))
            Plan(Settings(), drawn=tmp_path).remove_drafts([namesake])

    others = []
    (own,) = videos(recording, [], progress=other_command, drawn=tmp_path)
    assert (shown(own), shown(*others)) == ([0, 79.5], [100, 100])


def test_a_killed_workers_draft_is_removed(recording, tmp_path):
    def clean_up(time, _):
        if time == 9:
            assert any(tmp_path.iterdir())
            Plan(Settings(), drawn=tmp_path).remove_drafts([recording])
            assert not any(tmp_path.iterdir())
            stop.set()

    stop = threading.Event()
    with suppress(SensorError):  # this worker is not dead, and may miss its draft
        videos(recording, [], None, stop, clean_up, drawn=tmp_path)


def test_a_stop_leaves_no_half_of_a_film(recording, tmp_path):
    stop = threading.Event()
    assert videos(recording, [], None, stop, lambda time, _: time > 9 and stop.set(), drawn=tmp_path) == []
    assert not any(tmp_path.iterdir())
