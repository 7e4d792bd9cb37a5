"""Chooses which of a device's streams to watch, and which to record."""

import math
from contextlib import suppress
from dataclasses import dataclass

from sensor.config.address import Address
from sensor.core.errors import InputError
from sensor.onvif.device import Device, OnvifFault
from sensor.onvif.media import Media, Profile, media_services

LEAST_WIDTH = 320  # pixels; in a thumbnail the detector finds nobody
USUAL_SUB_STREAM = 704, 576


@dataclass(frozen=True)
class Streams:
    watched: Address
    recorded: Address | None  # None if it has nothing larger
    channels: int  # a recorder, or a camera with several lenses, has more than one
    channel: int | None  # None if it is only the first of several, and not known to be the wanted one


def streams_of(device: Device, channel: int | Address) -> Streams:
    """Takes a channel's number, from 1, or an address, which means the channel with that stream on any host."""
    device.read_clock()
    fault = OnvifFault("this ONVIF device offers no video; if it is a camera, give its rtsp:// address instead")
    for media in media_services(device):
        try:
            if channels := media.channels():
                return _streams(media, channels, channel)
        except OnvifFault as error:
            fault = error
    raise fault


def _streams(media: Media, channels: list[list[Profile]], channel: int | Address) -> Streams:
    number = channel if isinstance(channel, int) else _channel_with(channel, channels, media)
    if number and number > len(channels):
        raise InputError(f"there is no channel {number}; this device has {len(channels)}")
    profiles, addresses = channels[(number or 1) - 1], dict[Profile, Address]()
    for profile in profiles:
        try:
            addresses[profile] = media.stream(profile)
        except OnvifFault:  # it is incomplete
            if not addresses and profile is profiles[-1]:
                raise
    watched, recorded = (addresses[profile] for profile in chosen(list(addresses)))
    return Streams(watched, None if recorded == watched else recorded, len(channels), number)


def _channel_with(old: Address, channels: list[list[Profile]], media: Media) -> int | None:
    """Finds the channel by its stream, since a recorder may leave out an empty channel and renumber the later ones."""
    if len(channels) == 1:
        return 1
    for number, profiles in enumerate(channels, 1):
        for profile in profiles:
            with suppress(OnvifFault):  # as for a channel whose camera is unplugged
                stream = media.stream(profile)
                if (stream.port, stream.path) == (old.port, old.path):
                    return number
    return None


def chosen(profiles: list[Profile]) -> tuple[Profile, Profile]:
    """Returns the profiles to watch and to record. JPEG takes ten times the bandwidth, so it is the last resort.

    Media1 gives no size for H.265. Makers list the main stream first, so a later one is taken to be small.
    """
    first, *later = [profile for profile in profiles if not profile.is_jpeg] or profiles
    pixels = {first: first.width * first.height or math.inf}
    pixels |= {profile: profile.width * profile.height for profile in later if profile.width >= LEAST_WIDTH}
    if len(pixels) == 1:
        pixels |= {profile: math.prod(USUAL_SUB_STREAM) for profile in later if not profile.width}
    usable = [profile for profile in pixels if not 0 < profile.width < LEAST_WIDTH] or [first]
    return min(usable, key=pixels.__getitem__), max(usable, key=pixels.__getitem__)
