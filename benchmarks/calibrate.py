"""Measures what the shipped models' tensors hold on some videos, and writes models/calibration/.

python -m benchmarks.calibrate --footage "where the videos came from" VIDEO...

Run it again when a model's weights, its builder or the tensors that are rounded change. Varied scenes matter more than
many frames. Check the result on other videos with benchmarks/models.py.
"""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx

from benchmarks.varied_inputs import batch_tensor, varied_inputs
from sensor.config.loading import load_settings
from sensor.core.steps import Picture
from sensor.inference.calibration import Calibration, Channels, calibration_path, format_calibration
from sensor.inference.cards import Card, load_card
from sensor.inference.rewriting import integers
from sensor.inference.runtime import Runtime
from sensor.inference.store import ModelStore

MODELS = ("detr", "resnet18", "resnet50", "siglip", "xclip")
QUANTILE = 0.995  # of the pictures' extremes, so that one freak picture does not set a range


def calibrate(card: Card, graph: Path, pictures: Sequence[Picture], runtime: Runtime) -> Calibration:
    model = onnx.load(graph)
    names = integers.measured_tensors(model)
    model.graph.output.extend(onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in names)
    seen: dict[str, list[np.ndarray]] = {name: [] for name in names}
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(model, probe := Path(folder, "probe.onnx"))
        session = runtime.open(probe)
        for picture in pictures:
            tensors = session.run(names, {card.input.name: batch_tensor([picture], card.input)})
            for name, tensor in zip(names, tensors, strict=True):
                rows = np.vstack(tensor) if tensor.ndim == 3 else tensor.reshape(tensor.shape[1], -1).T
                seen[name].append(np.array([rows.min(axis=0), rows.max(axis=0), rows.mean(axis=0)]))
    calibration = {}
    convolved = {node.input[0] for node in model.graph.node if node.op_type == "Conv"}
    for name, each_picture in seen.items():
        lows, highs, means = np.stack(each_picture, axis=1)
        low, high = np.quantile(lows, 1 - QUANTILE, axis=0), np.quantile(highs, QUANTILE, axis=0)
        calibration[name] = Channels(low, high, means.mean(axis=0) if name in convolved else None)
    return calibration


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("videos", nargs="+", type=Path, metavar="VIDEO")
    parser.add_argument("--footage", required=True, help="a line of credit, kept in the files")
    parser.add_argument("--frames", type=int, default=120, help="or clips, for a model of video")
    parser.add_argument("--model", action="append", choices=MODELS, help="by default, all")
    arguments = parser.parse_args()
    settings = load_settings()
    store, runtime = ModelStore(settings.models_dir), Runtime(threads=Runtime.of(settings).threads)
    for card in map(load_card, arguments.model or MODELS):
        pictures = [picture for _, picture in varied_inputs(arguments.videos, arguments.frames, card.input)]
        kind = "clips" if card.input.frames else "frames"
        graph = store.graph(card, card.graphs[0])
        heading = f"# {card.name}, by benchmarks/calibrate.py, on {len(pictures)} {kind} of: {arguments.footage}\n"
        path = calibration_path(graph)
        path.parent.mkdir(exist_ok=True)
        path.write_text(heading + format_calibration(calibrate(card, graph, pictures, runtime)), encoding="utf-8")
        print(path)


if __name__ == "__main__":
    main()
