"""Makes ground truth from a table of labels, and takes each video's length from the video itself."""

import logging
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path, PurePosixPath

from sensor.capture.folders import recordings_in
from sensor.capture.recording import Recording
from sensor.config.names import plain
from sensor.core.errors import InputError
from sensor.evaluation.label_table import LabelRow, read_labels
from sensor.evaluation.truth import Truth, Video

log = logging.getLogger(__name__)

UNNAMED = "action"
SLACK_SECONDS = 2.0  # people round the end of a video up


def truth_from_table(table: Path, folder: Path, phrases: list[str], warn: bool) -> Truth:
    """Spells each action as in `phrases`, or else as in its first row. `warn` logs the videos that are absent."""
    files = _Files(folder)
    labels: dict[PurePosixPath, list[LabelRow]] = defaultdict(list)
    spellings = {plain(phrase): phrase for phrase in phrases}
    for label in read_labels(table):
        action = spellings.setdefault(plain(label.action), label.action) or UNNAMED
        labels[files.meant(label.file, f"{table}, line {label.line}")].append(label._replace(action=action))
    stems, videos, absent = Counter(file.with_suffix("") for file in labels), {}, []
    for file, own in labels.items():
        spans = {(label.span, label.action): label.line for label in own if label.span}
        if (duration := _duration(folder / file)) is None:
            absent.append(file)
        for ((_, end), _), line in spans.items():
            if duration is not None and end > duration + SLACK_SECONDS:
                fault = f"{table}, line {line} ends at {end:g} s, but {file} lasts {duration:.1f} s"
                raise InputError(f"{fault}; count from the video's start, and write 83 s as 1:23 or 0:01:23")
        video = {
            "file": str(file),
            "duration": duration or max([1.0, *(end for (_, end), _ in spans)]),
            "annotations": [{"segment": span, "label": action} for span, action in sorted(spans)],
        }
        name = file.with_suffix("") if stems[file.with_suffix("")] == 1 else file
        videos[str(name)] = Video.checked(video, f"{table}: {file}")
    if absent and warn:
        log.warning(
            "%d videos, such as %s, are not in %s, so each counts until its last label", len(absent), absent[0], folder
        )
    return Truth(dict(sorted(videos.items())))


class _Files:
    """Finds the videos in a folder by any trailing part of their paths."""

    def __init__(self, folder: Path) -> None:
        self._by_tail: dict[str, set[PurePosixPath]] = defaultdict(set)
        for path in recordings_in(folder, on_fault=lambda _: None):
            if path != folder:
                file = PurePosixPath(path.relative_to(folder))
                for tail in (*_tails(file), *_tails(file.with_suffix(""))):
                    self._by_tail[tail].add(file)

    def meant(self, cell: str, where: str) -> PurePosixPath:
        """Returns the file that a cell means. It may be a Windows path, in another case, or lack folder or ending."""
        typed = PurePosixPath(cell.replace("\\", "/"))
        if not typed.name.strip("."):
            raise InputError(f"{where}: '{cell}' is no file; give the video's name")
        for index, tail in enumerate(_tails(typed)):
            found = self._by_tail.get(tail, set())
            whole = {file for file in found if len(file.parts) == len(typed.parts) - index}
            if len(choices := {typed} & found or whole or (set() if index else found)) > 1:
                raise InputError(f"{where}: '{cell}' may be {min(choices)} or {max(choices)}; write the whole path")
            if choices:
                return min(choices)
        return typed


def _tails(path: PurePosixPath) -> list[str]:
    """Returns every trailing part of the path, the longest first."""
    return [plain("/".join(path.parts[index:])) for index in range(len(path.parts))]


def _duration(path: Path) -> float | None:
    with suppress(InputError, OSError), Recording(path) as recording:
        return recording.duration or max(time for time, _ in recording.frames()) or None
    return None
