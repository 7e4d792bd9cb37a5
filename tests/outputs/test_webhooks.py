import threading
import time

import pytest

from sensor.outputs import follower
from tests.outputs.host import Host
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
    assert receiver.events == sent


@pytest.mark.parametrize("status", [307, 401, 404, 429, 503])
def test_a_failing_receiver_is_tried_until_it_works(tmp_path, receiver, status):
    receiver.answer = lambda _: status if len(receiver.tries) < 7 else 200
    with Host(tmp_path, hook(receiver)) as host:
        event = host.publish(action="walking")
        assert receiver.expect() == event
        wait_for(lambda: not host.outputs["webhook alarm"].problem)
    assert len({headers["webhook-id"] for headers in receiver.tries}) == 1


def test_a_rejected_event_does_not_keep_back_the_next(tmp_path, receiver, caplog):
    receiver.answer = lambda event: 422 if event["action"] == "walking" else 200
    with Host(tmp_path, hook(receiver)) as host:
        host.publish(action="walking")
        host.publish(action="climbing a fence")
        receiver.expect(action="climbing a fence")
    assert len(receiver.tries) == 6 and "gave up on event 1" in caplog.text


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
