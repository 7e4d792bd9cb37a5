"""The command `analyze` runs the pipeline over recordings."""

import logging
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from sensor.capture.bag_paths import is_bag
from sensor.cli import options
from sensor.config.address import is_url
from sensor.config.cameras import is_camera_name
from sensor.config.names import admits
from sensor.config.settings import Settings
from sensor.core.errors import InputError
from sensor.core.events import Cleared, Gone, Labeled
from sensor.features.stored import holds_features
from sensor.rules.references import check_rules
from sensor.rules.schedule import unix_time

if TYPE_CHECKING:
    from sensor.analysis.inputs import InputFile

log = logging.getLogger(__name__)


def analyze(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Videos, folders, ROS 2 bags, or .npy features.")],
    camera: Annotated[str | None, Option(metavar="NAME", help="Treat the files as one camera's.")] = None,
    start: Annotated[str | None, Option(metavar="TIME", help="When the recording began, as 2026-03-29T22:15.")] = None,
    topic: Annotated[str | None, Option(metavar="NAME", help="Which image topic, if a bag has several.")] = None,
    csv: Annotated[Path | None, Option(metavar="FILE", help="Write a table with a row for each proposal.")] = None,
    actors_csv: Annotated[Path | None, Option(metavar="FILE", help="The same for each actor.")] = None,
    alerts_csv: Annotated[Path | None, Option(metavar="FILE", help="The same for each alert.")] = None,
    clips: Annotated[Path | None, Option(metavar="DIR", help="Cut a clip of each episode and each alert.")] = None,
    draw: Annotated[Path | None, Option(metavar="DIR", help="Copy each video with boxes and names on it.")] = None,
    jobs: Annotated[
        int | None, Option(metavar="N", min=1, max=256, help="Recordings of a folder at once. Default: one a core.")
    ] = None,
    export: Annotated[Path | None, Option(metavar="FILE", help="Write ActivityNet's results format.")] = None,
    save_features: Annotated[Path | None, Option(metavar="DIR", help="Write a .npy for each video.")] = None,
    tracks: Annotated[bool, Option("--tracks", help="Print where the actors are at every step, too.")] = False,
    actions: options.Actions = None,
    actions_file: options.ActionsFile = None,
    config: options.Config = None,
    data_dir: options.DataDir = None,
    backbone: options.Backbone = None,
    detector: options.Detector = None,
    proposer: options.Proposer = None,
    labeler: options.Labeler = None,
    preset: options.Preset = None,
    sensitivity: options.Sensitivity = None,
    device: options.Device = None,
    as_json: options.Json = False,
) -> None:
    """Find and name the actions in recordings. Stores nothing unless given --data-dir."""
    from sensor.analysis.event_store import open_event_store
    from sensor.analysis.inputs import find_inputs
    from sensor.analysis.plan import Plan, refuse_overwriting
    from sensor.analysis.saved_features import refuse_replacing
    from sensor.analysis.series import dated
    from sensor.analysis.tables import Tables
    from sensor.cli.analyze_runs import Run
    from sensor.evaluation.exports import Export, refuse_shared_names

    parts = {
        "backbone": backbone,
        "detector": detector,
        "proposer": proposer,
        "labeler": labeler,
        "preset": preset,
        "device": device,
    }
    settings = options.settings_from(
        config, actions=actions, actions_file=actions_file, sensitivity=sensitivity, **parts
    )
    # A daemon's configuration names its folder, which must not fill up with recordings unasked.
    settings = settings.storing_in(data_dir)
    if camera is not None and not is_camera_name(camera):
        raise InputError(f"'{camera}' cannot name a camera; use letters, digits, spaces, dots, dashes and underscores")
    if any(is_url(path) for path in paths):
        raise InputError("analyze reads files; watch an address with 'action-sensor run'")
    faults: list[str] = []

    def report(fault: str) -> None:
        faults.append(fault)
        log.error("%s", fault)

    inputs = find_inputs(paths, camera, settings, report)
    if topic is not None and all(each.path.exists() and not is_bag(each.path) for each in inputs):
        raise InputError("--topic is for ROS 2 bags; give a bag's folder, or its .mcap or .db3 file")
    recordings = dated(inputs, settings, join=not (export or save_features))  # their readers look for each file
    _check_cameras(settings, [each.camera for each in recordings])
    start_utc = None if start is None else _start_of(start, len(recordings), settings)
    plan = Plan(settings, start_utc, topic, tracks or settings.tracks.publish, clips, draw, save_features)
    if export or save_features:
        refuse_shared_names((each.stem, each.path) for each in inputs)
    videos = {each.path: each for each in inputs if not holds_features(each.path)}.values()
    outputs = csv, actors_csv, alerts_csv, export, *map(plan.drawn_file, videos), *map(plan.features_file, videos)
    refuse_overwriting(outputs, [*(each.path for each in inputs), options.config_file(config), actions_file])
    for each in videos:
        if file := plan.features_file(each):
            refuse_replacing(file, each, topic)
    if clips and (clash := plan.clip_among(inputs)):
        raise InputError(f"{clash} is an input, and a clip could overwrite it; give --clips another folder")
    with (
        closing(Export(export)) as exported,
        closing(Tables({Labeled: csv, Gone: actors_csv, Cleared: alerts_csv}, settings.timezone)) as tables,
    ):
        for folder in filter(None, (clips, draw, save_features)):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()  # fails now, and not after the first recording
        in_folder, inputs = inputs[0].in_folder, _prepared(recordings, settings, topic, report)
        with open_event_store(settings) as store:
            run = Run(plan, store, tables, exported, as_json)
            if in_folder:
                run.side_by_side(paths, inputs, jobs)
            else:
                run.in_turn(inputs)
    raise Exit(InputError.exit_status if faults else run.status)


def _check_cameras(settings: Settings, cameras: list[str]) -> None:
    check_rules(settings, cameras)
    rules = settings.rules.values()
    unruled = [name for name in dict.fromkeys(cameras) if not any(admits(rule.cameras, name) for rule in rules)]
    if rules and unruled:
        more = f" and {len(unruled) - 1} more" * (len(unruled) > 1)
        log.warning("no rule is for the camera %s%s; say with --camera whose recording it is", unruled[0], more)


def _start_of(text: str, recordings: int, settings: Settings) -> float:
    if recordings > 1:
        raise InputError("--start is the time of one recording; give one file")
    try:
        return unix_time(text, settings.timezone)
    except (ValueError, OverflowError):
        raise InputError("write --start as a date and a time, such as 2026-03-29T22:15") from None


def _prepared(
    inputs: list["InputFile"], settings: Settings, topic: str | None, report: Callable[[str], None]
) -> list["InputFile"]:
    """Reports the bad ones among named files before any model is fetched. The rest still run."""
    from sensor.capture.bag import Bag
    from sensor.capture.recording import Recording
    from sensor.pipeline.preparation import needed_cards, pull_models

    needed_cards(settings)
    good = []
    for each in inputs:
        try:
            if not each.in_folder and is_bag(each.path):
                Bag(each.path, topic)
            elif not each.in_folder and not holds_features(each.path):
                Recording(each.path).close()
            good.append(each)
        except InputError as error:
            report(str(error))
    if not all(holds_features(each.path) for each in good):
        pull_models(settings)
    return good
