"""Reads the files into which a recorder has cut one recording, as if they were one file."""

import math
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from av import VideoFrame

from sensor.capture.clock import MIN_INTERVAL, USUAL_INTERVAL
from sensor.capture.decoding import PacketTap
from sensor.capture.recording import Recording
from sensor.core.errors import InputError

NAME_ERROR_SECONDS = 1.0  # a name gives whole seconds


class Piece(NamedTuple):
    path: Path
    start: float = 0.0  # seconds after the first piece began, by their names


class Pieces:
    """Read it once. Afterwards `damage` says what could not be read. A whole recording is a single piece."""

    def __init__(self, pieces: Sequence[Piece], tap: PacketTap | None = None, rotate: int = 0) -> None:
        self._pieces, self._tap, self._rotate = pieces, tap, rotate
        self.duration: float | None = None  # a guess, until the last piece is reached
        self.damage: list[str] = []

    def frames(self) -> Generator[tuple[float, VideoFrame]]:
        """Each piece goes on where the last one ended, as far as its name allows, so that no error adds up."""
        time, interval = -math.inf, USUAL_INTERVAL
        for piece in self._pieces:
            earliest, latest = piece.start - NAME_ERROR_SECONDS, piece.start + NAME_ERROR_SECONDS
            start = piece.start if time < 0 else min(max(time + interval, earliest), latest)
            shown_until = time + MIN_INTERVAL
            for at, frame in self._frames_of(piece.path):
                if start + at >= shown_until:
                    time, interval = start + at, min(start + at - time, NAME_ERROR_SECONDS)
                    yield time, frame
        if time < 0:
            raise InputError(self.damage[0])

    def _frames_of(self, path: Path) -> Iterator[tuple[float, VideoFrame]]:
        try:
            with Recording(path, self._tap, self._rotate) as recording:
                self.duration = recording.duration and self._pieces[-1].start + recording.duration
                yield from recording.frames()
            self.damage += filter(None, [recording.damage])
        except InputError as error:
            self.damage.append(str(error))
