"""What the console's short forms make of their fields. Nothing is contacted."""

import socket

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sensor.config.destination_form import DestinationForm
from sensor.config.reach import checked_phone_url, phone_url
from sensor.config.settings import Settings
from sensor.core.errors import InputError

NTFY = {"service": "ntfy", "server": "ntfy.example.com", "topic": "T0KEN"}
MAIL = {"service": "mail", "server": "smtp.example.com:465", "to": "a@example.com, b+c@example.com"}
BOT = {"service": "telegram", "token": "123456789:T0KEN", "chat": "-42"}
PRINTABLE = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=12)


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("a name was looked up"))


def service(**fields):
    return DestinationForm(**fields).filled(None).settings().service()


def apprise(url):
    return {"service": "apprise", "url": url}


def test_each_short_form_reaches_whom_it_names():
    ntfy = service(**NTFY, token="tk_a&b")
    assert (ntfy.secure, ntfy.host, ntfy.topics, ntfy.token) == (True, "ntfy.example.com", ["T0KEN"], "tk_a&b")
    ntfy = service(**NTFY | {"server": " http://box:81/ "})
    assert (ntfy.secure, ntfy.mode, ntfy.host, ntfy.port) == (False, "private", "box", 81)
    assert service(**NTFY | {"server": "https://ntfy.sh"}, public=True).host == "ntfy.sh"
    assert (service(**BOT).bot_token, service(**BOT).targets) == ("123456789:T0KEN", [(-42, None)])
    pushover = service(service="pushover", user_key="uKey", token="aT0KEN")
    assert (pushover.user_key, pushover.token) == ("uKey", "aT0KEN")
    mail = service(**MAIL, username="me@example.org", password="T0KEN")
    assert (mail.smtp_host, mail.port, mail.secure_mode) == ("smtp.example.com", 465, "ssl")
    assert [to for _, to in mail.targets] == ["a@example.com", "b+c@example.com"]
    assert mail.from_addr[1] == "me@example.org" and service(**MAIL).from_addr[1] == "a@example.com"
    assert service(**MAIL | {"server": "smtp.example.com"}).secure_mode == "starttls"


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.sampled_from([NTFY, MAIL]),
    st.one_of(PRINTABLE, st.just("me@example.com")),
    st.one_of(PRINTABLE, st.sampled_from([" p@ss:w/o#r%41d é+ ", "a?to=x@example.com&", "x,json://y"])),
)
def test_a_login_arrives_as_it_was_typed(fields, username, password):
    opened = service(**fields, username=username, password=password)
    assert (opened.user, opened.password) == (username, password)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        (NTFY | {"server": "https://ntfy.sh"}, "public = true"),
        (NTFY | {"server": "NTFY.sh.:443"}, "public = true"),
        (BOT | {"chat": "@channel"}, "public = true"),
        (apprise("ntfy://T0KEN"), "public = true"),
        (NTFY | {"topic": "T0KEN?mode=cloud"}, "the topic must be"),
        (NTFY | {"topic": ""}, "fill in the topic"),
        (NTFY | {"server": "example.com/T0KEN"}, "the server must be"),
        (NTFY | {"server": "example.com:99999"}, "port"),
        (NTFY | {"password": "T0KEN"}, "both the user name and the password"),
        (NTFY | {"username": "me", "password": "T0KEN", "token": "T0KEN"}, "either"),
        (NTFY | {"chat": "1"}, "ntfy takes no 'chat'"),
        (NTFY | {"daily_summary": "noon"}, "24-hour clock"),
        (BOT | {"token": "T0KEN"}, "BotFather"),
        (MAIL | {"to": "a@example.com\r\nBcc: T0KEN"}, "the recipient must be"),
        ({"service": "webhook", "url": "ftp://example.com/T0KEN"}, "https://HOST/PATH"),
        ({"service": "webhook", "url": "https://example.com/", "secret": "whsec_T0KEN!"}, "base64"),
        (apprise("nfty://example.com/T0KEN"), "did you mean"),
        (apprise("json://example.com/T0KEN syslog://"), "one address"),
        *((apprise(f"{name}://"), "own machine") for name in ("syslog", " SysLog", "dbus", "kde", "gnome", "glib")),
        *((apprise(f"{name}://T0KEN"), "own machine") for name in ("macosx", "windows", "blink1", "cups")),
        (apprise("slack://A/B/T0KEN?template=notes.json"), "template or a key file"),
        (apprise("https://discord.com/api/webhooks/1/T0KEN?%54emplate=notes.json"), "template or a key file"),
        (apprise("fcm://project/T0KEN?keyfile=key.json"), "template or a key file"),
        (apprise("mailtos://me:T0KEN@example.com?pgpprv=key.asc"), "template or a key file"),
    ],
)
def test_a_mistake_is_refused_with_its_cause_and_no_secret(fields, cause):
    with pytest.raises(InputError, match=cause) as error:
        DestinationForm(**fields).filled(None)
    assert "t0ken" not in str(error.value).lower()


@pytest.mark.parametrize("change", [{"server": "smtp.example.org:465"}, {"unencrypted": True}])
def test_a_stored_password_goes_only_where_it_was_given_for(change):
    stored = DestinationForm(**MAIL, username="me", password="T0KEN").filled(None)
    assert DestinationForm(service="mail", to="c@example.com").filled(stored).password == stored.password
    with pytest.raises(InputError, match="type the password again"):
        DestinationForm(service="mail", **change).filled(stored)
    assert not DestinationForm(service="mail", username="", password="", **change).filled(stored).secrets()


@pytest.mark.parametrize("http", ["127.0.0.2:1", "localhost:1", "[::1]:1", "0.0.0.0:1", "[::]:1", "*:1", "off"])
def test_no_link_is_guessed(http):
    assert phone_url(Settings(http=http)) is None


@pytest.mark.parametrize(
    "url", ["http://localhost:1/", "http://[::1]/", "http://0.0.0.0/", "box:1", "http://box:99999", "http://box/?t=1"]
)
def test_an_address_that_no_phone_could_open_is_refused(url):
    with pytest.raises(InputError):
        checked_phone_url(url, Settings(http="0.0.0.0:1"))
