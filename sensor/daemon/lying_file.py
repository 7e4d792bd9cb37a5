"""Keeps in the data folder who is down at each camera, so that a restart neither loses them nor resets their clocks."""

import logging
import time
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np

from sensor.actors.lying import LyingPerson
from sensor.core.files import replacing
from sensor.core.steps import Picture
from sensor.rules.descents import UNSEEN_SECONDS, Descent

log = logging.getLogger(__name__)

FILE_NAME = "lying.json"
SOONEST_SECONDS = 2.0  # between writes for someone who only moves
LATEST_SECONDS = 60.0  # between writes for someone who keeps still
IN_VIEW_SECONDS = 1.5  # since they were seen; after that the newest picture may not show them


class _Entry(msgspec.Struct):
    descent: Descent  # in Unix time
    patch: list[list[tuple[int, int, int]]] | None  # about 400 pixels of them

    def __post_init__(self) -> None:
        """A damaged file is noticed as it is read, and not in a worker."""
        if any(len(box) != 4 for box in (self.descent.box, self.descent.upright or self.descent.box)):
            raise ValueError("a box needs four numbers")
        if self.patch is not None and np.array(self.patch).ndim != 3:
            raise ValueError("its patch is no picture")

    def person(self) -> LyingPerson:
        x0, y0, x1, y1 = self.descent.box
        return LyingPerson((x0, y0, x1, y1), None if self.patch is None else np.array(self.patch).astype(np.uint8))


class _Stored(msgspec.Struct):
    version: Literal[1]
    cameras: dict[str, list[_Entry]]


class LyingFile:
    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE_NAME
        self._cameras: dict[str, list[_Entry]] = {}
        try:
            if self._path.exists():
                self._cameras = msgspec.json.decode(self._path.read_bytes(), type=_Stored).cameras
        except (OSError, ValueError):
            log.warning("cannot read %s, so whoever was down before this start must be found anew", self._path)

    def descents(self, camera: str) -> list[Descent]:
        return [entry.descent for entry in self._recent(camera)]

    def people(self, camera: str) -> list[LyingPerson]:
        """Returns where the tracker should look first."""
        return [entry.person() for entry in self._recent(camera)]

    def is_due(self, camera: str, descents: list[Descent]) -> bool:
        """Whether the file lacks something of these that is worth a write."""
        stored = [entry.descent for entry in self._cameras.get(camera, [])]
        if [list(each.actions) for each in stored] != [list(each.actions) for each in descents]:
            return True
        return any(
            new.seen_at - old.seen_at > (LATEST_SECONDS if new.box == old.box else SOONEST_SECONDS)
            for old, new in zip(stored, descents, strict=True)
        )

    def write(self, camera: str, descents: list[Descent], picture: Picture | None) -> None:
        """The `picture` is the newest, or None if none may be stored."""
        earlier = {tuple(entry.descent.box): entry.patch for entry in self._cameras.get(camera, [])}
        entries = []
        for descent in descents:
            in_view = time.time() - descent.seen_at < IN_VIEW_SECONDS
            pixels = LyingPerson.at(np.array(descent.box), picture if in_view else None).pixels
            entries.append(_Entry(descent, earlier.get(tuple(descent.box)) if pixels is None else pixels.tolist()))
        others = {name: kept for name in self._cameras if name != camera and (kept := self._recent(name))}
        self._cameras = others | ({camera: entries} if entries else {})
        try:
            with replacing(self._path) as draft:
                draft.write_bytes(msgspec.json.encode(_Stored(1, self._cameras), enc_hook=float))
        except OSError as error:  # the journal reports a full disk
            log.debug("cannot write %s: %s", self._path, error.strerror)

    def _recent(self, camera: str) -> list[_Entry]:
        entries = self._cameras.get(camera, [])
        return [entry for entry in entries if abs(time.time() - entry.descent.seen_at) < UNSEEN_SECONDS]
