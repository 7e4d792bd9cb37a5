"""CPU time, memory and closeness to fp32 of each model, at each precision, on each engine.

python -m benchmarks.models [--pictures 48] [MODEL...]

The pictures come from sets that the calibration did not see: a quarter each are plain, cropped, dark and grey.
The exit status is 1 if int8 strays too far from fp32.
"""

import argparse
import multiprocessing
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import psutil

from benchmarks.frames import VIEWS, varied_pictures
from benchmarks.rig import DATA, hardware
from sensor.config.loading import load_settings
from sensor.inference.cards import load_card
from sensor.inference.pixels import to_tensor
from sensor.inference.runtime import Runtime
from sensor.inference.store import ModelStore

LEAST_MEAN_COSINE = {"resnet18": 0.99, "resnet50": 0.99, "siglip": 0.995}
# The first is the reference.
RUNTIMES = [("cpu", "fp32"), ("cpu", "int8"), ("openvino", "fp32"), ("openvino", "bf16"), ("openvino", "int8")]


def measure(name, device, precision, pixels):
    card, folder = load_card(name), load_settings().models_dir
    graph = ModelStore(folder).graph(card, card.graphs[0])
    outputs = [output for output in (card.outputs.feature, card.outputs.objects) if output]
    before = psutil.Process().memory_full_info().uss
    session = Runtime(device, 1, precision, folder / "compiled").open(graph)
    seconds, results = [], []
    for row in pixels:
        began = time.process_time()
        results.append(session.run(outputs, {card.input.name: row[None]}))
        seconds.append(time.process_time() - began)
    megabytes = (psutil.Process().memory_full_info().uss - before) / 1e6
    return (
        session.provider,
        np.median(seconds) * 1000,
        megabytes,
        [np.concatenate(x) for x in zip(*results, strict=True)],
    )


def in_a_new_process(*arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, *arguments).result()


def cosines(ours, theirs):
    return (ours * theirs).sum(axis=1) / np.linalg.norm(ours, axis=1) / np.linalg.norm(theirs, axis=1)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="*", default=list(LEAST_MEAN_COSINE), metavar="MODEL")
    parser.add_argument("--pictures", type=int, default=48)
    arguments = parser.parse_args()
    videos = [video for name in ("kinetics20", "jhmdb") for video in sorted((DATA / name).glob("*.mp4"))]
    if not videos:
        sys.exit(f"{DATA} has no videos; point SENSOR_DATA at the benchmark sets")
    views, pictures = zip(*varied_pictures(videos, arguments.pictures), strict=True)
    print(hardware(), end="\n\n")
    print(f"| Model | Runs on | CPU ms | MB | Mean cosine | {' | '.join(VIEWS)} | Worst | Same object |")
    print("|---" * (7 + len(VIEWS)) + "|")
    missed = False
    for name in arguments.models:
        pixels, reference = to_tensor(pictures, load_card(name).input), None
        for device, precision in RUNTIMES:
            in_a_new_process(name, device, precision, pixels[:1])  # fills the caches, which takes memory
            provider, milliseconds, megabytes, outputs = in_a_new_process(name, device, precision, pixels)
            reference = reference or outputs
            close = cosines(outputs[0], reference[0])
            figures = [close.mean(), *(close[np.array(views) == view].mean() for view in VIEWS), close.min()]
            same = f"{np.mean(outputs[1].argmax(1) == reference[1].argmax(1)):.0%}" if len(outputs) > 1 else ""
            cells = [name, provider, f"{milliseconds:.1f}", f"{megabytes:.0f}", *(f"{x:.4f}" for x in figures), same]
            print(f"| {' | '.join(cells)} |", flush=True)
            missed |= close.mean() < LEAST_MEAN_COSINE[name]
    sys.exit(int(missed))


if __name__ == "__main__":
    main()
