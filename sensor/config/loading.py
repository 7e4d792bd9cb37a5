"""Reads the settings: one TOML file, overridden by the environment, overridden by flags."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from sensor.config.address import NAME_LENGTH, Address
from sensor.config.cameras import is_camera_name
from sensor.config.negation import refuse_negations
from sensor.config.phrases import EVENT_PREFIX, read_phrases
from sensor.config.settings import Settings
from sensor.config.states import is_picture_file, without_zone
from sensor.core.errors import InputError
from sensor.core.validation import check_depth, read_text, read_toml

PREFIX = "ACTION_SENSOR_"
CONFIG_VARIABLE = f"{PREFIX}CONFIG"
SECRETS = ("password", "token", "secret", "url", "api_key")  # each may come from a file, as `password_file`
PATH_ENDINGS = ("_dir", "_file")

Table = dict[str, Any]


def load_settings(
    file: Path | None = None,
    flags: Table | None = None,
    sources: Sequence[str] = (),
    loop: bool = False,
    environment: Mapping[str, str] = os.environ,
) -> Settings:
    """Flags that are None were not given. Given `sources`, only those cameras are watched."""
    file = file or (Path(environment[CONFIG_VARIABLE]) if environment.get(CONFIG_VARIABLE) else None)
    values: Table = {}
    if file:
        values = _with_files_read(read_toml(file), file.parent)
        Settings.check_layer(values, str(file))
    named = _named_sources(sources)
    for variable in sorted(environment):
        if variable.startswith(PREFIX) and variable != CONFIG_VARIABLE and environment[variable]:
            names = {kind: [*values.get(kind, {})] for kind in ("cameras", "webhooks", "notify")}
            layer = _from_variable(variable, environment[variable], names | {"cameras": [*names["cameras"], *named]})
            check_depth(layer, f"the variable {variable[:60]}…")
            values = _merged(values, _with_files_read(layer, Path()))
            Settings.check_layer(values, variable)
    given = {key: value for key, value in (flags or {}).items() if value is not None}
    check_depth(given, "a setting")
    values = _merged(values, _with_files_read(given, Path()))
    cameras = values.get("cameras", {})
    if named:
        given = {name: {**cameras.get(name, {}), "source": source} for name, source in named.items()}
        for camera in given.values():
            if Address.parse(camera["source"]).kind == "file":  # a recording that stands in for the camera
                camera.pop("record_source", None)
        # The others keep their sections, which rules may name.
        cameras = given | {name: {**own, "source": None} for name, own in cameras.items() if name not in given}
    values["cameras"] = {name: {**camera, "loop": True} if loop else camera for name, camera in cameras.items()}
    settings = Settings.checked(values, "settings")
    _refuse_negations(settings)
    for name, camera in settings.cameras.items():
        for state in without_zone(camera.states, camera.zones):
            raise InputError(
                f"camera {name}, state {state}: the camera's settings have no zone '{camera.states[state].zone}'; "
                "add it there, or make the state in the console"
            )
        if camera.source is not None:
            with _blaming(name):
                camera.address()  # raises if its parts do not fit together
                camera.record_address()
    return settings


def _refuse_negations(settings: Settings) -> None:
    """A phrase does not check this itself, because those that an earlier version stored must still be read."""
    lists = {f"cameras.{name}.actions": camera.actions for name, camera in settings.cameras.items()}
    for key, phrases in ({"actions": settings.actions} | lists).items():
        refuse_negations((wording for phrase in phrases or () for wording in phrase.wordings), key)
    for name, rule in settings.rules.items():
        refuse_negations(rule.phrases, f"rule {name}")


@contextmanager
def _blaming(camera: str) -> Iterator[None]:
    """These messages never quote the address, so only the name tells which camera is meant."""
    try:
        yield
    except InputError as error:
        raise InputError(f"camera {camera}: {error}") from None


def _named_sources(sources: Sequence[str]) -> dict[str, str]:
    given = [_name_and_source(text) for text in sources]
    names: dict[int, str] = {}
    for index, (name, _) in enumerate(given):
        if name in names.values():
            raise InputError(f"two sources are named '{name}'; give each its own name")
        if name:
            names[index] = name
    unnamed = {index: Address.parse(source) for index, (name, source) in enumerate(given) if not name}
    for index, name in _default_names(unnamed):
        names[index] = unused_name(name, set(names.values()))
    return {names[index]: source for index, (_, source) in enumerate(given)}


def _name_and_source(text: str) -> tuple[str | None, str]:
    if text.lower().endswith(".toml") and "://" not in text:
        raise InputError(f"{text} is not a camera; give a file of settings with --config")
    name, equals, source = text.partition("=")
    if not equals or ":" in name or os.path.exists(text):  # noqa: PTH110  # Path.exists fails on long URLs
        return None, text
    if not is_camera_name(name):
        shown = re.sub("/.*", "/…", name)  # it may be an address without its scheme
        raise InputError(f"'{shown}' cannot name a camera; use letters, digits, spaces, dots and dashes")
    return name, source


def _default_names(addresses: Mapping[int, Address]) -> Iterator[tuple[int, str]]:
    """Streams of one host are numbered as their addresses sort. A hash would let anyone test guesses at a path."""
    hosts: dict[str, list[int]] = {}
    for index, address in addresses.items():
        if address.kind == "url":
            hosts.setdefault(address.default_name, []).append(index)
        else:
            yield index, address.default_name
    for name, streams in sorted(hosts.items()):
        streams.sort(key=lambda index: (addresses[index].location, addresses[index].username))
        for number, index in enumerate(streams, 1):
            yield index, name if len(streams) == 1 else f"{name[: NAME_LENGTH - 8]}-{number}"


def unused_name(wanted: str, taken: Mapping[str, object] | set[str]) -> str:
    name, number = wanted, 1
    while name in taken:
        number += 1
        name = f"{wanted[: NAME_LENGTH - 8]}-{number}"
    return name


def _from_variable(variable: str, text: str, names: Mapping[str, Sequence[str]]) -> Table:
    """ACTION_SENSOR_CAMERAS__FRONT_DOOR__PASSWORD sets `password` of the camera "front-door"."""
    *sections, key = variable.removeprefix(PREFIX).lower().split("__")
    if len(sections) > 1 and sections[1] not in (known := names.get(sections[0], ())):
        spellings = {re.sub(r"\W", "_", name.lower()): name for name in known}
        sections[1] = spellings.get(sections[1], sections[1])
    if _are_headers(sections):
        key = re.sub("_(?!file$)", "-", key)
    layer: Table = {key: text}
    for section in reversed(sections):
        layer = {section: layer}
    return layer


def _with_files_read(table: Table, folder: Path, above: Sequence[str] = ()) -> Table:
    """Resolves paths against `folder`, and puts phrase files and secret files in place of their settings."""
    if _are_headers(above):
        return _with_headers_read(table, folder)
    if len(above) == 5 and (above[0], above[2], above[4]) == ("cameras", "states", "values"):
        return {value: _with_pictures_found(examples, folder) for value, examples in table.items()}
    result: Table = {}
    holds_names = tuple(above) == ("cameras",)
    for key, value in table.items():
        if isinstance(value, dict):
            with _blaming(key) if holds_names else nullcontext():
                result[key] = _with_files_read(value, folder, [*above, key])
        elif key == "examples" and isinstance(value, list | str) and not holds_names:
            result[key] = [_example(each, folder) for each in ([value] if isinstance(value, str) else value)]
        elif isinstance(value, list):
            result[key] = [_with_files_read(item, folder) if isinstance(item, dict) else item for item in value]
        elif holds_names or not isinstance(value, str | Path | int):
            result[key] = value
        elif key == "source":
            address = Address.parse(str(value), folder=folder)
            result[key] = address.location if address.kind == "file" else str(value)
        elif key in ("backbone", "detector") and str(value).lower().endswith(".toml"):
            result[key] = str(folder / Path(str(value)).expanduser())
        elif key.endswith(PATH_ENDINGS):
            path, setting = (folder / Path(str(value)).expanduser()).absolute(), key.removesuffix("_file")
            if setting not in ("actions", *SECRETS):
                result[key] = path
            elif setting in table:
                raise InputError(f"both {setting} and {key} are given; keep one of them")
            else:
                result[setting] = read_phrases(path) if setting == "actions" else read_text(path).rstrip("\n")
        else:
            result[key] = value
    return result


def _example(name: Any, folder: Path) -> Any:
    is_a_path = isinstance(name, Path) or (isinstance(name, str) and not name.startswith(EVENT_PREFIX))
    return str((folder / Path(name).expanduser()).absolute()) if is_a_path else name


def _with_pictures_found(examples: Any, folder: Path) -> Any:
    """Resolves those of a value's examples that are files, and leaves its phrases alone."""
    if isinstance(examples, list | tuple):
        return [_with_pictures_found(each, folder) for each in examples]
    is_file = isinstance(examples, str | Path) and is_picture_file(str(examples))
    return _example(Path(examples), folder) if is_file else examples


def _are_headers(sections: Sequence[str]) -> bool:
    return len(sections) == 3 and (sections[0], sections[2]) == ("webhooks", "headers")


def _with_headers_read(headers: Table, folder: Path) -> Table:
    """In lower case, so that a variable replaces the file's header however that is spelt."""
    result: Table = {}
    for key, value in headers.items():
        if (name := key.lower().removesuffix("_file")) in result:
            raise InputError(f"the header {name} is given twice; keep one of them")
        result[name] = value if name == key.lower() else read_text(folder / Path(str(value)).expanduser())
    return result


def _merged(base: Table, override: Table) -> Table:
    result = dict(base)
    for key, value in override.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        result[key] = _merged(base[key], value) if both_tables else value
    return result
