import re
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml

from sensor.config.loading import load_settings
from tests.support.daemon import Sensor
from tests.support.manual import steps
from tests.support.mqtt import Mosquitto
from tests.support.programs import program, wait_for
from tests.support.rtsp import encode_like_a_camera

KUBERNETES = Path(__file__).parents[2] / "deploy" / "kubernetes"


@pytest.fixture(scope="module")
def objects():
    rendered = subprocess.check_output([program("kubectl"), "kustomize", KUBERNETES])
    return {document["kind"]: document for document in yaml.safe_load_all(rendered)}


def replicas(objects, config):
    """The environment of each pod."""
    stateful = objects["StatefulSet"]
    (container,) = stateful["spec"]["template"]["spec"]["containers"]
    names = [f"{stateful['metadata']['name']}-{index}" for index in range(stateful["spec"]["replicas"])]
    return [
        {entry["name"]: entry.get("value", name) for entry in container["env"]} | {"ACTION_SENSOR_CONFIG": str(config)}
        for name in names
    ]


def test_the_replicas_of_the_manifests_share_their_list(objects, tmp_path):
    pod = objects["StatefulSet"]["spec"]["template"]
    assert objects["Service"]["spec"]["selector"] == pod["metadata"]["labels"]
    assert pod["spec"]["volumes"][0]["configMap"]["name"] == objects["ConfigMap"]["metadata"]["name"]
    (config := tmp_path / "sensor.toml").write_text(objects["ConfigMap"]["data"]["sensor.toml"])
    environments = replicas(objects, config)
    assert [environment["ACTION_SENSOR_SHARE__REPLICAS"] for environment in environments] == ["3"] * 3
    settings = [load_settings(environment=environment) for environment in environments]
    assert sorted(camera for replica in settings for camera in replica.watched()) == sorted(settings[0].cameras)


@pytest.mark.parametrize("own_cameras", [False, True])
def test_the_manuals_steps_give_each_pod_settings_that_load(objects, tmp_path, own_cameras):
    script = f"kubectl() {{ printf '%s\\n' \"$@\"; }}\n{steps('Kubernetes')}".replace("...", "typed $#@")
    words = subprocess.check_output(["sh", "-ec", script], text=True).splitlines()
    secret = dict(word.split("=", 2)[1:] for word in words if word.startswith("--from-literal="))
    (container,) = objects["StatefulSet"]["spec"]["template"]["spec"]["containers"]
    assert container["envFrom"] == [{"secretRef": {"name": words[words.index("generic") + 1]}}]
    text = objects["ConfigMap"]["data"]["sensor.toml"]
    if own_cameras:
        text = re.sub(r"^(?!door)(\w+\.source)", r"my_\1", text, flags=re.MULTILINE)
    (config := tmp_path / "sensor.toml").write_text(text)
    for environment in replicas(objects, config):
        settings = load_settings(environment=secret | environment)
        door, mqtt = settings.cameras["door"], settings.mqtt
        assert door.username == door.password.get_secret_value() == "typed $#@"
        assert mqtt.username == mqtt.password.get_secret_value() == "typed $#@"


@pytest.mark.slow
def test_three_daemons_watch_each_camera_once_and_meet_at_the_broker(objects, carphone, store, tmp_path):
    video = encode_like_a_camera(carphone, tmp_path / "car.mp4", "176:144")
    cameras, config = ["door", "dock", "gate"], tmp_path / "sensor.toml"
    with Mosquitto(tmp_path) as broker, broker.subscriber() as heard, ExitStack() as stack:
        sources = [f"cameras.{name} = {{source = '{video}', loop = true}}" for name in cameras]
        config.write_text("\n".join([*sources, f"mqtt.url = '{broker.url}'", "detector = 'none'"]))
        sensors = {
            (name := environment["ACTION_SENSOR_NAME"]): stack.enter_context(Sensor(tmp_path / name, env=environment))
            for environment in replicas(objects, config)
        }
        for camera in cameras:  # a proposal that is stopped just after `started` is cancelled, and gets no name
            heard.expect("updated", camera=camera)
        wait_for(lambda: all(sensor.health().get("ready") for sensor in sensors.values()), 120)
        watching = [(camera, name) for name, sensor in sensors.items() for camera in sensor.health()["cameras"]]
        assert sorted(camera for camera, _ in watching) == sorted(cameras)
        assert {name for _, name in watching} == {"action-sensor-0", "action-sensor-2"}  # the other is ready too
        assert [sensor.stop() for sensor in sensors.values()] == [0, 0, 0]
        for camera, name in watching:
            heard.expect("labeled", camera=camera, sensor=name)
        assert {(event["camera"], event["sensor"]) for event in heard.events} == set(watching)
        assert len(heard.latest("homeassistant/event/#")) == len(cameras)
