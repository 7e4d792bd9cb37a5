"""Stores a recording's counts in the data folder, so that analysing it again does not count it twice."""

import logging
from contextlib import closing

from sensor.analysis.inputs import InputFile, digest
from sensor.analysis.plan import Plan
from sensor.counts.figures import Counts
from sensor.counts.store import CountedAlready, CountWriter

log = logging.getLogger(__name__)

BUSY_SECONDS = 30.0  # the workers of a folder take turns


def store_counts(counts: Counts, recording: InputFile, start_utc: float | None, plan: Plan) -> None:
    """A recording is known by its content and its time, so a copy under another name is the same one.

    Only its first file counts for that, so that it stays the same one when files are added to it.
    """
    camera = plan.settings.camera(recording.camera)
    if not counts.hours:
        if start_utc is None and (camera.zones or camera.lines):
            log.warning("%s is not counted, since its time is unknown; give its --start", recording.source)
        return
    content = [
        value for value in recording.files[0].state if isinstance(value, str)
    ]  # the hashes, without the file's time
    with closing(CountWriter(plan.settings.data_folder(), BUSY_SECONDS)) as writer:
        try:
            writer.replace(digest(content, start_utc, plan.topic), counts)
        except CountedAlready as error:
            log.warning("%s is not counted, since %s", recording.source, error)
