import json
import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from sensor.config.alerts import WebhookSettings
from sensor.config.loading import load_settings
from sensor.outputs import links
from sensor.outputs.broker import Broker
from sensor.outputs.follower import Unreachable
from tests.support.manual import steps
from tests.support.programs import free_port, is_listening, program, wait_for

COMPOSE = Path(__file__).parents[2] / "deploy" / "compose"


def resolved(folder, password):
    shutil.copytree(COMPOSE, folder, dirs_exist_ok=True)
    example = (folder / "env.example").read_text()
    (folder / ".env").write_text(example.replace("MQTT_PASSWORD=", f"MQTT_PASSWORD={password}"))
    command = [program("docker-compose"), "config", "--format", "json"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_there_is_no_default_password(tmp_path):
    result = resolved(tmp_path, "")
    assert result.returncode != 0 and "set it in .env" in result.stderr


def test_the_manuals_steps_with_every_blank_filled_in_give_settings_that_load(tmp_path):
    shutil.copytree(COMPOSE, folder := tmp_path / "deploy" / "compose")
    subprocess.run(["sh", "-ec", f"docker() {{ :; }}\n{steps('Compose')}"], cwd=tmp_path, check=True)
    (folder / ".env").write_text(re.sub(r"=('')?$", "='typed #@'", (folder / ".env").read_text(), flags=re.MULTILINE))
    rendered = subprocess.check_output([program("docker-compose"), "config", "--format", "json"], cwd=folder)
    settings = load_settings(
        folder / "sensor.toml", environment=json.loads(rendered)["services"]["sensor"]["environment"]
    )
    door = settings.cameras["door"]
    assert door.username == door.password.get_secret_value() == settings.mqtt.password.get_secret_value() == "typed #@"


def test_links_name_the_machine_once_it_is_given_and_never_a_containers_id(tmp_path, monkeypatch):
    def links_of(service):
        monkeypatch.setattr(socket, "gethostname", lambda: service["hostname"])
        monkeypatch.setattr(links, "picture", lambda *_: b"jpeg")
        as_in_the_image = service["environment"] | {"ACTION_SENSOR_HTTP": "0.0.0.0:8556"}
        settings = load_settings(tmp_path / "sensor.toml", environment=as_in_the_image)
        hook = WebhookSettings(url="http://receiver/hook", secret="a long random text")
        return links.to_alert(settings, "1"), links.to_picture(settings, "1", hook).partition("pictures/")[0]

    services = json.loads(resolved(tmp_path, "s3cret").stdout)["services"]
    assert links_of(services["sensor"]) == (None, "http://sensor:8556/")
    (tmp_path / ".env").write_text(re.sub(r"(?m)^#(?=\S)", "", (tmp_path / ".env").read_text()))
    rendered = subprocess.check_output([program("docker-compose"), "config", "--format", "json"], cwd=tmp_path)
    machine = "http://192.0.2.2:8556/"
    assert links_of(json.loads(rendered)["services"]["sensor"]) == (f"{machine}#alert=1", machine)


def test_the_sensors_settings_open_the_broker(tmp_path):
    services = json.loads(resolved(tmp_path, "s3cret").stdout)["services"]
    assert {port["host_ip"] for service in services.values() for port in service["ports"]} == {"127.0.0.1"}
    port, mosquitto = free_port(), services["mosquitto"]
    environment = services["sensor"]["environment"] | {"ACTION_SENSOR_MQTT__URL": f"mqtt://127.0.0.1:{port}"}
    settings = load_settings(tmp_path / "sensor.toml", environment=environment)
    assert list(settings.watched()) == ["door"]

    def moved_here(text):
        for path in ("/tmp/", "/mosquitto/config/", "/mosquitto/data/"):
            text = text.replace(f" {path}", f" {tmp_path}/")
        return text.replace("listener 1883", f"listener {port} 127.0.0.1\nuser root").replace("$$", "$")

    (tmp_path / "mosquitto.conf").write_text(moved_here((COMPOSE / "mosquitto.conf").read_text()))
    path = os.pathsep.join([str(Path(program("mosquitto")).parent), os.environ["PATH"]])
    command = list(map(moved_here, mosquitto["command"]))
    with subprocess.Popen(command, env={"PATH": path, **mosquitto["environment"]}) as broker:
        try:
            wait_for(lambda: is_listening(port))
            Broker(settings.mqtt, "sensor", ("will", "")).close()
            with pytest.raises(Unreachable, match="refused the connection"):
                Broker(settings.mqtt.model_copy(update={"username": None}), "stranger", ("will", ""))
        finally:
            broker.terminate()
