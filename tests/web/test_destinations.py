"""Adding, testing, changing and removing destinations, over the API and in a browser, with messages that arrive."""

import json
import logging
import stat
from contextlib import contextmanager
from functools import partial

import pytest

from sensor.daemon.reloading import reloaded
from sensor.outputs import follower
from sensor.outputs.destinations import delivering
from sensor.outputs.registry import OUTPUTS
from sensor.storage.run_clock import RunClock
from tests.outputs.alerts import JPEG, raise_alert
from tests.support.mail import Mailpit, pictures_in
from tests.support.ntfy import Ntfy
from tests.support.programs import wait_for
from tests.support.webhooks import Receiver
from tests.web.stage import SETTINGS, Stage
from tests.web.test_cameras import restart

TOKEN = "console.token = 'a-token-for-the-tests'\n"


@pytest.fixture(autouse=True)
def discreet(monkeypatch, caplog):
    monkeypatch.setattr(follower, "LAST_RETRY_SECONDS", 0.1)
    caplog.set_level(logging.DEBUG, "sensor")
    yield
    assert "T0KEN" not in "".join(each.getMessage() for each in caplog.get_records("call") if "sensor" in each.name)


@pytest.fixture
def ntfy():
    with Ntfy() as ntfy:
        yield ntfy


@contextmanager
def sending(stage):
    """Runs the real outputs behind the stage."""
    stage.clock, stage.watchdogs, stage.unused_rules = RunClock(stage.data_dir), [], list
    with delivering(stage, OUTPUTS):
        yield


def send(stage, method, path, body=None, status=200):
    response = stage.web.request(method, f"/api/{path}", json=body)
    assert response.status_code == status and "T0KEN" not in response.text, response.text
    return response.json()


def refusal(stage, method, path, body=None):
    return send(stage, method, path, body, 400)["error"]


def form(ntfy, **more):
    return {"service": "ntfy", "server": f"http://127.0.0.1:{ntfy.port}", "topic": "T0KEN", "token": "tk_T0KEN", **more}


def add(stage, fields, name="phone"):
    send(stage, "POST", "destinations", fields | {"name": name})
    wait_for(lambda: any(title.endswith(f" {name}") for title in stage.outputs.copy()), 10, "its follower")


def test_a_destination_is_in_use_at_once_and_after_a_restart_and_only_its_file_has_the_secrets(stage, ntfy):
    assert send(stage, "POST", "destinations/try", form(ntfy)) == {"problem": None}
    assert not stage.settings.notify and ntfy.messages[0]["picture"].startswith(b"\xff\xd8")
    with sending(stage):
        add(stage, form(ntfy))
        send(stage, "PUT", "rules/porch", {"rule": {"notify": ["Phone"]}})
        raise_alert(stage)
        assert ntfy.expect(2)[1] == "A person is on the porch (door)" and ntfy.messages[1]["picture"] == JPEG
    restart(stage)
    (entry,) = send(stage, "GET", "destinations")["destinations"]
    assert (entry["origin"], entry["rules"], entry["secrets"]) == ("console", ["porch"], ["topic", "token"])
    assert send(stage, "POST", "destinations/phone/test") == {"problem": None}
    assert ntfy.messages[2]["headers"]["authorization"] == "Bearer tk_T0KEN"
    (holder,) = (path for path in stage.data_dir.rglob("*") if path.is_file() and b"T0KEN" in path.read_bytes())
    assert (holder.name, stat.S_IMODE(holder.stat().st_mode)) == ("destinations.json", 0o600)
    assert "T0KEN" not in repr(stage.settings) + stage.settings.model_dump_json() + json.dumps(stage.get("rules"))


def test_what_waits_goes_out_after_a_correction_and_is_discarded_with_its_destination(stage, ntfy):
    ntfy.answer = lambda message: 200 if message["topic"] == "right" else 403

    def leave_one_waiting(text):
        raise_alert(stage, text)
        wait_for(lambda: "403" in (send(stage, "GET", "destinations")["destinations"][0]["problem"] or ""), 10)

    with sending(stage):
        add(stage, form(ntfy))
        leave_one_waiting("First")
        send(stage, "PUT", "destinations/phone", {"service": "ntfy", "topic": "right"})
        assert ntfy.expect() == ["First (door)"]
        wait_for(lambda: not stage.outputs["notify phone"].problem)

        send(stage, "PUT", "destinations/phone", {"service": "ntfy", "topic": "T0KEN"})
        leave_one_waiting("Second")
        assert send(stage, "DELETE", "destinations/phone")["destinations"] == []
        wait_for(lambda: not stage.outputs)
        assert not list(stage.data_dir.glob("outputs/notify/*.json")) and not stage.watchdogs[0]()
        assert "T0KEN" not in (stage.data_dir / "destinations.json").read_text()
        ntfy.answer = lambda _: 200
        add(stage, form(ntfy))
        raise_alert(stage, "Third")
        assert ntfy.expect(2) == ["First (door)", "Third (door)"]


