"""Real falls, made into videos in which the person stays on the floor."""

import json
import subprocess
from typing import NamedTuple

from tests.support.programs import program

FALL, LYING, FPS = "falling down", "lying on the floor", 15


class Recording(NamedTuple):
    name: str
    path: object
    fall: float  # when it begins
    duration: float


def falls_in(data):
    """Those of `cameras`, `falls` and `home` in which the person is still down at the end."""
    found = []
    for folder in (data / name for name in ("cameras", "falls", "home")):
        for name, video in json.loads((folder / "truth.json").read_text())["database"].items():
            fall = next((note["segment"][0] for note in video["annotations"] if note["label"] == FALL), None)
            if fall is not None and video["duration"] - fall < 10:
                found.append(Recording(name, folder / video["file"], fall, video["duration"]))
    return found


def staying_down(recording, target, fall_at, stays, mirrored=False):
    """Its first frame is held so that the fall begins at `fall_at`, and its last one for `stays` seconds."""
    held = f"tpad=start_mode=clone:start_duration={fall_at - recording.fall}:stop_mode=clone:stop_duration={stays}"
    return _encoded(["-i", recording.path], held, target, mirrored)


def already_lying(recording, target, stays, mirrored=False):
    """Only its last frame, held."""
    held = f"reverse,trim=end_frame=1,tpad=stop_mode=clone:stop_duration={stays}"
    return _encoded(["-sseof", "-0.5", "-i", recording.path], held, target, mirrored)


def _encoded(source, change, target, mirrored):
    """With a camera's noise, and key frames so close that a stream can resume anywhere."""
    filters = f"scale=-2:'min(360,ih)',{'hflip,' * mirrored}fps={FPS},{change},noise=alls=2:allf=t"
    coding = ["-pix_fmt", "yuv420p", "-c:v", "libx264", "-preset", "ultrafast", "-g", str(FPS // 3), "-bf", "0"]
    subprocess.run(
        [program("ffmpeg"), "-v", "error", "-y", *source, "-an", "-vf", filters, *coding, target], check=True
    )
    return target
