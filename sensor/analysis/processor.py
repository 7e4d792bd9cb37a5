"""Does all the work on one recording: finds its events, and then writes the videos that are made from them."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from sensor.analysis.dates import recorded_at
from sensor.analysis.event_file import write_event
from sensor.analysis.inputs import InputFile
from sensor.analysis.plan import Plan
from sensor.analysis.saved_features import save_features
from sensor.analysis.stored_counts import store_counts
from sensor.analysis.videos import with_clip, write_videos
from sensor.capture.bag_paths import is_bag
from sensor.core.events import Alert, AlertEvent
from sensor.core.steps import Snapshot, Vector
from sensor.counts.counter import ActorCounter
from sensor.features.stored import holds_features
from sensor.naming.jobs import Named
from sensor.pipeline.recordings import Analyzer, Progress
from sensor.storage.actor_paths import PathWriter
from sensor.storage.alert_pictures import AlertPictures
from sensor.storage.media import MediaFolder
from sensor.storage.snapshots import SnapshotWriter

log = logging.getLogger(__name__)

UNDATED = "the rules' hours and days are ignored; to try them too, give the recording's --start"
UNDATED_IN_FOLDER = "the rules' hours and days are ignored for recordings whose name and metadata have no time of day"
UNCLEAR_NAME = (
    "the name of %s may mean %s, so its time is unknown; give its --start, or name it as 2026-03-14T23-10-00+0100"
)


class RecordingProcessor:
    def __init__(self, plan: Plan, apart: bool = False) -> None:
        """With `apart`, no recording learns from another, so that their order does not matter."""
        self._plan, self._settings = plan, plan.settings
        self._rows: list[Vector] = []
        self.analyzer = Analyzer(plan.settings, self._rows.append if plan.features else None, plan.topic, apart)
        self._media = MediaFolder(folder) if (folder := plan.settings.data_dir) else None
        self._writers = (SnapshotWriter(self._media), PathWriter(self._media)) if self._media else None

    def events(
        self, recording: InputFile, event_file: IO[bytes], progress: Progress, stores: bool = True
    ) -> Iterator[Named]:
        """Yields the events, and writes them to `event_file`. Without `stores`, nothing goes into the data folder."""
        writers = self._writers if stores and self._records(recording) else None

        def keep(snapshot: Snapshot) -> None:
            if writers:
                writers[0].put(snapshot)

        self._rows.clear()
        start, standing = self._start_of(recording), dict[str, str]()
        counter = ActorCounter() if self._media and stores and not holds_features(recording.path) else None
        events = self.analyzer.events(
            recording.path, recording.camera, progress, start, recording.source, keep, counter, recording.pieces
        )
        for named in events:
            if writers:
                writers[1].put([named.event])
                if isinstance(named.event, AlertEvent) and self._settings.camera(recording.camera).stores_pictures:
                    named = Named(with_clip(named.event, standing))
                if self._media and isinstance(named.event, Alert) and named.event.object:
                    writers[0].finish()
                    AlertPictures(self._media).store_comparison(
                        named.event, self._settings.rules[named.event.rule].object
                    )
            write_event(event_file, named)
            yield named
        if counter and not self.analyzer.stop.is_set():  # a part would replace the counts of the whole
            store_counts(counter.unstored(final=True), recording, start, self._plan)
        if start is None and self._settings.has_schedules() and not is_bag(recording.path):
            log.warning(UNDATED_IN_FOLDER if recording.in_folder else UNDATED)
        if self._rows and not self.analyzer.stop.is_set() and (file := self._plan.features_file(recording)):
            save_features(file, self._rows, recording, self._plan.topic)

    def write_videos(
        self, recording: InputFile, event_file: IO[bytes], progress: Progress, stores: bool = True
    ) -> list[Path]:
        """Writes the recording's clips and its drawn copy, and returns the files that the user asked for."""
        if holds_features(recording.path):
            return []
        media = self._media if stores and self._records(recording) else None
        scene = self.analyzer.filter(recording.camera).scene
        return write_videos(recording, self._plan, event_file, media, progress, self.analyzer.stop, scene)

    def finish_writing(self) -> None:
        for writer in self._writers or ():
            writer.finish()

    def close(self) -> None:
        self.finish_writing()
        self.analyzer.close()

    def _records(self, recording: InputFile) -> bool:
        return self._settings.camera(recording.camera).record and not holds_features(recording.path)

    def _start_of(self, recording: InputFile) -> float | None:
        """The metadata goes before the name, since it has a time zone."""
        path = recording.path
        if self._plan.start_utc is not None or is_bag(path):  # a bag has a time for each picture
            return self._plan.start_utc
        start = None if holds_features(path) or not path.is_file() else recorded_at(path, self._settings.timezone)
        if start is None and recording.doubt:
            log.warning(UNCLEAR_NAME, recording.source, recording.doubt)
            return None
        return start or recording.clock
