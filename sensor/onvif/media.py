"""Asks a device for its profiles and their streams. Media2 comes first, since Media1 cannot describe H.265."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from xml.etree.ElementTree import Element
from xml.sax.saxutils import escape

from sensor.config.address import Address
from sensor.onvif import xml
from sensor.onvif.device import DEVICE, MEDIA, MEDIA2, Device, OnvifFault
from sensor.onvif.reported import at_host

_SCHEMA = 'xmlns="http://www.onvif.org/ver10/schema"'
_OVER_RTSP = {
    MEDIA: f"<StreamSetup><Stream {_SCHEMA}>RTP-Unicast</Stream>"
    f"<Transport {_SCHEMA}><Protocol>RTSP</Protocol></Transport></StreamSetup>",
    MEDIA2: "<Protocol>RTSP</Protocol>",
}


@dataclass(frozen=True)
class Profile:
    token: str
    width: int  # 0 if it does not say
    height: int
    is_jpeg: bool = False


@dataclass(frozen=True)
class Media:
    """This is one of a device's two media services."""

    device: Device
    address: Address
    version: str  # MEDIA or MEDIA2

    def channels(self) -> list[list[Profile]]:
        """Groups the profiles by the picture that they show, so that clips always show the one that is watched."""
        is_old = self.version == MEDIA
        source, encoder = (f"Video{part}{'Configuration' * is_old}" for part in ("Source", "Encoder"))
        answer = self.device.call(self.address, self.version, "GetProfiles", "" if is_old else "<Type>All</Type>")
        # Without an encoder, a profile of Media1 may be H.265, while one of Media2 is incomplete.
        found = [
            each
            for each in xml.every(answer, "Profiles")
            if xml.every(each, encoder) or (is_old and xml.every(each, source))
        ]
        tokens = [xml.text(each, f"{source}/SourceToken") for each in found]
        named = set(filter(None, tokens))
        channels: dict[str, list[Profile]] = {}
        for each, token in zip(found, tokens, strict=True):
            if token or len(named) < 2:  # among several pictures, it is unknown which one this profile shows
                channels.setdefault(token or min(named, default=""), []).append(_profile(each, encoder))
        return list(channels.values())

    def stream(self, profile: Profile) -> Address:
        arguments = f"{_OVER_RTSP[self.version]}<ProfileToken>{escape(profile.token)}</ProfileToken>"
        answer = self.device.call(self.address, self.version, "GetStreamUri", arguments)
        address = at_host(xml.text(answer, "Uri"), self.device.address.host)
        if address is None:
            raise OnvifFault(
                "what the camera gives as its stream is no camera's address; give its rtsp:// address instead"
            )
        return address


def media_services(device: Device) -> Iterator[Media]:
    """Yields the services that it has, the newer first."""
    places: dict[str, str] = {}
    with suppress(OnvifFault):  # the oldest cameras lack this call
        answer = device.call(device.address, DEVICE, "GetServices", "<IncludeCapability>false</IncludeCapability>")
        places = {xml.text(each, "Namespace"): xml.text(each, "XAddr") for each in xml.every(answer, "Service")}
    yield from _reached(device, places, MEDIA2)
    if MEDIA not in places and MEDIA2 not in places:
        answer = device.call(device.address, DEVICE, "GetCapabilities", "<Category>All</Category>")
        places = {DEVICE: xml.text(answer, "Device/XAddr"), MEDIA: xml.text(answer, "Media/XAddr")}
    yield from _reached(device, places, MEDIA)


def _reached(device: Device, places: dict[str, str], version: str) -> Iterator[Media]:
    reached = device.address
    own, media = (at_host(places.get(service, ""), reached.host) for service in (DEVICE, version))
    if media:
        # A router may forward another port to it, so the reported one counts only if it is a second port.
        has_own_port = own is not None and media.scheme == reached.scheme and media.port != own.port
        yield Media(device, Address("url", f"{media.shown if has_own_port else reached.shown}{media.path}"), version)


def _profile(element: Element, encoder: str) -> Profile:
    sides = (xml.text(element, f"{encoder}/Resolution/{side}") for side in ("Width", "Height"))
    width, height = (int(side[:6]) if side.isdecimal() else 0 for side in sides)
    return Profile(element.get("token", ""), width, height, xml.text(element, f"{encoder}/Encoding") == "JPEG")
