import re

import pytest

from sensor.config.loading import load_settings
from sensor.core.errors import InputError
from tests.support.webhooks import MANUAL


def load(folder, text, **environment):
    (folder / "sensor.toml").write_text(text)
    return load_settings(folder / "sensor.toml", environment=environment)


def test_the_manuals_example_loads_and_secrets_come_from_anywhere(tmp_path):
    (tmp_path / "password").write_text("from a file\n")
    settings = load(
        tmp_path,
        re.search(r"```toml\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1] + "[mqtt]\nurl = 'mqtt://b'\nusername = 'me'",
        ACTION_SENSOR_MQTT__PASSWORD_FILE=str(tmp_path / "password"),
        ACTION_SENSOR_WEBHOOKS__ALARM__URL="https://127.0.0.1/T0KEN",
    )
    assert settings.mqtt.password.get_secret_value() == "from a file"
    assert settings.webhooks["alarm"].address().path == "/T0KEN"
    assert not re.search("T0KEN|from a file|random text", repr(settings) + settings.model_dump_json())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("mqtt.url = 'broker:1883'", "mqtt://HOST"),
        ("mqtt.url = 'mqtt://me:T0KEN@broker'", "set username and password"),
        ("mqtt = {url = 'mqtt://b', password = 'T0KEN'}", "needs username"),
        ("mqtt = {url = 'mqtt://b', topic = 'a/#'}", "a topic is"),
        ("mqtt = {url = 'mqtt://b', ca_file = 'ca.pem'}", "mqtts://"),
        ("mqtt = {url = 'mqtts://b', ca_file = 'ca.pem'}", "ca.pem: No such file"),
        ("mqtt = {url = 'mqtts://b', cert_file = 'sensor.toml'}", "PEM"),
        ("webhooks.a.url = 'https://host/T0KEN'", "set secret"),
        ("webhooks.a = {url = 'https://me:T0KEN/x@host/', secret = 's'}", "https://HOST/PATH"),
        ("webhooks.a = {url = 'https://host/', secret = 's', zone = 'x'}", "'zones'"),
        ("webhooks.a = {url = 'https://host/', secret = 'whsec_T0KEN!'}", "goes on in base64"),
        ("webhooks.a = {url = 'https://host/', secret = 'whsec_'}", "goes on in base64"),
        ("webhooks.'../a' = {url = 'https://host/', secret = 's'}", "a destination's name"),
        ("webhooks.a = {url = 'https://host/', secret = 's', headers.Webhook-Signature = 'T0KEN'}", "sets this header"),
        ("webhooks.a = {url = 'https://host/', secret = 's', headers.'a b' = 'T0KEN'}", "a header's name"),
        (r"""webhooks.a = {url = 'https://host/', secret = 's', headers.a = "T0KEN\r\nb: c"}""", "one line"),
        ("webhooks.a = {url = 'https://host/', secret = 's', headers = {a = 'T0KEN', A = 'T0KEN'}}", "twice"),
        ("webhooks.A = {url = 'https://host/', secret = 's'}\nnotify.a.url = 'json://host/T0KEN'", "under both"),
        ("console.url = 'https://host/?token=T0KEN'", "with no token"),
        ("console.url = 'https://me:T0KEN@host/'", "with no token"),
    ],
)
def test_mistakes_are_named_without_their_secrets(tmp_path, text, cause):
    with pytest.raises(InputError, match=re.escape(cause)) as error:
        load(tmp_path, text)
    assert "T0KEN" not in str(error.value)
