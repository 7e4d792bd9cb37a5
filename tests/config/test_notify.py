"""Loading an address contacts nobody."""

import logging
import socket
import subprocess
import sys

import pytest

from sensor.core.errors import InputError
from tests.config.test_alerts import load

BOT = "123456789:T0KENabcdefghijklmnop"


@pytest.fixture(autouse=True)
def no_network(monkeypatch, caplog):
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("a name was looked up"))
    caplog.set_level(logging.DEBUG)
    yield
    assert "T0KEN" not in "".join(record.getMessage() for record in caplog.get_records("call"))


def refusal(folder, url, more=""):
    with pytest.raises(InputError) as error:
        load(folder, f"[notify.phone]\nurl = '{url}'\n{more}")
    assert "t0ken" not in str(error.value).lower() and "secretword" not in str(error.value)
    assert "notify.phone" in str(error.value) and "\n" not in str(error.value)
    return str(error.value)


@pytest.mark.parametrize(
    "url",
    [
        *("ntfy://T0KEN", "NTFYS://T0KEN/", "ntfy://T0KEN?token=tk_T0KEN", "https://ntfy.sh/T0KEN"),
        *("ntfys://ntfy.sh/T0KEN", "ntfys://NTFY.SH:443/T0KEN", "ntfys://ntfy.sh./T0KEN", "ntfys://me@ntfy.sh/T0KEN"),
        *("ntfys://myserver/T0KEN?mode=cloud", "ntfys://myserver?to=T0KEN"),
        *(f"tgram://{BOT}", f"tgram://{BOT}/@channel", "mastodons://T0KEN@example.com", "bsky://me@T0KEN"),
    ],
)
def test_an_address_that_strangers_could_read_needs_a_yes(tmp_path, url):
    assert "public = true" in refusal(tmp_path, url)
    assert load(tmp_path, f"notify.phone = {{url = '{url}', public = true}}").notify["phone"].public


@pytest.mark.parametrize(
    "url",
    [
        *("ntfys://ntfy.example.com/T0KEN", "ntfy://192.0.2.1:8080/T0KEN", "ntfys://tk_T0KEN@ntfy.sh/door"),
        *(f"tgram://{BOT}/-1001234", "pover://T0KEN@T0KEN", "slack://T0KEN/T0KEN/T0KEN", "discord://1234/T0KEN"),
        *("mailtos://me:T0KEN@example.com?to=a@example.com,b@example.com", "mailtos://me:T0KEN@gmail.com"),
        *("mastodons://T0KEN@example.com?visibility=direct", "https://hooks.slack.com/services/T0KEN/T0KEN/T0KEN"),
    ],
)
def test_a_private_address_loads_and_is_never_shown(tmp_path, url):
    settings = load(tmp_path, f"notify.phone.url = ' {url} '")
    assert settings.notify["phone"].url.get_secret_value() == url
    assert "T0KEN" not in repr(settings) + settings.model_dump_json()


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("ntfy.example.com/T0KEN", "write an Apprise address"),
        ("", "write an Apprise address"),
        ("nfty://example.com/T0KEN", "did you mean ntfy://"),
        ("https://example.com/T0KEN", "[webhooks]"),
        ("tgram://T0KEN/1", "tgram:// address is not valid"),
        ("pover://secretword", "Pushover"),
        ("ntfys://example.com/door/secretword!", "topic is invalid"),
        ("ntfys://ntfy.example.com?to=T0KEN", "the public ntfy.sh"),
        ("ntfy://me:T0KEN@door", "names no topic"),
        ("mailto://me:T0KEN@example.com?to=secretword", "invalid"),
        ("json://example.com/T0KEN, ntfy://T0KEN", "one address"),
        ("windows://", "cannot be used on this machine"),
    ],
)
def test_a_wrong_address_is_refused_with_its_cause(tmp_path, url, cause):
    assert cause in refusal(tmp_path, url)


@pytest.mark.parametrize(
    ("url", "mode"),
    [
        ("mailtos://me:T0KEN@example.com:465", "ssl"),
        ("mailto://me:T0KEN@example.com:465?smtp=smtp.example.com", "ssl"),
        ("mailtos://me:T0KEN@gmail.com:465", "ssl"),
        ("deltachats://me:T0KEN@example.com:465/you@example.com", "ssl"),
        ("mailtos://me:T0KEN@yandex.com:587", "starttls"),
        ("mailtos://me:T0KEN@example.com", "starttls"),
        ("mailtos://me:T0KEN@example.com:465?mode=starttls", "starttls"),
    ],
)
def test_a_mail_servers_port_says_when_tls_begins(tmp_path, url, mode):
    assert load(tmp_path, f"notify.phone.url = '{url}'").notify["phone"].service().secure_mode == mode


def test_addresses_and_headers_come_from_files_and_variables(tmp_path):
    (tmp_path / "address").write_text("json://example.com/file\r\n")
    (tmp_path / "key").write_text("Bearer file\n")
    settings = load(
        tmp_path,
        "notify.mail.url_file = 'address'\nnotify.My-Phone.all_clear = true\n[webhooks.a]\nurl = 'http://h/'\n"
        "secret = 's'\nheaders = {Authorization_file = 'key', X-Api-Key = 'old', source = 'box'}",
        ACTION_SENSOR_NOTIFY__MY_PHONE__URL="json://example.com/variable",
        ACTION_SENSOR_WEBHOOKS__A__HEADERS__X_API_KEY="T0KEN",
    )
    urls = {name: each.url.get_secret_value() for name, each in settings.notify.items()}
    assert urls == {"mail": "json://example.com/file", "My-Phone": "json://example.com/variable"}
    headers = {name: value.get_secret_value() for name, value in settings.webhooks["a"].headers.items()}
    assert headers == {"authorization": "Bearer file", "x-api-key": "T0KEN", "source": "box"}
    assert "T0KEN" not in repr(settings)


def test_apprise_is_not_loaded_until_an_address_is():
    script = "import sys, sensor.outputs.registry, sensor.outputs.trial_message; print(*sys.modules)"
    assert "apprise" not in subprocess.check_output([sys.executable, "-c", script], text=True).split()
