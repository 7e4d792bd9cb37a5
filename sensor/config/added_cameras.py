"""Cameras that were added in the console, and how they join those of the loaded settings."""

from collections.abc import Mapping

from pydantic import SecretStr

from sensor.config.cameras import MAX_CAMERAS, CameraSettings, Privacy, Rotation, stricter
from sensor.config.names import among
from sensor.config.rule_edits import FindFault
from sensor.config.settings import Settings
from sensor.core.errors import InputError
from sensor.core.validation import Section


class AddedCamera(Section):
    source: SecretStr
    record_source: SecretStr | None = None
    username: str | None = None
    password: SecretStr | None = None
    onvif: str | None = None  # the scheme, host and port that its streams were learnt from
    rotate: Rotation | None = None  # None leaves it to the settings
    privacy: Privacy = "off"  # it can only add to that of the settings

    def over(self, section: CameraSettings | None = None) -> CameraSettings:
        """A login in the settings is for the address that stood beside it, so it is replaced even by none."""
        replaced = {key: getattr(self, key) for key in ("source", "record_source", "username", "password")}
        replaced |= {} if self.rotate is None else {"rotate": self.rotate}
        section = section or CameraSettings()
        return section.model_copy(update=replaced | {"privacy": stricter(section.privacy, self.privacy)})


def in_use(loaded: Settings, added: Mapping[str, AddedCamera]) -> dict[str, AddedCamera]:
    """A source in the settings goes before the console's of the same name."""
    return {name: camera for name, camera in added.items() if not loaded.camera(name).source}


def with_added(loaded: Settings, added: Mapping[str, AddedCamera]) -> Settings:
    cameras = {name: camera.over(loaded.camera(name)) for name, camera in in_use(loaded, added).items()}
    if share := loaded.share:  # no other replica knows of them
        share = share.model_copy(update={"pinned": share.pinned | dict.fromkeys(cameras, share.index_of(loaded.name))})
    return loaded.model_copy(update={"cameras": loaded.cameras | cameras, "share": share})


def check_name_is_free(name: str, settings: Settings, own: str | None) -> None:
    """`own` is the camera that may have it."""
    for other in settings.cameras.keys() - {own}:
        if among([name], [other, settings.title(other)]):
            known_as = "" if settings.title(other) == other else f" (shown as '{settings.title(other)}')"
            raise InputError(f"not saved: there is a camera named '{other}'{known_as} already; choose another name")


def check_room_for(name: str, settings: Settings) -> None:
    """A section of the settings that lacks a source can be given one."""
    check_name_is_free(name, settings, own=None if settings.camera(name).source else name)
    if len({name, *settings.cameras}) > MAX_CAMERAS:
        raise InputError(f"not saved: the limit is {MAX_CAMERAS} cameras; remove one")


def check_not_needed(camera: str, settings: Settings, find_fault: FindFault) -> None:
    """A rule that names what is gone would be set aside, and so fall silent on its other cameras too."""
    others = {name: each for name, each in settings.cameras.items() if name != camera}
    for name, rule in settings.rules.items():
        if find_fault(rule, settings.model_copy(update={"cameras": others})):
            raise InputError(f"not removed: the rule '{name}' needs this camera; change or remove that rule first")
