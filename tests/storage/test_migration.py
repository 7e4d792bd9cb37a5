"""From format 1 to today's."""

import sqlite3
from contextlib import closing

import httpx
import pytest

from sensor.config.settings import Settings
from sensor.core.errors import SensorError
from sensor.core.events import as_map
from sensor.daemon.migration import MigrationReport
from sensor.storage import embeddings, schema
from sensor.storage.journal import Journal
from sensor.storage.past import Past, Selection, reading
from sensor.storage.past_episodes import latest_of_episodes, tally
from sensor.web.listener import listen
from tests.storage.test_format1 import EVENTS, unpack
from tests.storage.test_journal import event, opened
from tests.support.programs import free_port

ACTION = next(each["action"] for each in EVENTS if each["type"] == "labeled")


def version(folder):
    with closing(schema.open_for_reading(folder)) as database:
        return database.execute("PRAGMA user_version").fetchone()[0]


def chosen(folder, journal, **filters):
    with reading(folder, journal) as past:
        return [as_map(each) for each in past.page(Selection(**filters), None, 0, 1000)]


def test_old_events_are_unchanged_and_found_by_action_and_zone(tmp_path):
    data = unpack(tmp_path)
    zone = next(zone for each in EVENTS for zone in each.get("zones", ()))
    assert version(data) == 1
    with opened(data) as journal:
        assert journal.problem is None and version(data) == schema.VERSION and chosen(data, journal) == EVENTS
        assert chosen(data, journal, action=ACTION) == [each for each in EVENTS if each.get("action") == ACTION]
        assert chosen(data, journal, zone=zone) == [each for each in EVENTS if zone in each.get("zones", ())]


@pytest.mark.parametrize("migrated", [False, True])
def test_old_proposals_are_found_by_when_they_happened(tmp_path, migrated):
    data, named = unpack(tmp_path), next(each for each in EVENTS if each["type"] == "labeled")
    middle = named["at_utc"] - named["at"] + (named["start"] + named["end"]) / 2
    if migrated:
        with opened(data):
            pass
    with closing(schema.open_for_reading(data)) as database:
        past, space = Past([database]), embeddings.newest_space(database)
        for since, seqs in ((middle, [named["seq"]]), (named["at_utc"] - 3600, [])):
            period = Selection(since=since, until=since + 0.1)
            assert [each.seq for each in past.page(period, "labeled", 0, 9)] == seqs
            assert [each.seq for each in latest_of_episodes(past, period, None, 9)] == seqs
            searched = embeddings.batches(database, space, embeddings.Filter((), since, since + 0.1))
            assert [seq for rows in searched for seq, _ in rows] == seqs
        assert tally(past, named["episode"], "action") == {ACTION: 1}


def test_a_release_that_knows_only_format_1_refuses_it(tmp_path, monkeypatch):
    with opened(data := unpack(tmp_path)):
        pass
    monkeypatch.setattr(schema, "VERSION", 1)
    with pytest.raises(SensorError, match="has format 3 and this action-sensor reads up to 1; upgrade it"):
        opened(data)


def test_on_a_full_disk_it_is_read_as_it_is_and_migrated_later(tmp_path, monkeypatch):
    data, connect = unpack(tmp_path), sqlite3.connect

    def cramped(path, **options):
        database = connect(path, **options)
        if not options.get("uri") and path != ":memory:":
            database.execute("PRAGMA max_page_count = 1")
        return database

    monkeypatch.setattr(sqlite3, "connect", cramped)
    monkeypatch.setattr("sensor.storage.journal.REOPENING_SHARE", 1e9)
    with opened(data) as journal:
        new = journal.append(event("labeled", action=ACTION))
        assert "full" in journal.problem and version(data) == 1
        assert (new.journal, new.seq) == (EVENTS[0]["journal"], len(EVENTS) + 1)
        seqs = [each["seq"] for each in EVENTS if each.get("action") == ACTION] + [new.seq]
        assert [each["seq"] for each in chosen(data, journal, action=ACTION)] == seqs
        monkeypatch.setattr(sqlite3, "connect", connect)
        journal.maintain()
        assert journal.problem is None and version(data) == schema.VERSION
        assert [each["seq"] for each in chosen(data, journal, action=ACTION)] == seqs


def test_a_migration_that_is_cut_short_changes_nothing(tmp_path, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    data = unpack(tmp_path)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(schema, "unpack", interrupt)
        opened(data)
    assert version(data) == 1
    with opened(data) as journal:
        assert chosen(data, journal, action=ACTION)


def test_a_long_migration_shows_its_progress_and_answers_the_probes(tmp_path, monkeypatch, caplog):
    def note(done, total):
        report.note(done, total)
        answers.append([web.get(path) for path in ("/healthz", "/readyz", "/api/state")])

    caplog.set_level("INFO")
    monkeypatch.setattr(schema, "PROGRESS_EVENTS", 5)
    data, answers, total = unpack(tmp_path), [], len(EVENTS)
    settings = Settings(http=f"127.0.0.1:{free_port()}", data_dir=data)
    with listen(settings.http) as listener, httpx.Client(base_url=f"http://{settings.http}", trust_env=False) as web:
        with closing(report := MigrationReport(listener, settings, None)):
            Journal(data, "box", settings.journal, progress=note).close()
        assert listener.fileno() >= 0  # the console is next
    assert {tuple(answer.status_code for answer in each) for each in answers} == {(200, 503, 503)}
    assert answers[1][0].json()["problems"] == [f"migrating the journal: 5 of {total} events"]
    assert f": 0 of {total} events" in caplog.text and f": {total} of {total} events" in caplog.text
