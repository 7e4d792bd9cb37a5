"""Stored counts, as `report` prints them."""

import csv
import io
import json
import sqlite3
from contextlib import closing
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from sensor.cli.commands import app
from sensor.config.settings import Settings
from sensor.core.errors import InputError, SensorError
from sensor.counts import periods, report, store
from sensor.counts.figures import PICTURE, Counts, Figures, Tally
from sensor.counts.report import Query, make_report
from sensor.daemon.count_keeper import CountKeeper
from sensor.rules.schedule import unix_time
from tests.support.counts import store_hour

ZONES = "Europe/Berlin", "Asia/Kolkata", "Asia/Kathmandu", "Australia/Lord_Howe", "America/Santiago", "America/Havana"


def rows_of(folder, timezone="UTC", **query):
    return make_report(Settings(data_dir=folder, timezone=timezone), Query(**query)).rows


def printed(folder, *flags):
    arguments = ["report", "--data-dir", str(folder), *flags]
    return CliRunner().invoke(app, arguments, env={"ACTION_SENSOR_TIMEZONE": "UTC"}, catch_exceptions=False).stdout


def counts_of(hour, watched, visits):
    counts = Counts()
    counts.hours["door", hour][PICTURE] = Tally(watched, {"person": Figures(visits=visits)})
    counts.maps["door", hour, "person"][0, 0] = visits
    return counts


@given(st.sampled_from(ZONES), st.sampled_from([(3, 29), (4, 4), (4, 5), (9, 6), (10, 4), (10, 25), (3, 8), (11, 1)]))
def test_the_hours_of_a_day_fill_it_when_the_clocks_change(timezone, day):
    start, end = periods.day_span(day := date(2026, *day), timezone)
    assert [periods.date_of(each, timezone) == day for each in (start - 1, start, end - 1, end)] == [0, 1, 1, 0]
    hours = [start]
    while hours[-1] < end:
        hours.append(periods.next_hour(hours[-1], timezone))
    assert hours[-1] == end and hours[:-1] == sorted({hour for hour, _ in periods.by_hours(start, end, timezone)})


def test_a_day_has_23_or_25_hours_when_the_clocks_change(tmp_path):
    for when in ("2026-03-29T03:30", "2026-10-25T02:30+02:00", "2026-10-25T02:30+01:00"):
        store_hour(tmp_path, when, "Europe/Berlin", visits=3)
    spring, autumn = (
        rows_of(tmp_path, "Europe/Berlin", since=since, until=until, picture=True)
        for since, until in (periods.day_span(date(2026, *day), "Europe/Berlin") for day in ((3, 29), (10, 25)))
    )
    assert (len(spring), len(autumn)) == (23, 25)
    assert [row.start_local[11:] for row in spring + autumn if row.visits] == ["03:00", "02:00", "02:00"]
    day = rows_of(tmp_path, "Europe/Berlin", by="day", picture=True)[-1]
    assert (day.start_local, day.visits, day.period_seconds) == ("2026-10-25", 6, 25 * 3600)


def test_hours_and_days_are_those_of_a_zone_that_is_half_an_hour_off(tmp_path):
    for when, visits in (("2026-05-01T23:50", 1), ("2026-05-02T00:10", 2)):
        store_hour(tmp_path, when, "Asia/Kolkata", visits=visits)
    found = [rows_of(tmp_path, "Asia/Kolkata", by=by, zones=["Porch"]) for by in ("hour", "day")]
    assert [[(row.start_local, row.visits) for row in rows] for rows in found] == [
        [("2026-05-01 23:00", 1), ("2026-05-02 00:00", 2)],
        [("2026-05-01", 1), ("2026-05-02", 2)],
    ]


def test_an_hour_that_was_not_watched_is_no_zero_in_any_format(tmp_path):
    store_hour(tmp_path, "2026-05-01T09:00", "UTC", visits=30, left=5)
    store_hour(tmp_path, "2026-05-01T10:00", "UTC")
    store_hour(tmp_path, "2026-05-01T13:00", "UTC", watched=600, visits=5, left=1)
    rows = list(map(json.loads, printed(tmp_path, "--json", "--zone", "porch").splitlines()))
    assert [(row["visits"], row["mean_occupancy"], row["mean_dwell_seconds"]) for row in rows] == [
        (30, 0.5, 60),
        (0, 0, None),
        *[(None, None, None)] * 2,
        (5, 0.5, 60),
    ]
    cells = csv.DictReader(io.StringIO(printed(tmp_path, "--csv", "--line", "gate")))
    assert [row["left"] for row in cells] == ["5", "0", "", "", "1"]
    assert [" ".join(line.split()) for line in printed(tmp_path, "--line", "gate").splitlines()] == [
        "door, line gate, people",
        "left right",
        "2026-05-01 09:00 5 4",
        "2026-05-01 10:00 0 0",
        "2026-05-01 11:00 not watched through 2026-05-01 12:00",
        "2026-05-01 13:00 1 0 watched for 10 min 0 s",
        "in all 6 4 watched for 2 h 10 min",
    ]


