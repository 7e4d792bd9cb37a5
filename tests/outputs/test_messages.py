"""Messages to people, from the journal to a mail server and to a stand-in for ntfy."""

import logging
import threading
import time
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from sensor.config import services
from sensor.outputs import apprise_probe, follower, lateness, retry_queue, storms, trial_message
from tests.outputs.alerts import JPEG, clear, raise_alert
from tests.outputs.host import Host
from tests.support.mail import Mailpit, pictures_in, text_of
from tests.support.ntfy import Ntfy
from tests.support.programs import wait_for
from tests.support.webhooks import self_signed

NAME = "notify phone"


@pytest.fixture(autouse=True)
def quick_and_discreet(monkeypatch, caplog):
    monkeypatch.setattr(follower, "FIRST_RETRY_SECONDS", 0.02)
    monkeypatch.setattr(follower, "LAST_RETRY_SECONDS", 0.1)
    monkeypatch.setattr(lateness, "LATE_SECONDS", 60.0)
    caplog.set_level(logging.DEBUG)
    yield
    assert "T0KEN" not in "".join(record.getMessage() for record in caplog.get_records("call"))


@pytest.fixture
def ntfy():
    with Ntfy() as ntfy:
        yield ntfy


def phone(server, more="", above=""):
    return f"{above}\nrules.dark.offline = true\n[notify.phone]\nurl = '{server.url}'\n{more}\n"


def test_a_mail_has_the_sentence_the_local_time_the_link_and_the_whole_picture(tmp_path):
    above = "timezone = 'Asia/Tokyo'\nconsole = {url = 'https://box.example/cams', token = 'T0KEN-T0KEN-T0KEN'}"
    with Mailpit(tmp_path) as server, Host(tmp_path, phone(server, above=above)) as host:
        raise_alert(host, notify=["someone-else"])
        alert = raise_alert(host, "Zoë is <b>here</b>\r\nBcc: x@example.com", notify=["Phone"])
        host.settle(NAME)
        (mail,) = server.expect()
    local = datetime.fromtimestamp(alert["at_utc"], ZoneInfo("Asia/Tokyo"))
    assert mail["subject"] == "Zoë is <b>here</b> Bcc: x@example.com (door)" and not mail["bcc"]
    assert not mail.get_body(("html",)) and pictures_in(mail) == [JPEG]
    assert text_of(mail).splitlines()[1:] == [
        "Camera door, rule porch",
        f"{local:%a} {local.day} {local:%b %H:%M:%S} JST",
        f"https://box.example/cams/#alert={alert['alert']}",
    ]


def test_a_message_says_when_it_began_if_that_was_earlier(tmp_path, ntfy):
    with Host(tmp_path, phone(ntfy, above="timezone = 'UTC'")) as host:
        for start_utc in (3600.0, time.time() + 60):
            raise_alert(host, start_utc=start_utc)
        ntfy.expect(2)
    assert ["It began at Thu 1 Jan 01:00:00 UTC." in each["message"] for each in ntfy.messages] == [True, False]
    assert "began" not in ntfy.messages[1]["message"]


def test_html_mail_shows_markup_as_text(tmp_path):
    with Mailpit(tmp_path) as server:
        server.url += "&format=html"
        with Host(tmp_path, phone(server)) as host:
            raise_alert(host, "<img src=x>")
            (mail,) = server.expect()
    html = mail.get_body(("html",)).get_content()
    assert "&lt;img" in html and "<img src=x" not in html


def test_an_outage_across_a_restart_loses_nothing_and_says_what_is_late(tmp_path):
    server = Mailpit(tmp_path)
    with Host(tmp_path, phone(server)) as host:
        raise_alert(host, "First")
        assert "refused" in host.problem(NAME)
        raise_alert(host, "Second", "fall")
    with server, Host(tmp_path, phone(server)) as host:
        raise_alert(host, "Third")
        mails = server.expect(3)
        wait_for(lambda: not host.outputs[NAME].problem)
    assert [mail["subject"] for mail in mails] == ["Late: First (door)", "Late: Second (door)", "Third (door)"]
    assert ["is late" in text_of(mail) for mail in mails] == [True, True, False]
    assert all(pictures_in(mail) == [JPEG] for mail in mails)


def test_a_wrong_password_is_named_and_the_mail_waits_for_the_right_one(tmp_path):
    (tmp_path / "logins").write_text("me:right\n")
    with Mailpit(tmp_path, "--smtp-auth-file", tmp_path / "logins", "--smtp-auth-allow-insecure") as server:
        server.url = server.url.replace("://", "://me:T0KEN@")
        with Host(tmp_path, phone(server)) as host:
            raise_alert(host)
            host.problem(NAME, "refused the login")
            with pytest.raises(follower.Unreachable, match="refused the login"):
                apprise_probe.probe(host.settings.notify["phone"])
            server.url = server.url.replace("me:T0KEN", "me:right")
            host.configure(phone(server))
            assert pictures_in(server.expect()[0]) == [JPEG]


