"""Whose marks hold once a camera's name stands for another address."""

import time
from contextlib import closing

import pytest
from msgspec.structs import replace

from sensor.config.address import Address
from sensor.config.settings import Settings
from sensor.storage import marking
from sensor.storage.camera_addresses import CameraAddresses
from sensor.storage.journal import Journal
from sensor.storage.marks import Marks
from tests.support.command import json_output, run_command
from tests.support.events import new_event

HOST = "rtsp://127.0.0.1:9"


@pytest.fixture
def journal(tmp_path):
    with closing(Journal(tmp_path, "sensor", Settings().journal, live=True)) as journal:
        yield journal


def watch(folder, address):
    time.sleep(0.002)  # events are timed to the millisecond
    CameraAddresses(folder).note({"door": Address.parse(address)})
    time.sleep(0.002)


def alert(journal, id):
    return journal.append(new_event("alert", "door", alert=id * 16, action="smoke")).alert


def in_force(folder):
    return [mark.id for mark in Marks(folder).in_force("door")]


@pytest.mark.parametrize(
    ("before", "after", "is_same"),
    [
        ("rtsp://ann:hunter2@127.0.0.1:9/a", "rtsp://bob:hunter3@127.0.0.1:9/a", True),
        (f"{HOST}/a?user=ann&pwd=hunter2&channel=1", f"{HOST}/a?user=ann&pwd=hunter3&channel=1", True),
        (f"{HOST}/user=ann_password=hunter2_channel=1", f"{HOST}/user=ann_password=hunter3_channel=1", True),
        (f"{HOST}/user=ann_password=hunter2_channel=1", f"{HOST}/user=ann_password=hunter2_channel=2", False),
        (f"{HOST}/a?pwd=hunter2&channel=1", f"{HOST}/a?pwd=hunter2&channel=2", False),
        (f"{HOST}/hunter2/door", f"{HOST}/hunter2/yard", False),
        (f"{HOST}/a", "rtsp://127.0.0.1:10/a", False),
        ("0", "1", False),
    ],
)
def test_a_mark_holds_for_its_address_whatever_the_login(tmp_path, journal, before, after, is_same):
    watch(tmp_path, before)
    early, late = alert(journal, "a"), alert(journal, "b")
    marking.mark(tmp_path, early, "smoke", right=False)
    watch(tmp_path, after)
    marking.mark(tmp_path, late, "smoke", right=False)  # it is the old camera's, though it is marked only now
    new = marking.mark(tmp_path, alert(journal, "c"), "smoke", right=False).id
    assert in_force(tmp_path) == ([new, late, early] if is_same else [new])
    watch(tmp_path, before)
    assert in_force(tmp_path) == ([new, late, early] if is_same else [late, early])
    assert not any(b"hunter" in file.read_bytes() for file in tmp_path.iterdir() if file.is_file())


def test_marks_from_before_addresses_were_kept_go_by_the_journal(tmp_path, journal):
    ids = []
    for letter, source in (("a", "rtsp://127.0.0.1:10"), ("b", HOST)):
        time.sleep(0.002)
        journal.append(new_event("status", "door", source, state="online", reason=None))
        made = marking.draft(tmp_path, alert(journal, letter), "smoke", right=False).mark
        Marks(tmp_path).add(replace(made, seen_utc=None), [], None)
        ids.append(made.id)
    watch(tmp_path, f"{HOST}/a")
    listed = json_output("mark", "--list", "--data-dir", tmp_path)
    assert [(each["id"], each["in_force"]) for each in listed] == [(ids[1], True), (ids[0], False)]
    assert "not in force" in run_command("mark", "--list", "--data-dir", tmp_path).stdout
    watch(tmp_path, f"{HOST}/b")
    assert in_force(tmp_path) == []
    watch(tmp_path, "rtsp://127.0.0.1:10/a")
    assert in_force(tmp_path) == [ids[0]]
