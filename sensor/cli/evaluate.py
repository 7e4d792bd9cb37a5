"""`eval`: scores the sensor, or a file of predictions, against ground truth."""

import json
import logging
from collections.abc import Callable
from contextlib import closing, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

import numpy as np
from typer import Argument, Exit, Option

from sensor.cli import options
from sensor.cli.printing import progress_bar
from sensor.cli.scorecard import print_report
from sensor.config.phrases import MAX_PHRASES
from sensor.config.settings import Settings
from sensor.core.errors import InputError
from sensor.evaluation import label_table
from sensor.evaluation.activitynet import STANDARD_TIOUS
from sensor.evaluation.footage import Footage, find_footage, holds_footage
from sensor.evaluation.measures import Scoring
from sensor.evaluation.observations import Observations, observe
from sensor.evaluation.predictions import Methods, by_video, from_events, from_results
from sensor.evaluation.records import read_objects
from sensor.evaluation.report import observed_report, temporal_report
from sensor.evaluation.segments import Floats
from sensor.evaluation.true_tracks import read_true_tracks
from sensor.evaluation.truth import Truth, Video, read_truth
from sensor.storage.folder import claim

if TYPE_CHECKING:
    from sensor.evaluation.clips import Clip

log = logging.getLogger(__name__)

Result = TypeVar("Result")
Unit = Literal["both", "proposals", "episodes"]
MAX_THRESHOLDS = 100
USUAL_TRUTH = "truth.json", "labels.csv", "truth.csv"


