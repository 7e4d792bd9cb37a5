"""Things left and taken: how many are found in footage and in its copies, and how many events are false.

python -m benchmarks.objects [things] [light] [others]
"""

import json
import math
import subprocess
import sys
from collections import Counter

import numpy as np

from benchmarks.accuracy import Code
from benchmarks.rig import CACHE, DATA, hardware, records
from sensor.core.files import replacing
from tests.support.command import of_type
from tests.support.light import LIGHTS
from tests.support.things import BAG, FPS, sofa_scenes
from tests.support.video import read_pictures, write_video

FOLDER = CACHE / "objects"
# Model-labelled. Each thing's centre, when it is put down and left, and when it is picked up and carried off.
THINGS = {
    "sofa": [(BAG, (2, 13), None)],
    "platform": [((0.15, 0.59), (17, 53), None)],
    "courtyard": [
        ((0.59, 0.25), (2, 4), (31, 32)),
        ((0.43, 0.39), (37, 38), (72, 73)),
        ((0.86, 0.33), (88, 90), (117, 121)),
        ((0.6, 0.95), (124, 126), (134, 135)),
        ((0.54, 0.7), (135, 137), None),
    ],
}
COPIES = {
    "crf 18": ("null", 18),
    "crf 32": ("null", 32),
    "640x360 at 30 fps": ("scale=640:360,fps=30", 23),
    "320x240 at 10 fps": ("scale=320:240,fps=10", 26),
}
NEAR, LATE_SECONDS = 0.05, 6  # of the picture, and after the truth, within which an event finds a thing


def events_of(videos):
    """Returns the `object` events of each video, which is analyzed as a new camera with its set's phrases, if any."""
    (config := FOLDER / "no-phrases.toml").write_text("actions = []")
    phrases = videos[0].with_name("actions.txt")
    printed = Code().run(
        "analyze", *videos, *(["--actions-file", phrases] if phrases.exists() else ["--config", config])
    )
    events = [each for each in of_type(map(json.loads, printed.splitlines()), "object") if each["change"] != "lost"]
    return [[each for each in events if each["source"].endswith(video.name)] for video in videos]


def copy_of(name, copy, backwards):
    filters, crf = COPIES[copy]
    if not (path := FOLDER / f"{name}-{copy.replace(' ', '-')}{'-backwards' * backwards}.mp4").exists():
        with replacing(path) as draft:
            options = ["-vf", filters + ",reverse" * backwards, "-crf", str(crf), "-preset", "veryfast", "-f", "mp4"]
            source = DATA / "cameras" / f"{name}.mp4"
            subprocess.run(["ffmpeg", "-v", "error", "-y", "-i", source, *options, "-threads", "1", draft], check=True)
    return path


def truth_of(name, backwards):
    """Returns each change with its place and its span. Backwards, what was left is taken, and the reverse."""
    duration, changes = records(DATA / "cameras")[name]["duration"], []
    for centre, *spans in THINGS[name]:
        for change, span in zip(("taken", "left") if backwards else ("left", "taken"), spans, strict=True):
            if span:
                changes.append((change, centre, (duration - span[1], duration - span[0]) if backwards else span))
    return changes


def finds(event, change, centre, span):
    near = math.dist(np.reshape(event["box"], (2, 2)).mean(axis=0), centre) < NEAR
    return near and event["change"] == change and span[0] <= event["at"] <= span[1] + LATE_SECONDS


def told(event):
    return f"{event['change']} at {event['at']:.0f} s in {event['box']}"


def things():
    runs = [(name, copy, backwards) for name in THINGS for copy in COPIES for backwards in (False, True)]
    videos, total, delays = [copy_of(*run) for run in runs], Counter(), []
    for (name, _, backwards), video, events in zip(runs, videos, events_of(videos), strict=True):
        truth, wrong = truth_of(name, backwards), []
        for change, centre, span in truth:
            if found := next((each for each in events if finds(each, change, centre, span)), None):
                events.remove(found)
                delays.append(found["at"] - span[1])
            else:
                wrong.append(f"missed {change} at {span[1]:.0f} s")
        total.update(true=len(truth), found=len(truth) - len(wrong), false=len(events))
        print(f"{video.stem}: {len(truth) - len(wrong)} of {len(truth)}", *wrong, *map(told, events), sep="; ")
    print(f"found {total['found']} of {total['true']}, {np.median(delays):.1f} s late; {total['false']} false events")


def lit_videos():
    """Each change of light comes after 6 s and goes after 14 s, with and without a thing in view or people about."""
    _, with_bag, without = sofa_scenes(DATA)
    scenes = {"room": (20 * without, FPS), "bag": (20 * with_bag, FPS)}
    scenes["courtyard"] = read_pictures(DATA / "cameras" / "courtyard.mp4")[45 * 15 : 65 * 15], 15
    scenes["platform"] = read_pictures(DATA / "cameras" / "platform.mp4")[: 17 * 30 : 2], 15
    videos = []
    for scene, (pictures, fps) in scenes.items():
        for name, change in LIGHTS.items():
            lit = (change(each) if 6 <= index / fps < 14 else each for index, each in enumerate(pictures))
            videos.append(path := FOLDER / f"{scene}-{name}.mp4")
            if not path.exists():
                write_video(path, (each.clip(0, 255).astype(np.uint8) for each in lit), fps, crf="23")
    return videos


def light():
    report_false("changes of light", lit_videos())


def others():
    sets = {name: records(DATA / name) for name in ("cameras", "ordinary", "idle")}
    videos = {
        DATA / name / video["file"]: video["duration"]
        for name, truth in sets.items()
        for key, video in truth.items()
        if key not in THINGS and not video.get("moving")
    }
    for name in sets:
        own = [video for video in videos if video.parent.name == name]
        report_false(f"{name}, {sum(videos[video] for video in own) / 60:.0f} minutes", own)


def report_false(what, videos):
    found = events_of(videos)
    for video, events in zip(videos, found, strict=True):
        if events:
            print(video.stem, *map(told, events), sep="; ")
    print(f"{what}: {sum(map(len, found))} events, in {sum(map(bool, found))} of {len(videos)} videos")


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    print(hardware())
    for part in sys.argv[1:] or ("things", "light", "others"):
        {"things": things, "light": light, "others": others}[part]()
