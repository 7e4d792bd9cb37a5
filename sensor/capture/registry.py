"""Chooses the kind of source that plays an address."""

from pathlib import Path

from sensor.capture.decoding import PacketTap
from sensor.capture.pins import Pins
from sensor.capture.push_log import PushLog
from sensor.capture.sources import DeviceSource, FileSource, NetworkSource, Source
from sensor.config.address import Address


def open_source(
    address: Address, loop: bool, tap: PacketTap | None = None, pins: Pins | None = None, log: PushLog | None = None
) -> Source:
    """Nothing is connected yet. Without `pins`, a certificate is remembered only while this source lasts."""
    if address.kind == "file":
        return FileSource(Path(address.location), loop, tap)
    if address.kind == "push":
        from sensor.capture.pushed import PushSource  # only it needs ZeroMQ

        return PushSource(address, log or PushLog())
    if address.kind == "device":
        return DeviceSource(address.location)
    return NetworkSource(address, loop, tap, pins or Pins(None))
