import threading
import time

import pytest
import standardwebhooks

from sensor.outputs import follower, lateness, retry_queue
from sensor.outputs.webhook_sender import retry_after
from tests.outputs.host import Host, set_the_clock, unmarked
from tests.support.events import naming
from tests.support.programs import free_port, wait_for
from tests.support.webhooks import Receiver, is_genuine, self_signed


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(follower, "FIRST_RETRY_SECONDS", 0.02)
    monkeypatch.setattr(follower, "LAST_RETRY_SECONDS", 0.2)


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver


def hook(receiver, more="", name="alarm", url=None):
    return f"[webhooks.{name}]\nurl = '{url or receiver.url}'\nsecret = '{receiver.secret}'\n{more}\n"


def test_a_first_start_sends_the_new_events_signed_and_not_the_old(tmp_path, receiver):
    host = Host(tmp_path, hook(receiver))
    host.publish(action="walking", episode="old")
    with host:
        first = host.publish("updated", action="walking")
        host.publish(action="walking")
        last = host.publish(action="climbing a fence")
    assert receiver.events == [first, last]  # the stop waited for them
    assert receiver.tries[0]["webhook-id"] == f"{first['journal']}-{first['seq']}"
    assert not is_genuine(receiver.secret, receiver.tries[0], b"{}")


def test_no_phrase_silences_another_and_each_cools_down_by_itself(tmp_path, receiver):
    with Receiver() as walks, Host(tmp_path, hook(receiver) + hook(walks, "actions = 'walking'", "walks")) as host:
        host.publish("changed", **naming("walking"))
        host.publish("updated", **naming("climbing a fence"))
        event = host.publish("updated", **naming("climbing a fence", *"abcd", "walking"))
        host.publish(**naming("walking", "climbing a fence"))
        host.settle("webhook alarm")
    (alert,), walking = walks.events, event["actions"][-1]
    labels = [*event["labels"][:4], {"name": "walking", "score": walking["score"]}]
    assert alert == event | {"action": "walking", "box": walking["box"], "labels": labels}
    assert [alert["action"] for alert in receiver.events] == ["climbing a fence", *"abcd", "walking"]
    assert len({headers["webhook-id"] for headers in receiver.tries}) == 6


def test_a_phrase_that_is_refused_neither_repeats_nor_holds_up_the_others_of_its_event(tmp_path, receiver):
    receiver.answer = lambda event: 422 if event["action"] == "b" else 200
    with Host(tmp_path, hook(receiver, "cooldown_seconds = 0")) as host:
        host.publish(**naming(*"abc"))
        receiver.expect(10, action="c")
        receiver.answer = lambda _: 200
        host.stop()
        host.start()
        receiver.expect(10, action="b")
    assert [alert["action"] for alert in receiver.events] == ["a", "c", "b"]
    assert len({headers["webhook-id"] for headers in receiver.tries}) == 3


def test_an_outage_across_a_restart_loses_nothing_and_keeps_the_cool_down(tmp_path, receiver, caplog):
    with Host(tmp_path, hook(receiver)) as host:
        sent = [host.publish(action="walking")]
        receiver.expect()
        receiver.stop()
        sent += [host.publish(action="walking", episode=f"later {index}") for index in range(3)]
        assert "refused" in host.problem("webhook alarm")
        time.sleep(0.5)
    assert len(caplog.records) == 1 and "T0KEN" not in caplog.text
    receiver.start()
    with Host(tmp_path, hook(receiver)) as host:
        host.publish(action="walking")
    assert receiver.events == [sent[0], *(event | {"late": True} for event in sent[1:])]


@pytest.mark.parametrize("status", [307, 401, 404, 429, 503])
def test_a_failing_receiver_is_tried_until_it_works(tmp_path, receiver, status):
    receiver.answer = lambda _: status if len(receiver.tries) < 7 else 200
    with Host(tmp_path, hook(receiver)) as host:
        event = host.publish(action="walking")
        assert receiver.expect() == event
        wait_for(lambda: not host.outputs["webhook alarm"].problem)
    assert len({headers["webhook-id"] for headers in receiver.tries}) == 1


