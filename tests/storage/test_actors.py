"""Actors in the journal: each is ended once, and is known to have taken part in its proposals."""

import random
import sqlite3
from collections import Counter
from contextlib import closing
from unittest.mock import Mock

import pytest

from sensor.actors.tracker import MAX_ACTORS
from sensor.config.service import JournalSettings
from sensor.core.events import Appeared, Gone, Labeled, new_id
from sensor.storage import mark, schema
from sensor.storage.journal import Journal
from sensor.storage.past import reading
from tests.storage.actors import actor_event
from tests.storage.test_journal import opened
from tests.support.events import new_event


def start(folder, **options):
    journal = Journal(folder, "box", JournalSettings(), **options)
    if journal._database:
        journal._database.execute("PRAGMA synchronous = OFF")
    return journal


def end_left_over(journal):
    return [journal.append(gone) for gone in journal.unfinished.actor_endings()]


def crash(journal):
    journal._database.close()


def fill_disk(journal, full=True):
    journal._database.execute(f"PRAGMA query_only = {full}")


@pytest.mark.parametrize("seed", range(5))
def test_one_gone_follows_each_appeared_through_crashes_and_full_disks(seed, tmp_path):
    dice, journal, heard, present = random.Random(seed), start(tmp_path), [], []
    for _ in range(150):
        match dice.choices(["appeared", "changed", "gone", "disk", "maintain", "crash"], [5, 3, 3, 2, 2, 1])[0]:
            case "appeared":
                present.append(new_id())
                heard.append(journal.append(actor_event("appeared", present[-1])))
            case "changed" if present:
                heard.append(journal.append(actor_event("changed", dice.choice(present), zones=["porch"])))
            case "gone" if present:
                heard.append(journal.append(actor_event("gone", present.pop(dice.randrange(len(present))), end=6.0)))
            case "disk":
                fill_disk(journal, dice.random() < 0.6)
            case "maintain":
                journal.maintain()
            case "crash":
                crash(journal)
                journal, present = start(tmp_path), []
                fill_disk(journal, dice.random() < 0.5)
                heard += end_left_over(journal)
    heard += end_left_over(journal)
    journal.close()
    appeared, gone = (Counter(each.actor for each in heard if isinstance(each, kind)) for kind in (Appeared, Gone))
    assert gone == appeared and {each.stored for each in heard} == {True, False}


def test_the_mark_has_room_for_crowds_before_the_disk_is_full(tmp_path):
    journal, cameras = start(tmp_path), [f"camera{number}" for number in range(8)]
    actions = [{"name": f"carrying a ladder past gate {number}", "score": 0.5} for number in range(10)]
    for camera in cameras:
        for _ in range(MAX_ACTORS):
            journal.append(actor_event("appeared", new_id(), camera=camera, actions=actions, zones=["the yard"]))
    reserved = (tmp_path / mark.FILE_NAME).stat().st_size
    fill_disk(journal)
    last = journal.append(actor_event("appeared", new_id(), camera=cameras[0]))
    assert (tmp_path / mark.FILE_NAME).stat().st_size == reserved  # a full disk would not let it grow
    crash(journal)
    with opened(tmp_path) as journal:
        endings = journal.unfinished.actor_endings()
    assert len(endings) == 8 * MAX_ACTORS + 1 and endings[-1].actor == last.actor


def test_a_run_that_could_not_open_the_journal_at_first_leaves_the_last_runs_actors_to_the_next(tmp_path, monkeypatch):
    journal = start(tmp_path)
    journal.append(actor_event("appeared", "left"))
    fill_disk(journal)
    journal.append(actor_event("gone", "left", end=6.0))
    journal.append(actor_event("appeared", "stayed"))
    crash(journal)
    full = sqlite3.OperationalError("disk I/O error")
    full.sqlite_errorcode = sqlite3.SQLITE_IOERR_SHMSIZE
    with monkeypatch.context() as patch:
        patch.setattr(schema, "open_for_writing", Mock(side_effect=full))
        patch.setattr(schema, "open_frozen", Mock(return_value=None))
        journal = start(tmp_path)
        journal.append(new_event("status"))
    journal.maintain()
    assert journal.append(new_event("status")).stored
    journal.close()
    with opened(tmp_path) as journal:
        assert [gone.actor for gone in end_left_over(journal)] == ["stayed"]


