"""`analyze`: the pipeline over recordings."""

import logging
import re
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Annotated
from zoneinfo import ZoneInfo

from rich.progress import TaskID
from typer import Argument, Exit, Option

from sensor.capture.bag_paths import is_bag
from sensor.cli import options
from sensor.cli.printing import print_event, progress_bar
from sensor.config.address import Address
from sensor.config.cameras import is_camera_name
from sensor.config.loading import unused_name
from sensor.config.names import admits
from sensor.config.settings import Settings
from sensor.core.errors import InputError
from sensor.core.events import Embedding, Event, Numbering, Tracks, as_map, stamp
from sensor.daemon.owner import owner_of
from sensor.evaluation.exports import Exports
from sensor.features.stored import holds_features
from sensor.rules.references import check_rules
from sensor.storage.folder import claim
from sensor.storage.journal import Journal

log = logging.getLogger(__name__)


def analyze(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Videos, ROS 2 bags, or .npy files of features.")],
    camera: Annotated[str | None, Option(metavar="NAME", help="Treat the files as one camera's.")] = None,
    start: Annotated[str | None, Option(metavar="TIME", help="When the recording began, as 2026-03-29T22:15.")] = None,
    topic: Annotated[str | None, Option(metavar="NAME", help="Which image topic, if a bag has several.")] = None,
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
    from sensor.pipeline.recordings import Analyzer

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
    settings = settings.model_copy(update={"data_dir": data_dir})
    if camera is not None and not is_camera_name(camera):
        raise InputError(f"'{camera}' cannot name a camera; use letters, digits, spaces, dots and dashes")
    if any(re.match(r"(rtsps?|https?):/", str(path), re.IGNORECASE) for path in files):
        raise InputError("analyze reads files; watch an address with 'action-sensor run'")
    if topic is not None and all(path.exists() and not is_bag(path) for path in files):
        raise InputError("--topic is for ROS 2 bags; give a bag's folder, or its .mcap or .db3 file")
    check_rules(settings, [camera] if camera else [Address("file", str(path)).default_name for path in files])
    start_utc = _start_of(start, files, settings)
    exports = Exports(files, export, save_features)
    files, status = _readable(files, settings, topic)
    analyzer = Analyzer(settings, exports.add_feature if save_features else None, topic)

    def stop_early(number: int, _: object) -> None:
        analyzer.stop.set()
        signal.signal(number, signal.SIG_DFL)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop_early)
    names: set[str] = set()
    with _numbering(settings) as number_event, closing(analyzer), closing(exports), progress_bar() as bar:
        for path in files:
            names.add(name := camera or unused_name(Address("file", str(path)).default_name, names))
            if settings.rules and not any(admits(rule.cameras, name) for rule in settings.rules.values()):
                log.warning("no rule is for the camera %s; say with --camera whose recording it is", name)
            task = bar.add_task(path.name)

            def show(done: float, total: float | None, task: TaskID = task) -> None:
                bar.update(task, completed=done, total=total)

            try:
                with exports.collecting(path, analyzer.stop):
                    for named in analyzer.events(path, name, show, start_utc):
                        if tracks or settings.tracks.publish or not isinstance(named.event, Tracks):
                            print_event(as_map(number_event(named.event, named.embedding)), as_json)
                        exports.add_event(named.event)
            except InputError as error:
                log.error("%s", error)
                status = error.exit_status
            bar.remove_task(task)
            if analyzer.stop.is_set():
                log.warning("stopped before the end of %s", path)
                raise Exit(1)
    raise Exit(status)


def _start_of(text: str | None, files: list[Path], settings: Settings) -> float | None:
    if text is None:
        if settings.has_schedules() and not all(map(is_bag, files)):
            log.warning("the rules' hours and days are ignored; to try them too, give the recording's --start")
        return None
    if len(files) > 1:
        raise InputError("--start is the time of one recording; give one file")
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        raise InputError("write --start as a date and a time, such as 2026-03-29T22:15") from None
    zone = moment.tzinfo or (ZoneInfo(settings.timezone) if settings.timezone else None)
    return moment.replace(tzinfo=zone).timestamp()


def _readable(files: list[Path], settings: Settings, topic: str | None) -> tuple[list[Path], int]:
    """Reports bad files before any model is fetched. The rest of the batch still runs."""
    from sensor.capture.bag import Bag
    from sensor.capture.recording import Recording
    from sensor.pipeline.preparation import needed_cards, pull_models

    needed_cards(settings)
    good = []
    for path in files:
        try:
            if is_bag(path):
                Bag(path, topic)
            elif not holds_features(path):
                Recording(path).close()
            good.append(path)
        except InputError as error:
            log.error("%s", error)
    if not all(map(holds_features, good)):
        pull_models(settings)
    return good, 0 if good == files else InputError.exit_status


@contextmanager
def _numbering(settings: Settings) -> Iterator[Callable[[Event, Embedding | None], Event]]:
    if settings.data_dir is None:
        yield Numbering(settings.name).append
        return
    folder = settings.data_dir
    guest = owner_of(folder) is not None  # only a daemon knows what in its folder may expire
    with claim(folder), closing(Journal(folder, settings.name, settings.journal, trial=guest)) as journal:

        def append(event: Event, embedding: Embedding | None) -> Event:
            if isinstance(event, Tracks):
                return stamp(event, settings.name, journal.id, journal.seq, time.time())
            return journal.append(event, embedding)

        yield append
        journal.maintain()
        if journal.problem:  # the journal has said why
            raise Exit(1)
