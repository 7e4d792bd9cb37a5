import os
import sqlite3
from contextlib import closing
from unittest.mock import Mock

import pytest

from sensor.config.service import JournalSettings
from sensor.core.errors import SensorError
from sensor.core.events import Embedding
from sensor.storage import schema
from sensor.storage.folder import claim
from sensor.storage.journal import Journal
from tests.support.events import new_event


def event(kind="status", **fields):
    return new_event(kind, "door", "door.mp4", 9.0, **fields)


def opened(folder, **limits):
    return closing(Journal(folder, "box", JournalSettings(**limits)))


def numbers(journal):
    return [stored.seq for stored in journal.after(0, 10_000).events]


def fill_the_disk(journal):
    """SQLite then fails as it does on a full disk, with SQLITE_FULL."""
    journal._database.execute("PRAGMA max_page_count = 1")


BIG = event(reason="x" * 8000)


def test_an_event_is_committed_when_append_returns_and_numbers_survive_restarts(tmp_path):
    with opened(tmp_path) as journal:
        first = journal.append(event())
        with closing(schema.open_for_reading(tmp_path)) as reader:
            assert reader.execute("SELECT count(*) FROM events").fetchone() == (1,)
            assert reader.execute("PRAGMA user_version").fetchone() == (schema.VERSION,)
    with opened(tmp_path) as journal:
        second = journal.append(event())
        assert journal.after(0, 10).events == [first, second]
    assert (first.seq, second.seq, second.journal) == (1, 2, first.journal)


def test_a_newer_format_is_refused_and_left_alone(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / schema.FILE_NAME)) as database:
        database.execute(f"PRAGMA user_version = {schema.VERSION + 1}")
    before = path.read_bytes()
    with pytest.raises(SensorError, match="upgrade"):
        opened(tmp_path)
    assert path.read_bytes() == before


def test_a_full_disk_marks_events_and_stores_them_later(tmp_path):
    with opened(tmp_path) as journal:
        journal.append(event())
        fill_the_disk(journal)
        assert [journal.append(BIG).stored for _ in range(3)] == [False] * 3
        journal.maintain()
        assert "full" in journal.problem and numbers(journal) == [1, 2, 3, 4]
        journal._database.execute("PRAGMA max_page_count = 100000")
        journal.maintain()
        assert journal.problem is None and journal.append(event()).stored
    with opened(tmp_path) as journal:
        assert numbers(journal) == [1, 2, 3, 4, 5]


def test_unstored_numbers_are_not_reused_after_a_restart(tmp_path):
    with opened(tmp_path) as journal:
        journal.append(event())
        fill_the_disk(journal)
        lost = journal.append(BIG)
    with opened(tmp_path) as journal:
        assert (
            journal.append(event()).seq == lost.seq + 1
            and numbers(journal) == [1, 3]
            and "1 event(s)" in journal.loss.cause
        )


def test_a_start_on_a_full_disk_keeps_the_journal_and_stores_later(tmp_path, monkeypatch):
    with opened(tmp_path) as journal:
        first = journal.append(event())
    full = sqlite3.OperationalError("disk I/O error")
    full.sqlite_errorcode = sqlite3.SQLITE_IOERR_SHMSIZE
    monkeypatch.setattr(schema, "open_for_writing", Mock(side_effect=full))
    with opened(tmp_path) as journal:
        second = journal.append(event())
        journal.maintain()
        assert journal.after(0, 9).events == [first, second]
        assert (second.journal, second.stored) == (first.journal, False)
        monkeypatch.undo()
        journal.maintain()
        assert journal.problem is None
    with opened(tmp_path) as journal:
        assert numbers(journal) == [1, 2]