def evaluate(
    path: Annotated[
        Path, Argument(metavar="PATH", help="A folder of videos or .npy features, an HDF5 file, or predictions.")
    ],
    truth_file: Annotated[
        Path | None, Argument(metavar="[TRUTH]", help="JSON or CSV. Default: the folder's truth.json or labels.csv.")
    ] = None,
    subset: Annotated[str | None, Option(metavar="NAME", help="The part of the ground truth to use.")] = None,
    unit: Annotated[Unit, Option(help="Which of the sensor's segments to score.")] = "both",
    tiou: Annotated[str | None, Option(metavar="LIST", help="As 0.3,0.5 or as the default, 0.5:0.05:0.95.")] = None,
    max_proposals: Annotated[int, Option(min=1, max=100_000, help="Where the AR-AN curve ends.")] = 100,
    names: Annotated[bool, Option(help="Run the labeler, given phrases or an actions.txt in the folder.")] = True,
    alarm: Annotated[str | None, Option(metavar="PHRASE", help="Count its catches and false alarms.")] = None,
    paper: Annotated[Literal["thumos14", "activitynet"] | None, Option(help="Rerun SVC-UAP's table.")] = None,
    clips: Annotated[bool, Option("--clips", help="Name each video whole, as 'label' does, and score that.")] = False,
    plots: Annotated[Path | None, Option(metavar="DIR", help="Draw the curves and the timeline there.")] = None,
    actions: options.Actions = None,
    actions_file: options.ActionsFile = None,
    config: options.Config = None,
    data_dir: Annotated[Path | None, Option(metavar="DIR", help="Keep what the cameras learn there.")] = None,
    backbone: options.Backbone = None,
    detector: options.Detector = None,
    proposer: options.Proposer = None,
    labeler: options.Labeler = None,
    preset: options.Preset = None,
    sensitivity: options.Sensitivity = None,
    device: options.Device = None,
    as_json: options.Json = False,
) -> None:
    """Score the sensor on annotated footage, or score a file of predictions, beside blind baselines."""
    from sensor.evaluation.runs import PAPER_PROTOCOLS

    if not path.exists():
        raise InputError(f"{path} does not exist; check the path")
    if truth_file is None and not path.is_dir():
        raise InputError(f"{path} needs ground truth; name that file after it")
    if clips and (paper or not names):
        raise InputError("--clips scores names alone; leave out --paper and --no-names")
    usual_subset, thresholds = PAPER_PROTOCOLS[paper] if paper else (None, STANDARD_TIOUS)
    scoring = Scoring(_thresholds(tiou) if tiou else thresholds, max_proposals, alarm)
    truth_file = truth_file or next(filter(Path.exists, map(path.joinpath, USUAL_TRUTH)), path / USUAL_TRUTH[0])
    if plots:
        plots.mkdir(parents=True, exist_ok=True)  # fails now, and not after the run
    methods: Methods = {}
    labelled: dict[str, Clip] = {}
    seen: dict[str, Observations] | None = None
    status = 0
    usual_phrases = (path if holds_footage(path) else truth_file.parent) / "actions.txt"
    if names and not actions and not actions_file and usual_phrases.exists():
        actions_file = usual_phrases
    parts = {"proposer": proposer, "labeler": labeler, "preset": preset, "sensitivity": sensitivity}
    parts |= {"backbone": backbone or ("c3d" if paper else None), "detector": detector, "device": device}
    settings = options.settings_from(config, actions=actions, actions_file=actions_file, **parts)
    if truth_file.suffix.lower() in label_table.ENDINGS:
        truth, settings = _from_table(truth_file, path, subset, settings, names)
    else:
        truth = read_truth(truth_file, subset, usual_subset)
    settings = settings.storing_in(data_dir)  # a daemon's cameras must not learn from a test
    if holds_footage(path):
        footage = find_footage(path, truth)
        videos = [] if clips or paper else [name for name, item in footage.items() if item.is_video]
        tracks = read_true_tracks(truth.without(truth.videos.keys() - videos), truth_file.parent, footage)
        with claim(data_dir) if data_dir else nullcontext():
            if clips:
                labelled = _label(settings, truth, footage)
            else:
                methods, seen = _run(settings, truth, footage, paper, with_names=names and settings.actions is not None)
        scored = set(labelled) if clips else set(next(iter(methods.values())))
        status = InputError.exit_status if len(scored) < len(footage) else 0
        missing = _missing(truth, scored, "left out of the scores")
        truth = truth.without(missing)
    else:
        methods, labelled, seen, missing = _read_predictions(path, truth)
        tracks = {} if seen is None else read_true_tracks(truth, truth_file.parent, {})
    if labelled:
        from sensor.evaluation.clips import clip_report

        report = clip_report(truth, labelled)
    else:
        if unit != "both" and not paper:
            if unit not in methods:
                raise InputError(f"{path} has no {unit}; score the events of 'analyze --json' instead")
            methods = {unit: methods[unit]}
        report = temporal_report(truth, methods, scoring)
        if seen is not None:
            report |= observed_report(truth, seen, tracks, _watched(truth, settings) if names else {})
    report["missing"] = missing
    if as_json:
        print(json.dumps(report))
    else:
        print_report(report)
    if plots:
        _draw(report, truth, methods, plots)
    raise Exit(status)


def _from_table(table: Path, path: Path, subset: str | None, settings: Settings, names: bool) -> tuple[Truth, Settings]:
    """Where no phrases are given, footage is watched for the table's actions."""
    from sensor.evaluation.labeled_videos import UNNAMED, truth_from_table

    if subset:
        raise InputError("a table of labels has no subsets; leave out --subset")
    phrases = [phrase.name for phrase in settings.actions or ()]
    truth = truth_from_table(table, path if path.is_dir() else table.parent, phrases, warn=not holds_footage(path))
    actions = sorted({note.label for video in truth.videos.values() for note in video.annotations} - {UNNAMED})
    if names and actions and not phrases and holds_footage(path):
        own = Settings.checked({"actions": [{"name": action} for action in actions]}, str(table)).actions
        settings = settings.model_copy(update={"actions": own})
    return truth, settings


def _thresholds(text: str) -> Floats:
    try:
        if ":" in text:
            first, step, last = map(float, text.split(":"))
            values = np.linspace(first, last, min(round((last - first) / step), MAX_THRESHOLDS) + 1)
        else:
            values = np.array(sorted(map(float, text.split(","))))
    except (ValueError, ArithmeticError):
        values = np.zeros(0)
    if not 0 < len(values) <= MAX_THRESHOLDS or not ((values > 0) & (values <= 1)).all():
        raise InputError(f"--tiou cannot be '{text}'; give up to 100 values from 0 to 1, as 0.3,0.5 or 0.5:0.05:0.95")
    return values


