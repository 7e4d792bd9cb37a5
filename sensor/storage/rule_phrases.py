"""Remembers which of the rules' phrases had a definition, so that a start notices if one has left the settings."""

import hashlib
import logging
from collections.abc import Collection
from typing import Literal

from pydantic import Field

from sensor.config.defined_phrases import Use, defined_phrases, lost_phrase, named_phrases
from sensor.config.rules import RuleSettings
from sensor.config.settings import Settings
from sensor.core.errors import InputError
from sensor.storage.state_file import StateFile

log = logging.getLogger(__name__)

FILE_NAME = "rule-phrases.json"
MAX_UNLISTED = 5000  # the newest are remembered


class _Stored(StateFile):
    version: Literal[1] = 1
    defined: set[Use] = Field(default_factory=set)
    # Those that have been in use by their words alone, each with a checksum of its camera's list at the time.
    # Going back to that list loses nothing, so runs with other settings in between cannot make the usual ones fail.
    unlisted: list[tuple[Use, str]] = Field(default_factory=list)


class RulePhrases:
    def __init__(self) -> None:
        self._stored: _Stored | None = None  # read once the settings say where the data folder is

    def fault_in(self, rule: RuleSettings, settings: Settings) -> str | None:
        if (lost := lost_phrase(rule, settings, self._before(settings))) is None:
            return None
        camera, phrase = lost
        return (
            f"'{phrase}' has left the phrases of camera {camera}, with its wordings, threshold or examples; "
            "give the rule the phrase's new name, or list the phrase again"
        )

    def check(self, settings: Settings) -> None:
        for name, rule in settings.rules.items():
            if fault := self.fault_in(rule, settings):
                raise InputError(f"rule {name}: {fault}")

    def note(self, rules: Collection[RuleSettings], settings: Settings) -> None:
        """Call it once the daemon uses the settings. The `rules` include those that are set aside."""
        old, path = self._read(settings), settings.data_folder() / FILE_NAME
        defined, named = defined_phrases(rules, settings, self._before(settings)), named_phrases(rules, settings)
        new = {(use, _checksum(settings, use[0])) for use, phrase in named.items() if not (phrase or use in defined)}
        unlisted = [*(entry for entry in old.unlisted if entry not in new), *sorted(new)]
        self._stored = _Stored(defined=defined, unlisted=unlisted[-MAX_UNLISTED:])
        if self._stored != old:
            try:
                self._stored.save(path)
            except OSError as error:
                log.warning("cannot write %s: %s; free some disk space", path, error.strerror)

    def _before(self, settings: Settings) -> set[Use]:
        stored = self._read(settings)
        earlier = (entry for entry in stored.unlisted if entry[0] in stored.defined)
        return stored.defined - {use for use, checksum in earlier if checksum == _checksum(settings, use[0])}

    def _read(self, settings: Settings) -> _Stored:
        if self._stored is None:
            self._stored = _Stored.read(settings.data_folder() / FILE_NAME) or _Stored()
        return self._stored


def _checksum(settings: Settings, camera: str) -> str:
    names = "\n".join(phrase.name for phrase in settings.listed_phrases(camera))
    return hashlib.sha256(names.encode()).hexdigest()[:16]
