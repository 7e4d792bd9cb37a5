"""The files that go last when there is no room: the pictures of alerts, and the parts of clips that overlap them."""

import functools
from contextlib import suppress
from pathlib import Path

from sensor.core.errors import SensorError
from sensor.storage.journal import Journal
from sensor.storage.media import MediaFolder, overlapping
from sensor.storage.past import Selection, reading
from sensor.storage.past_alerts import incidents

NEWEST_PARTS = 2


def evidence(folder: Path, journal: Journal) -> set[Path]:
    media = MediaFolder(folder)
    clips = functools.cache(media.clips)
    # Or a folder that is full of alerts would lose the next one's clip before it fires.
    files = {part.path for episode in journal.unfinished.open_episodes() for part in clips(episode)[-NEWEST_PARTS:]}
    with suppress(SensorError, ValueError), reading(folder, journal) as past:  # the journal reports its own damage
        for each in incidents(past, Selection()):
            files.add(media.snapshot(each.alert.alert, each.alert.alert))
            if each.alert.clip:
                files.update(part.path for part in overlapping(clips(each.alert.clip), *each.recorded_span()))
    return files
