"""The API knows an example's file by its name alone, so that no caller learns a path or has another file read."""

import itertools
import threading
from collections.abc import Iterable
from pathlib import PurePath

from sensor.config.phrases import EVENT_PREFIX, Phrase
from sensor.config.settings import Settings
from sensor.core.errors import InputError


class ExampleNames:
    def __init__(self) -> None:
        self._names: dict[str, str] = {}  # by path; a name is never given to another file
        self._naming = threading.Lock()

    def shown(self, phrases: Iterable[Phrase]) -> list[Phrase]:
        return [each.model_copy(update={"examples": tuple(map(self._name, each.examples))}) for each in phrases]

    def resolved(self, phrases: Iterable[Phrase], settings: Settings) -> list[Phrase]:
        """Turns the names of examples back into paths, but only for the files that these settings have."""
        lists = settings.actions, *(camera.actions for camera in settings.cameras.values())
        paths = {self._name(each): each for listed in lists for phrase in listed or () for each in phrase.examples}

        def path(name: str) -> str:
            if not name.startswith(EVENT_PREFIX) and name not in paths:
                raise InputError(f"an example can be added here only as {EVENT_PREFIX}ID; name files in the settings")
            return paths.get(name, name)

        return [each.model_copy(update={"examples": tuple(map(path, each.examples))}) for each in phrases]

    def _name(self, example: str) -> str:
        if example.startswith(EVENT_PREFIX):
            return example
        with self._naming:
            if example not in self._names:
                name = PurePath(example).name.removeprefix(EVENT_PREFIX)
                choices = itertools.chain([name], (f"{name} ({number})" for number in itertools.count(2)))
                self._names[example] = next(each for each in choices if each not in self._names.values())
            return self._names[example]
