"""A data folder is copied, used further, and then restored."""

import shutil

import pytest

from sensor.client import Client
from sensor.storage import elapsed, identity, past
from tests.outputs.host import Host
from tests.outputs.test_webhooks import hook
from tests.storage.test_journal import event, opened
from tests.support.webhooks import Receiver
from tests.support.wire import Wire


def replace_the_folder(copy, folder):
    shutil.rmtree(folder)
    shutil.copytree(copy, folder)


def overwrite_each_file(copy, folder):
    shutil.copytree(copy, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)


def overwrite_the_database(copy, folder):
    for path in copy.glob("journal.sqlite3*"):
        shutil.copy2(path, folder)


def take(client, count):
    return [(each["journal"], each["seq"]) for each in (client.receive(timeout=10) for _ in range(count))]


@pytest.mark.parametrize("running", [False, True])
@pytest.mark.parametrize("restore", [replace_the_folder, overwrite_each_file, overwrite_the_database])
def test_no_number_or_webhook_id_is_used_twice(tmp_path, restore, running):
    def run(episode):
        with Host(tmp_path, hook(receiver)) as host:
            sent.append(host.publish(action="walking", episode=episode))
            host.settle("webhook alarm")
            if running and episode == "before":
                shutil.copytree(folder, copy, ignore=shutil.ignore_patterns(".*"))
        return host

    folder, copy, sent = tmp_path / "data", tmp_path / "copy", []
    with Receiver() as receiver:
        run("before")
        if not running:
            shutil.copytree(folder, copy)
        run("after")
        for attempt in "12":
            restore(copy, folder)
            run(f"restored {attempt}")
        run("restarted")
    ids = {
        headers["webhook-id"]: each["episode"] for headers, each in zip(receiver.tries, receiver.events, strict=True)
    }
    assert list(ids.values()) == [each["episode"] for each in sent]
    assert [each["journal"] == sent[-1]["journal"] for each in sent] == [False, False, False, True, True]
    with opened(folder) as journal:
        assert [each.episode for each in journal.after(0, 9).events] == ["before", "restored 2", "restarted"]
        assert journal.problem is None


@pytest.mark.parametrize("later", ["a reboot", "an hour"])
def test_a_snapshot_that_brings_every_file_back_as_it_was_gets_a_new_id(tmp_path, machine, later):
    """To the sensor, that is a folder in which nothing has changed."""
    with opened(tmp_path) as journal:
        first = journal.append(event())
        machine.wait(3600)
    machine.wait(60)
    with opened(tmp_path) as journal:
        assert journal.id == first.journal
    machine.reboot() if later == "a reboot" else machine.wait(3600)
    with opened(tmp_path) as journal:
        second = journal.append(event())
        assert second.journal != first.journal and journal.after(0, 9).events == [first, second]


def test_a_new_id_on_a_full_disk_is_stored_with_its_events(tmp_path, monkeypatch):
    def on_a_full_disk(self, database):
        database.execute("PRAGMA query_only = ON")
        record(self, database)

    with opened(tmp_path) as journal:
        events, record = [journal.append(event())], identity.Identity.record
    (tmp_path / identity.FILE_NAME).unlink()
    monkeypatch.setattr(identity.Identity, "record", on_a_full_disk)
    with opened(tmp_path) as journal:
        events.append(journal.append(event()))
        monkeypatch.undo()
        journal._database.execute("PRAGMA query_only = OFF")
    with opened(tmp_path) as journal:
        assert [each.journal for each in journal.after(0, 9).events] == [each.journal for each in events]
        assert not events[1].stored and events[0].journal != events[1].journal == journal.id


def test_a_client_goes_on_after_a_reboot_and_is_told_of_a_restore(tmp_path, monkeypatch):
    notices = []
    with Wire(tmp_path / "data") as wire, Client(wire.endpoint, since=0, on_notice=notices.append) as client:
        wire.publish(3)
        first = wire.journal.id
        wire.stop()
        shutil.copytree(wire.folder, tmp_path / "copy")
        wire.start()
        wire.publish()
        assert take(client, 4) == [(first, seq) for seq in (1, 2, 3, 4)]
        wire.stop()
        monkeypatch.setattr(elapsed, "boot_id", lambda: "another")
        wire.start()
        wire.publish()
        assert take(client, 1) == [(wire.journal.id, 5)] and wire.journal.id != first and not notices
        wire.stop()
        replace_the_folder(tmp_path / "copy", wire.folder)
        wire.start()
        wire.publish(4, live=False)
        assert take(client, 4) == [(wire.journal.id, seq) for seq in (4, 5, 6, 7)]
    assert [notice.kind for notice in notices] == ["different_journal"]


def test_the_console_still_has_the_past_after_a_reboot(tmp_path, machine):
    with opened(tmp_path) as journal:
        before = journal.append(event())
    machine.reboot()
    with opened(tmp_path) as journal:
        after = journal.append(event())
        with past.reading(tmp_path, journal) as stored:
            assert stored.events("SELECT body FROM events") == [before, after] and before.journal != after.journal
