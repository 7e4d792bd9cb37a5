import asyncio
import errno
import os
import random
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest

from sensor.client import Client
from tests.support.events import naming
from tests.support.programs import compiled_example, wait_for
from tests.support.wire import Wire


@pytest.fixture
def wire(tmp_path):
    with Wire(tmp_path / "data") as wire:
        yield wire


def take(client, count):
    return [client.receive(timeout=30)["seq"] for _ in range(count)]


def test_a_late_and_then_stalled_subscriber_misses_nothing(wire):
    wire.publish(700)
    with Client(wire.endpoint, since=0) as client:
        assert take(client, 700) == list(range(1, 701))
        wire.publish(15_000, reason="x" * 1000)  # far more than ZeroMQ and TCP will hold
        assert take(client, 15_000) == list(range(701, 15_701))
        assert client.receive(timeout=0.3) is None


@pytest.mark.parametrize("seed", range(3))
def test_once_and_in_order_through_any_mix_of_restarts_and_losses(seed, wire, tmp_path):
    def connect():
        return Client(wire.endpoint, since=0, position_file=tmp_path / "position", silent_after=0.5)

    chance, client, got = random.Random(seed), connect(), []
    for _ in range(40):
        wire.publish(chance.randrange(20), live=chance.random() < 0.6)
        if chance.random() < 0.15:
            wire.stop()
            wire.start()
        if chance.random() < 0.25:
            client.close()
            client = connect()
        got += take(client, chance.randint(0, wire.journal.seq - len(got)))
    got += take(client, wire.journal.seq - len(got))
    client.close()
    assert got == list(range(1, wire.journal.seq + 1))


def test_an_event_whose_handling_failed_comes_again(wire, tmp_path):
    wire.publish(3)
    with pytest.raises(RuntimeError), Client(wire.endpoint, since=0, position_file=tmp_path / "position") as client:
        take(client, 2)
        raise RuntimeError
    with Client(wire.endpoint, position_file=tmp_path / "position") as client:
        assert take(client, 2) == [2, 3]


def test_a_full_disk_does_not_stop_it(wire, tmp_path, monkeypatch, caplog):
    wire.publish(4)
    with Client(wire.endpoint, since=0, position_file=tmp_path / "position") as client, monkeypatch.context() as patch:
        patch.setattr(os, "fsync", Mock(side_effect=OSError(errno.ENOSPC, "No space left on device")))
        assert take(client, 3) == [1, 2, 3]
        patch.undo()
    with Client(wire.endpoint, position_file=tmp_path / "position") as client:
        assert take(client, 1) == [4] and len(caplog.messages) == 1


def test_without_a_position_it_starts_now(wire, tmp_path):
    wire.publish(3)
    with Client(wire.endpoint, position_file=(position := tmp_path / "position")) as client:
        wait_for(lambda: client.receive(timeout=0.1) or position.exists())
    wire.publish(1)
    with Client(wire.endpoint, position_file=position) as client:
        assert take(client, 1) == [4]


def test_filters_and_asyncio(wire):
    for camera, action in [("cam1", "waving"), ("cam10", "waving"), ("cam1", None), ("cam1", "waving")]:
        wire.publish(kind="labeled", camera=camera, id="a", action=action)

    async def first_two():
        with Client(wire.endpoint, since=0, cameras="cam1", types=["labeled"], actions=["waving"]) as client:
            return [(await anext(aiter(client)))["seq"] for _ in range(2)]

    assert asyncio.run(asyncio.wait_for(first_two(), 30)) == [1, 4]


def test_the_actions_filter_matches_any_phrase_that_an_event_names(wire):
    both = naming("lying", "falling")
    wire.publish(kind="appeared")
    wire.publish(kind="changed", live=False, **both)
    wire.publish(kind="updated", **naming("lying"))
    wire.publish(kind="labeled", **both)
    with Client(wire.endpoint, since=0, actions="falling", types=["changed", "labeled"]) as client:
        assert take(client, 2) == [2, 4]
    with Client(wire.endpoint, since=0, actions="falling") as client:
        assert take(client, 1) == [4]  # programs that give no types read `action`