@pytest.mark.parametrize("from_the_start", [True, False])
def test_mail_arrives_over_the_kind_of_tls_that_goes_with_the_port(tmp_path, monkeypatch, from_the_start):
    certificate, key = self_signed(tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    required = "--smtp-require-tls" if from_the_start else "--smtp-require-starttls"
    with Mailpit(tmp_path, "--smtp-tls-cert", certificate, "--smtp-tls-key", key, required) as server:
        if from_the_start:  # only root may listen on the real one
            monkeypatch.setattr(services, "TLS_FROM_THE_START_PORT", server.port)
        server.url = server.url.replace("mailto:", "mailtos:")
        with Host(tmp_path, phone(server)) as host:
            assert "accepts connections" in apprise_probe.probe(host.settings.notify["phone"])
            raise_alert(host)
            assert pictures_in(server.expect()[0]) == [JPEG]
            if from_the_start:
                monkeypatch.setattr(services, "TLS_FROM_THE_START_PORT", 465)
                host.configure(phone(server).replace("?from", "?cto=0.2&from"))
                assert "TLS from the start" in trial_message.send_test(host.settings, "phone", None, None, None)


def test_a_recipient_who_is_refused_neither_silences_nor_floods_the_other(tmp_path):
    with Mailpit(tmp_path, "--smtp-allowed-recipients", "^T0KEN@") as server:
        server.url += ",gone@example.com"
        with Host(tmp_path, phone(server)) as host:
            raise_alert(host, "First", jpeg=None)
            assert "T0KEN" not in host.problem(NAME, "did not reach everyone")
            assert len(server.mails()) == 1


@pytest.mark.parametrize(
    ("http", "link"),
    [("off", None), ("192.0.2.7:80", "http://192.0.2.7:80/"), ("0.0.0.0:9", None), ("127.0.0.1:9", None)],
)
def test_a_tap_opens_the_alert_where_the_console_is(tmp_path, ntfy, http, link):
    with Host(tmp_path, phone(ntfy, above=f"http = '{http}'")) as host:
        alert = raise_alert(host)
    (message,) = ntfy.messages  # the stop waited for it
    assert message["picture"] == JPEG and message["headers"]["authorization"] == "Bearer tk_T0KEN"
    assert message["headers"]["x-click"] == (link and f"{link}#alert={alert['alert']}")
    assert ("http" in message["message"]) == bool(link) and "x-icon" not in message["headers"]


def test_a_storm_is_folded_and_buries_no_other_rule(tmp_path, ntfy):
    with Host(tmp_path, phone(ntfy)) as host:
        for number in range(40):
            last = raise_alert(host, f"Car {number}", "cars", jpeg=b"%d" % number)
        raise_alert(host, "A person is falling", "fall")
        assert ntfy.expect(4) == ["Car 0 (door)", "Car 1 (door)", "Car 2 (door)", "A person is falling (door)"]
    with Host(tmp_path, phone(ntfy, above="console.url = 'https://box.example'")):
        assert ntfy.expect(5)[4:] == ["Late: 37 more alerts for the rule cars"]
    summary = ntfy.messages[4]
    assert summary["picture"] == b"39" and "door (37)" in summary["message"] and last["alert"] in summary["message"]
    with Host(tmp_path, phone(ntfy)):
        pass
    assert len(ntfy.tries) == 5


def test_a_summary_comes_by_itself_and_is_not_late_for_having_waited(tmp_path, ntfy, monkeypatch):
    monkeypatch.setattr(storms, "FIRST_SUMMARY_SECONDS", 2.0)
    monkeypatch.setattr(lateness, "LATE_SECONDS", 1.5)
    with Host(tmp_path, phone(ntfy)) as host:
        for _ in range(5):
            raise_alert(host, jpeg=None)
        assert ntfy.expect(4)[3] == "2 more alerts for the rule porch"


def test_a_backlog_is_folded_however_slowly_it_grew(tmp_path, ntfy, monkeypatch):
    monkeypatch.setattr(storms, "STORM_SECONDS", 0.0)
    ntfy.answer = lambda _: 503
    with Host(tmp_path, phone(ntfy)) as host:
        raise_alert(host, jpeg=None)
        assert host.problem(NAME) == "the service answered 503; check it, and the url"
        for _ in range(20):
            raise_alert(host, jpeg=None)
        ntfy.answer = lambda _: 200
        assert ntfy.expect(5)[4] == "17 more alerts for the rule porch"


@pytest.mark.parametrize("status", [400, 500])
def test_a_message_that_is_never_taken_keeps_back_no_other_and_is_given_up_aloud(
    tmp_path, ntfy, monkeypatch, caplog, status
):
    monkeypatch.setattr(retry_queue, "FIRST_PAUSE_SECONDS", 0.05)
    monkeypatch.setattr(retry_queue, "MAX_RETRIES", 2)
    ntfy.answer = lambda message: status if "Poison" in message["title"] else 200
    with Host(tmp_path, phone(ntfy)) as host:
        raise_alert(host, "Poison")
        raise_alert(host, "Next")
        host.problem(NAME, "gave up on 1 message")
    assert ntfy.expect() == ["Next (door)"] and "gave up on event 1" in caplog.text


def test_a_spell_of_500_loses_nothing(tmp_path, ntfy, monkeypatch):
    monkeypatch.setattr(retry_queue, "MAX_RETRIES", 1)
    ntfy.answer = lambda _: 500
    with Host(tmp_path, phone(ntfy)) as host:
        raise_alert(host, "First")
        host.problem(NAME, "1 message(s) wait for another try")
        ntfy.answer = lambda _: 200
        raise_alert(host, "Second")
        assert ntfy.expect(2) == ["Second (door)", "First (door)"]
    assert ntfy.messages[1]["picture"] == JPEG


def test_an_all_clear_never_overtakes_an_alert_that_was_set_aside(tmp_path, ntfy):
    ntfy.answer = lambda message: 500 if message["title"] == "First (door)" else 200
    with Host(tmp_path, phone(ntfy, "all_clear = true")) as host:
        clear(host, raise_alert(host, "First", jpeg=None))
        host.problem(NAME, "1 message(s) wait for another try")
        ntfy.answer = lambda _: 200
        raise_alert(host, "Second", "fall", jpeg=None)
        assert ntfy.expect(3) == ["Second (door)", "First (door)", "All clear. It was: First (door)"]


def test_a_server_that_takes_no_pictures_gets_the_text(tmp_path, ntfy):
    ntfy.answer = lambda message: 400 if message["picture"] else 200
    with Host(tmp_path, phone(ntfy)) as host:
        raise_alert(host)
        host.problem(NAME, "without its picture")
    assert len(ntfy.tries) == 2 and "A person is on the porch." in ntfy.messages[0]["message"]


@pytest.mark.parametrize("all_clear", [False, True])
def test_only_an_end_that_was_seen_is_an_all_clear_and_only_for_those_who_ask(tmp_path, ntfy, all_clear):
    with Host(tmp_path, phone(ntfy, f"all_clear = {str(all_clear).lower()}")) as host:
        for reason in ("ended", "camera_lost", "disarmed"):
            clear(host, raise_alert(host, "Down", reason, jpeg=None), reason)
        clear(host, raise_alert(host, "Offline", "dark", jpeg=None))
        titles = ntfy.expect(7 if all_clear else 5)
    ends = ["All clear. It was: Down (door)", "No all-clear, since the camera was lost. It was: Down (door)"]
    assert [title for title in titles if title != "Down (door)"] == [
        *ends * all_clear,
        "Offline",
        "The camera door is back",
    ]


def test_a_camera_that_comes_back_during_a_restart_is_reported_once(tmp_path, ntfy):
    with Host(tmp_path, phone(ntfy)) as host:
        clear(host, raise_alert(host, "Offline", "dark", jpeg=None), "stopped")
    with Host(tmp_path, phone(ntfy)) as host:
        host.publish("status", state="online")
        host.publish("status", state="online")
    assert ntfy.expect(2) == ["Offline", "The camera door is back"]


def test_a_test_says_that_it_is_one_and_its_failure_holds_no_secret(tmp_path, ntfy, monkeypatch):
    host, release = Host(tmp_path, phone(ntfy)), threading.Event()
    host.journal.close()
    assert trial_message.send_test(host.settings, "Phone", "porch", "door", JPEG) is None
    assert ntfy.expect() == ["Test from box"] and ntfy.messages[0]["picture"] == JPEG
    ntfy.answer = lambda message: 413 if message["picture"] else 200
    assert "went without its picture" in trial_message.send_test(host.settings, "phone", None, "door", JPEG)
    assert ntfy.messages[1]["message"].splitlines()[1] == "Camera door"
    ntfy.answer = lambda _: 401
    assert trial_message.send_test(host.settings, "phone", "porch", None, None).startswith("the service answered 401")
    assert "no destination" in trial_message.send_test(host.settings, "fax", "porch", None, None)
    monkeypatch.setattr(trial_message, "TIMEOUT_SECONDS", 0.1)
    ntfy.answer = lambda _: release.wait(20) and 503
    assert "no answer" in trial_message.send_test(host.settings, "phone", "porch", None, None)
    release.set()