@pytest.mark.parametrize("room_returns", [False, True])
def test_what_is_unfinished_stays_right_when_events_were_never_stored(room_returns, tmp_path, monkeypatch):
    monkeypatch.setattr("sensor.storage.journal.MAX_WAITING", 1)
    with opened(tmp_path) as journal:
        journal.append(event("started", id="a", episode="e", start=1, end=None))
        journal._database.execute("PRAGMA query_only = ON")
        for kind, name in [("cancelled", "a"), ("started", "b"), ("status", None)]:
            journal.append(event(kind, id=name, episode="e", start=1, end=2))
        journal._database.execute(f"PRAGMA query_only = {not room_returns}")
    for _ in range(2):
        with opened(tmp_path) as journal:
            assert [closed.id for closed in journal.unfinished.interrupted_proposals()] == ["b"]
            journal.append(event())


def test_if_nothing_can_be_written_numbers_go_on_under_another_id(tmp_path, monkeypatch):
    def refuse(_):
        raise OSError

    with opened(tmp_path) as journal:
        first = journal.append(event())
        fill_the_disk(journal)
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", refuse)
            stray = journal.append(BIG)
        assert stray.stored is False and stray.journal != first.journal
        journal.maintain()
        assert journal.append(event()).journal == first.journal


def test_damage_inside_the_file_is_found_and_nothing_is_written(tmp_path):
    with opened(tmp_path) as journal:
        known = [journal.append(BIG) for _ in range(20)][-1].journal
    damaged = bytearray((path := tmp_path / schema.FILE_NAME).read_bytes())
    damaged[8192:20000] = b"\xff" * (20000 - 8192)
    path.write_bytes(damaged)
    with opened(tmp_path) as journal:
        live = journal.append(event())
        journal.maintain()
        assert "damaged" in journal.problem and live.stored is False and live.journal != known
    assert path.read_bytes() == damaged


@pytest.mark.parametrize("body", [b"\xc1", b"\x07", b"\x80", 7])
def test_damage_that_sqlite_cannot_see_is_found_too(body, tmp_path):
    with opened(tmp_path) as journal:
        for name in "abc":
            journal.append(event("started", id=name, episode="e", start=1, end=None))
        with journal._database as database:
            database.execute("UPDATE events SET body = ? WHERE seq = 2", (body,))
            database.execute("UPDATE unfinished SET body = ?", (body,))
        assert numbers(journal) == [1, 3] and "damaged" in journal.problem
    with opened(tmp_path) as journal:
        assert "damaged" in journal.problem and journal.append(event()).stored is False


def test_retention_by_size_and_age_keeps_the_newest_and_the_numbering(tmp_path, machine):
    with opened(tmp_path, max_mb=2) as journal:
        journal._database.execute("PRAGMA synchronous = OFF")
        for index in range(5000):
            journal.append(event("labeled", id=str(index)), Embedding("test", bytes(1500)))
            if index % 100 == 0:
                journal.maintain()
        kept = numbers(journal)
        assert 200 < len(kept) < 1300 and kept == list(range(kept[0], 5001))
        machine.wait(91 * 86400)
        for _ in range(3):
            journal.maintain()
        assert numbers(journal) == []
    assert (tmp_path / schema.FILE_NAME).stat().st_size < 2.6e6
    with opened(tmp_path) as journal:
        assert journal.append(event()).seq == 5001


def test_what_is_unfinished_survives_a_restart(tmp_path):
    with opened(tmp_path) as journal:
        for kind, name, start, end in [
            ("closed", "a", 1, 2),
            ("labeled", "a", 1, 2),
            ("closed", "b", 2, 3),
            ("started", "c", 3, None),
        ]:
            journal.append(event(kind, id=name, episode="e", start=start, end=end))
    with opened(tmp_path) as journal:
        unfinished = journal.unfinished
        assert [closed.id for closed in unfinished.unlabeled()] == ["b"]
        assert [(closed.id, closed.end) for closed in unfinished.interrupted_proposals()] == [("c", 9.0)]
        assert [(idle.start, idle.end) for idle in unfinished.episode_endings()] == [(1, 3)]


def test_a_folder_is_private_and_has_one_writer(tmp_path):
    with claim(folder := tmp_path / "data"):
        assert folder.stat().st_mode & 0o777 == 0o700
        with pytest.raises(SensorError, match="another action-sensor"), claim(folder):
            pass
    with claim(folder):
        pass
