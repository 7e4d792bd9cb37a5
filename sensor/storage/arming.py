"""Stores which rules an operator has disarmed or snoozed."""

import logging
import os
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import Field

from sensor.config.rule_edits import revision
from sensor.config.rules import RuleSettings
from sensor.core.errors import SensorError
from sensor.storage.state_file import StateFile

log = logging.getLogger(__name__)

FILE_NAME = "arming.json"


class _Stored(StateFile):
    version: Literal[1] = 1
    disarmed: dict[str, float | None] = Field(default_factory=dict)  # until when, as a Unix time; None for good
    revisions: dict[str, str] = Field(default_factory=dict)  # of the disarmed rules, as they were last seen
    absent: frozenset[str] = frozenset()  # the disarmed rules that the settings lack


class Arming:
    """Says whether a rule is armed, and changes that. Any thread may use it."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE_NAME
        self._changing = threading.Lock()
        self._revisions: dict[str, str] | None = None  # of all rules, once they are known
        stored = _Stored.read(self._path)
        if stored is None and os.path.lexists(self._path):  # a needless alert is better than a missed one
            log.warning("cannot read %s, so every rule is armed", self._path)
        self._stored = stored or _Stored()

    def is_armed(self, rule: str) -> bool:
        until = self._stored.disarmed.get(rule, 0.0)
        return until is not None and until <= time.time()

    def snoozed_until(self, rule: str) -> float | None:
        return None if self.is_armed(rule) else self._stored.disarmed.get(rule)

    def arm(self, rule: str) -> None:
        """Like `disarm`, it raises SensorError if it cannot be stored, and then changes nothing."""
        with self._changing:
            self._save({name: until for name, until in self._stored.disarmed.items() if name != rule})

    def disarm(self, rule: str, seconds: float | None = None) -> None:
        with self._changing:
            self._save(self._stored.disarmed | {rule: None if seconds is None else time.time() + seconds})

    def copy(self, source: str, name: str, rule: RuleSettings) -> None:
        """Makes a rule that is about to come under `name` armed, disarmed or snoozed as `source` is."""
        with self._changing:
            disarmed = {other: until for other, until in self._stored.disarmed.items() if other != name}
            self._revisions = (self._revisions or {}) | {name: revision(rule)}
            self._save(disarmed | ({name: disarmed[source]} if source in disarmed else {}))

    def note_rules(self, rules: Mapping[str, RuleSettings]) -> None:
        """Takes all rules, those that are set aside too.

        One that leaves and comes back is still disarmed, but another rule that comes under its name is armed.
        """
        with self._changing:
            self._revisions, stored = {name: revision(rule) for name, rule in rules.items()}, self._stored
            others = {
                name for name in stored.absent & rules.keys() if self._revisions[name] != stored.revisions.get(name)
            }
            with suppress(SensorError):  # the journal reports a full disk
                self._save({name: until for name, until in stored.disarmed.items() if name not in others})

    def _save(self, disarmed: dict[str, float | None]) -> None:
        known = self._stored.revisions | (self._revisions or {})
        absent = self._stored.absent if self._revisions is None else disarmed.keys() - self._revisions.keys()
        revisions = {name: known[name] for name in disarmed if name in known}
        stored = _Stored(disarmed=disarmed, revisions=revisions, absent=frozenset(absent & disarmed.keys()))
        if stored != self._stored:
            try:
                stored.save(self._path)
            except OSError as error:
                raise SensorError(f"cannot write {self._path}: {error.strerror}; free some disk space") from None
        self._stored = stored
