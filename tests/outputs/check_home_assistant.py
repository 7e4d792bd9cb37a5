"""The MQTT output and the sample automations in the real Home Assistant. `make home-assistant` runs it."""

import json
import re
import subprocess
import time
from pathlib import Path

import httpx
import pytest

from tests.outputs.host import Host
from tests.outputs.mqtt_alerts import clear, raise_alert
from tests.outputs.test_mqtt_states import CAMERA, ODD_NAME, ODD_VALUE, STATE, change
from tests.support.counts import store_hour
from tests.support.programs import free_port, wait_for

CHECKOUT = Path(__file__).parents[2]
PYTHON = CHECKOUT / "build/home-assistant/bin/python"
DOOR = """
name = "box"
actions = ["walking"]
[cameras.door]
source = "rtsp://127.0.0.1:1/"
zones = {porch = [[0, 0], [1, 0], [1, 1]], "drive/#{{ 6 * 7 }}" = [[0, 0], [0, 1], [1, 1]]}
"""
RULE = "[rules.yard]\nkinds = ['person']\n"
SENSOR, SWITCH = "binary_sensor.rule_yard", "switch.rule_yard_armed"
OF_THE_RULE = {SENSOR, SWITCH, "event.rule_yard_alert", "image.rule_yard_picture"}
IN_ZONES = [f"sensor.door_{kind}_in_{zone}" for zone in ("porch", "drive_6_7") for kind in ("people", "vehicles")]


class HomeAssistant:
    def __init__(self, folder, broker):
        self.port, self.log = free_port(), folder / "log"
        script, automations = "tests/support/home_assistant_core.py", "examples/home_assistant.yaml"
        self._command = [PYTHON, "-I", script, folder, str(broker.port + 1), str(self.port), automations]

    def start(self):
        with self.log.open("a") as log:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
            self._process = subprocess.Popen(self._command, cwd=CHECKOUT, env={}, text=True, **pipes)
        self.ask()

    def stop(self):
        try:
            self._process.communicate(timeout=60)
        finally:
            self._process.kill()

    def ask(self, *command):
        print(json.dumps(command), file=self._process.stdin, flush=True)
        answer = self._process.stdout.readline()
        assert answer, self.log.read_text()
        return json.loads(answer)

    def expect(self, entity, state, **attributes):
        wanted = {"state": state, **attributes}.items()
        wait_for(lambda: wanted <= self.ask()["states"].get(entity, {}).items(), 60, f"{wanted} of {entity}")

    def notified(self, *alerts):
        """Of these, and of nothing else."""
        wait_for(lambda: len(self.ask()["notifications"]) >= len(alerts), 60, "a notification")
        notifications = self.ask()["notifications"]
        assert [(each["message"], each["data"]["tag"]) for each in notifications] == [
            (alert["text"], f"alert-{alert['alert']}") for alert in alerts
        ]
        return notifications[-1]["data"]

    def fetch(self, path):
        """As the phone's app does."""
        login = {"Authorization": f"Bearer {self.ask()['token']}"}
        response = httpx.get(f"http://127.0.0.1:{self.port}{path}", headers=login, trust_env=False)
        return response.content if response.headers["content-type"] == "image/jpeg" else None


@pytest.fixture
def home(tmp_path, broker):
    (tmp_path / "home").mkdir()
    (tmp_path / "home/configuration.yaml").touch()
    home = HomeAssistant(tmp_path / "home", broker)
    try:
        home.start()
        yield home
    finally:
        home.stop()
        print(home.log.read_text())
    # Its client may complain of the outages that a test makes, and an entity may see its topic emptied as it goes.
    about_ours = r"^[A-Z]+ homeassistant\S*\.(?:automation|template|mqtt\.(?!client)).*"
    complaints = re.findall(about_ours, home.log.read_text(), re.MULTILINE)
    assert [line for line in complaints if not line.endswith("Erroneous JSON: ")] == []


