"""Scores the names and tubes of whole clips: classification, retrieval and localisation."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import average_precision_score, roc_auc_score

from sensor.core.errors import InputError
from sensor.evaluation.measures import Scores, percent
from sensor.evaluation.predictions import PhraseScore
from sensor.evaluation.records import JsonModel
from sensor.evaluation.report import Report
from sensor.evaluation.segments import Floats
from sensor.evaluation.truth import Truth, Video

OVERLAP_THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6)
LOCATED_IOU = 0.5
CENTRAL_BOX = (0.3, 0.1, 0.7, 0.95)  # about where a person stands in a clip that was framed on them

Row = tuple[float, float, float, float, float]  # t, x0, y0, x1, y1


class Clip(JsonModel):
    """This is one line of what `label` prints."""

    source: str
    action: str | None = None
    labels: tuple[PhraseScore, ...]
    tube: tuple[Row, ...] | None = None


def clips_by_video(lines: list[dict[str, Any]], truth: Truth, origin: str) -> dict[str, Clip]:
    clips: dict[str, Clip] = {}
    for line in lines:
        clip = Clip.checked(line, origin)
        if (name := truth.video_of(clip.source)) in clips:
            raise InputError(f"{origin} names {clip.source} twice; keep one line for each clip")
        clips[name] = clip
    return clips


def clip_report(truth: Truth, clips: dict[str, Clip]) -> Report:
    """Scores the clips on every phrase that any line ranks. A clip without a line counts as wrong."""
    phrases = sorted({label.name for clip in clips.values() for label in clip.labels})
    if not any(note.label in phrases for video in truth.videos.values() for note in video.annotations):
        raise InputError("no phrase is a label in the ground truth; spell the phrases as it does")
    with_tubes = any(clip.tube for clip in clips.values())
    methods = {"labels": clips, "random": _blind(truth, phrases, with_tubes)}
    scores = {name: _measure(truth, found, phrases, with_tubes) for name, found in methods.items()}
    return {"videos": len(truth.videos), "phrases": len(phrases), "scores": scores}


def tube_overlap(video: Video, tube: Collection[Row] | None) -> float:
    """Returns the mean IoU over all frames, comparing each with the tube's row that is nearest in time."""
    if not tube or not video.boxes:
        return 0.0
    rows, true = np.array(list(tube)), np.array(video.boxes)
    times = np.arange(len(true)) * video.duration / len(true)
    found = rows[np.abs(times[:, None] - rows[:, 0]).argmin(axis=1), 1:]
    shared = _areas(np.hstack([np.maximum(true, found)[:, :2], np.minimum(true, found)[:, 2:]]))
    return float((shared / (_areas(true) + _areas(found) - shared).clip(1e-9)).mean())


def _measure(truth: Truth, clips: dict[str, Clip], phrases: list[str], with_tubes: bool) -> Scores:
    videos = list(truth.videos.values())
    lines = [clips.get(name) or Clip(source=name, labels=()) for name in truth.videos]
    true = [{note.label for note in video.annotations} for video in videos]
    classes = sorted(set(phrases) & set().union(*true))
    # Clips × classes.
    member = np.array([[name in labels for name in classes] for labels in true])
    given = [{label.name: label.score for label in line.labels} for line in lines]
    scores = np.array([[row.get(name, -np.inf) for name in classes] for row in given])
    scores = np.unique(scores, return_inverse=True)[1].reshape(member.shape).astype(float)  # ranks, so all are finite
    right = np.array([bool(row) and max(row, key=row.__getitem__) in t for row, t in zip(given, true, strict=True)])
    named = np.array([line.action in labels for line, labels in zip(lines, true, strict=True)])
    spoke, watched = np.array([line.action is not None for line in lines]), member.any(axis=1)
    columns = list(zip(member.T, scores.T, strict=True))
    contested = [roc_auc_score(members, column) for members, column in columns if not members.all()]
    result: Scores = {
        "top1": percent(right[watched].mean()),
        "mean_class_accuracy": percent(np.mean([right[members].mean() for members in member.T])),
        "retrieval_map": percent(np.mean([average_precision_score(*column) for column in columns])),
        "auroc": percent(sum(contested), len(contested)),
        "named": percent(named[watched].mean()),
        "false_names": percent(spoke[~watched].sum(), int((~watched).sum())),
    }
    boxed = np.array([bool(video.boxes) for video in videos])
    if with_tubes and boxed.any():
        overlap = np.array([tube_overlap(video, line.tube) for video, line in zip(videos, lines, strict=True)])[boxed]
        located = [(members[boxed], column[boxed]) for members, column in columns if members[boxed].any()]
        result["located"] = percent((overlap >= LOCATED_IOU).mean())
        result["auc_by_overlap"] = {
            str(least): percent(sum(_localisation_auc(*pair, overlap >= least) for pair in located), len(located))
            for least in OVERLAP_THRESHOLDS
        }
    return result


def _localisation_auc(members: NDArray[np.bool_], scores: Floats, well_placed: NDArray[np.bool_]) -> float:
    """Returns the ROC area when a misplaced tube counts as a false detection, and its clip is never recalled."""
    hits = members & well_placed
    separation = roc_auc_score(hits, scores) if 0 < hits.sum() < len(hits) else 1.0
    return float(separation * hits.sum() / members.sum())


def _blind(truth: Truth, phrases: list[str], with_tubes: bool) -> dict[str, Clip]:
    random, clips = np.random.default_rng(0), {}
    for name in truth.videos:
        scores = random.random(len(phrases))
        labels = tuple(PhraseScore(name=phrase, score=score) for phrase, score in zip(phrases, scores, strict=True))
        tube = ((0.0, *CENTRAL_BOX),) if with_tubes else None
        clips[name] = Clip(source=name, action=phrases[scores.argmax()], labels=labels, tube=tube)
    return clips


def _areas(boxes: Floats) -> Floats:
    return np.asarray((boxes[:, 2:] - boxes[:, :2]).clip(0).prod(axis=1))
