"""Serves snapshots and clips."""

import os
import pathlib
from typing import Annotated

from fastapi import APIRouter, HTTPException, Path, Response
from fastapi.responses import FileResponse
from starlette.types import Message, Receive, Scope, Send

from sensor.outputs.status import Host
from sensor.storage.media import ClipPart, MediaFolder
from sensor.web.shapes import JPEG, MP4, Responses, Shape, about

Identifier = Annotated[str, Path(pattern="^[0-9a-f]{16}$")]
RANGES: Responses = {206: {"description": "The range that was asked for"}, 416: {"description": "No such range"}}


class Clip(Shape):
    """One part of a recording."""

    start: Annotated[float, about("In stream time")]
    url: str


class _GrowingFile(FileResponse):
    """Sends no more than the length that it has announced."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        assert self.stat_result is not None
        left = self.stat_result.st_size

        async def send_cut(message: Message) -> None:
            nonlocal left
            if "body" in message:
                message["body"] = message["body"][:left]
                left -= len(message["body"])
            await send(message)

        has_range = any(name == b"range" for name, _ in scope["headers"])
        await super().__call__(scope, receive, send if has_range else send_cut)


def routes(host: Host) -> APIRouter:
    router, media = APIRouter(), MediaFolder(host.settings.data_folder())

    @router.get("/episodes/{episode}/snapshots/{proposal}", responses=JPEG)
    def snapshot(episode: Identifier, proposal: Identifier) -> Response:
        """Gives a proposal's picture."""
        return jpeg_file(media.snapshot(episode, proposal))

    @router.get("/actors/{actor}/snapshot", responses=JPEG)
    def portrait(actor: Identifier) -> Response:
        """Gives an actor's best picture so far."""
        return snapshot(actor, actor)

    @router.get("/episodes/{episode}/clips/{milliseconds}", responses=MP4 | RANGES)
    def clip(episode: Identifier, milliseconds: Annotated[int, Path(ge=-(10**15), le=10**15)]) -> Response:
        """Gives one part of a clip, at the `url` that its episode or alert lists. Ranges work."""
        path = media.clip(episode, milliseconds / 1000)
        return _GrowingFile(path, media_type="video/mp4", stat_result=_stat(path))

    return router


def jpeg_file(path: pathlib.Path) -> Response:
    return _GrowingFile(path, media_type="image/jpeg", stat_result=_stat(path))


def clip_entries(parts: list[ClipPart]) -> list[Clip]:
    return [
        {"start": part.start, "url": f"/api/episodes/{part.path.parent.name}/clips/{round(part.start * 1000)}"}
        for part in parts
    ]


def portrait_url(media: MediaFolder, actor: str) -> str | None:
    return f"/api/actors/{actor}/snapshot" if media.snapshot(actor, actor).exists() else None


def _stat(path: pathlib.Path) -> os.stat_result:
    try:
        return path.stat()
    except OSError:
        raise HTTPException(404, "it was not recorded, or has expired") from None
