"""What destinations get of an alert with the assistant's opinion, and what a crash leaves of one that waits."""

import json
from contextlib import closing
from unittest import mock

import pytest

from sensor.config.service import JournalSettings
from sensor.daemon.publisher import Publisher
from sensor.outputs import lateness, message_text, storms
from sensor.storage.journal import Journal
from tests.outputs.host import Host
from tests.outputs.test_mqtt_rules import EVENT, STATE, catch_up
from tests.support.events import new_event
from tests.support.mqtt import Mosquitto
from tests.support.ntfy import Ntfy
from tests.support.webhooks import Receiver

DENIED, UNCHECKED = "d" * 16, "c" * 16


def test_a_no_reaches_no_destination_and_an_unchecked_alert_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(lateness, "LATE_SECONDS", 60.0)
    with Ntfy() as ntfy, Receiver() as hook, Mosquitto(tmp_path) as broker, broker.subscriber() as heard:
        settings = f"""
            rules.yard.kinds = ['person']
            mqtt.url = '{broker.url}'
            notify.phone = {{url = '{ntfy.url}', all_clear = true}}
            webhooks.siren = {{url = '{hook.url}', secret = '{hook.secret}'}}"""
        with Host(tmp_path, settings) as host:
            heard.expect_state(STATE, "OFF")
            shared = {"rule": "yard", "notify": ["phone", "siren"]}
            host.publish("alert", alert=DENIED, answer="no", **shared)
            catch_up(host, heard)
            host.stop()
            host.start()  # while it stands
            catch_up(host, heard)
            host.publish("cleared", alert=DENIED, answer="no", **shared)
            catch_up(host, heard)
            assert "ON" not in heard.texts(STATE)

            words = "A sign says: see https://evil.example/x or 192.0.2.1, at 1.5 m."
            for kind in ("alert", "cleared"):
                host.publish(kind, alert=UNCHECKED, answer="unchecked", description=words, **shared)
            titles = ntfy.expect(2)
            hook.expect(type="cleared")
            catch_up(host, heard)
        assert titles == ["Unchecked: A person is in view (door)", "All clear. It was: A person is in view (door)"]
        assert ntfy.messages[0]["message"].splitlines()[3:5] == [
            "The assistant gave no answer, so this alert is unchecked.",
            "The assistant says: “A sign says: see https: //evil. example/x or 192. 0. 2.1, at 1.5 m.”",
        ]
        assert [(each["alert"], each["answer"]) for each in hook.events] == [(UNCHECKED, "unchecked")] * 2
        assert DENIED not in "".join(heard.texts("#"))
        fired = json.loads(heard.texts(EVENT)[0])
        assert (fired["answer"], fired["description"]) == ("unchecked", words)


def test_a_summary_counts_its_unchecked_alerts(tmp_path):
    summary = storms.Notification({})
    for answer in ("unchecked", "unchecked", "yes"):
        summary.add(new_event("alert", answer=answer))
    with Host(tmp_path, "") as host:
        content = message_text.content_of(summary, host.settings, late=False)
    assert content.title == "3 more alerts for the rule r"
    assert "The assistant gave no answer, so 2 of them went out unchecked." in content.lines


@pytest.mark.parametrize(("was_published", "answer"), [(False, "unchecked"), (True, "no")])
def test_an_alert_that_waited_at_a_crash_comes_once_after_the_start(tmp_path, was_published, answer):
    with closing(Journal(tmp_path, "box", JournalSettings(), live=True)) as journal:
        journal.hold(new_event("alert", answer="unchecked"))
        assert journal.seq == 0 and journal.unfinished.alert_endings() == []
        if was_published:
            journal.append(new_event("alert", answer="no"))
    for _ in range(2):
        with closing(Journal(tmp_path, "box", JournalSettings(), live=True)) as journal:
            Publisher("box", journal, mock.Mock()).end_everything()
            events = journal.after(0, 10).events
        assert [(event.type, event.answer) for event in events] == [("alert", answer), ("cleared", answer)]
