"""The assistant in `analyze`, `ask`, `doctor`, `Watcher` and the daemon, on footage and with the real models."""

import csv
import signal

import pytest

from sensor.assistant import questions
from sensor.config.assistant import AssistantSettings
from sensor.embedded import Watcher
from tests.support.command import error_line, json_output, of_type, run_command
from tests.support.daemon import Sensor, broken_promises
from tests.support.programs import wait_for
from tests.support.video import read_pictures
from tests.support.webhooks import Receiver

pytestmark = pytest.mark.usefixtures("store")

RULES = """
actions = []
rules.man = {kinds = ["person"], ask = "Is this a man?"}
rules.dog = {kinds = ["person"], ask = "Is this a dog?"}
"""


def judge(request):
    return "=1+1 \x1b[31ma man" if "yes or no" not in request.text else "Yes." if "man" in request.text else "No."


def test_analyze_asks_and_its_stored_events_can_be_asked_about(server, carphone, tmp_path):
    server.reply, config, table = judge, tmp_path / "sensor.toml", tmp_path / "alerts.csv"
    config.write_text(server.toml(describe=True) + RULES)
    options = "--config", config, "--data-dir", tmp_path / "data"
    events = json_output("analyze", carphone, *options, "--alerts-csv", table)
    assert broken_promises(events) == []
    assert {each["rule"]: each["answer"] for each in of_type(events, "alert")} == {"man": "yes", "dog": "no"}
    assert [len(request.pictures) for request in server.requests] == [3] * 4
    rows = csv.DictReader(table.read_text("utf-8-sig").splitlines())
    assert {(row["answer"], row["description"]) for row in rows} == {(a, "'=1+1 [31ma man") for a in ("yes", "no")}

    alert, actor, proposal = (of_type(events, kind)[0] for kind in ("alert", "gone", "labeled"))
    assert run_command("ask", alert["alert"][:8], "Who?", *options).stdout == "=1+1 [31ma man\n"
    for id, count in ((actor["actor"], 1), (proposal["id"], 2)):
        (answer,) = json_output("ask", id, "Who?", *options)
        assert (answer["id"], answer["pictures"], len(server.requests[-1].pictures)) == (id, count, count)
    assert "there is no assistant to ask" in error_line("ask", actor["actor"], "Who?", *options[2:])


def test_a_watcher_never_waits_in_push_and_lists_no_alert_that_was_denied(server, carphone):
    server.reply = lambda request: server.closing.wait() and judge(request)
    rules = {name: {"kinds": ["person"], "ask": f"Is this a {name}?"} for name in ("man", "dog")}
    with Watcher(actions=[], rules=rules, assistant=server.settings(timeout_seconds=300)) as watcher:
        pictures = enumerate(read_pictures(carphone)[:75])
        events = [event for index, picture in pictures for event in watcher.push(picture, index / 30)]
        assert of_type(events, "appeared") and not of_type(events, "alert")
        server.closing.set()
        wait_for(lambda: events.extend(watcher.poll()) or len(of_type(events, "alert")) == 2)
        assert [alert["rule"] for alert in watcher.alerts] == ["man"]
        events += watcher.close()
    assert broken_promises(events) == []
    assert {each["rule"]: each["answer"] for each in of_type(events, "cleared")} == {"man": "yes", "dog": "no"}


def test_the_probe_of_doctor_sends_only_a_blank_picture(server):
    assert "answered" in questions.probe(AssistantSettings(**server.settings()))
    assert [picture.std() for picture in server.requests[0].pictures] == [0]


@pytest.mark.slow
def test_the_daemon_loses_no_alert_that_waits_at_a_crash_or_a_stop(server, carphone, tmp_path):
    def configure(seconds):
        config.write_text(f"""
            {server.toml(timeout_seconds=seconds)}
            actions = []
            rules.man = {{kinds = ["person"], ask = "Is this a man?", notify = ["siren"]}}
            webhooks.siren = {{url = "{hook.url}", secret = "{hook.secret}"}}
            cameras.car = {{source = "{carphone}", loop = true, record = false}}""")

    server.reply, config = server.hang, tmp_path / "sensor.toml"
    with Receiver() as hook:
        configure(300)
        with Sensor(tmp_path, "--config", config) as sensor:
            for count, number in enumerate((signal.SIGKILL, signal.SIGTERM), 1):
                wait_for(lambda count=count: len(server.requests) == count, 200)
                sensor.stop(number)
                configure(300 if count == 1 else 1)
                sensor.start()
            wait_for(lambda: "unchecked: no answer in 1 s" in str(sensor.health().get("problems")), 200)

            server.reply, seq = lambda _: "No.", sensor.seq
            config.write_text(config.read_text().replace("= 1\n", "= 60\n").replace('["person"]', '["person", "dog"]'))
            sensor.process.send_signal(signal.SIGHUP)
            denied = sensor.expect("alert", seq, answer="no")
            assert sensor.get(f"/api/alerts/{denied['alert']}").json()["answer"] == "no"
            wait_for(lambda: "assistant" not in str(sensor.health()["problems"]))
            assert sensor.stop() == 0
    sent = list({event["seq"]: event for event in hook.events}.values())
    assert broken_promises(sent) == [] and [each["answer"] for each in of_type(sent, "alert")] == ["unchecked"] * 3
    assert "T0KEN" not in sensor.log and not list(sensor.data_dir.rglob("*.jpg"))
