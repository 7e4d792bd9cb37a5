"""Measures the default proposer on the benchmark sets, with the pipeline of `analyze` and the scoring of `eval`.

python -m benchmarks.proposals [--baselines] [--ablation] [--robustness] [--cost]

SENSOR_DATA names the folder of sets. The exit status is 1 if the default proposer misses a target.
"""

import argparse
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from time import process_time
from unittest.mock import patch

import cv2
import numpy as np

from benchmarks.remembered import RememberedModels
from benchmarks.rig import DATA, records, zone_of
from benchmarks.variants import VARIANTS, varied
from sensor.capture.recording import Recording
from sensor.config.loading import load_settings
from sensor.config.settings import Settings
from sensor.core.events import as_map
from sensor.core.steps import StepFormat
from sensor.evaluation.activitynet import STANDARD_TIOUS
from sensor.evaluation.baselines import best_grid_seconds, grid, random_segments
from sensor.evaluation.measures import Scores, Scoring, measure
from sensor.evaluation.predictions import from_events
from sensor.evaluation.segments import ByVideo, overlaps
from sensor.evaluation.truth import read_truth
from sensor.pipeline.camera import Models, Pipeline
from sensor.pipeline.inline import unnamed_events
from sensor.pipeline.recordings import Analyzer

UNITS = {"reels": "proposals", "fixed": "episodes", "features": "proposals", "idle": "episodes", "traffic": "episodes"}
NOISE_SHAPE = 2250, 2048  # ten minutes of features

AT_LEAST = {"reels": {"f1": 90, "ar": 87}, "fixed": {"f1": 98, "ar": 89}, "features": {"f1": 65, "ar": 36}}
AT_LEAST |= {"idle": {"recall": 100}, "traffic": {"touched": 3}}
AT_MOST = {"reels": {"closed_delay": 2}, "fixed": {"started_delay": 1, "closed_delay": 2}}
AT_MOST |= {"idle": {"false_events": 0}, "traffic": {"false_events": 0}}

COLUMNS = {
    "`reels` F1 / AR": ("reels", "{f1:.0f} / {ar:.0f}"),
    "`fixed` F1 / AR": ("fixed", "{f1:.0f} / {ar:.0f}"),
    "`features` F1 / AR": ("features", "{f1:.0f} / {ar:.0f}"),
    "`idle` false / found": ("idle", "{false_events} / {matched}"),
    "`traffic` false / bursts": ("traffic", "{false_events} / {touched}"),
    "Noise": ("noise", "{found}"),
}

# What each row replaces in the package.
ABLATIONS = {
    "No fit of the light": {"actors.background._fit_light": lambda *_: np.eye(3, 4)},
    "No margin around an episode": {"proposals.adaptive.MARGIN_SECONDS": 0},
    "No kernel scan": {"proposals.segment.Segment.find_split": lambda *_: None},
    "No confirming SVC": {"proposals.segment.MAX_ERROR": 1},
    "No floor under the kernel's scale": {"proposals.segment.JITTER_MARGIN": 0},
    "Moving cameras treated as fixed": {"proposals.segment.MIN_GAIN_MOVING_CAMERA": 1.3},
    "No rank pooling": {"proposals.adaptive.MIN_ORDER": -np.inf},
}

Row = dict[str, Scores]


def score(name: str, found: ByVideo) -> Scores:
    truth = read_truth(DATA / name / "truth.json")
    scores = measure(truth, found, Scoring(STANDARD_TIOUS))
    touched = sum(overlaps(true, found[video]).any(axis=1).sum() for video, true in truth.segments.items())
    return scores | {"touched": touched, "matched": round(scores["recall"] * scores["annotations"] / 100)}


def run(models: RememberedModels, variant: str | None = None, **flags: str) -> Row:
    row = {}
    for name, unit in UNITS.items():
        if variant and name == "features":
            continue
        found, folder = {}, varied(name, variant) if variant else DATA / name
        for video, record in records(folder).items():
            analyzer = Analyzer(settings_for(record, flags))
            analyzer.backbone, analyzer.detector = models, None if flags.get("detector") == "none" else models
            outcomes = analyzer.outcomes(folder / record["file"], "camera")
            methods = from_events(map(as_map, unnamed_events(outcomes)))
            # The published method has no idle time, and so no episodes.
            found[video] = next(iter(methods["proposals" if flags.get("proposer") == "paper" else unit].values()), [])
        row[name] = score(name, found)
    if not variant:
        noise = np.random.default_rng(0).random(NOISE_SHAPE, np.float32)
        steps = Analyzer(settings_for({}, flags)).row_outcomes(noise, StepFormat().seconds, "camera")
        row["noise"] = {"found": sum(event.type == "closed" for step in steps for event in step.events)}
    return row


