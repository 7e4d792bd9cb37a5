"""How surely and how soon tampering is told, and how often it is told in error.

    python -m benchmarks.tampering [acts] [footage]

`acts` draws each act onto real cameras' footage and encodes it. `footage` plays the sets as they are.
Both run the motion and tampering stages as `Pipeline` chains them, without the models.
"""

import argparse
import itertools
import tempfile
from pathlib import Path
from statistics import median

import cv2

from benchmarks.rig import DATA
from sensor.actors.stage import ActorStage
from sensor.capture.recording import Recording
from sensor.config.settings import Settings
from sensor.core.events import CLEAR, TAMPERED, UNKNOWN
from sensor.core.steps import StepFormat
from sensor.scene.tampering import TamperingStage
from tests.support.tampering import HARMLESS, HEIGHT, TAMPERING, WIDTH, ZOOM, film, untouched
from tests.support.video import write_video

SETS = "cameras", "ordinary", "idle", "reels", "home", "field"
UNREADABLE = "no-index.mp4"
# Fixed cameras that the thresholds were not chosen on.
CAMERAS = {
    "cameras": "birds cows crossing flyover hall lab lorry-push mall night-car night-fox night-shop office "
    "rain station",
    "ordinary": "gate-visit night-street office shop-a stockroom workshop-0",
}
FPS = 2
BEGINS, ENDS, SECONDS = 12, 42, 48
LIMIT_SECONDS = 15


def told(video):
    """Returns each value of `view` with the time at which it was told."""
    actors, tampering, found = ActorStage(Settings(detector="none"), "camera"), TamperingStage(), []
    with Recording(video) as recording:
        for step in recording.steps(StepFormat()):
            actors.notice(step.time, step.picture)
            actors.conclude()
            if news := tampering.push(step.time, step.picture, actors.regions.visible, actors.frame.change, []):
                found.append((round(step.end, 1), news.value))
    return found


def scenes(video):
    """Returns enough of its pictures, played to and fro."""
    size = round(WIDTH * ZOOM), round(HEIGHT * ZOOM)
    with Recording(video) as recording:
        steps = itertools.islice(recording.steps(StepFormat(30 // FPS)), SECONDS * FPS)
        pictures = [cv2.resize(step.picture, size, interpolation=cv2.INTER_AREA) for step in steps]
    return list(itertools.islice(itertools.cycle(pictures + pictures[::-1]), SECONDS * FPS))


def staged(act, own, others, path):
    pictures = (
        film(scene, untouched if act in TAMPERING and index >= ENDS * FPS else act, index / FPS - BEGINS, other)
        for index, (scene, other) in enumerate(zip(own, others, strict=True))
    )
    return write_video(path, pictures, FPS, preset="veryfast", crf="30", g=str(4 * FPS), threads="1")


def acts():
    cameras = [scenes(DATA / name / f"{stem}.mp4") for name, stems in CAMERAS.items() for stem in stems.split()]
    print(f"Of {len(cameras)} cameras:\n")
    print("| Act | Told | Within 15 s | Named right | Cleared | Median delay | `unknown` | Its median delay |")
    print("|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for act in (*TAMPERING, *HARMLESS):
            runs = [told(staged(act, own, cameras[n - 1], Path(folder, "act.mp4"))) for n, own in enumerate(cameras)]
            verdicts, doubts = (_firsts(runs, values) for values in (TAMPERED, [UNKNOWN]))
            cells = [
                len(verdicts),
                sum(0 < at - BEGINS <= LIMIT_SECONDS for at, _ in verdicts),
                sum(value in TAMPERING.get(act, ()) for _, value in verdicts),
                sum(run[-1][0] > ENDS and run[-1][1] == CLEAR for run in runs if run),
                _delay(verdicts),
                len(doubts),
                _delay(doubts),
            ]
            print(f"| {act.__name__} | {' | '.join(map(str, cells))} |", flush=True)


def _firsts(runs, values):
    return list(filter(None, (next((each for each in run if each[1] in values), None) for run in runs)))


def _delay(firsts):
    return f"{median(at - BEGINS for at, _ in firsts):.1f} s" if firsts else ""


def footage():
    videos = [path for name in SETS for path in sorted((DATA / name).rglob("*")) if path.suffix in (".mp4", ".avi")]
    found = {video: told(video) for video in videos if video.name != UNREADABLE}
    print(f"{sum(map(bool, found.values()))} of {len(found)} files have an event")
    for video, events in found.items():
        if events:
            print(video.relative_to(DATA), events)


def main():
    parts = {part.__name__: part for part in (acts, footage)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=parts, help=", ".join(parts))
    arguments = parser.parse_args()
    if not set(arguments.parts) <= parts.keys():
        parser.error(f"choose from {', '.join(parts)}")
    cv2.setNumThreads(1)
    for part in arguments.parts:
        parts[part]()


if __name__ == "__main__":
    main()