def test_an_actors_end_belongs_to_the_run_that_saw_it_appear(tmp_path):
    with closing(start(tmp_path, live=True)) as service:
        service.append(actor_event("appeared", "of the service"))
    with closing(start(tmp_path, live=False)) as visitor:
        (services,) = end_left_over(visitor)
        visitor.append(actor_event("appeared", "of the guest"))
    with closing(start(tmp_path, live=True)) as service:
        (guests,) = end_left_over(service)
        assert service.is_news(services) and not service.is_news(guests)


def test_tags_expire_with_their_events_and_an_actor_outlives_them(tmp_path, machine):
    with opened(tmp_path) as journal:
        journal.append(actor_event("appeared", "car", "vehicle"))
        journal.append(new_event("labeled", at=9.0, end=8.0))
        machine.wait(91 * 86400)
        journal.maintain()
        assert journal._database.execute("SELECT count(*) FROM tags").fetchone() == (0,)
        assert journal.append(actor_event("changed", "car", "animal", at=7.0)).stored
    with opened(tmp_path) as journal:
        assert [gone.actor for gone in end_left_over(journal)] == ["car"]


def participants(folder, script, restart_at=None):
    """Of each proposal. A line is a type, an id, the time, and the start or the end."""
    journal = start(folder)
    starts = {}
    for number, line in enumerate(script.split(";")):
        if number == restart_at:
            crash(journal)
            journal = start(folder)
        kind, key, at, time = line.split()
        span = {"at": float(at), "start": starts.setdefault(key, float(time)), "end": float(time)}
        if kind in ("appeared", "changed", "gone"):
            journal.append(actor_event(kind, key, "vehicle" if key == "car" else "person", **span))
        else:
            journal.append(new_event(kind, id=key, **span))
    with closing(journal), reading(folder, journal) as past:
        labeled = [event for event in journal.after(0, 99).events if isinstance(event, Labeled)]
        return {event.id: " ".join(past.tagged(event.seq, "participant")) for event in labeled}


PARKS = (
    "started a 1 0; appeared car 2 1; labeled a 9 8; idle e 9 8; started b 51 50; appeared ann 52 51; labeled b 59 58"
)


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("started a 1 0; appeared ann 2 1; gone ann 4 3; labeled a 6 5", {"a": "ann"}),
        ("appeared ann 2 1; started a 5 4; gone ann 6 3; labeled a 9 8", {"a": ""}),
        (
            "started a 1 0; closed a 5 4; started b 5 4; appeared ann 6 5; labeled a 7 4; labeled b 9 8",
            {"a": "", "b": "ann"},
        ),
        ("started a 1 0; labeled a 3 2; appeared ann 4 1", {"a": "ann"}),
        ("started a 1 0; labeled a 9 8; appeared ann 2 1", {"a": ""}),
        ("appeared ann 2 1; idle e 9 8; started a 51 50; labeled a 59 58", {"a": "ann"}),
        (PARKS, {"a": "car", "b": "ann"}),
        (f"{PARKS}; started c 91 90; labeled c 99 98; gone car 101 97", {"a": "car", "b": "ann", "c": "ann car"}),
    ],
    ids=["passes", "had left", "comes later", "confirmed late", "time begins anew", "stays", "parks", "drives off"],
)
def test_who_took_part(script, expected, tmp_path):
    assert participants(tmp_path, script) == expected


def test_who_took_part_is_known_after_a_restart(tmp_path):
    assert participants(tmp_path, "started a 1 0; appeared ann 2 1; gone ann 2 2; labeled a 2 2", 2) == {"a": "ann"}
