"""Carries steps from one writer to one reader, through a ring in shared memory.

The memory has no name and lies outside /dev/shm. So it needs none of Docker's 64 MB, and it is freed when
the last process that holds it ends, however that happens.

The header counts the entries written and read. Entry N lives in slot N mod SLOTS. The writer zeroes the
slot's mark, fills the slot, sets the mark to N + 1, and only then raises its count; it never waits. The
reader checks the mark before and after copying, and drops an entry whose mark is not N + 1 both times.
A writer that dies leaves at most one unmarked slot, which its successor writes again.

A slot names the place that has its pixels. The writer unmarks entries that were read a while ago and reuses
their places, so a reader that keeps up costs the memory of only a few pictures.
"""

import math
import mmap
import os
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import numpy as np

from sensor.capture.push_log import NOTE_BYTES
from sensor.core.steps import MAX_PICTURE_PIXELS, Picture, Step, StepFormat

SLOTS = 16  # steps: about 4 s at the default stride, that a reader may fall behind
MAX_BEHIND = SLOTS - 2
KEPT_READ = 4  # entries that stay for onlookers: an alert takes its picture just after its step was read
USUAL_PLACES = KEPT_READ + 2  # the memory of any other is given back after its use

# Pages that a small picture leaves untouched cost nothing.
_PLACE_BYTES = math.ceil(MAX_PICTURE_PIXELS * 3 / mmap.PAGESIZE) * mmap.PAGESIZE
_HEADER = np.dtype([("written", "u8"), ("read", "u8"), ("origin", "f8"), ("last_end", "f8")])


@dataclass(frozen=True)
class RingEntry:
    step: Step | None  # None marks a break in the stream
    written_at: float  # on the monotonic clock, which all processes share
    notes: bytes = b""  # of pushed frames, packed


class Ring:
    def __init__(self, descriptor: int, form: StepFormat) -> None:
        """Maps the ring behind this file descriptor, which `close` will close."""
        self.descriptor = descriptor
        self._has_clips = bool(form.clip_size)
        self._memory = memory = mmap.mmap(descriptor, 0)
        self._places = np.ndarray((SLOTS, _PLACE_BYTES), np.uint8, memory)
        self._header = np.ndarray((), _HEADER, memory, self._places.nbytes)
        self._slots = np.ndarray((SLOTS,), _slot_type(form), memory, self._places.nbytes + _HEADER.itemsize)

    @classmethod
    def create(cls, form: StepFormat) -> Self:
        if hasattr(os, "memfd_create"):
            descriptor = os.memfd_create("action-sensor-ring")
        else:
            with tempfile.TemporaryFile() as file:
                descriptor = os.dup(file.fileno())
        os.ftruncate(descriptor, _HEADER.itemsize + SLOTS * (_PLACE_BYTES + _slot_type(form).itemsize))
        return cls(descriptor, form)

    def close(self) -> None:
        os.close(self.descriptor)

    @property
    def behind(self) -> int:
        """Counts the entries that the reader has not taken yet."""
        return int(self._header["written"]) - int(self._header["read"])

    @property
    def unread_seconds(self) -> float:
        """Says how long the next entry has waited. Ask only while the reader is `behind`."""
        return time.monotonic() - float(self._slots["written_at"][int(self._header["read"]) % SLOTS])

    @property
    def last_end(self) -> float:
        return float(self._header["last_end"])

    def stream_time(self, starting: bool = False) -> float:
        """Returns the seconds since the first call with `starting`. The ring keeps that, so it outlasts the writer."""
        if starting and not self._header["origin"]:
            self._header["origin"] = time.monotonic()
        return time.monotonic() - float(self._header["origin"]) if self._header["origin"] else 0.0

    def write(self, step: Step | None, notes: bytes = b"") -> None:
        index = int(self._header["written"])
        slot = self._slots[index % SLOTS]
        slot["place"] = place = self._make_room(index)
        slot["written_at"], slot["shape"] = time.monotonic(), 0
        slot["notes"][: len(notes)], slot["notes_size"] = np.frombuffer(notes, np.uint8), len(notes)
        if step is not None:
            slot["span"], slot["shape"] = (step.start, step.end), step.picture.shape
            self._places[place, : step.picture.size] = step.picture.ravel()
            if step.clip is not None:
                slot["clip"] = step.clip
            self._header["last_end"] = step.end
        slot["mark"] = index + 1
        self._header["written"] = index + 1

    def skip_to_newest(self) -> int:
        """Returns how many entries were passed over."""
        skipped = max(0, self.behind - 1)
        self._header["read"] += skipped
        return skipped

    def read(self) -> RingEntry | None:
        """Takes the next entry, or returns None if the writer has overwritten it. Call it only while `behind`."""
        index = int(self._header["read"])
        entry = self._copy(index)
        self._header["read"] = index + 1
        return entry

    def newest(self) -> RingEntry | None:
        """Returns a copy of the newest entry, without counting it as read."""
        written = int(self._header["written"])
        return self._copy(written - 1) if written else None

    def picture_at(self, at: float) -> Picture | None:
        """Returns the picture of the step that ends nearest to this time, among those that are still in the ring."""
        marks = self._slots["mark"].astype(np.int64)
        apart = np.where((marks > 0) & self._slots["shape"].all(axis=1), abs(self._slots["span"][:, 1] - at), np.inf)
        entry = self._copy(int(marks[apart.argmin()]) - 1) if np.isfinite(apart.min()) else None
        return entry.step.picture if entry and entry.step else None

    def _make_room(self, index: int) -> int:
        """Unmarks this entry's slot and those that nobody needs. Returns the first free place."""
        oldest = max(0, int(self._header["read"]) - KEPT_READ, index - SLOTS + 1)
        marks, places = self._slots["mark"], self._slots["place"]
        held = set(places[marks > 0].tolist())
        marks[(marks <= oldest) | (marks > index)] = 0
        free = set(range(SLOTS)).difference(places[marks > 0].tolist())
        first = min(free)
        for place in held & free - {first}:
            if place >= USUAL_PLACES and sys.platform == "linux":
                with suppress(OSError):  # some sandboxes cannot
                    self._memory.madvise(mmap.MADV_REMOVE, place * _PLACE_BYTES, _PLACE_BYTES)
        return first

    def _copy(self, index: int) -> RingEntry | None:
        slot = self._slots[index % SLOTS]
        if slot["mark"] != index + 1:
            return None
        shape, (start, end), written_at = slot["shape"].tolist(), slot["span"].tolist(), float(slot["written_at"])
        pixels, clip = self._places[slot["place"], : np.prod(shape)].copy(), slot["clip"].copy()
        notes = slot["notes"][: slot["notes_size"]].tobytes()
        if slot["mark"] != index + 1:
            return None
        step = Step(start, end, pixels.reshape(shape), clip if self._has_clips else None) if pixels.size else None
        return RingEntry(step, written_at, notes)


def _slot_type(form: StepFormat) -> np.dtype[np.void]:
    side = form.clip_size or 0
    fields = [
        ("mark", "u8"),
        ("written_at", "f8"),
        ("span", "f8", (2,)),
        ("shape", "u4", (3,)),
        ("place", "u4"),
        ("notes_size", "u4"),
        ("notes", "u1", (form.stride * NOTE_BYTES,)),
        ("clip", "u1", (form.stride, side, side, 3)),
    ]
    return np.dtype(fields, align=True)