def test_tracks_come_only_when_asked_for_and_neither_hide_a_gap_nor_repeat_an_event(wire):
    with (
        Client(wire.endpoint, since=0, types=["appeared", "tracks"]) as tracker,
        Client(wire.endpoint, since=0) as plain,
    ):
        wait_for(lambda: wire.track() or plain.receive(timeout=0.1) or tracker.receive(timeout=0.1))
        with wire._lock:  # so that no heartbeat shows the gap first
            wire.publish(kind="appeared", live=False)
            wire.track("a")
        got = [next(event for event in tracker if event.get("actors") != [])]
        wire.track("a")
        wire.publish(kind="appeared", actor="b")
        got += [tracker.receive(timeout=30) for _ in range(2)]
        assert [(event["type"], event["seq"]) for event in got] == [("appeared", 1), ("tracks", 1), ("appeared", 2)]
        assert take(plain, 2) == [1, 2] and plain.receive(timeout=0.2) is None


def test_it_is_told_of_expiry_silence_and_a_different_journal(wire, tmp_path):
    wire.publish(9)
    wire.expire(1, 3)
    wire.expire(6, 7)
    notices, first_folder = [], wire.folder
    with Client(wire.endpoint, since=1, on_notice=notices.append, silent_after=1) as client:
        assert take(client, 4) == [4, 5, 8, 9]
        wire.stop()
        wait_for(lambda: client.receive(timeout=0.1) or client.silent)
        wire.folder = tmp_path / "other"
        wire.start()
        wire.publish(12, live=False)
        assert take(client, 12) == list(range(1, 13))
        wire.stop()
        wire.folder = first_folder
        wire.start()
        wire.publish()
        assert take(client, 1) == [10]
    kinds = [notice.kind for notice in notices]
    assert kinds.count("different_journal") == 2 and kinds.index("silent") < kinds.index("resumed")
    assert [notice.message[:13] for notice in notices if notice.kind == "expired"] == ["events 2 to 3", "events 6 to 7"]


def test_it_imports_only_pyzmq_and_msgpack():
    script = (
        "import sys, zmq.asyncio, zmq.auth, msgpack; before = set(sys.modules); import sensor.client;"
        "print(*sorted(m for m in set(sys.modules) - before if m.split('.')[0] not in sys.stdlib_module_names))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["sensor", "sensor.client"]


def test_the_cpp_example_replays_and_follows(wire, tmp_path):
    subscriber = compiled_example("subscriber", tmp_path)
    wire.publish(600)
    with subprocess.Popen([subscriber, wire.endpoint, "2"], stdout=subprocess.PIPE, text=True) as process:
        try:
            lines = [process.stdout.readline() for _ in range(598)]
            with wire._lock:
                wire.publish(kind="appeared", live=False)
                wire.track("a")
            wire.publish(kind="labeled", **naming("lying", "falling"))
            wire.publish(kind="labeled", id="a", action="waving")
            lines += [process.stdout.readline() for _ in range(3)]
        finally:
            process.kill()
    assert [int(line.split()[0]) for line in lines] == list(range(3, 604))
    assert lines[-3:] == [
        "601 appeared door person a -\n",
        "602 labeled door lying, falling\n",
        "603 labeled door waving\n",
    ]


def test_the_robot_example(wire, tmp_path):
    example = Path(__file__).parents[1] / "examples" / "robot.py"
    with subprocess.Popen([sys.executable, example, wire.endpoint], cwd=tmp_path, stdout=subprocess.PIPE) as robot:
        try:
            wait_for((tmp_path / "robot.position").exists)
            wire.publish(kind="labeled", **naming("sitting", "waving"))
            assert [robot.stdout.readline() for _ in range(2)] == [b"door: sitting\n", b"door: waving\n"]
        finally:
            robot.kill()
