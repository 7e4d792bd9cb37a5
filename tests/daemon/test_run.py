"""The main job, end to end."""

import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.command import error_line, json_output, of_type
from tests.support.daemon import Sensor, broken_promises, is_gone
from tests.support.programs import free_port, wait_for
from tests.support.rtsp import encode_like_a_camera

ACTIONS = "riding a bicycle, talking in a car, swimming, cooking"
README = Path(__file__).parents[2] / "README.md"

pytestmark = pytest.mark.usefixtures("store")


def test_two_rtsp_cameras_give_named_events_and_a_clean_stop(rtsp, street, carphone, tmp_path):
    car = encode_like_a_camera(carphone, tmp_path / "car.mp4", "352:288")
    sources = f"street={rtsp.publish(street, 'a')}", f"car={rtsp.publish(car, 'b')}"
    shared_memory = set(Path("/dev/shm").glob("*"))
    with Sensor(tmp_path, *sources, "--actions", ACTIONS) as sensor:
        script = re.search(r"```python\n(import .*?zmq.*?)```", README.read_text(), re.DOTALL)[1]
        assert len(script.splitlines()) <= 10
        script = script.replace("tcp://127.0.0.1:5556", sensor.endpoint)
        with subprocess.Popen([sys.executable, "-u", "-c", script], stdout=subprocess.PIPE, text=True) as robot:
            try:
                sensor.expect("labeled", camera="street", action="riding a bicycle")
                assert re.search("street|car", robot.stdout.readline())
            finally:
                robot.kill()
        sensor.expect("started", camera="car")

        assert sensor.get("/readyz").status_code == 200
        metrics = sensor.get("/metrics").text
        assert 'sensor_camera_online{camera="street"} 1.0' in metrics
        assert re.search(r'sensor_stage_seconds_count\{stage="step"\} [1-9]', metrics)
        assert re.search(r'sensor_provider\{provider="(openvino|cpu|cuda).*worker="features"\} 1', metrics)
        replayed = subprocess.Popen(
            [sys.executable, "-m", "sensor", "listen", sensor.endpoint, "--since", "0"],
            stdout=subprocess.PIPE,
            text=True,
        )
        with replayed:
            first_line = replayed.stdout.readline()
            replayed.send_signal(signal.SIGINT)
            replayed.communicate()
        assert "status" in first_line and replayed.returncode == 0

        children = sensor.children()
        assert sensor.stop(signal.SIGINT) == 0
    events = sensor.events
    assert broken_promises(events) == []
    assert [event["seq"] for event in events] == list(range(1, len(events) + 1))
    car_names = {event["action"] for event in of_type(events, "labeled") if event["camera"] == "car"}
    assert "talking in a car" in car_names and car_names <= {"talking in a car", None}
    assert not {"swimming", "cooking"} & {event["action"] for event in of_type(events, "labeled")}
    assert not any("error" in event or "interrupted" in event for event in events)
    for topic, event in sensor.messages:
        assert topic == ("heartbeat/" if event["type"] == "heartbeat" else f"{event['type']}/{event['camera']}/")
        assert {"v", "sensor", "journal", "seq", "at_utc"} <= event.keys()
    assert len(children) == 4 and all(map(is_gone, children))
    assert set(Path("/dev/shm").glob("*")) <= shared_memory
    assert "Traceback" not in sensor.log
    assert not [path for path in [sensor.data_dir, *sensor.data_dir.rglob("*")] if path.stat().st_mode & 0o077]


def test_run_and_analyze_agree_even_when_the_reader_stalls(no_phrases, street, tmp_path):
    def proposals(events):
        kinds = ("started", "closed", "cancelled", "idle")
        return [
            [event.get(key) for key in ("type", "start", "end", "at", "score")]
            for event in events
            if event["type"] in kinds
        ]

    with Sensor(tmp_path, street, env={"ACTION_SENSOR_FEATURES__PUBLISH": "true"}) as sensor:
        sensor.expect("status", state="online")
        features = sensor.worker("features")
        features.suspend()
        wait_for(lambda: sensor.health()["queues"]["steps"] >= 14, what="a full ring")
        features.resume()
        assert sensor.finish() == 0
    assert len(of_type(sensor.events, "closed")) > 1
    assert proposals(sensor.events) == proposals(json_output("analyze", street))
    rows = [event for topic, event in sensor.messages if topic == "features/street/"]
    assert [row["start"] for row in rows] == pytest.approx([index * 8 / 30 for index in range(38)])
    assert {len(row["vector"]) for row in rows} == {2048 * 4}


@pytest.mark.parametrize("taken", ["events", "replay", "http"])
def test_a_port_in_use_is_named(taken, bikes, tmp_path):
    ports = dict(zip(["events", "replay", "http"], range(first := free_port(3), first + 3), strict=True))
    flags = ["--bind", f"tcp://127.0.0.1:{first}", "--http", f"127.0.0.1:{ports['http']}", "--data-dir", tmp_path]
    with socket.create_server(("127.0.0.1", ports[taken])):
        assert f"127.0.0.1:{ports[taken]} is already in use" in error_line("run", bikes, *flags, status=1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--http", "off"], "no camera"),
        (["absent.mp4"], "absent.mp4 does not exist"),
        ([README], "as video"),
        (["ftp://127.0.0.1/cam"], "ftp://"),
        (["0", "--bind", "5556"], "tcp://HOST:PORT"),
        (["0", "--proposer", "papre"], "paper"),
        (["0", "--bind", "tcp://0.0.0.0:5556"], "keygen"),
    ],
)
def test_mistakes_are_named_before_anything_starts(arguments, cause):
    assert cause in error_line("run", *arguments)


@pytest.mark.skipif(Path("/dev/nvidiactl").exists(), reason="this machine has a GPU")
def test_cuda_that_cannot_load_is_an_error(bikes, tmp_path):
    with Sensor(tmp_path, bikes, "--device", "cuda") as sensor:
        assert sensor.finish() == 1
    (line,) = sensor.log.splitlines()
    assert "libcuda.so.1" in line
