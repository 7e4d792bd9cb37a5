"""The console's edits, cameras and destinations in the data folder. The files only hold what the daemon has accepted.

An edit lies over the value that it replaced. While the settings say something else there, it is overruled: not in use,
but kept, since the settings that it was made under may come back.
"""

import logging
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, get_args

from sensor.config import added_cameras, added_destinations
from sensor.config.added_cameras import AddedCamera
from sensor.config.destination_form import DestinationForm
from sensor.config.edits import Edit, Setting, check_not_in_use, new_edit, overlaid, phrases_problem, states_problem
from sensor.config.rule_edits import FindFault, RuleEdit, check_room_for, edited_rules, orphans, revision
from sensor.config.rules import RuleSettings
from sensor.config.settings import Settings
from sensor.core.errors import InputError, SensorError, StaleEdit
from sensor.core.files import replacing
from sensor.storage import added_files, edits_file
from sensor.storage.added_files import Added
from sensor.storage.edits_file import AnyEdit
from sensor.storage.rule_phrases import RulePhrases
from sensor.storage.state_pictures import StatePictures

log = logging.getLogger(__name__)

FILE_NAME = "edits.json"
APPLY_SECONDS = 300.0  # a long list of new phrases has to be embedded

TAKE_BACK = object()  # as a setting's new value: whatever the loaded settings say

Reload = Callable[[], Future[None]]
ChooseRule = Callable[[Settings, dict[str, RuleSettings]], RuleSettings | None]


@dataclass(frozen=True)
class Layers:
    """The edits, and what comes of laying them over the loaded settings."""

    edits: list[Edit] = field(default_factory=list)
    rule_edits: dict[str, RuleEdit] = field(default_factory=dict)
    rules: dict[str, RuleSettings] = field(default_factory=dict)  # with those that are set aside
    set_aside: dict[str, str] = field(default_factory=dict)  # why, by rule
    cameras: dict[str, AddedCamera] = field(default_factory=dict)  # the console's that are in use
    destinations: dict[str, DestinationForm] = field(default_factory=dict)  # likewise
    is_url_given: bool = False  # the loaded settings have console.url, which goes before the console's
    overruled: frozenset[str] = frozenset()  # what those edits are of
    states_problem: str | None = None


