"""Every probe here goes to a port on loopback."""

import socket

import pytest

from sensor.config.discovery import LOCAL_NETWORK, host_and_port
from sensor.onvif import discovery
from tests.support.command import error_line, json_output
from tests.support.onvif import onvif_camera


@pytest.fixture(autouse=True)
def briefly(monkeypatch):
    monkeypatch.setattr(discovery, "LISTEN_SECONDS", 0.5)


def test_each_camera_is_listed_once_and_where_it_answered_from():
    with onvif_camera(name="Front door") as door, onvif_camera(name="Yard%20%1B[2J", local_ip="127.0.0.9") as yard:
        found = discovery.discover([door.discovery, yard.discovery])
        assert len(door.probes) == 2 and b"NetworkVideoTransmitter" in door.probes[0]
    assert sorted((each.name, each.address) for each in found) == [
        ("Front door", door.address),
        ("Yard [2J", yard.address),
    ]


@pytest.mark.parametrize(("field", "value"), [("{{relates_to}}", "urn:uuid:other"), ("{{onvif_url}}", "file:///onvif")])
def test_an_answer_to_another_question_or_with_another_scheme_is_left_out(field, value):
    with onvif_camera() as camera:
        camera.onvif._templates["probe_match"] = camera.onvif._templates["probe_match"].replace(field, value)
        assert discovery.discover([camera.discovery]) == [] and camera.probes


def test_a_multicast_would_leave_by_every_interface():
    class Unplugged(socket.socket):
        def sendto(self, _, place):
            places.append(place)

    places = []
    with Unplugged(socket.AF_INET, socket.SOCK_DGRAM) as link:
        assert discovery._send(link, b"", *host_and_port(LOCAL_NETWORK))
    assert places == [("239.255.255.250", 3702)] * len(socket.if_nameindex())


def test_the_command():
    with onvif_camera(name="Door") as camera:
        assert json_output("discover", camera.discovery) == [
            {"address": camera.address, "host": "127.0.0.1", "name": "Door", "model": ""}
        ]
    assert "write an IPv4 address" in error_line("discover", "127.0.0.1:99999")