def _watched(truth: Truth, settings: Settings) -> dict[str, set[str]]:
    """Each video's phrases, where any are given."""
    phrases = {name: settings.camera(v.camera or name).actions or settings.actions for name, v in truth.videos.items()}
    return {name: {phrase.name for phrase in own} for name, own in phrases.items() if own}


def _run(
    settings: Settings, truth: Truth, footage: dict[str, Footage], paper: str | None, with_names: bool
) -> tuple[Methods, dict[str, Observations] | None]:
    from sensor.evaluation.runs import PaperRun, SensorRun

    with closing(PaperRun(settings, paper) if paper else SensorRun(settings, with_names)) as run:
        if any(item.is_video for item in footage.values()):
            run.load_models()
        results = _each_video(run, truth, footage)
    names = next(iter(results.values())).segments
    methods = {method: {name: found.segments[method] for name, found in results.items()} for method in names}
    return methods, {name: found.observations for name, found in results.items() if found.observations} or None


def _label(settings: Settings, truth: Truth, footage: dict[str, Footage]) -> dict[str, "Clip"]:
    from sensor.evaluation.clips import Clip
    from sensor.pipeline.clips import ClipNamer

    if settings.actions is None:
        raise InputError("--clips needs phrases; give --actions or --actions-file, or put an actions.txt in the folder")
    namer = ClipNamer(settings)

    def label(name: str, video: Video, item: Footage) -> Clip:
        return Clip.checked(namer.name(item.path, MAX_PHRASES, bool(video.boxes)), name)

    return _each_video(label, truth, footage)


def _each_video(
    run: Callable[[str, Video, Footage], Result], truth: Truth, footage: dict[str, Footage]
) -> dict[str, Result]:
    """A camera's recordings run together, in name order. One that cannot be read does not stop the rest."""
    results = {}
    with progress_bar() as bar:
        for name in bar.track(sorted(footage, key=lambda name: (truth.videos[name].camera or "", name))):
            try:
                results[name] = run(name, truth.videos[name], footage[name])
            except InputError as error:
                log.error("%s", error)
    if not results:
        raise Exit(InputError.exit_status)
    return results


def _read_predictions(
    path: Path, truth: Truth
) -> tuple[Methods, dict[str, "Clip"], dict[str, Observations] | None, list[str]]:
    objects = read_objects(path)
    methods: Methods = {}
    labelled: dict[str, Clip] = {}
    seen = None
    if not objects or "type" in objects[0]:
        observed = observe(objects, str(path))
        seen = {name: observed[source] for source, name in truth.videos_of(observed).items()}
        methods = {unit: by_video(found, truth) for unit, found in from_events(objects, str(path)).items()}
    elif "results" in objects[0]:
        methods = {"proposals": by_video(from_results(objects[0], str(path)), truth)}
    elif "labels" in objects[0]:
        from sensor.evaluation.clips import clips_by_video

        labelled = clips_by_video(objects, truth, str(path))
    else:
        raise InputError(f"{path} holds no predictions; give ActivityNet results, or --json output of analyze or label")
    sources = {*(labelled or methods["proposals"]), *(seen or ())}
    if sources and not sources & truth.videos.keys():
        raise InputError(f"the ground truth has no video of {path}, such as {min(sources)}; check it, and --subset")
    # A quiet video leaves no event, so it cannot be told from one that was never analysed.
    return methods, labelled, seen, [] if "episodes" in methods else _missing(truth, sources, "scored as misses")


def _missing(truth: Truth, present: set[str], consequence: str) -> list[str]:
    missing = [name for name in truth.videos if name not in present]
    if missing:
        examples = ", ".join(missing[:3]) + (", …" if len(missing) > 3 else "")
        log.warning("%d of %d videos are missing, and %s: %s", len(missing), len(truth.videos), consequence, examples)
    return missing


def _draw(report: dict[str, Any], truth: Truth, methods: Methods, folder: Path) -> None:
    from sensor.evaluation import plots

    plots.draw_recall(report, folder)
    plots.draw_localisation(report, folder)
    if methods:
        plots.draw_timeline(truth, methods, folder)
