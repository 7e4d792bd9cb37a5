"""How far each destination has got, and what else it remembers across restarts, in one small file."""

import logging
import math
import os
import time
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, field_validator, model_validator

from sensor.storage.run_clock import LossWarning
from sensor.storage.state_file import StateFile

log = logging.getLogger(__name__)

FOLDER = "outputs"  # in the data folder


class Checkpoint(StateFile):
    """One destination's position in the journal. All of it is saved at once, so that its parts always agree."""

    version: Literal[2] = 2
    began: float = Field(default_factory=time.time)
    # By a journal's first id. There are several, since a journal that cannot be opened has a stand-in for a while.
    positions: dict[str, int] = Field(default_factory=dict)
    queue: list[Any] = Field(default_factory=list)  # the deliveries in its RetryQueue
    memory: dict[str, Any] = Field(default_factory=dict)  # whatever else the destination wants to keep
    waiting: bool = False  # the destination is failing, and events wait for it in the journal
    # While its destination is not in the settings: since when on the run clock, and after which seq of each journal.
    absent_since: float | None = None
    absent_after: dict[str, int] = Field(default_factory=dict)
    # By journal, the ranges of seq that it skips, as (after, up to).
    absences: dict[str, list[tuple[int, int]]] = Field(default_factory=dict)
    lost: LossWarning = Field(default_factory=LossWarning)

    @model_validator(mode="before")
    @classmethod
    def _upgrade(cls, fields: Any) -> Any:
        """Version 1 kept a webhook's failed requests and the waiting messages in `memory`, each in its own form."""
        if not isinstance(fields, dict) or fields.get("version") != 1:
            return fields
        try:
            memory = dict(fields.get("memory", {}))
            outbox = dict(memory.pop("outbox", {}))
            # A request's count left out the five tries before it was set aside.
            queue = [request | {"tries": request["tries"] + 5} for request in memory.pop("aside", ())]
            queue += [message | {"event": message["latest"]} for message in outbox.get("letters", ())]
        except (KeyError, TypeError):
            raise ValueError("its memory is garbled") from None
        lost = {"cause": fields.get("loss"), "since": fields.get("loss_since")}
        return fields | {
            "version": 2,
            "lost": lost,
            "queue": queue,
            "memory": memory | {"rates": outbox.get("paces", {})},
        }

    @field_validator("began")
    @classmethod
    def _is_past(cls, began: float) -> float:
        """A time from a clock that was years ahead would make every event of a new journal look old."""
        return min(began, time.time())

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        """Returns a new one if the file is missing. If the file is damaged, the new one reports a possible loss."""
        checkpoint = cls.read(path)
        if checkpoint is None and os.path.lexists(path):
            log.warning("%s is unreadable, or from a newer version", path)
            return cls(lost=LossWarning("its file in outputs/ was unreadable"))
        return checkpoint or cls()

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