@pytest.mark.parametrize("status", [422, 500, None])
def test_an_alert_that_is_never_taken_keeps_back_no_other_and_is_given_up_aloud(
    tmp_path, receiver, caplog, monkeypatch, status
):
    monkeypatch.setattr(retry_queue, "FIRST_PAUSE_SECONDS", 0.05)
    monkeypatch.setattr(retry_queue, "MAX_RETRIES", 2)
    receiver.answer = lambda event: (status or time.sleep(1.5) or 503) if event["action"] == "walking" else 200
    with Host(tmp_path, hook(receiver, "" if status else "timeout_seconds = 0.5")) as host:
        host.publish(action="walking")
        host.publish(action="climbing a fence")
        receiver.expect(10, action="climbing a fence")
        host.problem("webhook alarm", "gave up on 1 alert")
    assert len(receiver.tries) == (5 if status else 2) + 1 + 2 and "gave up on event 1" in caplog.text


def test_a_retry_that_looks_like_an_outage_keeps_back_no_new_alert(tmp_path, receiver, monkeypatch):
    monkeypatch.setattr(retry_queue, "FIRST_PAUSE_SECONDS", 0.05)
    receiver.answer = lambda event: 200 if event["action"] != "walking" else 500 if len(receiver.tries) <= 5 else 502
    with Host(tmp_path, hook(receiver)) as host:
        host.publish(action="walking")
        host.problem("webhook alarm", "502")
        host.publish(action="climbing a fence")
        receiver.expect(10, action="climbing a fence")


def test_a_receiver_may_take_11_seconds(tmp_path, receiver):
    receiver.answer = lambda event: time.sleep(11 if event["seq"] == 1 else 0) or 200
    with Host(tmp_path, hook(receiver)) as host:
        first, second = host.publish(action="walking"), host.publish(action="climbing a fence")
        receiver.expect(20, action="climbing a fence")
    assert receiver.events == [first, second | {"late": True}] and len(receiver.tries) == 2


@pytest.mark.parametrize("then", ["time passes", "another alert", "a restart"])
def test_a_spell_of_400_loses_nothing(tmp_path, receiver, monkeypatch, then):
    monkeypatch.setattr(retry_queue, "MAX_SET_ASIDE", 2)
    monkeypatch.setattr(retry_queue, "MAX_RETRIES", 1)
    if then == "time passes":
        monkeypatch.setattr(retry_queue, "FIRST_PAUSE_SECONDS", 0.05)
    receiver.answer = lambda _: 400
    with Host(tmp_path, hook(receiver)) as host:
        sent = [host.publish(action="walking", episode=f"e{n}") for n in range(3 if then == "another alert" else 2)]
        if then == "another alert":
            wait_for(lambda: len(receiver.tries) > 16, 10)  # the third finds no room, and waits its turn
        else:
            host.problem("webhook alarm", "2 alert(s) wait for another try: the receiver answered 400")
            wait_for(lambda: then == "a restart" or len(receiver.tries) > 14, 10)
        receiver.answer = lambda _: 200
        if then == "a restart":
            host.stop()
            host.start()
        wait_for(lambda: len(receiver.events) == len(sent) and not host.outputs["webhook alarm"].problem, 10)
        host.publish(action="walking", episode="e0")  # it is cooling down
    assert sorted(unmarked(receiver.events), key=lambda event: event["seq"]) == sent


def test_an_alert_that_was_set_aside_is_settled_by_the_next_of_its_episode(tmp_path, receiver):
    receiver.answer = lambda event: 422 if event["type"] == "updated" else 200
    with Host(tmp_path, hook(receiver)) as host:
        host.publish("updated", action="walking")
        host.problem("webhook alarm", "1 alert(s) wait")
        host.publish(action="walking")
        wait_for(lambda: not host.outputs["webhook alarm"].problem, 10)
    assert [event["type"] for event in receiver.events] == ["labeled"] and len(receiver.tries) == 6


@pytest.mark.parametrize("status", [429, 500])
def test_retry_after_is_obeyed_even_through_a_reload(tmp_path, receiver, status):
    times, receiver.headers = [], {"Retry-After": "1"}
    receiver.answer = lambda _: times.append(time.monotonic()) or (status if len(times) == 1 else 200)
    with Host(tmp_path, hook(receiver)) as host:
        sent = [host.publish(action="walking"), host.publish(action="climbing a fence")]
        host.problem("webhook alarm", str(status))
        host.configure(hook(receiver))
        receiver.expect(10, action="climbing a fence")
    assert times[1] - times[0] >= 1 and unmarked(receiver.events) == sent


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("120", 120), ("Sat, 01 Jan 2000 00:01:30 GMT", 90), ("9" * 400, 3600), ("-1", 0), ("nan", 0), ("soon", 0)],
)
def test_retry_after_is_read(text, seconds):
    assert retry_after({"retry-after": text, "date": "Sat, 01 Jan 2000 00:00:00 GMT"}) == seconds


