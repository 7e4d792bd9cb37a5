"""What the console's form for a camera takes: network addresses only, and a login that stays with its host."""

import re
from typing import Annotated

from pydantic import Field, SecretStr

from sensor.config.added_cameras import AddedCamera
from sensor.config.address import MAX_URL_LENGTH, PORTS, Address
from sensor.config.cameras import Privacy, Rotation
from sensor.core.errors import InputError
from sensor.core.validation import Section

DEVICE_PATH = "/onvif/device_service"
MAX_LOGIN_LENGTH = 128
MAX_CHANNELS = 256

_HOST = re.compile(r"(?!\d+$)(\w[\w.-]*|\[[0-9a-fA-F:.]+\])(:[0-9]{1,5})?/?")  # a bare number is a local camera
_ONVIF = re.compile(r"https?://.*/onvif/\w*(device|service)\w*", re.IGNORECASE)
_WHAT_IT_TAKES = (
    f"give a camera's host, or an address that begins with {', '.join(f'{scheme}://' for scheme in PORTS)}; "
    "files, local cameras and pushed frames go into the settings file"
)

Url = Annotated[SecretStr, Field(max_length=MAX_URL_LENGTH)]


class CameraForm(Section):
    """What is left out stays as it is stored."""

    address: Url | None = None
    record_address: Url | None = None
    username: Annotated[str, Field(max_length=MAX_LOGIN_LENGTH)] | None = None
    password: Annotated[SecretStr, Field(max_length=MAX_LOGIN_LENGTH)] | None = None
    channel: int | None = Field(None, ge=1, le=MAX_CHANNELS)
    rotate: Rotation | None = None
    privacy: Privacy | None = None

    def filled(self, stored: AddedCamera | None) -> AddedCamera:
        """If it `asks_onvif`, its source is still that of the ONVIF service."""
        if not all(text.isprintable() for text in (self.username or "", _text(self.password))):
            raise InputError("the user name or the password holds a control character; type it again")
        if self.channel and not self.address and stored and stored.onvif:
            return self.model_copy(update={"address": SecretStr(f"{stored.onvif}{DEVICE_PATH}")}).filled(stored)
        if self.address:
            camera = AddedCamera(source=_network_address(self.address))
        elif stored:
            camera = stored
        else:
            raise InputError(_WHAT_IT_TAKES)
        if self.record_address is not None:
            recorded = _network_address(self.record_address) if self.record_address else None
            if recorded and _ONVIF.fullmatch(_text(recorded)):
                raise InputError("the stream to record needs its whole address, such as rtsp://HOST/PATH")
            camera = camera.model_copy(update={"record_source": recorded})
        rotate = stored.rotate if stored and self.rotate is None else self.rotate
        privacy = self.privacy or (stored or camera).privacy
        camera = self._with_login(camera, stored).model_copy(update={"rotate": rotate, "privacy": privacy})
        camera.over().address(), camera.over().record_address()  # they raise if the parts do not fit together
        return camera

    def _with_login(self, camera: AddedCamera, stored: AddedCamera | None) -> AddedCamera:
        if self.address and not self.password and any(Address.parse(_text(camera.source)).passwords):
            return camera  # the address has its own
        if stored is None:
            return camera.model_copy(update={"username": self.username or None, "password": self.password or None})
        old = stored.over().address()
        if not self.address:  # the login leaves it, so that the two can change apart
            camera = camera.model_copy(update={"source": SecretStr(old.location)})
        username, password = old.username if self.username is None else self.username, self.password
        if password is None and username and any(old.passwords):
            _check_same_places(camera.model_copy(update={"username": username}), stored)
            if len(old.passwords) > 1:
                raise InputError("type the password again; the stored address does not say whether it is encoded")
            password = SecretStr(old.passwords[0])
        return camera.model_copy(update={"username": username or None, "password": password or None})


def asks_onvif(camera: AddedCamera) -> bool:
    return _ONVIF.fullmatch(camera.over().address().location) is not None


def _network_address(typed: SecretStr) -> SecretStr:
    text = _text(typed).strip()
    if _HOST.fullmatch(text):
        return SecretStr(f"http://{text.rstrip('/')}{DEVICE_PATH}")
    scheme, is_url, _ = text.partition("://")
    if not (is_url and scheme.lower() in PORTS and text.isprintable()):
        raise InputError(_WHAT_IT_TAKES)
    return SecretStr(text)


def _check_same_places(camera: AddedCamera, stored: AddedCamera) -> None:
    """Another port may be another program, and another scheme may lack TLS."""
    if not _places(camera) <= _places(stored):
        raise InputError("type the password again; the stored one goes only to the host and port that it was given for")


def _places(camera: AddedCamera) -> set[tuple[str, str, int]]:
    """That get its login."""
    watched = camera.over().address()
    addresses = watched, camera.over().record_address(), Address.parse(camera.onvif) if camera.onvif else None
    places = ((each.scheme, each.host.lower(), each.port) for each in addresses if each)
    return {place for place in places if place[1] == watched.host.lower()}


def _text(secret: SecretStr | None) -> str:
    return secret.get_secret_value() if secret else ""
