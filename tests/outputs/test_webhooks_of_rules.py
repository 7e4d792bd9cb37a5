import pytest

from sensor.outputs import trial_message
from tests.outputs.alerts import JPEG, clear, raise_alert
from tests.outputs.host import Host, unmarked
from tests.outputs.test_webhooks import hook
from tests.support.programs import wait_for
from tests.web.stage import Stage

RULE = "rules.porch.notify = ['Alarm']\n"


@pytest.mark.parametrize(
    ("rule", "own", "types"),
    [
        (RULE, "", ["alert", "cleared"]),
        (RULE, "actions = ['walking']", ["alert", "labeled", "cleared"]),
        (RULE, "cameras = ['yard']", ["alert", "cleared"]),
        ("", "", ["labeled"]),
    ],
)
def test_a_webhook_gets_the_alerts_of_its_rules_and_what_its_own_lists_choose(tmp_path, receiver, rule, own, types):
    with Host(tmp_path, rule + hook(receiver, own)) as host:
        alert = raise_alert(host, notify=["Alarm"] if rule else [], jpeg=None)
        events = {"alert": alert, "labeled": host.publish(action="walking"), "cleared": clear(host, alert)}
        raise_alert(host, notify=["another"])
        host.settle("webhook alarm")
    assert unmarked(receiver.events) == [events[kind] for kind in types]
    assert len({headers["webhook-id"] for headers in receiver.tries}) == len(types)


def test_an_end_never_overtakes_an_alert_that_was_set_aside(tmp_path, receiver):
    receiver.answer = lambda event: 500 if event["type"] == "alert" and event["text"] == "First" else 200
    with Host(tmp_path, RULE + hook(receiver)) as host:
        clear(host, raise_alert(host, "First", notify=["alarm"]))
        raise_alert(host, "Second", notify=["alarm"])
        receiver.expect(10, text="Second")
        host.stop()
        receiver.answer = lambda _: 200
        host.start()
        wait_for(lambda: len(receiver.events) == 3, 10)
    order = [(event["type"], event["text"]) for event in receiver.events]
    assert order == [("alert", "Second"), ("alert", "First"), ("cleared", "First")]


def test_the_address_of_a_picture_opens_it_and_nothing_else(tmp_path, receiver):
    with Stage(tmp_path, bound_to="0.0.0.0") as console:
        console.journal.close()
        with Host(tmp_path, f"http = '{console.settings.http}'\n{RULE}{hook(receiver)}") as host:
            mine, other = raise_alert(host, notify=["alarm"]), raise_alert(host, jpeg=b"another")
            address = receiver.expect(10)["picture"]
        assert console.token not in address and console.web.get(address).content == JPEG
        assert console.web.get(address.replace(mine["alert"], other["alert"])).status_code == 404
        assert console.web.get(f"{address[:-68]}{'0' * 64}.jpg").status_code == 404
        assert console.web.get(f"{address[:-68]}.jpg").status_code == 401
        assert console.web.post(address).status_code == 401


def test_a_test_is_signed_has_the_extra_headers_and_is_no_alert(tmp_path, receiver):
    host = Host(tmp_path, hook(receiver, "headers = {Authorization = 'Bearer T0KEN', User-Agent = 'mine'}"))
    host.journal.close()
    assert trial_message.send_test(host.settings, "alarm", "porch", "door", JPEG) is None
    (event,), (headers,) = receiver.events, receiver.tries
    assert event["type"] == "test" and not {"alert", "action"} & set(event)
    assert headers["authorization"] == "Bearer T0KEN" and headers.get_all("user-agent") == ["mine"]
