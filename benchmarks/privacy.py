"""Blurring: how many true boxes of people are blurred in what a daemon shows and stores, and what that costs.

python -m benchmarks.privacy [--keep FOLDER] [VIDEO...]

Each video of `cameras` that has tracks is played once as it is, and once with `privacy = "blur"`.
"""

import argparse
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import cv2
import httpx
import numpy as np

from benchmarks.rig import DATA, hardware, readings, records, total
from sensor.evaluation.true_tracks import read_true_tracks
from sensor.evaluation.truth import read_truth
from tests.support.command import of_type
from tests.support.daemon import Sensor
from tests.support.privacy import BLURRED, SHARP, detail_kept
from tests.support.video import read_pictures

FOLDER = DATA / "cameras"
TILES = 12  # across and down, for the share of a picture that stays sharp


def play(video, privacy, folder):
    """Returns the pictures by where they came from, and the cores that the daemon took while it watched."""
    live, env = [], {"ACTION_SENSOR_CAMERAS__STREET__PRIVACY": privacy}
    with Sensor(folder, f"street={video}", "--actions-file", FOLDER / "actions.txt", env=env) as sensor:
        sensor.expect("status", state="online")
        first = last = time.monotonic(), total(readings(sensor), "cpu")
        with suppress(httpx.TransportError):
            while (answer := sensor.get("/api/cameras/street/picture")).is_success or not live:
                live += [answer.content] * answer.is_success
                last = time.monotonic(), max(last[1], total(readings(sensor), "cpu"))
                time.sleep(1)
        sensor.finish()
    media = sensor.data_dir / "media"
    snapshots = [
        (media / each["episode"] / f"{each['id']}.jpg").read_bytes() for each in of_type(sensor.events, "closed")
    ]
    pictures = {
        name: [cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB) for jpeg in jpegs]
        for name, jpegs in (("live pictures", live), ("snapshots", snapshots))
    }
    pictures["clips"] = (picture for part in sorted(media.glob("*/clip-*.mp4")) for picture in read_pictures(part))
    return pictures, (last[1] - first[1]) / (last[0] - first[0])


def outline(picture):
    """What is left of a picture after any blur, by which its frame is found."""
    return cv2.GaussianBlur(cv2.resize(picture, (48, 36), interpolation=cv2.INTER_AREA).astype(np.float32), (0, 0), 1)


def measure(pictures, frames, tracks):
    """Returns the detail kept of each true box, and the share of each picture's tiles that are sharp."""
    outlines, kept, sharp = np.stack([outline(frame) for frame in frames]), [], []
    steps = [(index / TILES, (index + 1) / TILES) for index in range(TILES)]
    tiles = [(x0, y0, x1, y1) for x0, x1 in steps for y0, y1 in steps]
    for picture in pictures:
        index = int(np.square(outlines - outline(picture)).sum(axis=(1, 2, 3)).argmin())
        # The middle half of a box's width, since the rest is mostly background.
        people = [
            (0.75 * x0 + 0.25 * x1, y0, 0.25 * x0 + 0.75 * x1, y1)
            for x0, y0, x1, y1 in tracks.frames.get(index, {}).values()
            if 0 < (x0 + x1) / 2 < 1
        ]
        shares = detail_kept(picture, frames[index], people + tiles)
        kept += shares[: len(people)]
        sharp.append(np.mean(np.array(shares[len(people) :]) > SHARP))
    return np.array(kept), np.mean(sharp)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", nargs="*")
    parser.add_argument("--keep", type=Path, help="the folder for the daemons' data, to look at afterwards")
    arguments, true = parser.parse_args(), read_true_tracks(read_truth(FOLDER / "truth.json"), FOLDER, {})
    print(hardware())
    with tempfile.TemporaryDirectory() as scratch:
        (root := arguments.keep or Path(scratch)).mkdir(exist_ok=True)
        for name in arguments.videos or true:
            frames = read_pictures(video := FOLDER / records(FOLDER)[name]["file"])
            for privacy in ("off", "blur"):
                pictures, cores = play(video, privacy, root / f"{name}-{privacy}")
                print(f"{name}, {privacy}: {cores:.2f} cores")
                for origin, each in pictures.items():
                    kept, sharp = measure(each, frames, true[name])
                    print(
                        f"  {origin}: {(kept < BLURRED).sum():,} of {len(kept):,} boxes blurred; the most detail kept "
                        f"of one is {kept.max(initial=0):.0%}; {sharp:.0%} of the picture is sharp",
                        flush=True,
                    )


if __name__ == "__main__":
    main()
