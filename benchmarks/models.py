"""Time, memory and closeness to fp32 of each model, at each precision, on each engine.

python -m benchmarks.models [--pictures 48] [--device cuda] [MODEL...]

The pictures come from sets that the calibration did not see: a quarter each are plain, cropped, dark and grey.
For X-CLIP, a "picture" is a clip of eight frames.
Closeness is the cosine of a picture's feature. For the detector it is the share of the sure detections on either
side that the other side has too. The exit status is 1 if a reduced form strays too far from fp32.
"""

import argparse
import multiprocessing
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import psutil

from benchmarks.frames import VIEWS
from benchmarks.rig import DATA, hardware
from benchmarks.varied_inputs import batch_tensor, varied_inputs
from sensor.actors import boxes
from sensor.actors.detector import Look, OnnxDetector
from sensor.config.loading import load_settings
from sensor.core.errors import SensorError
from sensor.inference.cards import load_card
from sensor.inference.runtime import Runtime
from sensor.inference.store import ModelStore

LEAST_MEAN_CLOSENESS = {"resnet18": 0.99, "resnet50": 0.99, "siglip": 0.995, "xclip": 0.99, "detr": 0.9}
SURE, SAME_PLACE = 0.9, 0.5  # a detection's score, and the overlap at which the other side has it too
# The engine and the precision. The first is the reference, and "auto" is fp16 on a GPU.
RUNTIMES = {
    "cpu": [("cpu", "fp32"), ("cpu", "int8"), *(("openvino", form) for form in ("fp32", "bf16", "int8"))],
    "cuda": [("cuda", "fp32"), ("cuda", "auto")],
}


def open_model(card, store, runtime):
    """Where it runs, and a function from pictures to a result for each."""
    if card.role == "detector":
        detector = OnnxDetector(card, store, runtime)
        return detector.provider, lambda pictures: detector.detect(list(map(Look, pictures)))
    session = runtime.open(store.graph(card, card.graphs[0]))
    outputs = [output for output in (card.outputs.feature, card.outputs.objects) if output]

    def run(pictures):
        return zip(*session.run(outputs, {card.input.name: batch_tensor(pictures, card.input)}), strict=True)

    return session.provider, run


def measure(name, device, precision, pictures):
    """The time is for one picture, with its resizing: CPU time, or on a GPU that of the clock."""
    folder, clock = load_settings().models_dir, time.perf_counter if device == "cuda" else time.process_time
    before = psutil.Process().memory_full_info().uss
    provider, run = open_model(load_card(name), ModelStore(folder), Runtime(device, 1, precision, folder / "compiled"))
    run(pictures[:1])  # the first run is slow
    seconds, results = [], []
    for picture in pictures:
        began = clock()
        results += run([picture])
        seconds.append(clock() - began)
    megabytes = (psutil.Process().memory_full_info().uss - before) / 1e6
    return provider, np.median(seconds) * 1000, megabytes, results


def in_a_new_process(*arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        try:
            return pool.submit(measure, *arguments).result()
        except SensorError as error:
            sys.exit(str(error))


def cosine(ours, theirs):
    return ours[0] @ theirs[0] / np.linalg.norm(ours[0]) / np.linalg.norm(theirs[0])


def agreement(ours, theirs):
    shared = [
        any(one.kind == other.kind and boxes.overlap(*np.array([one.box, other.box])) >= SAME_PLACE for other in others)
        for side, others in ((ours, theirs), (theirs, ours))
        for one in side
        if one.score >= SURE
    ]
    return np.mean(shared) if shared else 1.0


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="*", default=list(LEAST_MEAN_CLOSENESS), metavar="MODEL")
    parser.add_argument("--pictures", type=int, default=48)
    parser.add_argument("--device", choices=RUNTIMES, default="cpu")
    arguments = parser.parse_args()
    videos = [video for name in ("kinetics20", "jhmdb") for video in sorted((DATA / name).glob("*.mp4"))]
    if not videos:
        sys.exit(f"{DATA} has no videos; point SENSOR_DATA at the benchmark sets")
    print(hardware(), end="\n\n")
    print(f"| Model | Runs on | ms a picture | MB | Closeness | {' | '.join(VIEWS)} | Worst | Same object |")
    print("|---" * (7 + len(VIEWS)) + "|")
    missed = False
    for name in arguments.models:
        card, reference = load_card(name), None
        views, pictures = zip(*varied_inputs(videos, arguments.pictures, card.input), strict=True)
        for device, precision in RUNTIMES[arguments.device]:
            in_a_new_process(name, device, precision, pictures[:1])  # fills the caches, which takes memory
            provider, milliseconds, megabytes, results = in_a_new_process(name, device, precision, pictures)
            reference = reference or results
            pairs = list(zip(results, reference, strict=True))
            close = np.array([(agreement if card.role == "detector" else cosine)(*pair) for pair in pairs])
            figures = [close.mean(), *(close[np.array(views) == view].mean() for view in VIEWS), close.min()]
            same = f"{np.mean([a[1].argmax() == b[1].argmax() for a, b in pairs]):.0%}" if card.outputs.objects else ""
            cells = [name, provider, f"{milliseconds:.1f}", f"{megabytes:.0f}"]
            print(f"| {' | '.join([*cells, *(f'{x:.4f}' for x in figures), same])} |", flush=True)
            missed |= close.mean() < LEAST_MEAN_CLOSENESS[name]
    sys.exit(int(missed))


if __name__ == "__main__":
    main()
