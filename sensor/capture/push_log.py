"""Keeps the stamp and the id of each pushed frame, until they go into the ring with the step that shows it."""

from collections import deque
from typing import NamedTuple

import msgspec

from sensor.core.events import FrameId
from sensor.core.steps import FRAME_RATE, Step, nearest_tick

MAX_ID_BYTES = 256  # a step's notes have a fixed room in the ring
NOTE_BYTES = MAX_ID_BYTES + 32  # packed


class FrameNote(NamedTuple):
    time: float  # stream time
    stamp: float
    frame: FrameId | None


class PushLog:
    def __init__(self) -> None:
        self.refused = 0
        self.refusal: str | None = None  # the cause of the last
        self._notes: deque[FrameNote] = deque()

    @property
    def newest(self) -> FrameNote | None:
        return self._notes[-1] if self._notes else None

    def refuse(self, cause: str) -> None:
        self.refused, self.refusal = self.refused + 1, cause

    def accept(self, note: FrameNote) -> None:
        if self._notes and nearest_tick(self._notes[-1].time) == nearest_tick(note.time):
            self._notes.pop()
        self._notes.append(note)

    def packed_for(self, step: Step) -> bytes:
        """Packs at most one note for each frame of the step. They stand alone, since other steps can be skipped."""
        first, end = round(step.start * FRAME_RATE), round(step.end * FRAME_RATE)
        while len(self._notes) > 1 and nearest_tick(self._notes[1].time) <= first:
            self._notes.popleft()
        shown = [note for note in self._notes if nearest_tick(note.time) < end]
        return msgspec.msgpack.encode(shown) if shown else b""


def unpack_notes(packed: bytes) -> list[FrameNote]:
    return msgspec.msgpack.decode(packed, type=list[FrameNote])
