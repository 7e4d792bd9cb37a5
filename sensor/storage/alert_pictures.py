"""Stores the picture of an alert: the whole view at that moment, with its actor marked."""

from contextlib import suppress
from typing import Any

import cv2

from sensor.core.events import Alert, Labeled
from sensor.core.steps import Picture
from sensor.storage.media import MediaFolder
from sensor.storage.snapshots import JpegFiles, jpeg_of

MARK, OUTLINE = (255, 48, 48), (255, 255, 255)


class AlertPictures:
    def __init__(self, media: MediaFolder) -> None:
        self._media, self._files = media, JpegFiles(media, "the picture of an alert")

    def snapshot_of(self, proposal: Labeled) -> Picture | None:
        path = self._media.snapshot(proposal.episode, proposal.id)
        stored: Any = cv2.imread(str(path)) if path.exists() else None
        return None if stored is None else stored[..., ::-1].copy()

    def store(self, alert: Alert, picture: Picture | None) -> None:
        """Stores the picture with the alert's box drawn in. Without a picture, it stores the actor's snapshot."""
        jpeg = None if picture is None else jpeg_of(_marked(picture, alert.box))
        if jpeg is None and alert.actors:
            with suppress(OSError):
                jpeg = self._media.snapshot(alert.actors[0], alert.actors[0]).read_bytes()
        if jpeg is not None:
            self._files.write(self._media.snapshot(alert.alert, alert.alert), jpeg)


def _marked(picture: Picture, box: list[float] | None) -> Picture:
    if box:
        height, width = picture.shape[:2]
        line = max(2, round(max(height, width) / 250))
        near = round(box[0] * width) - line, round(box[1] * height) - line
        far = round(box[2] * width) + line, round(box[3] * height) + line
        cv2.rectangle(picture, near, far, OUTLINE, line + 2)
        cv2.rectangle(picture, near, far, MARK, line)
    return picture
