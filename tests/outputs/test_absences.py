"""A destination gets the alerts of the times when it was in the settings, and no others. What it may miss is told."""

import time
from contextlib import ExitStack

import pytest

from sensor.config.rules import RuleSettings
from sensor.outputs import destinations, follower
from sensor.storage import elapsed
from sensor.storage.elapsed import DAY
from sensor.storage.run_clock import WEEK
from tests.outputs.alerts import raise_alert
from tests.outputs.host import Host
from tests.outputs.test_webhooks import hook
from tests.support.mqtt import Mosquitto
from tests.support.ntfy import Ntfy
from tests.support.programs import wait_for
from tests.support.webhooks import Receiver

RULE = "rules.porch.notify = ['alarm']\n"


def alert(host, text):
    raise_alert(host, text, notify=["alarm"])


def texts(receiver):
    return [event.get("text", event["type"]) for event in receiver.events]


def leave_one_waiting(folder, receiver):
    receiver.answer = lambda _: 503
    with Host(folder, RULE + hook(receiver)) as host:
        alert(host, "Waiting")
        host.problem("webhook alarm")
    receiver.answer = lambda _: 200


@pytest.mark.parametrize("kind", ["webhook alarm", "notify alarm", "mqtt broker"])
def test_a_run_with_another_address_neither_gets_nor_adds_to_what_waits(tmp_path, receiver, kind):
    def destination(folder):
        """Its settings, and the texts that it has got."""
        folder.mkdir()
        if kind == "webhook alarm":
            server = stack.enter_context(Receiver())
            return hook(server), lambda: texts(server)
        if kind == "notify alarm":
            server = stack.enter_context(Ntfy())
            return f"notify.alarm.url = '{server.url}'", lambda: [m["title"].split()[-2] for m in server.messages]
        heard = stack.enter_context((server := stack.enter_context(Mosquitto(folder))).subscriber())
        return f"mqtt.url = '{server.url}'", lambda: texts(heard)

    with ExitStack() as stack:
        (own, own_got), (copy, copy_got) = (destination(tmp_path / name) for name in ("own", "copy"))
        with Host(tmp_path, RULE + own) as host:
            host.stop()  # as in a crash
            alert(host, "Waiting")
        for settings, text in ((copy, "Copy"), ("", "Nobody"), (own, "Back"), (copy, "Again")):
            with Host(tmp_path, RULE + settings) as host:
                alert(host, text)
                wait_for(lambda text=text: text in (*own_got(), *copy_got(), "Nobody"), 10)
                assert not host.problems()
        assert (own_got(), copy_got()) == (["Waiting", "Back"], ["Copy", "Again"])


def test_alerts_outlast_a_reload_without_their_webhook_and_their_age(tmp_path, receiver, monkeypatch):
    receiver.answer = lambda _: 503
    with Host(tmp_path, RULE + hook(receiver)) as host:
        for text in ("First", "Second"):
            alert(host, text)
            wait_for(lambda: "answered 503" in host.problems())
            host.configure("")
            wait_for(lambda: "webhook alarm: events wait" in host.problems() and not host.outputs)
            alert(host, "Meanwhile")
            monkeypatch.setattr(elapsed, "uptime", lambda before=elapsed.uptime: before() + 91 * DAY)
            host.journal.maintain()
            time.sleep(2.5 * follower.POLL_SECONDS)
            host.configure(RULE + hook(receiver))
        receiver.answer = lambda _: 200
        wait_for(lambda: "webhook alarm" in host.outputs and not host.problems() and len(receiver.events) > 1)
        host.settle("webhook alarm")
    assert texts(receiver) == ["First", "Second"]


def test_a_message_outlasts_a_reload_without_its_destination(tmp_path, receiver):
    with Ntfy() as ntfy, Host(tmp_path, settings := f"{RULE}notify.alarm.url = '{ntfy.url}'") as host:
        ntfy.answer = lambda _: 503
        alert(host, "Waiting")
        host.problem("notify alarm")
        host.configure("")
        wait_for(lambda: "notify alarm: events wait" in host.problems())
        ntfy.answer = lambda _: 200
        host.configure(settings)
        assert ntfy.expect() == ["Waiting (door)"]


@pytest.mark.parametrize("login", ["tk_{}", "sensor:{}"])
def test_a_message_that_waits_for_a_new_secret_goes_out_after_a_restart(tmp_path, receiver, login):
    def settings(secret):
        return f"{RULE}notify.alarm.url = '{ntfy.url.replace('tk_T0KEN', login.format(secret))}'"

    with Ntfy() as ntfy:
        ntfy.answer = lambda _: 401
        with Host(tmp_path, settings("revoked")) as host:
            alert(host, "Waiting")
            host.problem("notify alarm")
        ntfy.answer = lambda _: 200
        with Host(tmp_path, settings("fresh")) as host:
            assert "events wait" not in host.problems()
            assert "Waiting" in ntfy.expect()[0]


