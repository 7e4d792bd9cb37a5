"""What the recorder writes plays in a browser, whatever the camera sent. test_firefox.py checks the same."""

import av
import pytest

from sensor.capture.encoding import Mp4Writer
from tests.capture.test_clips import record
from tests.capture.test_recording import ffmpeg
from tests.support.capture import numbered
from tests.support.video import write_video

G711 = "-c:a", "pcm_mulaw", "-ar", "8000"
# With the shape that each is to be shown in.
CAMERAS = {
    "wide.mov": (["-vf", "scale=176:144,setdar=16/9", "-g", "10", *G711], 16 / 9),
    "mjpeg.avi": (["-c:v", "mjpeg", "-pix_fmt", "yuvj422p", "-vf", "scale=161:97,setsar=1", *G711], 160 / 96),
    "h265.ts": (["-c:v", "libx265", "-pix_fmt", "yuv420p10le", "-preset", "ultrafast", "-c:a", "aac"], 160 / 96),
    "mpeg4.mkv": (["-c:v", "mpeg4", "-aspect", "2", *G711], 2),
}
# Plays it quickly to its end, and tells its shape, the grey of the last picture's right half, and whether it has sound.
PLAY = """async (url) => {
  const video = Object.assign(document.createElement("video"), { src: url, muted: true });
  document.body.append(video);
  video.playbackRate = 8;
  await new Promise((onended, onerror) => Object.assign(video, { onended, onerror }).play());
  // Under load the last pictures are dropped, so it goes back for one.
  await new Promise((onseeked) => Object.assign(video, { onseeked, currentTime: video.duration - 0.2 }));
  const pen = document.createElement("canvas").getContext("2d");
  pen.drawImage(video, 0, 0, 100, 100);
  const hasSound = video.mozHasAudio || video.webkitAudioDecodedByteCount > 0;
  return [video.videoWidth / video.videoHeight, pen.getImageData(75, 50, 1, 1).data[1], hasSound];
}"""


def check_playing(stage, folder, play):
    pictures = write_video(folder / "a.mp4", [numbered(2)] * 5 + [numbered(12)] * 5, 10)
    tone = "-f", "lavfi", "-i", "sine=d=1"
    cameras = {name: ffmpeg("-i", pictures, *tone, *flags, folder / name) for name, (flags, _) in CAMERAS.items()}

    def recorded(source):
        episode = stage.proposal("walking")["episode"]
        record(source, stage.media, {0: lambda recorder: recorder.begin(episode, 0)}, sound=True)
        return episode

    for name, source in cameras.items():
        url = stage.get(f"episodes/{recorded(source)}")["clips"][0]["url"]
        assert play(url) == [pytest.approx(CAMERAS[name][1], abs=0.02), pytest.approx(200, abs=12), True], name
    # The download of a clip that went from one stream to another, which is larger and ends darker.
    episode = recorded(cameras["mjpeg.avi"])
    with Mp4Writer(stage.media.clip(episode, 1)) as larger:
        for number in range(10):
            larger.write(number / 10, av.VideoFrame.from_ndarray(numbered(6, 320, 192)))
    stage.media.clip(episode, 9).write_bytes(stage.web.get(f"/api/episodes/{episode}/clip").content)
    url = stage.get(f"episodes/{episode}")["clips"][-1]["url"]
    assert play(url)[1:] == [pytest.approx(104, abs=12), True]


def test_chromium_plays_every_cameras_clip(page, stage, tmp_path):
    page.goto(stage.url)
    check_playing(stage, tmp_path, lambda url: page.evaluate(PLAY, url))