def settings(broker, more=RULE):
    return f"[mqtt]\nurl = '{broker.url}'\nhold_seconds = 0\n{more}"


def test_an_alert_reaches_the_phone_once_with_its_picture(tmp_path, broker, heard, home):
    with Host(tmp_path, settings(broker), DOOR) as host:
        home.expect(SENSOR, "off")
        home.expect("event.rule_yard_alert", "unknown")
        home.expect("image.rule_yard_picture", "unknown")
        first = raise_alert(host, "yard", text="A person is in {{ 6 * 7 }}")
        home.expect(SENSOR, "on", text=first["text"], camera="door", alert=first["alert"])
        assert home.fetch(home.notified(first)["image"]) == first["jpeg"]
        clear(host, first)
        home.expect(SENSOR, "off")

        second, third = raise_alert(host, "yard"), raise_alert(host, "yard", picture=False)
        assert "image" not in home.notified(first, second, third)
        host.cameras["door"].state = "offline"
        for alert in (second, third):
            clear(host, alert, "camera_lost")
        home.expect(SENSOR, "unknown", cameras_offline=["door"])
        host.cameras["door"].state = "online"
        fourth = raise_alert(host, "yard")
        home.notified(first, second, third, fourth)

        # The event entity returns from each of these with an alert as its last event.
        broker.stop()
        home.expect(SENSOR, "unavailable")
        broker.start()
        home.expect(SENSOR, "on")
        host.stop()
        home.expect(SENSOR, "unavailable")
        clear(host, fourth, "stopped")  # as the daemon does with whatever stands when it stops
        clear(host, raise_alert(host, "yard", text="Long over"))
        host.start()
        host.settle("mqtt broker")
        home.expect(SENSOR, "off")
        fifth = raise_alert(host, "yard")
        home.notified(first, second, third, fourth, fifth)

        home.stop()
        home.start()
        home.expect(SENSOR, "on", alert=fifth["alert"])
        wait_for(lambda: home.fetch("/api/image_proxy/image.rule_yard_picture") == fifth["jpeg"], 60, "the picture")
        home.notified(raise_alert(host, "yard"))


def test_counts_and_the_switch_and_entities_that_follow_the_settings(tmp_path, broker, home):
    with Host(tmp_path, settings(broker), DOOR) as host:
        porch, drive = host.settings.cameras["door"].zones
        for actor, zones in enumerate([[porch], [porch, drive], [porch], []]):
            host.publish("appeared", actor=str(actor), zones=zones)
        for actor in ("car", "van"):
            host.publish("appeared", actor=actor, kind="vehicle", zones=[drive])
        for entity, count in zip([*IN_ZONES, "sensor.door_people", "sensor.door_vehicles"], "301232", strict=True):
            home.expect(entity, count)
        host.publish("gone", actor="1", zones=[porch, drive])
        home.expect("sensor.door_people_in_drive_6_7", "0")
        assert home.ask()["states"].keys() >= OF_THE_RULE

        home.expect(SWITCH, "on")
        home.ask("call", "switch", "turn_off", SWITCH)
        home.expect(SWITCH, "off", snoozed_until=None)
        assert not host.arming.is_armed("yard")
        for people, state in (("1", "off"), ("0", "on"), ("2", "off")):
            home.ask("set", "zone.home", people)
            home.expect(SWITCH, state)
            assert host.arming.is_armed("yard") == (state == "on")
        host.stop()
        home.expect(SWITCH, "unavailable")
        home.ask("set", "zone.home", "0")
        host.start()
        home.expect(SWITCH, "on")
        host.arming.disarm("yard", 3600)
        home.expect(SWITCH, "off", snoozed_until=host.arming.snoozed_until("yard"))

        host.configure(settings(broker, ""), DOOR.partition("zones")[0])
        wait_for(lambda: not home.ask()["states"].keys() & {*OF_THE_RULE, *IN_ZONES}, 60, "their removal")
        home.expect("binary_sensor.door_activity", "off")


