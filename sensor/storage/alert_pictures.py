"""Stores the picture of an alert: the whole view with its actor marked, or a thing's place before and after."""

from contextlib import suppress
from typing import Any

import cv2
import numpy as np

from sensor.actors.boxes import square_around
from sensor.core.events import Alert, Labeled
from sensor.core.steps import Picture, Snapshot
from sensor.scene.objects import comparison_id
from sensor.storage.media import MediaFolder
from sensor.storage.snapshots import JpegFiles, jpeg_of

MARK, OUTLINE = (255, 48, 48), (255, 255, 255)
VIEW_PIXELS = 640  # along the longer side of each of two views
TILES = 4  # in the row under them: the place before and after, and two of those who were there
CLOSE_SIDES = 2.5  # of a thing's longer side, that its tile shows


class AlertPictures:
    def __init__(self, media: MediaFolder) -> None:
        self._media, self._files = media, JpegFiles(media, "the picture of an alert")

    def snapshot_of(self, proposal: Labeled) -> Picture | None:
        return self._read(proposal.episode, proposal.id)

    def keep(self, comparison: Snapshot) -> None:
        """Stores a thing's place before and after, side by side, for any alert about it."""
        assert comparison.picture is not None
        self._files.write(self._media.snapshot(comparison.folder, comparison.id), jpeg_of(comparison.picture))

    def store_comparison(self, alert: Alert, change: str | None) -> bool:
        """Stores the picture of an alert about a thing, and returns whether its place before and after is known."""
        name = alert.object and change and comparison_id(alert.object, change)
        if not name or alert.box is None or (both := self._read(name, name)) is None:
            return False
        people = [each for actor in alert.actors if (each := self._read(actor, actor)) is not None]
        self._files.write(self._media.snapshot(alert.alert, alert.alert), jpeg_of(_compared(both, alert.box, people)))
        return True

    def store(self, alert: Alert, picture: Picture | None) -> None:
        """Stores the picture with the alert's box drawn in. Without a picture, it stores the actor's snapshot."""
        jpeg = None if picture is None else jpeg_of(_marked(picture, alert.box))
        if jpeg is None and alert.actors:
            with suppress(OSError):
                jpeg = self._media.snapshot(alert.actors[0], alert.actors[0]).read_bytes()
        if jpeg is not None:
            self._files.write(self._media.snapshot(alert.alert, alert.alert), jpeg)

    def _read(self, folder: str, name: str) -> Picture | None:
        path = self._media.snapshot(folder, name)
        stored: Any = cv2.imread(str(path)) if path.exists() else None
        return None if stored is None else stored[..., ::-1].copy()


def _compared(both: Picture, box: list[float], people: list[Picture]) -> Picture:
    """Returns the two views with the box marked, above a row of close views of the place and of the people."""
    views = dict(zip(("Before", "After"), np.hsplit(both, 2), strict=True))
    top = np.hstack([_titled(_marked(_fitted(view, VIEW_PIXELS), box), title) for title, view in views.items()])
    tiles = [(title, square_around(view, np.array(box), CLOSE_SIDES)) for title, view in views.items()]
    tiles = [*tiles, *(("Who", each) for each in people)][:TILES]
    side = top.shape[1] // TILES
    row, left = np.zeros((side, top.shape[1], 3), np.uint8), (top.shape[1] - side * len(tiles)) // 2
    for index, (title, tile) in enumerate(tiles):
        tile = _titled(_fitted(tile, side), title)
        row[: tile.shape[0], left + index * side :][:, : tile.shape[1]] = tile
    return np.vstack([top, row])


def _fitted(picture: Picture, side: int) -> Picture:
    scale = side / max(picture.shape[:2])
    size = [max(1, round(scale * each)) for each in picture.shape[1::-1]]
    return np.asarray(
        cv2.resize(picture, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC), np.uint8
    )


def _titled(picture: Picture, title: str) -> Picture:
    (width, height), _ = cv2.getTextSize(title, cv2.FONT_HERSHEY_SIMPLEX, 1, 2)
    picture[: height + 16, : width + 16] //= 4
    cv2.putText(picture, title, (8, height + 6), cv2.FONT_HERSHEY_SIMPLEX, 1, OUTLINE, 2, cv2.LINE_AA)
    return picture


def _marked(picture: Picture, box: list[float] | None) -> Picture:
    if box:
        height, width = picture.shape[:2]
        line = max(2, round(max(height, width) / 250))
        near = round(box[0] * width) - line, round(box[1] * height) - line
        far = round(box[2] * width) + line, round(box[3] * height) + line
        cv2.rectangle(picture, near, far, OUTLINE, line + 2)
        cv2.rectangle(picture, near, far, MARK, line)
    return picture
