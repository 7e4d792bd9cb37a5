"""Writes the snapshots of proposals and actors, in a thread, so that a slow disk never holds up a camera."""

import logging
import queue
import threading
from contextlib import suppress
from pathlib import Path

import cv2

from sensor.core.files import replacing
from sensor.core.steps import Picture, Snapshot
from sensor.storage.media import MediaFolder, remove

log = logging.getLogger(__name__)

JPEG_QUALITY = 82
MAX_WAITING = 256  # pictures; more are dropped, so that a stuck disk cannot fill the memory


def jpeg_of(picture: Picture, quality: int = JPEG_QUALITY) -> bytes:
    _, jpeg = cv2.imencode(".jpg", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, quality])
    return jpeg.tobytes()


class JpegFiles:
    """Stores pictures in the media folder. A failure is logged once, until a picture can be stored again."""

    def __init__(self, media: MediaFolder, what: str) -> None:
        self._media, self._what, self._failing = media, what, False

    def write(self, path: Path, jpeg: bytes) -> None:
        try:
            with replacing(self._media.make_room_for(path)) as draft:
                draft.write_bytes(jpeg)
            self._failing = False
        except OSError as error:
            if not self._failing:
                log.warning("cannot store %s: %s", self._what, error.strerror)
            self._failing = True


class SnapshotWriter:
    def __init__(self, media: MediaFolder) -> None:
        self._media, self._files = media, JpegFiles(media, "a snapshot")
        self._waiting: queue.Queue[tuple[Path, Picture | None]] = queue.Queue(MAX_WAITING)
        threading.Thread(target=self._work, daemon=True).start()

    def put(self, shot: Snapshot) -> None:
        with suppress(queue.Full):
            self._waiting.put_nowait((self._media.snapshot(shot.folder, shot.id), shot.picture))

    def finish(self) -> None:
        self._waiting.join()

    def _work(self) -> None:
        while True:
            path, picture = self._waiting.get()
            if picture is None:
                remove(path)
            else:
                self._files.write(path, jpeg_of(picture))
            self._waiting.task_done()
