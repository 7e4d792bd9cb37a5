import os
import threading
import time
from contextlib import closing, contextmanager

import pytest

from sensor.config.service import JournalSettings
from sensor.outputs.checkpoint import Checkpoint
from sensor.outputs.follower import Destination, Follower, finish
from sensor.storage.journal import Journal
from tests.support.events import new_event
from tests.support.programs import wait_for


class Collector(Destination):
    def __init__(self):
        self.events = []

    def deliver(self, event):
        self.events.append(event)
        return True


def open_journal(folder, live=True):
    folder.mkdir(exist_ok=True)
    return closing(Journal(folder, "box", JournalSettings(), live))


@pytest.fixture
def journal(tmp_path):
    with open_journal(tmp_path / "data") as journal:
        yield journal


@contextmanager
def collecting(journal, path, destination=None):
    destination = destination or Collector()
    follower = Follower("test", journal, destination, Checkpoint.load(path), path)
    yield destination.events, follower.status
    finish([follower])


def append(journal, count=1):
    return [journal.append(new_event("status", "door", "door.mp4", 0.0)) for _ in range(count)]


def test_expired_events_are_counted_and_the_rest_delivered(journal, tmp_path, caplog):
    with collecting(journal, tmp_path / "mark"):
        pass
    events = append(journal, 5)
    with journal._database as database:
        database.execute("DELETE FROM events WHERE seq <= 3")
    with collecting(journal, tmp_path / "mark") as (got, _):
        pass
    assert got == events[3:] and "3 events left the journal" in caplog.text


def test_a_replaced_journal_is_read_from_when_the_output_began(journal, tmp_path):
    with open_journal(tmp_path / "other") as other:
        old = append(other, 3)
        wait_for(lambda: Checkpoint().began > old[-1].at_utc)
        with collecting(journal, tmp_path / "mark") as (got, _):
            append(journal, 9)
        fresh = append(other, 2)
        with collecting(other, tmp_path / "mark") as (got, _):
            pass
    assert got == fresh


def test_what_analyze_stored_meanwhile_is_no_alert(tmp_path):
    with open_journal(tmp_path / "data") as journal:
        with collecting(journal, tmp_path / "mark"):
            pass
        backlog = append(journal)
    with open_journal(tmp_path / "data", live=False) as journal:
        journal.append(new_event("started", "door", "door.mp4", 0.0, id="a", episode="e", start=0, end=None))
    with open_journal(tmp_path / "data") as journal, collecting(journal, tmp_path / "mark") as (got, _):
        (ending,) = map(journal.append, journal.unfinished.interrupted_proposals())  # as after a killed analyze
        fresh = append(journal)
    assert got == backlog + fresh and ending.analyzed


def test_events_flow_once_each_while_the_journal_cannot_store(journal, tmp_path):
    with collecting(journal, tmp_path / "mark") as (got, _):
        sent = append(journal)
        journal._database.execute("PRAGMA query_only = ON")
        sent += append(journal, 2)
        wait_for(lambda: len(got) == 3)
        with journal._lock:
            journal._detach()  # as when not even the mark can be written
        sent += append(journal)
        wait_for(lambda: len(got) == 4)
        journal.maintain()
        sent += append(journal)
    assert got == sent
    assert [event.stored for event in got] == [True, False, False, False, True]


@pytest.mark.parametrize("text", ["", '{"version": 3, "positions": {}}'])
def test_an_unreadable_checkpoint_begins_at_the_present(journal, tmp_path, caplog, text):
    (tmp_path / "mark").write_text(text)
    append(journal)
    with collecting(journal, tmp_path / "mark") as (got, _):
        fresh = append(journal)
    assert got == fresh and "unreadable" in caplog.text


def test_a_checkpoint_that_cannot_be_saved_is_a_problem_but_no_obstacle(journal, tmp_path):
    (tmp_path / "mark").mkdir()
    with collecting(journal, tmp_path / "mark") as (got, status):
        sent = append(journal)
    assert got == sent and "cannot save its position" in status.problem


def test_a_position_that_is_being_saved_does_not_come_back_once_abandoned(journal, tmp_path, monkeypatch):
    follower, saving = Follower("test", journal, Collector(), Checkpoint(), tmp_path / "mark"), threading.Event()
    monkeypatch.setattr(os, "fsync", lambda _: (saving.set(), time.sleep(0.2)))
    append(journal)
    assert saving.wait(30)
    follower.abandon()
    (tmp_path / "mark").unlink()
    finish([follower])
    assert not (tmp_path / "mark").exists()


def test_an_unforeseen_error_is_tried_again_and_not_quoted(journal, tmp_path, caplog):
    errors = [ValueError("http://127.0.0.1/T0KEN")]

    class Flaky(Collector):
        def deliver(self, event):
            if errors:
                raise errors.pop()
            return super().deliver(event)

    with collecting(journal, tmp_path / "mark", Flaky()) as (got, _):
        sent = append(journal)
        wait_for(lambda: got == sent)
    assert "ValueError" in caplog.text and "T0KEN" not in caplog.text
