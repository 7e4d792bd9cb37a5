"""Joins the clip parts of an incident or an episode into one MP4 to download."""

import re
import threading
from contextlib import closing
from typing import Annotated, NamedTuple
from urllib.parse import quote

from fastapi import HTTPException, Query, Response
from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from sensor.capture.joining import Joined
from sensor.core.errors import InputError
from sensor.core.events import Event
from sensor.rules.schedule import local_time
from sensor.storage.media import ClipPart, overlapping
from sensor.storage.spans import is_undated
from sensor.web.shapes import Shape, about

MAX_MINUTES = 30
MAX_JOINING = 2  # at once
PATIENCE_SECONDS = 10.0  # for a turn at joining

StreamTime = Annotated[
    float | None,
    Query(ge=-1e3, le=1e11, description="The stream time to begin at, for a clip that is too long for one file"),
]

_turns = threading.BoundedSemaphore(MAX_JOINING)


class WholeClip(Shape):
    """A clip as one file."""

    url: str
    limit: Annotated[int | None, about("The seconds that one file holds, if the clip is longer; give `start` then")]


class DownloadableClip(NamedTuple):
    camera: str
    parts: list[ClipPart]
    start: float  # stream time
    end: float
    moment: float  # the stream time that the file is named after
    moment_utc: float | None  # None for a file with no time of day

    @classmethod
    def of(
        cls, event: Event, parts: list[ClipPart], span: tuple[float, float], moment: float, utc: float
    ) -> "DownloadableClip":
        name = re.sub(r"[^\w.-]+", "-", event.source).rpartition(".")[0] if event.analyzed else None
        return cls(name or event.camera, parts, *span, moment, None if is_undated(event) else utc)

    def file_name(self, moment: float, timezone: str | None) -> str:
        if self.moment_utc is None:
            return f"{self.camera} at {moment:.0f} s.mp4"
        return f"{self.camera} {local_time(self.moment_utc + moment - self.moment, timezone):%Y-%m-%d %H.%M.%S}.mp4"

    def is_too_long(self) -> bool:
        """Says whether it exceeds the limit of one download. The last part is not counted, and may add a minute."""
        return self.parts[-1].start - max(self.start, self.parts[0].start) > MAX_MINUTES * 60

    def offer(self, url: str) -> WholeClip | None:
        return {"url": url, "limit": MAX_MINUTES * 60 if self.is_too_long() else None} if self.parts else None


def download(recording: DownloadableClip, start: float | None, timezone: str | None) -> Response:
    first, last, named = recording.start, recording.end, recording.moment
    if start is not None:
        first = max(first, start, *(part.start for part in recording.parts[:1]))
        last, named = min(last, first + MAX_MINUTES * 60), first
    elif recording.parts and recording.is_too_long():
        raise InputError(
            f"a download holds at most {MAX_MINUTES} minutes; give the stream time of its start as 'start'"
        )
    if not _turns.acquire(timeout=PATIENCE_SECONDS):
        raise HTTPException(503, "other downloads are being prepared; try again in a moment")
    try:
        joined = Joined(overlapping(recording.parts, first, last), first, last)
    finally:
        _turns.release()
    if not joined.size:
        joined.close()
        raise HTTPException(404, "it was not recorded, or has expired")

    class Download(StreamingResponse):
        async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
            with closing(joined):
                await super().__call__(scope, receive, send)

    name = quote(recording.file_name(named, timezone), safe="")
    headers = {"Content-Disposition": f"attachment; filename*=utf-8''{name}", "Content-Length": str(joined.size)}
    return Download(joined.chunks(), media_type="video/mp4", headers=headers)
