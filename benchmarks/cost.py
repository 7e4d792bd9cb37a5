"""CPU seconds for each second of video: the sensor, against decoding alone, DVR-Scan and another commit.

    python -m benchmarks.cost [busy] [ordinary] [idle] [crowd] [--against COMMIT] [--repeats 3] [--sizes 360p] [--avx2]

Each program also runs on the first seconds alone, and that run is taken off as its start-up.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from statistics import median
from uuid import uuid4

from benchmarks.accuracy import Code
from benchmarks.rig import (
    ALARMS,
    CACHE,
    COMMAND,
    DATA,
    EMPTY_ROOM,
    SIZES,
    STREETS,
    avx2_environment,
    cpu_seconds,
    footage,
    hardware,
    records,
    small_detector_folder,
)
from sensor.core.files import replacing
from sensor.core.steps import DEFAULT_STRIDE, FRAME_RATE
from tests.support.command import of_type
from tests.support.programs import program
from tests.support.rtsp import encode_like_a_camera

START_SECONDS = 5  # long enough for a proposal, so that every model has loaded and run
BUSY_SECONDS, IDLE_SECONDS, CROWD_SECONDS = 55, 720, 35  # an idle second is too cheap to time in less
TILES = 1, 10
ENTERED_SECONDS = 20  # into `office`, from which its one person stays
DECODE = """
import av, sys
with av.open(sys.argv[1]) as container:
    container.streams.video[0].codec_context.thread_count = 1
    for _ in container.decode(video=0):
        pass
