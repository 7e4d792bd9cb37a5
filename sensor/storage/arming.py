"""Which rules an operator has disarmed or snoozed."""

import logging
import threading
import time
from collections.abc import Collection
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from sensor.core.errors import SensorError
from sensor.core.files import replacing

log = logging.getLogger(__name__)

FILE_NAME = "arming.json"


class _Stored(BaseModel):
    version: Literal[1] = 1
    disarmed: dict[str, float | None] = {}  # until when, as a Unix time; None for good


class Arming:
    """Any thread may use it."""

    def __init__(self, folder: Path | None) -> None:
        """With no folder, as in a trial, all rules begin armed and nothing is kept."""
        self._path = folder / FILE_NAME if folder else None
        self._changing = threading.Lock()
        self._disarmed: dict[str, float | None] = {}
        try:
            if self._path and self._path.exists():
                self._disarmed = _Stored.model_validate_json(self._path.read_bytes()).disarmed
        except (OSError, ValueError):  # a needless alert is better than a missed one
            log.warning("cannot read %s, so every rule is armed", self._path)

    def is_armed(self, rule: str) -> bool:
        until = self._disarmed.get(rule, 0.0)
        return until is not None and until <= time.time()

    def snoozed_until(self, rule: str) -> float | None:
        return None if self.is_armed(rule) else self._disarmed.get(rule)

    def arm(self, rule: str) -> None:
        """Like `disarm`, it raises SensorError if it cannot be stored, and then changes nothing."""
        with self._changing:
            self._save({name: until for name, until in self._disarmed.items() if name != rule})

    def disarm(self, rule: str, seconds: float | None = None) -> None:
        with self._changing:
            self._save(self._disarmed | {rule: None if seconds is None else time.time() + seconds})

    def keep_only(self, rules: Collection[str]) -> None:
        """Or a new rule would inherit the silence of an old one with its name."""
        with self._changing:
            self._save({name: until for name, until in self._disarmed.items() if name in rules})

    def _save(self, disarmed: dict[str, float | None]) -> None:
        if self._path and disarmed != self._disarmed:
            try:
                with replacing(self._path) as draft:
                    draft.write_text(_Stored(disarmed=disarmed).model_dump_json(), encoding="utf-8")
            except OSError as error:
                raise SensorError(f"cannot write {self._path}: {error.strerror}; free some disk space") from None
        self._disarmed = disarmed
