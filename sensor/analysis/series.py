"""Dates a recorder's files by their names, and makes one recording of those that follow on."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import msgspec

from sensor.analysis.file_times import time_in
from sensor.analysis.inputs import InputFile
from sensor.capture.bag_paths import is_bag
from sensor.capture.recording import Recording
from sensor.config.settings import Settings
from sensor.core.errors import InputError, SensorError
from sensor.core.files import replacing
from sensor.features.stored import holds_features
from sensor.rules.schedule import local_time

log = logging.getLogger(__name__)

MAX_SEAM_SECONDS = 1.5  # between one file's end and the next one's start, either way
MAX_JOINED_SECONDS = 3 * 3600.0  # so that a week of footage still uses every core, and can be interrupted
FILE_NAME = "pieces.json"
_DATE_FOLDER = re.compile(r"(?<![^/])20\d\d([-_./]?)\d\d\1\d\d(/?\d\d)?(?![^/])")  # a day's, or an hour's


def dated(files: list[InputFile], settings: Settings, join: bool = True) -> list[InputFile]:
    """Returns the recordings. One of several files has the place, the names and the time of the earliest."""
    series = defaultdict[object, dict[int, dict[str, set[float]]]](dict)
    for index, file in enumerate(files):
        if (named := time_in(file.path.name, settings.timezone)) and not (
            is_bag(file.path) or holds_features(file.path)
        ):
            folder = _DATE_FOLDER.sub("", file.path.absolute().parent.as_posix())
            series[folder, named.pattern, file.camera in settings.cameras and file.camera][index] = named.readings
    recordings = dict(enumerate(files))
    for readings in series.values():
        # One name such as 14-03-2026 tells the order for the others.
        orders = set.intersection(*map(set, readings.values()))
        timed: list[tuple[float, int]] = []
        for index, own in readings.items():
            usable = [own[order] for order in sorted(orders or own)]
            times = sorted(set().union(*usable))
            clock = min(usable[0]) if len(usable[0]) == 1 else None
            doubt = " or ".join(f"{local_time(each, settings.timezone):%Y-%m-%d %H:%M %Z}" for each in times[:3])
            recordings[index] = replace(files[index], clock=clock, doubt=doubt if len(times) > 1 else None)
            timed += [] if clock is None else [(clock, index)]
        for run in _runs(sorted(timed), files) if join else ():
            recordings[run[0]] = joined([recordings.pop(index) for index in run])
    return [recordings[index] for index in sorted(recordings)]


def joined(files: list[InputFile]) -> InputFile:
    return replace(files[0], joined=tuple(files)) if len(files) > 1 else files[0]


def _runs(timed: list[tuple[float, int]], files: list[InputFile]) -> Iterator[list[int]]:
    """Takes each file's start and index, in order, and yields the indexes of files that follow on."""
    run: list[int] = []
    began, ended = 0.0, None
    for start, index in timed if len(timed) > 1 else ():
        seconds = _duration(files[index].path)
        follows = seconds and ended and abs(start - ended) <= MAX_SEAM_SECONDS and start - began < MAX_JOINED_SECONDS
        if not follows:
            yield from filter(None, [run])
            run, began = [], start
        run.append(index)
        ended = start + seconds if seconds else None
    yield from filter(None, [run])


def _duration(path: Path) -> float | None:
    with suppress(InputError), Recording(path) as recording:  # a broken file stays alone, and is reported later
        return recording.duration
    return None


class EarlierJoins:
    """Remembers in a data folder which files were one recording, so that new files do not make it another."""

    def __init__(self, folder: Path | None) -> None:
        self._path = folder and folder / FILE_NAME
        self._wholes: dict[str, str] = {}  # the id of a recording, by that of each of its files
        try:
            if self._path and self._path.exists():
                self._wholes = msgspec.json.decode(self._path.read_bytes(), type=dict[str, str])
        except ValueError as error:
            raise SensorError(f"{self._path} is damaged ({error}); delete it") from None

    def split(self, recording: InputFile) -> list[InputFile]:
        """Cuts a recording where an earlier analysis ended or began."""
        return [joined(list(files)) for _, files in groupby(recording.files, lambda file: self._wholes.get(file.id))]

    def whole_of(self, recording: InputFile) -> str:
        """Returns the id of the recording that its files belonged to. That is another if some have gone since."""
        return self._wholes.get(recording.files[0].id, recording.id)

    def note(self, recordings: list[InputFile]) -> None:
        wholes = {file.id: each.id for each in recordings if each.clock is not None for file in each.files}
        if self._path and not wholes.items() <= self._wholes.items():
            self._wholes |= wholes
            with replacing(self._path) as draft:
                draft.write_bytes(msgspec.json.encode(self._wholes))
