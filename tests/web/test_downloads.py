"""One MP4 of a whole incident or episode, and the paths that are drawn on it."""

import io
from urllib.parse import unquote

import av
import numpy as np
import pytest

from sensor.capture.clips import ClipRecorder
from sensor.capture.packet_buffer import PacketBuffer
from sensor.capture.recording import Recording
from sensor.core.events import Place, Tracks
from sensor.storage import actor_paths
from tests.support.video import write_video
from tests.web.stage import new_id
from tests.web.test_past import NOON


def record(stage, folder, start, seconds, size=64, **options):
    """At 2 fps. Each picture's grey is twice its stream time."""
    pictures = [np.full((size, size, 3), (2 * start + n) % 256, np.uint8) for n in range(2 * seconds)]
    path = stage.media.make_room_for(stage.media.clip(folder, start))
    return write_video(path, pictures, fps=2, crf="1", **options)


def shown(content):
    """The stream time of each picture of a file, which must play evenly."""
    with av.open(io.BytesIO(content)) as file:
        frames = list(file.decode(video=0))
        assert file.duration / 1e6 == pytest.approx(len(frames) / 2, abs=0.6) and b"moof" not in content
    assert np.allclose(np.diff([frame.time for frame in frames]), 0.5, atol=0.01)
    return [frame.to_ndarray(format="rgb24").mean() / 2 for frame in frames]


def between(start, end):
    return pytest.approx(np.arange(start, end, 0.5).tolist(), abs=0.9)


@pytest.mark.parametrize("options", [{}, {"preset": "medium", "bf": "2", "g": "8", "sc_threshold": "0"}])
def test_an_incident_is_one_file_named_by_the_sensors_clock(stage, options):
    stage.settings = stage.settings.model_copy(update={"timezone": "America/New_York"})
    alert = stage.alert(NOON, camera="Tür 1", at=17.0, held=5.5, clip=(folder := new_id()))
    stage.clear(alert, 20)
    for start in range(0, 64, 16):
        record(stage, folder, start, 16, **options)
    response = stage.web.get(stage.get(f"alerts/{alert['alert']}")["download"]["url"])
    assert unquote(response.headers["content-disposition"]).endswith("''Tür 1 2026-05-28 16.26.40.mp4")
    times = shown(response.content)
    assert times[:64] == between(8, 40) and len(times) <= 72


def test_an_incident_takes_in_the_episodes_that_it_overlaps(stage):
    brought, fetched = (stage.proposal("walking", start=start, at_utc=NOON + start + 6) for start in (4.0, 60.0))
    alert = stage.alert(NOON + 38, at=38.0, held=30, clip=(own := new_id()))
    stage.clear(alert, 25)
    for folder, start in ((brought["episode"], 5), (own, 35), (fetched["episode"], 60)):
        record(stage, folder, start, 5)
    times = shown(stage.web.get(f"/api/alerts/{alert['alert']}/clip").content)
    assert [times[:10], times[10:20], times[20:]] == [between(start, start + 5) for start in (5, 35, 60)]


def test_a_part_that_grows_or_has_another_size_is_included_and_a_torn_one_or_another_codec_is_not(stage):
    episode, buffer = stage.proposal("walking")["episode"], PacketBuffer()
    recorder = ClipRecorder(stage.media, buffer)
    recorder.begin(episode, 0.0)
    with Recording(record(stage, new_id(), 0, 80), buffer) as recording:
        for time, frame in recording.frames():
            buffer.show(time, frame)
            recorder.work()
    record(stage, episode, 100, 2, size=32)
    write_video(stage.media.clip(episode, 105), [np.zeros((64, 64, 3), np.uint8)] * 4, 2, codec="libx265")
    stage.media.clip(episode, 110).write_bytes(b"torn")
    times = shown(stage.web.get(f"/api/episodes/{episode}/clip").content)
    assert times[:-4] == between(0, 79) and times[-4:] == between(100, 102)


def test_a_download_is_bounded(stage):
    episode = stage.proposal("walking", at_utc=NOON + 10)["episode"]
    url = f"/api/episodes/{episode}/clip"
    assert stage.get(f"episodes/{episode}")["download"] is None and stage.web.get(url).status_code == 404
    for start in (0, 1280, 2560, 3840):
        record(stage, episode, start, 2)
    assert stage.get(f"episodes/{episode}")["download"] == {"url": url, "limit": 1800}
    assert "at most 30 minutes" in stage.web.get(url).json()["error"]
    assert len(shown(stage.web.get(url, params={"start": 1280}).content)) == 8


def test_a_path_has_every_move_and_no_row_for_keeping_still(stage, monkeypatch):
    monkeypatch.setattr(actor_paths, "WRITE_SECONDS", 0)
    actor, coarse, writer = (
        stage.appear()["actor"],
        stage.walk(NOON, 4, [0.2, 0.8]),
        actor_paths.PathWriter(stage.media),
    )
    for second, left in enumerate([0.1, 0.2, *[0.3] * 200, 0.4, 0.5]):
        places = [Place(actor, "person", [left, 0.25, 0.75, 1.0])]
        writer.put([Tracks(camera="door", source="", at=second, start=second, actors=places)])
    writer.finish()
    fine, other = stage.get("paths", actor=[actor, coarse["actor"]], start=150)["actors"]
    assert fine["path"] == [[at, left, 0.25, 0.75, 1] for at, left in [(2, 0.3), (201, 0.3), (202, 0.4), (203, 0.5)]]
    assert other["path"] == coarse["path"]