class EditedSettings:
    def __init__(self, load: Callable[[], Settings], find_fault: FindFault) -> None:
        self._load, self._phrases = load, RulePhrases()
        self._find_fault: FindFault = lambda rule, now: find_fault(rule, now) or self._phrases.fault_in(rule, now)
        self._path: Path | None = None  # known once the folder is claimed; nothing is written before
        self._changing = threading.Lock()
        self._proposed: list[AnyEdit] | None = None
        self._proposed_added: Added | None = None
        self.layers = Layers()  # as last read

    def read(self) -> Settings:
        given, edits, known = self._load(), self._proposed, self.layers
        loaded = (added := self._added(given)).over(given)
        settings, layers = self._laid(loaded, self._current(loaded) if edits is None else edits)
        self._phrases.check(settings)
        self.layers = replace(
            layers,
            cameras=added_cameras.in_use(given, added.cameras),
            destinations=added.destinations.in_use(given),
            is_url_given=given.console.url is not None,
        )
        for name in self.layers.set_aside.keys() - known.set_aside.keys():
            log.warning("the console's rule %s is set aside: %s", name, self.layers.set_aside[name])
        if overruled := ", ".join(sorted(self.layers.overruled - known.overruled)):
            log.warning("the settings have changed, and overrule the console's %s until they change back", overruled)
        return settings

    def accepted(self, settings: Settings) -> None:
        """Call it once the daemon uses the settings that were last read."""
        self._phrases.note(self.layers.rules.values(), settings)

    def unused_rules(self) -> list[RuleSettings]:
        """Those that are set aside, and those of the settings file that the console has changed or removed."""
        layers = self.layers
        replaced = [edit.replaced for edit in layers.rule_edits.values() if edit.replaced]
        return [*replaced, *(layers.rules[name] for name in layers.set_aside)]

    def problem(self) -> str | None:
        names = ", ".join(self.layers.set_aside)
        rules = names and f"rules: set aside, so they raise no alert: {names}; the console's Rules page says why"
        return "; ".join(filter(None, [rules, phrases_problem(self.layers.edits), self.layers.states_problem])) or None

    def claimed(self, folder: Path) -> None:
        self._path = folder / FILE_NAME
        self.read()

    def change(self, camera: str | None, choose: Callable[[Settings], Mapping[Setting, Any]], reload: Reload) -> None:
        """`choose` gives the new values for the settings as they are, while nobody else can change them.

        If this raises, all is as it was.
        """

        def altered(loaded: Settings, before: list[AnyEdit]) -> list[AnyEdit]:
            if camera is not None and camera not in loaded.cameras:
                raise InputError(f"nothing was saved, because the camera {camera} is no longer in the settings")
            values = choose(old := self._laid(loaded, before)[0])
            made = [new_edit(loaded, camera, key, value) for key, value in values.items() if value is not TAKE_BACK]
            replaced = [e for e in self._laid(loaded, before)[1].edits if e.camera == camera and e.setting in values]
            edits = [edit for edit in before if edit not in replaced]
            edits += [edit for edit in made if edit.value is not None or edit.replaced is not None]
            check_not_in_use(camera, old, self._laid(loaded, edits)[0])
            return edits

        self._apply(altered, reload)

    def save_rule(self, name: str, rule: RuleSettings, seen: str | None, reload: Reload) -> None:
        """`seen` is the revision that it replaces; None for a new rule."""

        def chosen(_: Settings, rules: dict[str, RuleSettings]) -> RuleSettings:
            if seen is None:
                check_room_for(name, rules)
            elif rules.get(name) != rule:
                _check_revision(rules.get(name), seen)
            return rule

        self._change_rules({name: chosen}, reload)

    def rename_rule(self, old: str, new: str, rule: RuleSettings, seen: str, reload: Reload) -> None:
        """Removes one rule and adds the other, or does neither."""

        def added(_: Settings, rules: dict[str, RuleSettings]) -> RuleSettings:
            check_room_for(new, rules)
            return rule

        self._change_rules({old: lambda _, rules: _check_revision(rules.get(old), seen), new: added}, reload)

    def remove_rule(self, name: str, seen: str | None, reload: Reload) -> None:
        def chosen(_: Settings, rules: dict[str, RuleSettings]) -> None:
            if seen is not None:
                _check_revision(rules.get(name), seen)

        self._change_rules({name: chosen}, reload)

    def restore_rule(self, name: str, seen: str | None, reload: Reload) -> None:
        """To what the file says."""

        def chosen(loaded: Settings, rules: dict[str, RuleSettings]) -> RuleSettings | None:
            if seen is not None:
                _check_revision(rules.get(name), seen)
            return loaded.rules.get(name)

        self._change_rules({name: chosen}, reload)

    def _change_rules(self, choosers: Mapping[str, ChooseRule], reload: Reload) -> None:
        def altered(loaded: Settings, edits: list[AnyEdit]) -> list[AnyEdit]:
            for name, choose in choosers.items():
                settings, layers = self._laid(loaded, edits)
                rule, filed = choose(loaded, layers.rules), loaded.rules.get(name)
                if rule and (fault := self._find_fault(rule, settings)):
                    raise InputError(f"not saved: {fault}")
                edit = RuleEdit.checked({"rule": name, "value": rule, "replaced": filed}, "not saved")
                others = [each for each in edits if each != layers.rule_edits.get(name)]
                edits = others if edit.value == edit.replaced else [*others, edit]
            return edits

        self._apply(altered, reload)

    def save_camera(self, name: str, camera: AddedCamera, seen: AddedCamera | None, reload: Reload) -> None:
        """`seen` is what it replaces; None for a new one."""
        with self._changing:
            settings, _, added = self._now()
            if seen is None:
                added_cameras.check_room_for(name, settings)
            elif added.cameras.get(name) != seen:
                raise StaleEdit("not saved: someone has changed or removed this camera meanwhile")
            edits = None if seen else self._without_edits(name, {"title"})  # of an earlier camera of that name
            self._commit(reload, edits, replace(added, cameras=added.cameras | {name: camera}))

    def remove_camera(self, name: str, reload: Reload) -> None:
        """Its edits go too, or its masks would hide part of the next camera of that name. Its past keeps its title."""
        with self._changing, self._tidying():
            settings, _, added = self._now()
            added_cameras.check_not_needed(name, settings, self._find_fault)
            others = {other: camera for other, camera in added.cameras.items() if other != name}
            edits = self._without_edits(name, {*get_args(Setting)} - {"title"})
            self._commit(reload, edits, replace(added, cameras=others))

    def _without_edits(self, camera: str, settings: set[str]) -> list[AnyEdit] | None:
        """Returns all other edits, or None if the camera has no edit of these settings."""
        before = self._current(self._to_change())
        edits = [e for e in before if not (isinstance(e, Edit) and e.camera == camera and e.setting in settings)]
        return None if edits == before else edits

    def save_destination(self, name: str, form: DestinationForm, seen: DestinationForm | None, reload: Reload) -> None:
        """`seen` is what it replaces; None for a new one."""
        with self._changing:
            settings, _, added = self._now()
            if seen is None:
                added_destinations.check_room_for(name, form, settings)
            elif added.destinations.forms.get(name) != seen:
                raise StaleEdit("not saved: someone has changed or removed this destination meanwhile")
            self._commit(reload, added=replace(added, destinations=added.destinations.with_form(name, form)))

    def remove_destination(self, name: str, reload: Reload) -> None:
        """A rule that still told it would be set aside, and so fall silent for its other destinations too."""
        with self._changing:
            _, layers, added = self._now()
            if rules := added_destinations.rules_telling(name, layers.rules):
                raise InputError(f"not removed: the rule '{rules[0]}' tells it; take it out of that rule first")
            self._commit(reload, added=replace(added, destinations=added.destinations.with_form(name, None)))

    def save_console_url(self, url: str | None, reload: Reload) -> None:
        with self._changing:
            _, _, added = self._now()
            destinations = added.destinations.model_copy(update={"console_url": url})
            self._commit(reload, added=replace(added, destinations=destinations))

    def _now(self) -> tuple[Settings, Layers, Added]:
        loaded = self._to_change()
        return *self._laid(loaded, self._current(loaded)), self._added(loaded)

    def _apply(self, alter: Callable[[Settings, list[AnyEdit]], list[AnyEdit]], reload: Reload) -> None:
        with self._changing, self._tidying():
            loaded = self._to_change()
            self._commit(reload, alter(loaded, self._current(loaded)))

    @contextmanager
    def _tidying(self) -> Iterator[None]:
        """Afterwards removes the states' pictures that no stored edit names, whether or not the change succeeded."""
        try:
            yield
        finally:
            assert self._path is not None
            with suppress(SensorError):
                edits = (edit for edit in edits_file.read(self._path) if isinstance(edit, Edit))
                StatePictures(self._path.parent).keep_only({each for edit in edits for each in edit.state_examples})

    def _to_change(self) -> Settings:
        try:
            loaded = self._load()
            return self._added(loaded).over(loaded)
        except SensorError as error:
            raise InputError(f"nothing was saved, because the settings cannot be read: {error}") from None

    def _commit(self, reload: Reload, edits: list[AnyEdit] | None = None, added: Added | None = None) -> None:
        assert self._path is not None
        layers, tried, path = self.layers, False, self._path
        try:
            with ExitStack() as drafts:
                if edits is not None:
                    edits_file.write(drafts.enter_context(replacing(path)), edits)
                if added is not None:
                    added_files.write(path := path.parent, added, drafts)
                self._proposed, self._proposed_added, tried = edits, added, True
                reload().result(APPLY_SECONDS)
        except (OSError, SensorError) as error:
            self._proposed, self._proposed_added, self.layers = None, None, layers
            if isinstance(error, SensorError):
                raise
            if tried:
                reload()
            if isinstance(error, TimeoutError):
                raise SensorError("nothing was saved, because the labeler does not answer; see the log") from None
            raise SensorError(f"cannot write {path}: {error.strerror}; free some disk space") from None
        finally:
            self._proposed = self._proposed_added = None

    def _added(self, loaded: Settings) -> Added:
        return self._proposed_added or added_files.read(self._path.parent if self._path else loaded.data_folder())

    def _laid(self, loaded: Settings, all_edits: list[AnyEdit]) -> tuple[Settings, Layers]:
        current = [edit for edit in all_edits if not edit.is_outdated(loaded)]
        edits = [edit for edit in current if isinstance(edit, Edit)]
        rule_edits = {edit.rule: edit for edit in current if isinstance(edit, RuleEdit)}
        settings, rules = overlaid(loaded, edits), edited_rules(loaded, rule_edits.values())
        set_aside = orphans(settings, rule_edits.values(), self._find_fault)
        in_use = {name: rule for name, rule in rules.items() if name not in set_aside}
        overruled = frozenset(map(str, all_edits)) - frozenset(map(str, current))
        layers = Layers(
            edits, rule_edits, rules, set_aside, overruled=overruled, states_problem=states_problem(settings)
        )
        return settings.model_copy(update={"rules": in_use}), layers

    def _current(self, loaded: Settings) -> list[AnyEdit]:
        return edits_file.read(self._path or loaded.data_folder() / FILE_NAME)


def _check_revision(rule: RuleSettings | None, seen: str) -> None:
    if rule is None or revision(rule) != seen:
        raise StaleEdit(f"not saved: someone has {'changed' if rule else 'removed'} this rule meanwhile")