def test_todays_counts_are_unknown_until_watched_and_stay_while_the_camera_is_offline(tmp_path, broker, home):
    crossings = "sensor.door_people_crossing_gate_to_the_left_today"
    with Host(tmp_path, settings(broker, ""), f"{DOOR}lines.gate = [[0, 0], [1, 1]]\n") as host:
        home.expect(crossings, "unknown", state_class="total_increasing")
        host.cameras["door"].state = "offline"
        store_hour(host.folder, time.time(), None, visits=3, left=5)
        home.expect(crossings, "5")
        home.expect("sensor.door_people_visiting_porch_today", "3")
        home.expect("sensor.door_vehicles_seen_today", "0")


def test_states_tampering_things_and_rules_that_cannot_tell(tmp_path, broker, home):
    garage, tamper, till = "sensor.door_tur_6_7", "binary_sensor.door_tamper", "binary_sensor.rule_till"
    rules = f"{RULE}[rules.till]\nat_most = 0\n[rules.lens]\ntampered = true\n"
    with Host(tmp_path, settings(broker, rules), CAMERA + STATE) as host:
        home.expect(garage, "unknown", options=["open", ODD_VALUE])
        home.expect(tamper, "off", device_class="tamper", view="clear")
        home.expect(till, "off", device_class="problem")
        home.expect("binary_sensor.rule_lens", "off", device_class="tamper")
        for value in ("open", "unknown", ODD_VALUE):
            host.publish("state", name=ODD_NAME, value=value)
            home.expect(garage, value)
        for what in ("left", "taken"):
            change(host, what)
            wait_for(lambda what=what: home.ask()["states"]["event.door_event"]["event_type"] == what, 60, what)

        host.publish("state", name="view", value="covered")
        host.cannot_tell |= dict.fromkeys(["till", "yard"], "the camera door is covered")
        for restart in (broker, home):
            home.expect(SENSOR, "unknown", cannot_tell="the camera door is covered")
            home.expect(till, "unavailable")
            restart.stop()
            if restart is broker:
                home.expect(tamper, "unavailable")
            restart.start()
            home.expect(tamper, "on", view="covered")
            home.expect(garage, "unknown")
        host.publish("state", name="view", value="clear")
        host.cannot_tell.clear()
        home.expect(garage, ODD_VALUE)
        home.expect(till, "off")
        raise_alert(host, "till")
        home.expect(till, "on")

        host.stop()
        home.expect(garage, "unavailable")
        host.start()
        home.expect(garage, ODD_VALUE)
        host.configure(settings(broker, rules), CAMERA + STATE.replace(ODD_VALUE, "shut"))
        home.expect(garage, "unknown", options=["open", "shut"])
        host.configure(settings(broker, rules), CAMERA)
        wait_for(lambda: garage not in home.ask()["states"], 60, "its removal")


def test_the_switch_of_a_replica_that_is_down_arms_them_all(tmp_path, broker, home):
    text = settings(broker, f"{RULE}[share]\nreplicas = 2\n")
    switches = [f"switch.rule_yard_on_box_{index}_armed" for index in (0, 1)]
    with (
        Host(tmp_path / "0", text, DOOR.replace("box", "box-0")) as down,
        Host(tmp_path / "1", text, DOOR.replace("box", "box-1")) as up,
    ):
        for switch in switches:
            home.expect(switch, "on")
        home.ask("call", "switch", "turn_off", switches[1])
        for switch in switches:
            home.expect(switch, "off")
        down.stop()
        home.expect("binary_sensor.rule_yard_on_box_0", "unavailable")
        home.ask("call", "switch", "turn_on", switches[0])
        home.expect(switches[1], "on")
        home.expect(switches[0], "off")
        down.start()
        home.expect(switches[0], "on")
        assert down.arming.is_armed("yard") and up.arming.is_armed("yard")
