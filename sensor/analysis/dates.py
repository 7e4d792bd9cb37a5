"""Reads from a recording's metadata when it began."""

import re
import time
from contextlib import suppress
from pathlib import Path

import av

from sensor.capture.clock import is_unix_time
from sensor.capture.pyav import open_input
from sensor.rules.schedule import unix_time

# An iPhone keeps the first through an edit, which renews the second.
TAGS = ("com.apple.quicktime.creationdate", "creation_time", "date_recorded", "date")
AHEAD_SECONDS = 86400.0  # a camera may have written its local time as UTC


def recorded_at(path: Path, timezone: str | None) -> float | None:
    """Returns the Unix time if it is plausible. An unset clock says 1904 to 2001, and an overflow 2036 or later."""
    with suppress(av.FFmpegError), open_input(f"file:{path}") as container:
        owners = (*(stream.metadata for stream in container.streams.video[:1]), container.metadata)
        tags = {name.lower(): value for metadata in owners for name, value in metadata.items()}
        for text in (tags.get(name, "") for name in TAGS):
            with suppress(ValueError, OverflowError):
                moment = unix_time(text, timezone)
                if re.search(r"\d\d:\d\d", text) and is_unix_time(moment) and moment < time.time() + AHEAD_SECONDS:
                    return moment
    return None