def settings_for(record: dict, flags: dict[str, str]) -> Settings:
    cameras = {"camera": {"zones": {"road": zone_of(record)}}} if "zone" in record else {}
    return Settings.model_validate({"cameras": cameras, **flags})


def baselines(models: RememberedModels) -> Iterator[tuple[str, Row]]:
    truths = {name: read_truth(DATA / name / "truth.json") for name in UNITS}
    yield "Random", {name: score(name, random_segments(truth, truth.segments)) for name, truth in truths.items()}
    yield (
        "Best fixed grid",
        {name: score(name, grid(truth, best_grid_seconds(truth))) for name, truth in truths.items()},
    )
    yield "`--proposer paper`", run(models, proposer="paper")


def ablations(models: RememberedModels) -> Iterator[tuple[str, Row]]:
    yield "`--detector none`", run(models, detector="none")
    for title, changes in ABLATIONS.items():
        with ExitStack() as patches:
            for target, value in changes.items():
                patches.enter_context(patch(f"sensor.{target}", value))
            yield title, run(models)


def robustness(models: RememberedModels) -> Iterator[tuple[str, Row]]:
    for name, variant in VARIANTS.items():
        yield variant.title, run(models, name)


def print_row(title: str, row: Row) -> None:
    cells = (form.format(**row[name]) if name in row else "" for name, form in COLUMNS.values())
    print(f"| {title} | {' | '.join(cells)} |", flush=True)


def print_cost(models: RememberedModels) -> None:
    """Of everything between decoding and naming, but for the models themselves."""
    cv2.setNumThreads(1)
    for file in ("idle/empty-room.mp4", "fixed/table-visits.mp4", "reels/reel0.mp4"):
        for size in ((640, 360), (960, 540)):
            pipeline, costs = Pipeline(Settings(), "camera", file), []
            models.features = models.looks = 0
            with Recording(DATA / file) as recording:
                for step in recording.steps(StepFormat()):
                    sized = replace(step, picture=cv2.resize(step.picture, size))
                    began = process_time() - models.seconds
                    pipeline.push(sized, Models(models, models))
                    costs.append(process_time() - models.seconds - began)
            shares = f"features for {models.features / len(costs):.0%}, looks for {models.looks / len(costs):.0%}"
            print(f"{file} at {size}: {1e3 * np.mean(costs):.2f} ms a step, {shares}")


def meets_targets(row: Row) -> bool:
    verdicts = []
    for targets, sign, words in ((AT_LEAST, 1, "at least"), (AT_MOST, -1, "at most")):
        for name, limits in targets.items():
            for key, limit in limits.items():
                value = row[name][key]
                verdicts.append(value is not None and sign * value >= sign * limit)
                print(f"{'met' if verdicts[-1] else 'MISSED':6} {name} {key}: {value} ({words} {limit})")
    return all(verdicts)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    extras = {"baselines": baselines, "ablation": ablations, "robustness": robustness}
    for name in (*extras, "cost"):
        parser.add_argument(f"--{name}", action="store_true")
    chosen = vars(parser.parse_args())
    if not DATA.is_dir():
        parser.error(f"{DATA} is not a folder; point SENSOR_DATA at the benchmark sets")
    models = RememberedModels(load_settings())
    print(f"| | {' | '.join(COLUMNS)} |\n|{'---|' * (len(COLUMNS) + 1)}")
    default = run(models)
    print_row("**Default**", default)
    for name, rows in extras.items():
        for title, row in rows(models) if chosen[name] else ():
            print_row(title, row)
    print()
    if chosen["cost"]:
        print_cost(models)
    return 0 if meets_targets(default) else 1


if __name__ == "__main__":
    sys.exit(main())
