"""The benchmark sets as other cameras might have seen them. Each video is encoded once, and kept."""

import json
import zlib
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

import av
import cv2
import numpy as np

from benchmarks.rig import CACHE, DATA, records
from sensor.capture.recording import Recording
from sensor.core.files import replacing
from sensor.core.steps import Picture


class Variant(NamedTuple):
    title: str
    change: Callable[[Picture], Picture] = lambda picture: picture
    rate: int | None = None  # a lower frame rate
    shake: float | None = None  # the camera pans, and shakes by this share of the picture's width


def _halved(picture):
    return cv2.resize(picture, [side // 4 * 2 for side in picture.shape[1::-1]], interpolation=cv2.INTER_AREA)


def _cropped(picture):
    """Without a twentieth on each side, at the old size."""
    top, left = (side // 20 for side in picture.shape[:2])
    return cv2.resize(picture[top:-top, left:-left], picture.shape[1::-1])


def _distant(picture):
    """At half the size, in the middle of a grey picture of the old one."""
    small, whole = _halved(picture), np.full_like(picture, 110)
    top, left = (side // 4 for side in picture.shape[:2])
    whole[top : top + small.shape[0], left : left + small.shape[1]] = small
    return whole


def _at_night(picture):
    noise = np.random.default_rng(zlib.crc32(picture.tobytes())).normal(0, 4, picture.shape[:2])
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) / 5 + cv2.GaussianBlur(noise, (3, 3), 0)
    return cv2.cvtColor(grey.clip(0, 255).astype(np.uint8), cv2.COLOR_GRAY2RGB)


def _panned(picture, time, shake):
    """Through a window that sways over the picture, by up to 8% of its width in a second."""
    (height, width), jolt = picture.shape[:2], shake * np.random.default_rng(round(time * 10)).normal(size=3)
    view = cv2.getRotationMatrix2D((width / 2, 0.9 * height), 60 * jolt[2], 1.15)
    view[:, 2] += (0.065 * width * np.sin(1.2 * time), 0.02 * height * np.sin(0.9 * time)) + jolt[:2] * width
    return cv2.warpAffine(picture, view, (width, height), borderMode=cv2.BORDER_REFLECT)


VARIANTS = {
    "mirrored": Variant("Mirrored", lambda picture: cv2.flip(picture, 1)),
    "half": Variant("Half the size", _halved),
    "cropped": Variant("Cropped by a tenth", _cropped),
    "dark": Variant("A third as bright", lambda picture: picture // 3),
    "distant": Variant("Twice as distant", _distant),
    "night": Variant("Grey, noisy, and a fifth as bright", _at_night),
    "panned": Variant("Panned", shake=0.0),
    "shaken": Variant("Panned and shaken", shake=0.008),
    "5fps": Variant("5 frames a second", rate=5),
    "12fps": Variant("12 frames a second", rate=12),
}


def varied(name, variant, videos=None):
    """A folder like the set's own, with a ground truth to match."""
    folder, database = CACHE / f"{name}-{variant}", records(DATA / name)
    for video in videos or database:
        record = database[video]
        source, record["file"] = DATA / name / record["file"], f"{video}.mp4"
        if not (folder / record["file"]).exists():
            with replacing(folder / record["file"]) as draft:
                _recode(source, draft, VARIANTS[variant])
        if "zone" in record and variant == "mirrored":
            x0, y0, x1, y1 = record["zone"]
            record["zone"] = 1 - x1, y0, 1 - x0, y1
        if "tracks" in record:
            with Recording(source) as recording:
                _, frame = next(recording.frames())
            rows, record["size"] = (
                np.loadtxt(DATA / name / record["tracks"], delimiter=","),
                (frame.width, frame.height),
            )
            if variant == "mirrored":
                rows[:, 2] = frame.width - rows[:, 2] - rows[:, 4]
            np.savetxt(folder / record["tracks"], rows, "%g", ",")
    chosen = {video: database[video] for video in videos or database}
    (folder / "truth.json").write_text(json.dumps({"database": chosen}))
    return folder


def _recode(source, target, variant):
    with Recording(source) as recording, av.open(str(target), "w") as container:
        stream = container.add_stream("libx264", options={"preset": "ultrafast", "crf": "23"})
        stream.codec_context.time_base = Fraction(1, 1000)
        last_slot = -1
        for time, frame in recording.frames():
            slot = int(time * (variant.rate or 1000) + 0.001)
            if slot == last_slot:
                continue
            picture = variant.change(frame.to_ndarray(format="rgb24"))
            picture = picture if variant.shake is None else _panned(picture, time, variant.shake)
            if last_slot < 0:
                stream.height, stream.width = (side // 2 * 2 for side in picture.shape[:2])  # as H.264 needs
            changed = av.VideoFrame.from_ndarray(picture, "rgb24")
            changed.time_base, changed.pts, last_slot = Fraction(1, 1000), round(time * 1000), slot
            container.mux(stream.encode(changed))
        container.mux(stream.encode())
