import msgpack
import pytest
import zmq

from sensor.client import Client, replay_endpoint
from sensor.config.service import ZeroMqSettings
from sensor.core.errors import InputError
from sensor.core.keys import create_key_pair
from tests.support.command import error_line, json_output
from tests.support.wire import Wire


def ask(endpoint, request, wait_ms=20_000, keys=None):
    with zmq.Context() as context, context.socket(zmq.REQ) as socket:
        socket.linger = 0
        if keys:
            socket.curve_serverkey, socket.curve_publickey, socket.curve_secretkey = keys
        socket.connect(replay_endpoint(endpoint))
        socket.send(request if isinstance(request, bytes) else msgpack.packb(request))
        return msgpack.unpackb(socket.recv()) if socket.poll(wait_ms) else None


def test_bad_requests_are_refused_and_harm_nothing(tmp_path):
    with Wire(tmp_path) as wire:
        wire.publish(2)
        values = [[], 7, {}, {"after": "1"}, {"after": -1}, {"after": 2**64 - 1}, {"after": 0, "journal": [1]}, {1: 2}]
        for request in [b"", b"\xc1", b"\x91" * 1000, b"\xdd\xff\xff\xff\xff", b"\xa1\xff", *values]:
            assert "error" in ask(wire.endpoint, request)
        assert ask(wire.endpoint, {"after": 0, "padding": "x" * 100_000}, wait_ms=500) is None
        assert [event["seq"] for event in ask(wire.endpoint, {"after": 1})["events"]] == [2]


def test_curve_admits_listed_clients_only(tmp_path):
    sensor, robot = json_output("keygen", "--dir", tmp_path / "keys")
    stranger, _ = create_key_pair(tmp_path, "stranger")
    assert {path.stat().st_mode & 0o077 for path in (tmp_path / "keys").iterdir()} == {0}
    assert "already exists" in error_line("keygen", "sensor", "--dir", tmp_path / "keys")
    access = ZeroMqSettings(key_file=sensor["key_file"], client_keys=[robot["public_key"]])
    with Wire(tmp_path / "data", access) as wire:
        wire.publish()
        with Client(wire.endpoint, since=0, server_key=sensor["public_key"], key_file=robot["key_file"]) as client:
            assert client.receive(timeout=20)["seq"] == 1
        for keys in ({"server_key": sensor["public_key"], "key_file": stranger}, {}):
            with Client(wire.endpoint, since=0, silent_after=0.5, **keys) as client:
                assert client.receive(timeout=1) is None and client.silent
        assert ask(wire.endpoint, {"after": 0}, 500, (sensor["public_key"].encode(), *zmq.curve_keypair())) is None


@pytest.mark.parametrize("host", ["0.0.0.0", "*", "[::]", "eth0", "127.0.0.1.example"])
def test_other_addresses_need_keys_or_an_explicit_setting(host):
    with pytest.raises(InputError, match="keygen"):
        ZeroMqSettings().access().check(f"tcp://{host}:5556")
    ZeroMqSettings(allow_unencrypted=True).access().check(f"tcp://{host}:5556")