def test_a_receiver_that_is_gone_is_left_alone_and_its_alerts_wait(tmp_path, receiver):
    receiver.answer = lambda _: 410
    with Receiver() as successor, Host(tmp_path, hook(receiver)) as host:
        sent = [host.publish(action="walking"), host.publish(action="climbing a fence")]
        host.problem("webhook alarm", "410")
        time.sleep(0.5)
        host.configure(hook(successor))
        successor.expect(10, action="climbing a fence")
    assert len(receiver.tries) == 1 and unmarked(successor.events) == sent


@pytest.mark.parametrize("jump", [-200, 200])
def test_lateness_does_not_go_by_the_wall_clock(tmp_path, receiver, monkeypatch, jump):
    monkeypatch.setattr(lateness, "LATE_SECONDS", 1.0)
    receiver.answer = lambda _: 503
    with Host(tmp_path, hook(receiver)) as host:
        old = host.publish(action="walking")
        time.sleep(1.4)
        fresh = host.publish(action="climbing a fence")
        set_the_clock(monkeypatch, jump)
        receiver.answer = lambda _: 200
        receiver.expect(10, action="climbing a fence")
    assert receiver.events == [old | {"late": True}, fresh]


@pytest.mark.parametrize("secret", ["whsec_" + "+/Ab" * 8, "whsec_" + "Ab" * 21 + "A=", "whsec_" + "Ab" * 21 + "A"])
def test_the_reference_library_accepts_the_signature(tmp_path, secret):
    with Receiver(secret) as receiver, Host(tmp_path, hook(receiver)) as host:
        event = host.publish(action="walking")
        wait_for(lambda: receiver.tries, 10)
        assert standardwebhooks.Webhook(secret).verify(receiver.bodies[0], dict(receiver.tries[0])) == event
        receiver.expect(10)  # and so does the manual's code


def test_a_hung_receiver_holds_up_neither_another_nor_the_stop(tmp_path, receiver):
    release = threading.Event()
    with Receiver() as hung:
        hung.answer = lambda _: release.wait(60) and 503
        with Host(tmp_path, hook(hung, name="hung") + hook(receiver)) as host:
            host.publish(action="walking")
            host.publish(action="climbing a fence")
            receiver.expect(action="climbing a fence")
        assert len(hung.tries) == 1 and host.outputs["webhook hung"].problem is None  # its try has not even timed out
        release.set()


def test_reloads_add_correct_and_remove_a_webhook(tmp_path, receiver):
    with Host(tmp_path, "") as host:
        host.configure(hook(receiver, url=f"http://127.0.0.1:{free_port()}/"))
        waiting = host.publish(action="walking")
        wait_for(lambda: host.outputs)
        host.problem("webhook alarm")
        host.configure(hook(receiver))
        receiver.expect()
        host.configure("")
        wait_for(lambda: not host.outputs)
        host.publish(action="walking", episode="while it was away")
    with Host(tmp_path, hook(receiver)) as host:
        fresh = host.publish(action="climbing a fence")
    assert receiver.events == [waiting, fresh]


def test_a_misspelt_name_is_reported_until_it_exists(tmp_path, receiver):
    with Host(tmp_path, hook(receiver, "zones = ['proch']")) as host:
        assert "zone 'proch'" in host.problem("webhook alarm")
        host.configure(hook(receiver, "zones = ['Porch']\nactions = 'Walking'\ncameras = ['door']"))
        wait_for(lambda: not host.outputs["webhook alarm"].problem)


def test_https_checks_the_certificate(tmp_path):
    certificate = self_signed(tmp_path)
    with Receiver(certificate=certificate) as receiver, Host(tmp_path, hook(receiver)) as host:
        host.publish(action="walking")
        host.problem("webhook alarm", "CERTIFICATE_VERIFY_FAILED")
        assert not receiver.tries
        host.configure(hook(receiver, f"ca_file = '{certificate[0]}'"))
        receiver.expect()
