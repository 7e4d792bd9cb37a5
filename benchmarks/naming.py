"""Measures the labelers on the benchmark sets, through `label` and `eval` with default settings.

python -m benchmarks.naming [PART...]

The parts are clips, reels, streams, objects2action, comparisons and speed; all of them run unless some are named.
SENSOR_DATA names the folder of sets. The exit status is 1 if a target is missed.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.rig import DATA
from sensor.config.labeling import Objects2actionSettings
from sensor.config.loading import load_settings
from sensor.core.arrays import unit
from sensor.evaluation.clips import clip_report, clips_by_video
from sensor.evaluation.truth import read_truth
from sensor.naming import records
from sensor.naming.encoders import objects2action as objects2action_labeler
from sensor.naming.encoders import siglip
from sensor.naming.observations import SubjectType, joined
from sensor.naming.scorers.objects import ObjectScorer
from sensor.naming.search import Search
from sensor.pipeline.clips import ClipNamer
from sensor.storage import schema
from tests.support.command import COMMAND
from tests.support.events import new_event

FALL = "falling down"
PROPOSALS, CLASSES = 100_000, 21_843
HALVES = 200

Row = tuple[str, float, float | None, float | None]  # what, the figure, at least, at most


def command(*arguments: object) -> list[dict[str, Any]]:
    line = [*COMMAND, *map(str, arguments), "--json"]
    return list(map(json.loads, subprocess.run(line, stdout=subprocess.PIPE, check=True).stdout.splitlines()))


def label(name: str, *options: object, phrases: str = "actions.txt") -> list[dict[str, Any]]:
    files = sorted((DATA / name).glob("*.mp4"))
    return command("label", *files, "--actions-file", DATA / name / phrases, "--top", 400, *options)


def clip_scores(name: str, lines: list[dict[str, Any]]) -> dict[str, Any]:
    truth = read_truth(DATA / name / "truth.json")
    return dict(clip_report(truth, clips_by_video(lines, truth, name))["scores"]["labels"])


def watching(lines: list[dict[str, Any]], phrases: list[str]) -> list[dict[str, Any]]:
    """What `label` gives with fewer phrases. No score depends on the others, so one run serves every list."""
    fewer = []
    for line in lines:
        labels = [ranked for ranked in line["labels"] if ranked["name"] in phrases]
        action = labels[0]["name"] if labels[0]["score"] >= siglip.LABELER.threshold else None
        fewer.append({**line, "labels": labels, "action": action})
    return fewer


def open_set(lines: list[dict[str, Any]], lists: list[list[str]]) -> tuple[float, float]:
    """Over the lists, the clips of watched actions that are named right, and the other clips that get any name."""
    truth = read_truth(DATA / "kinetics20" / "truth.json")
    true = [truth.videos[truth.video_of(line["source"])].annotations[0].label for line in lines]
    named, false = [], []
    for phrases in lists:
        for line, action in zip(watching(lines, phrases), true, strict=True):
            if action in phrases:
                named.append(line["action"] == action)
            else:
                false.append(line["action"] is not None)
    return 100 * float(np.mean(named)), 100 * float(np.mean(false))


def clips() -> Iterator[Row]:
    twenty = (DATA / "kinetics20" / "actions.txt").read_text().splitlines()
    all_lines = label("kinetics20", phrases="actions-400.txt")
    lines = watching(all_lines, twenty)
    scores = clip_scores("kinetics20", lines)
    yield "kinetics20 top-1 among 20", scores["top1"], 84, None
    yield "kinetics20 retrieval mAP", scores["retrieval_map"], None, None
    yield "kinetics20 top-1 among 400", clip_scores("kinetics20", all_lines)["top1"], 56, None
    random = np.random.default_rng(0)
    named, false = open_set(lines, [random.permutation(twenty)[:10].tolist() for _ in range(HALVES)])
    yield "open set over random halves, named", named, 72, None
    yield "open set over random halves, false", false, None, 7
    named, false = open_set(lines, [twenty[::2]])
    yield "open set of every other action, named", named, None, None
    yield "open set of every other action, false", false, None, None
    scores = clip_scores("jhmdb", label("jhmdb", "--boxes"))
    yield "jhmdb top-1", scores["top1"], 65, None
    yield "jhmdb located", scores["located"], 64, None
    for overlap, auc in scores["auc_by_overlap"].items():
        yield f"jhmdb localisation AUC at an overlap of {overlap}", auc, None, None
    scores = clip_scores("fight", label("fight"))
    yield "fight AUROC", scores["auroc"], 82, None
    yield "fights named", scores["named"], None, None
    yield "other scenes named as fights", scores["false_names"], None, None


def proposal_scores(name: str, *options: object) -> dict[str, Any]:
    return dict(command("eval", DATA / name, "--unit", "proposals", *options)[0]["scores"]["proposals"])


def reels() -> Iterator[Row]:
    yield "reels named F1", proposal_scores("reels")["named_f1"], 70, None


def streams() -> Iterator[Row]:
    on_fixed = proposal_scores("fixed", "--actions-file", DATA / "home" / "actions.txt", "--alarm", FALL)[
        "false_alarms"
    ]
    with tempfile.TemporaryDirectory() as folder:
        for camera in ("new", "settled"):
            home, falls = (proposal_scores(name, "--alarm", FALL, "--data-dir", folder) for name in ("home", "falls"))
            names, caught, false = (82, 14, 0) if camera == "settled" else (None, None, None)
            yield f"home names right, {camera} camera", home["names_right"], names, None
            yield f"falls caught of 16, {camera} camera", home["caught"] + falls["caught"], caught, None
            yield f"false alarms, {camera} camera", home["false_alarms"] + falls["false_alarms"] + on_fixed, None, false


def objects2action() -> Iterator[Row]:
    scores = clip_scores("kinetics20", label("kinetics20", "--labeler", "objects2action"))
    yield "Objects2action, kinetics20 top-1 among 20", scores["top1"], 28, None
    yield "Objects2action, kinetics20 retrieval mAP", scores["retrieval_map"], None, None


def view_row(scorer: Any, vector: Any) -> Any:
    row = np.zeros(1, scorer.dtype)
    row["type"], row["kinds"] = SubjectType.VIEW, 255
    scorer.fill(row, vector)
    return row


def comparisons() -> Iterator[Row]:
    """The paper's variants, on object probabilities that are computed once."""
    flags = {"labeler": "objects2action", "detector": "none", "actions_file": DATA / "kinetics20" / "actions.txt"}
    settings, truth = load_settings(flags=flags), read_truth(DATA / "kinetics20" / "truth.json")
    namer, phrases = ClipNamer(settings), settings.phrases(None)
    seen = []
    for video in truth.videos.values():
        view, times = namer.watch(DATA / "kinetics20" / str(video.file))
        seen.append((view.averaged(times[0], times[-1], 1)[0].vector, video.annotations[0].label))
    variants = ("average", False, 1), ("fisher", False, 1), ("fisher", True, 1), ("average", False, 0.25)
    for embedding, variance, power in (*variants, ("fisher", False, 0.25)):
        for actions, videos in ((0, 0), (0, 100), (10, 0), (10, 100)):
            options = Objects2actionSettings(
                embedding=embedding, variance=variance, power=power, action_sparsity=actions, video_sparsity=videos
            )
            scorer = objects2action_labeler.open_scorer(settings.model_copy(update={"objects2action": options}))
            right = [phrases[scorer.score(view_row(scorer, p), phrases).argmax()].name == true for p, true in seen]
            what = f"{embedding}{' with variance' * variance}, power {power}, T_z = {actions}, T_v = {videos}"
            yield what, 100 * float(np.mean(right)), None, None


