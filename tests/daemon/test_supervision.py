import signal

import pytest

from sensor.client import Client
from tests.support.command import error_line, of_type
from tests.support.daemon import Sensor, broken_promises, is_gone
from tests.support.programs import free_port, wait_for

pytestmark = pytest.mark.usefixtures("motion_only")


@pytest.mark.slow
def test_no_kill_or_hang_leaves_a_child_or_an_open_proposal(rtsp, street, tmp_path):
    with Sensor(tmp_path, f"cam={rtsp.publish(street)}") as sensor, Client(sensor.endpoint, since=0) as client:

        def named_afresh():
            started = sensor.expect("started", sensor.seq)
            assert sensor.expect("labeled", started["seq"])

        sensor.expect("started")
        assert sensor.worker("labeler").nice() == sensor.worker("features").nice()  # or other programs would starve it
        for name in ("features", "labeler", "camera cam"):
            sensor.worker(name).kill()
            wait_for(lambda name=name: sensor.health()["restarts"][name] == 1 and sensor.health()["ready"])
        named_afresh()

        mark, hung = sensor.seq, sensor.worker("labeler")
        hung.suspend()
        sensor.expect("closed", mark)  # proposals do not wait for names
        wait_for(lambda: is_gone(hung), what="the end of the hung labeler")
        named_afresh()

        children = sensor.children()
        sensor.worker("labeler").suspend()
        sensor.expect("closed", sensor.seq)
        sensor.process.kill()
        sensor.process.wait()
        wait_for(lambda: all(map(is_gone, children)), what="the end of every child")
        sensor.start()
        sensor.expect("status", sensor.seq, state="online")

        events = [next(client)]
        while events[-1]["seq"] < sensor.seq:
            events.append(next(client))
        assert sensor.stop() == 0
        while event := client.receive(timeout=1):
            events.append(event)
    assert [event["seq"] for event in events] == list(range(1, sensor.seq + 1))
    assert len({event["journal"] for event in events}) == 1
    assert broken_promises(events) == []
    assert any("lost in a restart" in event.get("error", "") for event in of_type(events, "labeled"))


def test_sighup_changes_only_what_changed_and_survives_a_bad_file(rtsp, street, tmp_path):
    url, config = rtsp.publish(street), tmp_path / "sensor.toml"

    def reload(text):
        config.write_text(text)
        sensor.process.send_signal(signal.SIGHUP)

    config.write_text(f'actions = ["swimming"]\ncameras.kept.source = "{url}"\ncameras.dropped.source = "{url}"')
    with Sensor(tmp_path, "--config", config) as sensor:
        sensor.expect("started", camera="dropped")
        kept, dropped = sensor.worker("camera kept"), sensor.worker("camera dropped")
        flags = ["--bind", f"tcp://127.0.0.1:{free_port(2)}", "--http", "off", "--data-dir", sensor.data_dir]
        assert "another action-sensor is using" in error_line("run", url, *flags, status=1)

        reload('actoins = ["cooking"]')
        wait_for(lambda: "keeping the old settings" in sensor.log and "did you mean 'actions'" in sensor.log)
        assert sensor.health()["cameras"].keys() == {"kept", "dropped"}

        reload(f'actions = ["riding a bicycle"]\ncameras.kept.source = "{url}"\ncameras.added.source = "{url}"')
        sensor.expect("started", camera="added")
        sensor.expect("labeled", camera="kept", action="riding a bicycle")
        assert is_gone(dropped) and sensor.worker("camera kept") == kept
        assert sensor.stop() == 0
    assert broken_promises(sensor.events) == []


def test_events_flow_past_a_damaged_journal_which_is_left_untouched(street, tmp_path):
    (tmp_path / "data").mkdir()
    (journal := tmp_path / "data" / "journal.sqlite3").write_bytes(b"torn" * 4000)
    with Sensor(tmp_path, street, "--loop") as sensor:
        sensor.expect("labeled")
        health = sensor.get("/readyz")
        assert sensor.stop() == 0
    assert health.status_code == 503 and "damaged" in health.json()["problems"][0]
    assert of_type(sensor.events, "labeled") and all(event["stored"] is False for event in sensor.events)
    assert journal.read_bytes() == b"torn" * 4000
