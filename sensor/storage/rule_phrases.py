"""Remembers which of the rules' phrases had a definition, so that a start notices if one has left the settings."""

import logging
from collections.abc import Iterable
from contextlib import suppress
from typing import Literal

from pydantic import BaseModel

from sensor.config.defined_phrases import Use, defined_phrases, lost_phrase
from sensor.config.rules import RuleSettings
from sensor.config.settings import Settings
from sensor.core.errors import InputError
from sensor.core.files import replacing

log = logging.getLogger(__name__)

FILE_NAME = "rule-phrases.json"


class _Stored(BaseModel):
    version: Literal[1] = 1
    defined: set[Use] = set()


class RulePhrases:
    def __init__(self) -> None:
        self._defined: set[Use] | None = None  # read once the settings say where the data folder is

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

    def note(self, rules: Iterable[RuleSettings], settings: Settings) -> None:
        """Call it once the daemon uses the settings. The `rules` include those that are set aside."""
        before, path = self._before(settings), settings.data_folder() / FILE_NAME
        self._defined = defined_phrases(rules, settings, before)
        if self._defined != before:
            try:
                with replacing(path) as draft:
                    draft.write_bytes(_Stored(defined=self._defined).model_dump_json().encode())
            except OSError as error:
                log.warning("cannot write %s: %s; free some disk space", path, error.strerror)

    def _before(self, settings: Settings) -> set[Use]:
        if self._defined is None:
            stored = _Stored()
            with suppress(OSError, ValueError):  # the next `note` writes it anew
                stored = _Stored.model_validate_json((settings.data_folder() / FILE_NAME).read_bytes())
            self._defined = stored.defined
        return self._defined
