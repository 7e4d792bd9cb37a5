"""Finds cameras with WS-Discovery, by sending one question to the network and listing those that answer."""

import ipaddress
import socket
import struct
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from sensor.config.camera_form import DEVICE_PATH
from sensor.config.discovery import host_and_port
from sensor.core.errors import SensorError
from sensor.onvif import xml
from sensor.onvif.reported import at_host

LISTEN_SECONDS = 3.0  # for answers, shared among the probes
PROBES = 2  # UDP may lose one
MAX_FOUND = 256
_DISCOVERY = "http://schemas.xmlsoap.org/ws/2005/04/discovery"
_ADDRESSING = 'xmlns="http://schemas.xmlsoap.org/ws/2004/08/addressing"'
_PROBE = (
    f'<d:Probe xmlns:d="{_DISCOVERY}" xmlns:dn="http://www.onvif.org/ver10/network/wsdl">'
    "<d:Types>dn:NetworkVideoTransmitter</d:Types></d:Probe>"
)


@dataclass(frozen=True)
class DiscoveredCamera:
    address: str  # as the console's form takes it
    host: str
    name: str
    model: str


def discover(places: Sequence[str]) -> list[DiscoveredCamera]:
    message_id, found = f"urn:uuid:{uuid.uuid4()}", dict[str, DiscoveredCamera]()
    header = (
        f"<MessageID {_ADDRESSING}>{message_id}</MessageID><Action {_ADDRESSING}>{_DISCOVERY}/Probe</Action>"
        f"<To {_ADDRESSING}>urn:schemas-xmlsoap-org:ws:2005:04:discovery</To>"
    )
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as link:
        for _ in range(PROBES):
            if not sum(_send(link, xml.envelope(header, _PROBE), *host_and_port(place)) for place in places):
                raise SensorError("cannot look for cameras, since no network takes the question; check the connection")
            for answer, sender in _answers(link, LISTEN_SECONDS / PROBES):
                for match in xml.every(answer, "ProbeMatch") if xml.text(answer, "RelatesTo") == message_id else ():
                    if len(found) < MAX_FOUND and (camera := _camera(match, sender)):
                        found[camera.address] = camera
    return sorted(found.values(), key=lambda camera: (ipaddress.ip_address(camera.host), camera.address))


def _send(link: socket.socket, probe: bytes, host: str, port: int) -> bool:
    """Returns whether the probe left. A multicast uses every interface, as cameras often have their own network."""
    is_multicast, sent = ipaddress.ip_address(host).is_multicast, False
    for interface in [index for index, _ in socket.if_nameindex()] if is_multicast else [0]:
        with suppress(OSError):  # it is down, or has no address
            link.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_IF, struct.pack("8xi", interface))
            link.sendto(probe, (host, port))
            sent = True
    return sent


def _answers(link: socket.socket, seconds: float) -> Iterator[tuple[Element, str]]:
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        link.settimeout(left)
        with suppress(TimeoutError):
            content, (sender, _) = link.recvfrom(65535)
            yield xml.parsed(content), sender


def _camera(match: Element, sender: str) -> DiscoveredCamera | None:
    """Lists a camera under the host that it answered from, so an answer cannot lead a login to another host."""
    addresses = filter(None, (at_host(reported, sender) for reported in xml.text(match, "XAddrs").split()))
    address = next((each for each in addresses if each.scheme in ("http", "https")), None)
    if address is None:
        return None
    scopes = {}
    for scope in xml.text(match, "Scopes").split("onvif://www.onvif.org/"):  # some leave the spaces in a name
        key, _, value = scope.strip().partition("/")
        scopes[key] = "".join(filter(str.isprintable, unquote(value)))[:64]
    # ONVIF fixes the path, and the form adds it to a bare host.
    typed = address.shown.removeprefix("http://") if address.scheme == "http" else f"{address.shown}{DEVICE_PATH}"
    return DiscoveredCamera(typed, sender, scopes.get("name", ""), scopes.get("hardware", ""))
