"""How far each destination has got, and what else it remembers across restarts, in small versioned files."""

import logging
import math
import time
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, field_validator, model_validator

from sensor.core.files import replacing
from sensor.storage.run_clock import LossWarning

log = logging.getLogger(__name__)

FOLDER = "outputs"  # in the data folder


class StateFile(BaseModel):
    """A model that is stored as JSON. A missing or damaged file reads as a new one."""

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            return cls()
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            log.warning("%s is unreadable, or from a newer version", path)
            return cls._in_place_of_a_damaged_one()

    @classmethod
    def _in_place_of_a_damaged_one(cls) -> Self:
        return cls()

    def save(self, path: Path) -> None:
        with replacing(path) as draft:
            draft.write_bytes(self.model_dump_json().encode())


class Checkpoint(StateFile):
    """One destination's position in the journal. All of it is saved at once, so that its parts always agree."""

    version: Literal[2] = 2
    began: float = Field(default_factory=time.time)
    # By a journal's first id. There are several, since a journal that cannot be opened has a stand-in for a while.
    positions: dict[str, int] = {}
    queue: list[Any] = []  # the deliveries in its RetryQueue
    memory: dict[str, Any] = {}  # whatever else the destination wants to keep
    waiting: bool = False  # the destination is failing, and events wait for it in the journal
    # While its destination is not in the settings: since when on the run clock, and after which seq of each journal.
    absent_since: float | None = None
    absent_after: dict[str, int] = {}
    absences: dict[str, list[tuple[int, int]]] = {}  # by journal, the ranges of seq that it skips: (after, up to)
    lost: LossWarning = Field(default_factory=LossWarning)

    @model_validator(mode="before")
    @classmethod
    def _upgrade(cls, fields: Any) -> Any:
        """Version 1 kept a webhook's failed requests and the waiting messages in `memory`, each in its own form."""
        if not isinstance(fields, dict) or fields.get("version") != 1:
            return fields
        memory = dict(fields.get("memory", {}))
        outbox = memory.pop("outbox", {})
        # A request's count left out the five tries before it was set aside.
        queue = [request | {"tries": request["tries"] + 5} for request in memory.pop("aside", ())]
        queue += [message | {"event": message["latest"]} for message in outbox.get("letters", ())]
        return fields | {"version": 2, "queue": queue, "memory": memory | {"rates": outbox.get("paces", {})}}

    @field_validator("began")
    @classmethod
    def _is_past(cls, began: float) -> float:
        """A time from a clock that was years ahead would make every event of a new journal look old."""
        return min(began, time.time())

    @classmethod
    def _in_place_of_a_damaged_one(cls) -> Self:
        return cls(lost=LossWarning("its file in outputs/ was unreadable"))

    def suspend(self, journal: str, seq: int, now: float) -> None:
        """Notes that the destination has left the settings, and gets no event after `seq`. An earlier note stays."""
        self.absent_since = now if self.absent_since is None else min(self.absent_since, now)
        self.absent_after.setdefault(journal, seq)

    def resume(self, journal: str, seq: int) -> None:
        """Notes that the destination is in the settings, and gets the events after `seq`."""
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
        """Returns the seq after which events wait for an absent destination, or infinity if none do."""
        position = self.positions.get(journal, math.inf)
        return position if position < self.absent_after.get(journal, math.inf) else math.inf
