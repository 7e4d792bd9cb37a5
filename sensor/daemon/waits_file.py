"""Keeps the rules' waits in the data folder, so that a restart does not begin four hours of waiting anew."""

import logging
from pathlib import Path
from typing import Literal

import msgspec

from sensor.core.files import replacing
from sensor.rules.waits import Wait

log = logging.getLogger(__name__)

FILE_NAME = "waits.json"
LOST_SHARE = 0.1  # of a wait, that a crash may cost
SOONEST_SECONDS, LATEST_SECONDS = 2.0, 60.0  # between writes for a wait that grows

Waits = dict[str, dict[str, Wait]]  # by camera and rule


class _Stored(msgspec.Struct):
    version: Literal[1]
    cameras: Waits


class WaitsFile:
    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE_NAME
        self.stored: Waits = {}
        try:
            if self._path.exists():
                self.stored = msgspec.json.decode(self._path.read_bytes(), type=_Stored).cameras
        except (OSError, ValueError):
            log.warning("cannot read %s, so rules with for_seconds begin to wait anew", self._path)

    def keep(self, waits: Waits, exactly: bool = False) -> None:
        """Writes them if one has ended or has grown enough, or with `exactly` if they differ at all."""
        old, new = _flat(self.stored), _flat(waits)
        if old == new or not (exactly or any(_is_due(old.get(key), new.get(key)) for key in old | new)):
            return
        self.stored = waits
        try:
            with replacing(self._path) as draft:
                draft.write_bytes(msgspec.json.encode(_Stored(1, waits), enc_hook=float))
        except OSError as error:  # the journal reports a full disk
            log.debug("cannot write %s: %s", self._path, error.strerror)


def _flat(waits: Waits) -> dict[tuple[str, str], Wait]:
    return {(camera, rule): wait for camera, rules in waits.items() for rule, wait in rules.items()}


def _is_due(old: Wait | None, new: Wait | None) -> bool:
    before, now = (wait.seconds if wait else 0.0 for wait in (old, new))
    return now < before or now - before > min(max(LOST_SHARE * now, SOONEST_SECONDS), LATEST_SECONDS)