"""


def dvr_scan():
    environment = CACHE / "dvr-scan"
    if not (environment / "bin" / "dvr-scan").exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        subprocess.run([environment / "bin" / "pip", "install", "-q", "dvr-scan-headless"], check=True)
    return environment / "bin" / "dvr-scan"


def decoding(video):
    return [sys.executable, "-c", DECODE, video]


def sensor(video, *flags):
    return [*COMMAND, "analyze", video, *ALARMS, "--json", "--tracks", *flags]


def with_detr(video):
    return sensor(video, "--detector", "detr")


def with_small_detector(video):
    return ["env", f"ACTION_SENSOR_MODELS_DIR={small_detector_folder()}", *sensor(video)]


def storing(video):
    """As the daemon does, it then also observes for search. It runs in a scratch folder."""
    return [*with_small_detector(video), "--data-dir", uuid4().hex]


def at_commit(code, *arguments):
    return [
        "env",
        f"PYTHONPATH={code.folder}:{os.environ.get('PYTHONPATH', '')}",
        sys.executable,
        "-m",
        "sensor",
        "analyze",
        *arguments,
        "--json",
    ]


def peer(video):
    return [dvr_scan(), "-i", video]


def rates(runs, seconds, repeats):
    """For each command with its two videos, the median rate, and what the whole run printed.

    They take turns, so that a machine whose speed drifts treats them alike.
    """
    found, printed = [[] for _ in runs], {}
    with tempfile.TemporaryDirectory() as folder:  # DVR-Scan saves each event as a video there
        for command, videos in runs:  # a model that is compiled in the short run would be taken off the long one
            cpu_seconds(command(videos[0]), cwd=folder)
        for _ in range(repeats):
            for index, (command, videos) in enumerate(runs):
                (first, _), (whole, printed[index]) = (cpu_seconds(command(video), cwd=folder) for video in videos)
                found[index].append((whole - first) / (seconds - START_SECONDS))
    return list(map(median, found)), list(printed.values())


def busy(options):
    commands = {"Decoding": decoding, "DETR": with_detr, "Small detector": with_small_detector, "and storing": storing}
    if options.against:
        commands[options.against] = lambda video: at_commit(Code(options.against), video, *ALARMS, "--tracks")
    commands["DVR-Scan"] = peer
    print(f"| Street | {' | '.join(commands)} |\n" + "|---" * (1 + len(commands)) + "|")
    for size in options.sizes:
        for street in STREETS:
            videos = [footage(street, size, seconds) for seconds in (START_SECONDS, BUSY_SECONDS)]
            costs, _ = rates([(command, videos) for command in commands.values()], BUSY_SECONDS, options.repeats)
            print(f"| {street.stem}, {size} | {' | '.join(f'{cost:.3f}' for cost in costs)} |", flush=True)


def ordinary(options):
    """The whole set with the default phrases, once, in one process."""
    videos = records(DATA / "ordinary").values()
    first = [footage(STREETS[0], "360p", START_SECONDS)]
    files = first, [*first, *(DATA / "ordinary" / video["file"] for video in videos)]
    analyze = [*COMMAND, "analyze", "--json"]
    commands = {
        "DETR": lambda some: [*analyze, "--detector", "detr", *some],
        "Small detector": lambda some: ["env", f"ACTION_SENSOR_MODELS_DIR={small_detector_folder()}", *analyze, *some],
    }
    if options.against:
        commands[options.against] = lambda some: at_commit(Code(options.against), *some)
    seconds = START_SECONDS + sum(video["duration"] for video in videos)
    for title, cost in zip(commands, rates([(each, files) for each in commands.values()], seconds, 1)[0], strict=True):
        print(f"ordinary, {title}: {cost:.3f}", flush=True)


def idle(options):
    print("| Empty room | Decoding | Sensor | Sensor ÷ decoding |\n" + "|---" * 4 + "|")
    for size in options.sizes:
        seconds = IDLE_SECONDS if size == "360p" else IDLE_SECONDS // 4
        videos = footage(EMPTY_ROOM, size, START_SECONDS), looped(footage(EMPTY_ROOM, size), seconds)
        (floor, ours), _ = rates([(decoding, videos), (sensor, videos)], seconds, options.repeats)
        print(f"| {size} | {floor:.4f} | {ours:.4f} | {ours / floor:.2f} |", flush=True)


def looped(video, seconds):
    path = video.with_stem(f"{video.stem}-looped-{seconds}")
    if not path.exists():
        with replacing(path) as draft:
            line = ["-v", "error", "-y", "-stream_loop", "-1", "-i", video, "-t", str(seconds), "-c", "copy", draft]
            subprocess.run([program("ffmpeg"), *line], check=True)
    return path


def crowd(options):
    """One room with one person, as 1 or as 10 tiles of a 360p picture. Each tile is at another moment."""
    print("| Tiles | Actors in view | Sensor |\n" + "|---" * 3 + "|")
    runs = [(sensor, [mosaic(tiles, seconds) for seconds in (START_SECONDS, CROWD_SECONDS)]) for tiles in TILES]
    for tiles, cost, printed in zip(TILES, *rates(runs, CROWD_SECONDS, options.repeats), strict=True):
        boxes = sum(len(each["actors"]) for each in of_type(map(json.loads, printed.splitlines()), "tracks"))
        print(f"| {tiles} | {boxes / (CROWD_SECONDS * FRAME_RATE / DEFAULT_STRIDE):.1f} | {cost:.3f} |", flush=True)


def mosaic(tiles, seconds):
    path = CACHE / f"mosaic-{tiles}-{seconds}.mp4"
    if not path.exists():
        room = DATA / "cameras" / "office.mp4"
        graph = ["color=gray:640x360:30[on0]"]
        for tile in range(tiles):
            graph += [f"movie={room},trim={ENTERED_SECONDS + tile},setpts=PTS-STARTPTS,scale=160:120[tile{tile}]"]
            graph += [f"[on{tile}][tile{tile}]overlay={tile % 4 * 160}:{tile // 4 * 120}[on{tile + 1}]"]
        with tempfile.TemporaryDirectory() as folder, replacing(path) as draft:
            line = ["-filter_complex", ";".join(graph), "-map", f"[on{tiles}]", "-t", str(seconds), "-c:v", "ffv1"]
            subprocess.run([program("ffmpeg"), "-v", "error", *line, f"{folder}/tiles.mkv"], check=True)
            encode_like_a_camera(f"{folder}/tiles.mkv", draft)
    return path


def main():
    parts = {part.__name__: part for part in (busy, ordinary, idle, crowd)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=parts, help=", ".join(parts))
    parser.add_argument("--against", metavar="COMMIT", help="also time that commit, as git names it")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument("--avx2", action="store_true", help="hide the newer instructions from all the programs")
    arguments = parser.parse_args()
    if not set(arguments.parts) <= parts.keys():
        parser.error(f"choose from {', '.join(parts)}")
    print(hardware())
    if arguments.avx2:
        os.environ.update(avx2_environment())
    for part in arguments.parts:
        parts[part](arguments)


if __name__ == "__main__":
    main()