def test_a_destination_stays_while_a_rule_tells_it_or_the_daemon_refuses(stage, ntfy):
    with sending(stage):
        add(stage, form(ntfy))
        stage.config.write_text(f"{SETTINGS}[rules.filed]\nnotify = ['PHONE']")
        assert "the rule 'filed' tells it" in refusal(stage, "DELETE", "destinations/phone")
        assert list(stage.settings.notify) == ["phone"] and not stage.outputs["notify phone"].is_unwanted
        assert "already" in refusal(stage, "POST", "destinations", form(ntfy, name="Phone"))
        moved = {"service": "ntfy", "server": "127.0.0.1:9", "destination": "phone"}
        assert "type the topic again" in refusal(stage, "POST", "destinations/try", moved)
        assert "keeps its service" in refusal(stage, "PUT", "destinations/phone", {"service": "mail"})
        send(stage, "DELETE", "destinations/fax", status=404)


def test_the_settings_go_before_the_console_and_show_no_address(stage, ntfy):
    send(stage, "POST", "destinations", form(ntfy, name="phone"))
    stage.config.write_text(f"{SETTINGS}[webhooks.Phone]\nurl = 'http://127.0.0.1:9/T0KEN'\nsecret = 'T0KEN'")
    restart(stage)
    (entry,) = send(stage, "GET", "destinations")["destinations"]
    assert (entry["name"], entry["origin"], entry["fields"]) == ("Phone", "settings", None)
    assert "comes from the settings" in refusal(stage, "DELETE", "destinations/Phone")
    stage.config.write_text(SETTINGS)
    restart(stage)
    assert list(stage.settings.notify) == ["phone"]


def test_a_webhook_gets_only_the_alerts_of_its_rules(stage):
    with Receiver() as receiver, sending(stage):
        add(stage, {"service": "webhook", "url": receiver.url, "secret": receiver.secret}, "siren")
        stage.proposal("walking")
        raise_alert(stage, notify=["siren"])
        assert stage.web.get(receiver.expect(10, type="alert")["picture"]).content == JPEG
        assert len(receiver.events) == 1 and stage.outputs["webhook siren"].problem is None


def test_a_message_has_a_link_only_while_a_phone_is_let_in_and_its_address_is_known(stage, ntfy):
    def link():
        send(stage, "POST", "destinations/try", form(ntfy))
        return ntfy.messages[-1]["headers"]["x-click"]

    def start_with(more):
        stage.config.write_text(more + SETTINGS)
        restart(stage)
        stage.web.headers["Authorization"] = f"Bearer {stage.token}"

    assert link() is None and "--http" in refusal(stage, "PUT", "link", {"url": "https://box.example"})
    start_with(TOKEN)
    before = stage.settings
    assert link() is None and send(stage, "PUT", "link", {"url": "https://box.example"})["origin"] == "console"
    assert link() == "https://box.example/" == reloaded(before, stage.settings).console.url
    start_with("")
    assert link() is None
    start_with(f"{TOKEN}console.url = 'https://filed.example'\n")
    assert link() == "https://filed.example/" and "console.url" in refusal(stage, "PUT", "link", {"url": None})


def test_in_a_browser_a_mailbox_is_tried_added_changed_and_removed(page, tmp_path):
    from playwright.sync_api import expect

    (tmp_path / "sensor.toml").write_text(f"{SETTINGS}[rules.porch]\n[rules.gate]\n")
    (tmp_path / "logins").write_text("me:T0KEN\n")
    button, field = partial(page.get_by_role, "button", exact=True), page.locator("#destination-form").get_by_label
    outcome, listed = page.locator("#destination-outcome"), page.locator("#destination-list")
    options = "--smtp-auth-file", tmp_path / "logins", "--smtp-auth-allow-insecure"
    with Stage(tmp_path) as stage, Mailpit(tmp_path, *options) as server:
        page.goto(f"{stage.url}/#messages")
        field("Topic").fill("door")
        button(name="Add destination").click()
        expect(outcome).to_contain_text("tick “Strangers may read it”")

        field("Service").select_option("Mail")
        for label, text in {
            "To": "a@example.com",
            "Mail server": f"127.0.0.1:{server.port}",
            "User name": "me",
        }.items():
            field(label, exact=True).fill(text)
        field("Password").fill("wrong")
        field("no encryption").check()
        button(name="Try it").click()
        expect(outcome).to_contain_text("The mail server refused the login")
        field("Password").fill("T0KEN")
        field("gate").uncheck()
        button(name="Add destination").click()
        expect(listed).to_contain_text("Gets the alerts of “porch”.")

        button(name="Change").click()
        expect(field("Password")).to_have_attribute("placeholder", "Unchanged")
        field("To", exact=True).fill("b@example.com")
        field("gate").check()
        button(name="Save").click()
        expect(listed).to_contain_text("Gets the alerts of “porch”, “gate”.")
        button(name="Send a test").click()
        expect(listed).to_contain_text("Sent to mail.")
        (mail,) = server.expect()
        assert mail["to"] == "b@example.com" and len(pictures_in(mail)) == 1 and "T0KEN" not in page.content()

        questions = []
        page.on("dialog", lambda dialog: (questions.append(dialog.message), dialog.accept()))
        button(name="Remove").click()
        expect(page.locator("#destinations-outcome")).to_have_text("Removed “mail”.")
        assert "“porch”, “gate” will no longer tell it" in questions[0]
        assert [rule.notify for rule in stage.settings.rules.values()] == [(), ()] and not stage.settings.notify
