"""Settings of one camera."""

import re
import unicodedata
from dataclasses import replace
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, Field, SecretStr

from sensor.config.address import NAME_LENGTH, Address
from sensor.config.phrases import Phrases
from sensor.config.states import States
from sensor.config.zones import Lines, Masks, Zones
from sensor.core.errors import InputError
from sensor.core.validation import Section

MAX_CAMERAS = 128
ROTATIONS = 0, 90, 180, 270


def is_camera_name(text: str) -> bool:
    """Names go into topics and paths, so they hold no separator or wildcard."""
    # \w leaves out combining marks: the vowels of Hindi and Thai, and accents as macOS may write them.
    letters = "".join("a" if unicodedata.category(letter) in ("Mn", "Mc") else letter for letter in text)
    return re.fullmatch(rf"\w[\w .-]{{0,{NAME_LENGTH - 1}}}", letters) is not None


def checked_name(text: str) -> str:
    if not is_camera_name(text):
        raise ValueError(
            f"a camera's name is up to {NAME_LENGTH} letters, digits, spaces, dots, dashes and underscores"
        )
    return text


def checked_rotation(degrees: int) -> int:
    if degrees not in ROTATIONS:
        raise ValueError("give the degrees clockwise that set the picture upright: 0, 90, 180 or 270")
    return degrees


Privacy = Literal["off", "blur", "no-pictures"]  # the strictest is last
CameraName = Annotated[str, AfterValidator(checked_name)]
Rotation = Annotated[int, AfterValidator(checked_rotation), Field(json_schema_extra={"enum": [*ROTATIONS]})]


def stricter(one: Privacy, other: Privacy) -> Privacy:
    return max(one, other, key=get_args(Privacy).index)


class CameraSettings(Section):
    title: CameraName | None = None  # what people see; events, topics and rules go by the name
    source: SecretStr | None = None  # without one, the rest applies to a source given on the command line
    username: str | None = None
    password: SecretStr | None = None
    decoder: Literal["software", "cuda"] = "software"
    loop: bool = False
    rotate: Rotation = 0  # boxes, zones and all pictures are of the upright view
    record: bool = True  # snapshots and clips
    record_source: SecretStr | None = None  # a larger stream of the same picture, for clips
    record_sound: bool = False
    privacy: Privacy = "off"
    actions: Phrases | None = None
    sensitivity: float | None = Field(None, ge=0, le=1)
    zones: Zones = Field(default_factory=dict)
    masks: Masks = ()
    lines: Lines = Field(default_factory=dict)
    states: States = Field(default_factory=dict)

    @property
    def stores_pictures(self) -> bool:
        return self.record and self.privacy != "no-pictures"

    def counts_only_zones(self) -> bool:
        """Whether what happens outside its zones is ignored. A zone that a state uses does not ask for that."""
        return bool(self.zones.keys() - {state.zone for state in self.states.values()})

    def address(self) -> Address:
        assert self.source is not None
        password = self.password.get_secret_value() if self.password else None
        return replace(Address.parse(self.source.get_secret_value(), self.username, password), decoder=self.decoder)

    def record_address(self) -> Address | None:
        """Without a login of its own it takes that of `source`, which never goes to another host."""
        if not self.record_source:
            return None
        watched, text = self.address(), self.record_source.get_secret_value()
        try:
            address = Address.parse(text)
        except InputError as error:
            raise InputError(f"record_source: {error}") from None
        if address.kind != "url":
            raise InputError("record_source is the address of a stream; write rtsp://HOST:PORT/PATH")
        if watched.kind == "file":
            raise InputError("a file is recorded from itself; remove record_source")
        if not address.username and watched.kind == "url" and address.host.lower() == watched.host.lower():
            return replace(address, username=watched.username, passwords=watched.passwords)
        return address
