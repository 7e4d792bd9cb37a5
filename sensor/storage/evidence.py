"""Finds the media files of alerts. They are deleted last when room is short, and never if the alert is pinned."""

import functools
import json
import math
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path

from sensor.core.errors import SensorError
from sensor.core.files import replacing
from sensor.storage import schema
from sensor.storage.journal import Journal
from sensor.storage.media import ClipPart, MediaFolder, overlapping
from sensor.storage.past import Past, reading
from sensor.storage.past_alerts import AlertFilter, Incident, incidents
from sensor.storage.past_episodes import episodes_during
from sensor.storage.pins import AFTER_SECONDS, BEFORE_SECONDS

NEWEST_PARTS = 2  # of an open episode's clip: the growing one, and the one in which an alert's may begin
MAX_EPISODES = 50  # of one incident
LISTED_FOLDERS = 1000  # whose clips are remembered; alerts come in order, so neighbours share theirs
PINNED_FILE = "media.pinned"


class AlertFiles:
    """Finds an alert's pictures and clips. It caches folder listings, so make a new one for each request or sweep."""

    def __init__(self, media: MediaFolder, past: Past) -> None:
        self._media, self._past = media, past
        self._clips = functools.lru_cache(LISTED_FOLDERS)(media.clips)

    def parts(self, found: Incident, ongoing: Iterable[str] = ()) -> list[ClipPart]:
        """Returns the clip parts of an incident in order. They may be of several episodes, as when a bag is left."""
        alert, (start, end) = found.alert, found.span()
        if alert.clip is None:
            return []
        folders = {alert.clip}
        if not alert.analyzed:  # else that clip is whole, and other recordings have the same stream times
            folders |= {*ongoing, *episodes_during(self._past, alert.camera, start, end or math.inf, MAX_EPISODES)}
        parts = [part for folder in folders for part in overlapping(self._clips(folder), *found.recorded_span())]
        return sorted(parts, key=lambda part: part.start)

    def files(self, found: Incident, parts: list[ClipPart]) -> set[Path]:
        own = {self._media.snapshot(key, key) for key in (found.alert.alert, *found.actors())}
        return own | {self._media.path_of(actor) for actor in found.actors()} | {part.path for part in parts}

    def pinned(self, found: Incident) -> set[Path]:
        at = found.alert.at
        return self.files(found, overlapping(self.parts(found), at - BEFORE_SECONDS, at + AFTER_SECONDS))

    def all_pinned(self) -> set[Path]:
        return {path for each in incidents(self._past, AlertFilter(pinned=True)) for path in self.pinned(each)}


def evidence(folder: Path, journal: Journal) -> Iterator[Path]:
    """Yields the files of all alerts, some twice. It is lazy, since there may be far more alerts than files."""
    media = MediaFolder(folder)
    # Or a folder that is full of alerts would lose the next one's clip before it fires.
    for episode in journal.unfinished.open_episodes():
        yield from (part.path for part in media.clips(episode)[-NEWEST_PARTS:])
    with suppress(SensorError, ValueError), reading(folder, journal) as past:  # the journal reports its own damage
        found = AlertFiles(media, past)
        for each in incidents(past, AlertFilter()):
            yield from found.files(each, found.parts(each))


def pinned_files(folder: Path) -> set[Path]:
    """Returns the files of pinned alerts. The list is also saved, so that an unreadable journal unpins nothing."""
    media, record = MediaFolder(folder), folder / PINNED_FILE
    names: list[str] = []
    with suppress(OSError, ValueError, RecursionError):
        names = json.loads(record.read_bytes())
    with (
        suppress(SensorError, sqlite3.Error, ValueError, OSError),
        closing(schema.open_for_reading(folder)) as database,
    ):
        paths = AlertFiles(media, Past([database])).all_pinned()
        before, names = names, sorted(str(path.relative_to(media.root)) for path in paths)
        if names != before:
            with replacing(record) as draft:
                draft.write_text(json.dumps(names))
    return {media.root / name for name in names}
