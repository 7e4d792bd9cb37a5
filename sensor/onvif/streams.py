"""Chooses which of a device's streams to watch, and which to record."""

from contextlib import suppress
from dataclasses import dataclass
from xml.etree.ElementTree import Element
from xml.sax.saxutils import escape

from sensor.config.address import Address
from sensor.core.errors import InputError
from sensor.onvif import xml
from sensor.onvif.device import DEVICE, MEDIA, Device, OnvifFault
from sensor.onvif.reported import at_host

LEAST_WIDTH = 320  # pixels; in a thumbnail the detector finds nobody
_SCHEMA = 'xmlns="http://www.onvif.org/ver10/schema"'
_OVER_RTSP = (
    f"<StreamSetup><Stream {_SCHEMA}>RTP-Unicast</Stream>"
    f"<Transport {_SCHEMA}><Protocol>RTSP</Protocol></Transport></StreamSetup>"
)


@dataclass(frozen=True)
class Profile:
    token: str
    width: int  # 0 if it does not say
    height: int
    is_jpeg: bool = False


@dataclass(frozen=True)
class Streams:
    watched: Address
    recorded: Address | None  # None if it has nothing larger
    channels: int  # a recorder, or a camera with several lenses, has more than one
    channel: int | None  # None if it is only the first of several, and not known to be the wanted one


def streams_of(device: Device, channel: int | Address) -> Streams:
    """Takes a channel's number, from 1, or an address, which means the channel with that stream on any host."""
    device.read_clock()
    media = _media_service(device)
    channels = _channels(device.call(media, MEDIA, "GetProfiles"))
    if not channels:
        raise InputError("the camera offers no video over ONVIF; give its rtsp:// address instead")
    number = channel if isinstance(channel, int) else _channel_with(channel, channels, device, media)
    if number and number > len(channels):
        raise InputError(f"there is no channel {number}; this device has {len(channels)}")
    small, large = chosen(channels[(number or 1) - 1])
    watched = _stream(device, media, small)
    recorded = watched if large is small else _stream(device, media, large)
    return Streams(watched, None if recorded == watched else recorded, len(channels), number)


def _channel_with(old: Address, channels: list[list[Profile]], device: Device, media: Address) -> int | None:
    """Finds the channel by its stream, since a recorder may leave out an empty channel and renumber the later ones."""
    if len(channels) == 1:
        return 1
    for number, profiles in enumerate(channels, 1):
        for profile in profiles:
            with suppress(OnvifFault):  # as for a channel whose camera is unplugged
                stream = _stream(device, media, profile)
                if (stream.port, stream.path) == (old.port, old.path):
                    return number
    return None


def chosen(profiles: list[Profile]) -> tuple[Profile, Profile]:
    """Returns the profiles to watch and to record. JPEG takes ten times the bandwidth, so it is the last resort."""
    profiles = [profile for profile in profiles if not profile.is_jpeg] or profiles
    # A main stream in H.265 has no size here, since this part of ONVIF is older than the codec.
    by_size = sorted(profiles, key=lambda profile: profile.width * profile.height or float("inf"))
    return next((profile for profile in by_size if profile.width >= LEAST_WIDTH), by_size[-1]), by_size[-1]


def _media_service(device: Device) -> Address:
    reached = device.address
    answer = device.call(reached, DEVICE, "GetCapabilities", "<Category>All</Category>")
    own, media = (at_host(xml.text(answer, f"{service}/XAddr"), reached.host) for service in ("Device", "Media"))
    if media is None:
        raise InputError("this ONVIF device offers no video; if it is a camera, give its rtsp:// address instead")
    # A router may forward another port to it, so the reported one counts only if it is a second port.
    has_own_port = own is not None and media.scheme == reached.scheme and media.port != own.port
    return Address("url", f"{media.shown if has_own_port else reached.shown}{media.path}")


def _channels(answer: Element) -> list[list[Profile]]:
    """Groups the profiles by the picture that they show, so that clips always show the one that is watched."""
    channels: dict[str, list[Profile]] = {}
    for each in xml.every(answer, "Profiles"):
        if xml.every(each, "VideoSourceConfiguration") or xml.every(each, "VideoEncoderConfiguration"):
            sides = (xml.text(each, f"VideoEncoderConfiguration/Resolution/{side}") for side in ("Width", "Height"))
            width, height = (int(side[:6]) if side.isdecimal() else 0 for side in sides)
            is_jpeg = xml.text(each, "VideoEncoderConfiguration/Encoding") == "JPEG"
            source = xml.text(each, "VideoSourceConfiguration/SourceToken")
            channels.setdefault(source, []).append(Profile(each.get("token", ""), width, height, is_jpeg))
    return list(channels.values())


def _stream(device: Device, media: Address, profile: Profile) -> Address:
    arguments = f"{_OVER_RTSP}<ProfileToken>{escape(profile.token)}</ProfileToken>"
    address = at_host(xml.text(device.call(media, MEDIA, "GetStreamUri", arguments), "Uri"), device.address.host)
    if address is None:
        raise InputError("what the camera gives as its stream is no camera's address; give its rtsp:// address instead")
    return address
