"""What an output remembers across restarts, in small versioned files."""

import logging
import math
import time
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, field_validator

from sensor.core.files import replacing

log = logging.getLogger(__name__)

FOLDER = "outputs"  # in the data folder


class Remembered(BaseModel):
    version: Literal[1] = 1

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            return cls()
        except (OSError, ValueError):
            log.warning("%s is unreadable, or from a newer version", path)
            return cls._in_place_of_a_damaged_one()

    @classmethod
    def _in_place_of_a_damaged_one(cls) -> Self:
        return cls()

    def save(self, path: Path) -> None:
        with replacing(path) as draft:
            draft.write_bytes(self.model_dump_json().encode())


class Bookmark(Remembered):
    began: float = Field(default_factory=time.time)
    # By a journal's first id. There are several, since a journal that cannot be opened has a stand-in for a while.
    positions: dict[str, int] = {}
    memory: dict[str, Any] = {}  # the destination's own, saved with the position so that the two always agree
    waiting: bool = False  # the destination has failed to take something, or holds it back
    # While its destination is not in the settings: since when on the run clock, and after which seq of each journal.
    absent_since: float | None = None
    absent_after: dict[str, int] = {}
    absences: dict[str, list[tuple[int, int]]] = {}  # by journal: after which seq, and up to which, it is owed nothing
    loss: str | None = None  # why it may have missed alerts
    loss_since: float | None = None  # on the run clock

    @field_validator("began")
    @classmethod
    def _is_past(cls, began: float) -> float:
        """Noted by a clock that was years ahead, it would make every event of a new journal look old."""
        return min(began, time.time())

    @classmethod
    def _in_place_of_a_damaged_one(cls) -> Self:
        return cls(loss="its file in outputs/ was unreadable")

    def suspend(self, journal: str, seq: int, now: float) -> None:
        """Its destination is owed nothing after `seq`, unless it has been absent for longer."""
        self.absent_since = now if self.absent_since is None else min(self.absent_since, now)
        self.absent_after.setdefault(journal, seq)

    def resume(self, journal: str, seq: int) -> None:
        """Its destination is in the settings, and is owed what comes after `seq`."""
        if not self.positions or (self.absent_since is not None and journal not in self.positions):
            self.positions[journal] = seq
        absences = [*self.absences.get(journal, ()), (self.absent_after.pop(journal, seq), seq)]
        position = min(self.positions.get(journal, 0), seq)
        # A journal that came from a backup may end before them.
        self.absences[journal] = [
            (after, min(end, seq)) for after, end in absences if max(after, position) < min(end, seq)
        ]
        self.absent_since = None

    def owed_after(self, journal: str) -> float:
        """While it is absent, the seq after which events wait for it; infinite if none do."""
        position = self.positions.get(journal, math.inf)
        return position if position < self.absent_after.get(journal, math.inf) else math.inf