@pytest.mark.parametrize(
    "form",
    [
        "ntfys://tk_{secret}@ntfy.example.com/{who}",
        "ntfys://ntfy.example.com/{who}?token=tk_{secret}",
        "tgram://123456789:{secret}/{who}",
        "pover://{who}@{secret}",
        "discord://{who}/{secret}",
        "mailtos://sensor:{secret}@example.com?to={who}@example.com",
        "mailtos://example.com?user=sensor&pass={secret}&to={who}@example.com",
        "https://{who}:{secret}@example.com/hook",
        "https://example.com:{who}/hook?to=a@example.com",
        "https://example.com/hook?token={who}",  # nothing else says who is meant
        "slack://xoxb-{who}/#alerts",
    ],
)
def test_a_destination_is_known_by_whom_it_reaches(form):
    old, rotated, other = (
        destinations.without_secret(form.format(secret=secret, who=who))
        for secret, who in (("old", 1234), ("new", 1234), ("old", 5678))
    )
    assert old == rotated != other


def test_after_a_week_of_running_without_it_they_are_given_up_aloud(tmp_path, receiver, caplog):
    leave_one_waiting(tmp_path, receiver)
    with Host(tmp_path, "") as host:
        assert "within 7 day(s)" in host.problems() and "T0KEN" not in host.problems()
        host.clock.now += WEEK - 1
    with Host(tmp_path, "") as host:
        assert "within 1 day(s)" in host.problems()
        host.clock.now += 1
        wait_for(lambda: not host.problems())
    with Host(tmp_path, RULE + hook(receiver)) as host:
        alert(host, "New")
    assert texts(receiver) == ["New"] and "is given up" in caplog.text


def test_a_renamed_file_hands_the_waiting_alerts_to_a_new_address(tmp_path, receiver):
    leave_one_waiting(tmp_path, receiver)
    (old,) = (tmp_path / "data" / "outputs" / "webhook").iterdir()
    with Receiver() as successor:
        with Host(tmp_path, RULE + hook(successor)) as host:
            assert old.name in host.problems()
            alert(host, "Meanwhile")
        old.rename(old.with_name("alarm.json"))
        with Host(tmp_path, RULE + hook(successor)) as host:
            host.settle("webhook alarm")
    assert texts(successor) == ["Meanwhile", "Waiting"]


@pytest.mark.parametrize("how", ["removed by a reload", "removed before a start", "set aside from the first start"])
def test_a_webhook_that_has_lost_its_only_rule_gets_nothing_and_says_so(tmp_path, receiver, how):
    host = Host(tmp_path, RULE * how.startswith("removed") + hook(receiver))
    host.set_aside = [RuleSettings(notify=("Alarm",))] * how.startswith("set aside")
    with host:
        time.sleep(follower.POLL_SECONDS)
        if how == "removed before a start":
            host.stop()
        host.configure(hook(receiver))
        if how == "removed before a start":
            host.start()
        host.publish("updated", action="walking")
        host.problem("webhook alarm", "gets nothing")
        host.settle("webhook alarm")
        host.configure(hook(receiver, "cameras = 'door'"))
        host.publish(action="walking")
        wait_for(lambda: not host.problems())
    assert texts(receiver) == ["labeled"]


@pytest.mark.parametrize("fault", ["an empty file", "a full disk"])
def test_an_alert_that_may_be_lost_shows_for_a_day_of_running(tmp_path, receiver, fault):
    receiver.answer = lambda _: 503
    with Host(tmp_path, RULE + hook(receiver)) as host:
        host.journal._database.execute(f"PRAGMA query_only = {fault == 'a full disk'}")
        alert(host, "Lost")
    if fault == "an empty file":
        next(tmp_path.glob("data/outputs/webhook/*")).write_text("")
        with Host(tmp_path, ""):
            pass
    receiver.answer = lambda _: 200
    for seconds in (DAY - 1, 1):
        with Host(tmp_path, RULE + hook(receiver)) as host:
            host.problem("webhook alarm", "may have missed alerts")
            alert(host, "New")
            host.clock.now += seconds
            wait_for(lambda seconds=seconds: seconds > 1 or not host.problems())
    assert texts(receiver) == ["New", "New"]