def speed() -> Iterator[Row]:
    """In CPU time, on random data of the real size."""
    threadpool_limits(1)  # as the commands do
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        settings = load_settings(flags={"data_dir": Path(folder)})
        scorer = siglip.open_scorer(settings)
        views = unit(random.normal(size=(100, 4, siglip.WIDTH + siglip.MOTION_WIDTH)))
        packed = [records.pack(joined([view_row(scorer, view) for view in four])) for four in views]
        with closing(schema.open_for_writing(Path(folder))) as database, database:
            for seq in range(PROPOSALS):
                schema.insert(database, new_event("labeled", f"camera{seq % 8}", seq=seq, at_utc=seq))
                database.execute("INSERT INTO embeddings VALUES (?, ?, ?)", (seq, scorer.name, packed[seq % 100]))
        search = Search(settings)
        search.scores("someone carrying a ladder", [0])  # embeds the phrase
        start = time.process_time()
        search.rank("someone carrying a ladder")
        yield f"ms to rank {PROPOSALS:,} proposals", 1000 * (time.process_time() - start), None, 1000

    def look_up(words: list[str]) -> dict[str, Any]:
        return dict(zip(words, random.normal(size=(len(words), 384)).astype(np.float32), strict=True))

    start, phrases = time.process_time(), settings.phrases(None)
    classes = [f"w{index} w{index // 7}" for index in range(CLASSES)]
    objects = ObjectScorer(classes, look_up, Objects2actionSettings())
    objects.prepare(phrases)
    yield f"ms to set up Objects2action for {CLASSES:,} classes", 1000 * (time.process_time() - start), None, None
    start = time.process_time()
    for video in random.dirichlet(np.ones(CLASSES), 100).astype(np.float32):
        objects.score(view_row(objects, video), phrases)
    yield "ms to name a proposal with them", 10 * (time.process_time() - start), None, None


def main() -> None:
    parts = {part.__name__: part for part in (clips, reels, streams, objects2action, comparisons, speed)}
    if not set(sys.argv[1:]) <= parts.keys():
        sys.exit(__doc__)
    missed = False
    for name in sys.argv[1:] or parts:
        for what, figure, least, most in parts[name]():
            short = (least is not None and figure < least) or (most is not None and figure > most)
            target = f"at least {least}" if least is not None else f"at most {most}" if most is not None else ""
            print(f"{what:58} {figure:7.1f}  {target}{'  MISSED' * short}", flush=True)
            missed |= short
    sys.exit(int(missed))


if __name__ == "__main__":
    main()