def test_the_hours_that_are_still_to_come_do_not_make_a_day_partly_watched(tmp_path, monkeypatch):
    for when in ("2026-05-01T00:00", "2026-05-01T01:00"):
        store_hour(tmp_path, when, "UTC", watched=3600 if "T00" in when else 55)
    monkeypatch.setattr("time.time", lambda: unix_time("2026-05-01T01:01", "UTC"))
    assert "watched for" not in printed(tmp_path, "--picture", "--until", "2026-05-02")


def test_names_stay_text_in_a_spreadsheet(tmp_path):
    store_hour(tmp_path, "2026-05-01T09:00", "UTC", zone='=HYPERLINK("x"), ü', line="-1+1")
    rows = list(csv.DictReader(io.StringIO(printed(tmp_path, "--csv"))))
    assert [(row["zone"], row["line"]) for row in rows] == [("", ""), ('\'=HYPERLINK("x"), ü', ""), ("", "'-1+1")]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--camera", "dor"], "camera 'dor'; choose among door"),
        (["--zone", "gate"], "zone 'gate'; choose among porch"),
        (["--kind", "dog"], "--kind is one of person"),
        (["--by", "week"], "--by is one of hour, day"),
        (["--since", "2026-06-01", "--until", "2026-05-01"], "swap them"),
        (["--since", "1066-10-14"], "from 1970 on"),
        (["--json", "--csv"], "give one"),
        (["--data-dir", "no such folder"], "no data folder"),
    ],
)
def test_a_mistake_is_named(tmp_path, flags, words):
    store_hour(tmp_path, "2026-05-01T09:00", "UTC")
    with pytest.raises(InputError, match=words):
        printed(tmp_path, *flags)


def test_all_time_is_the_time_that_has_counts_and_too_much_is_refused(tmp_path, monkeypatch):
    store_hour(tmp_path, "2026-05-01T09:00", "UTC")
    assert len(rows_of(tmp_path, since=0, until=1e11)) == 3
    store_hour(tmp_path, "2026-05-09T09:00", "UTC")
    monkeypatch.setattr(report, "MAX_ROWS", 500)
    with pytest.raises(InputError, match="more than 500 rows"):
        rows_of(tmp_path)


def test_a_recording_replaces_its_own_counts_and_is_refused_where_that_time_is_counted(tmp_path):
    with closing(store.CountWriter(tmp_path, 1)) as writer:
        writer.add(counts_of(3600, 1000, 1))
        for recording, visits in (("a", 10), ("b", 100), ("a", 20)):
            writer.replace(recording, counts_of(3600, 1000, visits))
        with pytest.raises(store.CountedAlready):
            writer.replace("a", counts_of(3600, 3000, 5000))
    with store.reading(tmp_path) as reader:
        assert reader.heat_map("door", None, 0, 1e6).sum() == 121
    assert [(row.visits, row.watched_seconds) for row in rows_of(tmp_path)] == [(121, 3000)]


def test_counts_stay_for_five_years_and_a_wrong_clock_costs_only_an_hour_for_each_hour(tmp_path):
    for when in ("2020-01-01T00:00", "2020-01-01T01:00", "2020-01-01T02:00", "2024-12-01T00:00", "2090-01-01T00:00"):
        store_hour(tmp_path, when, "UTC")
        store_hour(tmp_path, when, "UTC")
    with store.reading(tmp_path) as reader:
        assert reader.cameras()["door"][0] == unix_time("2020-01-01T01:00", "UTC")


def test_counts_wait_in_memory_while_their_file_is_damaged_or_locked(tmp_path, monkeypatch):
    monkeypatch.setattr("sensor.daemon.count_keeper.STORE_SECONDS", 0)
    (path := tmp_path / store.FILE_NAME).write_bytes(b"garbled" * 1000)
    keeper = CountKeeper(tmp_path)

    def count_a_visit():
        keeper.counter.unstored().hours["door", 3600][PICTURE].of("person").visits += 1
        keeper.store_if_due()
        return keeper.problem

    assert "is damaged" in count_a_visit() and path.read_bytes() == b"garbled" * 1000
    with pytest.raises(SensorError, match="is damaged"):
        rows_of(tmp_path)
    path.unlink()
    assert count_a_visit() is None
    with closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert "cannot write" in count_a_visit()
    keeper.close()
    assert [row.visits for row in rows_of(tmp_path)] == [3]


def test_no_more_are_there_on_average_than_at_most(tmp_path):
    store_hour(tmp_path, "2026-05-01T09:00", "UTC", watched=100, visits=5)
    (row,) = map(json.loads, printed(tmp_path, "--json", "--zone", "porch").splitlines())
    assert (row["mean_occupancy"], row["peak_occupancy"]) == (2, 2)
