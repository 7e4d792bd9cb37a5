"""Each actor's box at every step, for drawing on its clip. The path in `gone` is coarse, and comes only at the end."""

import bisect
import queue
import threading
import time
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from sensor.core.events import Event, Gone, Tracks
from sensor.storage.media import MediaFolder

ROW = np.dtype([("time", "<f8"), ("box", "<f2", 4)])
STILL = 0.004  # of the picture; a parked car adds no rows
WRITE_SECONDS = 1.0  # for which rows gather, so that a file is not opened at every step
MAX_WAITING = 20_000  # events; more are dropped, so that a stuck disk cannot fill the memory

Row = tuple[float, list[float]]


def read_path(file: Path, start: float, end: float) -> list[list[float]]:
    """Rows of t, x0, y0, x1, y1, with the nearest one on each side of the stretch. None if there is no file."""
    try:
        rows = np.memmap(file, ROW, "r", shape=(file.stat().st_size // ROW.itemsize,))
    except (OSError, ValueError):
        return []
    first, last = bisect.bisect(rows["time"], start), bisect.bisect(rows["time"], end)
    return [[at, *(round(side, 3) for side in box.tolist())] for at, box in rows[max(first - 1, 0) : last + 1].tolist()]


class PathWriter:
    """In a thread, so that a slow disk never holds up a camera."""

    def __init__(self, media: MediaFolder) -> None:
        self._media = media
        self._waiting: queue.Queue[Tracks | Gone] = queue.Queue(MAX_WAITING)
        self._written: dict[str, Row] = {}
        self._seen: dict[str, Row] = {}
        threading.Thread(target=self._work, daemon=True).start()

    def put(self, events: Iterable[Event]) -> None:
        with suppress(queue.Full):
            for event in events:
                if isinstance(event, Tracks | Gone):
                    self._waiting.put_nowait(event)

    def finish(self) -> None:
        self._waiting.join()

    def _work(self) -> None:
        while True:
            events = [self._waiting.get()]
            time.sleep(WRITE_SECONDS)
            events += [self._waiting.get() for _ in range(self._waiting.qsize())]
            for actor, rows in self._new_rows(events).items():
                with suppress(OSError), self._media.make_room_for(self._media.path_of(actor)).open("ab") as file:
                    file.truncate(file.tell() - file.tell() % ROW.itemsize)  # a full disk may have torn a row
                    file.write(np.array(rows, ROW).tobytes())
            for _ in events:
                self._waiting.task_done()

    def _new_rows(self, events: list[Tracks | Gone]) -> dict[str, list[Row]]:
        rows: dict[str, list[Row]] = defaultdict(list)
        for event in events:
            if isinstance(event, Gone):
                self._written.pop(event.actor, None)
                self._seen.pop(event.actor, None)
                continue
            for place in event.actors:
                actor, row, written = place.actor, (event.start, place.box), self._written.get(place.actor)
                if written is None or np.abs(np.subtract(written[1], place.box)).max() > STILL:
                    rested = written is not None and self._seen[actor] is not written
                    rows[actor] += [self._seen[actor], row] if rested else [row]
                    self._written[actor] = row
                self._seen[actor] = row
        return rows
