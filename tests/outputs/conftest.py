import pytest

from sensor.outputs import follower
from tests.support.mqtt import Mosquitto
from tests.support.webhooks import Receiver


@pytest.fixture
def broker(tmp_path):
    with Mosquitto(tmp_path) as broker:
        yield broker


@pytest.fixture
def heard(broker):
    with broker.subscriber() as subscriber:
        yield subscriber


@pytest.fixture
def receiver(monkeypatch):
    monkeypatch.setattr(follower, "FIRST_RETRY_SECONDS", 0.02)
    with Receiver() as receiver:
        yield receiver
