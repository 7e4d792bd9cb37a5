"""The one retry queue, on a clock that the tests move, and what earlier releases have left in it."""

import json
from contextlib import suppress
from unittest import mock

from hypothesis import given
from hypothesis import strategies as st

from sensor.core.events import as_map
from sensor.outputs import retry_queue
from sensor.outputs.checkpoint import Checkpoint
from sensor.outputs.follower import Unreachable
from sensor.outputs.retry_queue import Delivery, Failure, RetryQueue
from tests.outputs.host import Host, unmarked
from tests.outputs.test_webhooks import hook
from tests.support.events import new_event
from tests.support.ntfy import Ntfy
from tests.support.programs import wait_for

FAILURES = Failure("down", 503, is_outage=True), Failure("broken", 500), Failure("silent")


class Simulation:
    """A destination that fails as it is told to. Each `step` is one try, as a follower would make it."""

    def __init__(self):
        self.now, self.failure, self.taken = 0.0, None, []
        self.checkpoint = Checkpoint()
        self.restart()

    def restart(self):
        self.checkpoint = Checkpoint.model_validate_json(self.checkpoint.model_dump_json())
        self.queue = RetryQueue("test", self.checkpoint.queue, Delivery, self._send_once)

    def add(self, kind, alert):
        self.queue.items.append(Delivery(as_map(new_event(kind, alert=alert, seq=1))))

    def step(self, seconds=0.0):
        self.now += seconds
        with mock.patch.object(retry_queue, "time", mock.Mock(monotonic=lambda: self.now)), suppress(Unreachable):
            self.queue.send_next()

    def _send_once(self, delivery):
        if self.failure is None:
            self.taken.append((delivery.event["type"], delivery.event["alert"]))
        return self.failure


@given(st.lists(st.sampled_from(["alert", "restart", "reload", "wait", None, *FAILURES]), min_size=10, max_size=18))
def test_after_any_trouble_everything_arrives_once_and_no_end_before_its_alert(story):
    run, sent = Simulation(), []
    for what in story:
        if what == "alert":
            sent += [(kind, str(len(sent))) for kind in ("alert", "cleared")]
            for each in sent[-2:]:
                run.add(*each)
        elif what == "restart":
            run.restart()
        elif what == "reload":
            run.queue.note_reload(False)
        elif what != "wait":
            run.failure = what
        for _ in range(retry_queue.FIRST_TRIES):
            run.step(1.0)
    run.failure = None
    for _ in sent:
        run.step(retry_queue.LAST_PAUSE_SECONDS)
    assert sorted(run.taken) == sorted(sent) and not run.queue.items and run.queue.warning("alert") is None
    assert all(run.taken.index(("alert", alert)) < run.taken.index(("cleared", alert)) for _, alert in sent)


def test_a_long_spell_of_errors_gives_nothing_up_and_its_end_is_noticed_within_minutes():
    run = Simulation()
    run.failure = Failure("broken", 500)
    for number in range(30):
        run.add("alert", str(number))
    for _ in range(3000):
        run.step(20.0)
    run.failure = None
    run.step(retry_queue.PROBE_SECONDS)
    for _ in range(29):
        run.step()
    assert sorted(int(alert) for _, alert in run.taken) == list(range(30))


def test_what_an_earlier_release_has_set_aside_is_delivered(tmp_path, receiver):
    first, second = (as_map(new_event("alert", alert=f"a1e470000000000{n}", text=f"No. {n}", seq=n)) for n in (1, 2))
    end = as_map(new_event("cleared", alert=first["alert"], seq=3))
    aside = [{"event": event, "tries": tries, "at_fault": False} for event, tries in ((first, 3), (end, 0))]
    letter = {"latest": second, "first_utc": 0.0, "events": 1, "alerts": {"door": 1}, "over": [], "open": False}
    letter |= {"held": False, "due": 9e9, "tries": 7, "at_fault": True}
    paces = {"r": {"seen": {"door": [0.0]}, "alone": [0.0], "pause": 0.0}}
    memories = {
        "webhook/alarm": {"fired": {}, "aside": aside},
        "notify/phone": {"outbox": {"letters": [letter], "paces": paces}, "dark": {}},
    }
    for name, memory in memories.items():
        (path := tmp_path / "data" / "outputs" / f"{name}.json").parent.mkdir(parents=True)
        path.write_text(json.dumps({"version": 1, "began": 0.0, "positions": {"j": 3}, "memory": memory}))
    with Ntfy() as ntfy, Host(tmp_path, f"notify.phone.url = '{ntfy.url}'\n{hook(receiver)}") as host:
        assert ntfy.expect() == ["Late: No. 2 (door)"]
        wait_for(lambda: len(receiver.events) == 2 and not host.problems(), 10)
    assert unmarked(receiver.events) == [first, end]
