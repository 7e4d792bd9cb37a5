"""Hours and days by the clock on the wall. Each is known by the Unix time at which it begins."""

from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from functools import lru_cache

from sensor.rules.schedule import local_time, unix_time

HOUR = 3600
QUARTER = 900  # every time zone is a whole number of these from UTC


def hour_of(utc: float, timezone: str | None) -> int:
    return _hour_of(int(utc // QUARTER) * QUARTER, timezone)


def next_hour(hour: int, timezone: str | None) -> int:
    """Returns the start of the next hour. That is 90 minutes later where the clocks change by half an hour."""
    hour += HOUR
    while not _begins_an_hour(hour, timezone):
        hour += QUARTER
    return hour


def date_of(utc: float, timezone: str | None) -> date:
    return local_time(utc, timezone).date()


def day_span(day: date, timezone: str | None) -> tuple[int, int]:
    """Returns when the day begins and ends. That may be 23 or 25 hours apart."""
    midnights = (datetime.combine(each, time()) for each in (day, day + timedelta(1)))
    start, end = (int(unix_time(each.isoformat(), timezone)) for each in midnights)
    return start, end


def by_hours(start: float, end: float, timezone: str | None) -> Iterator[tuple[int, float]]:
    """Cuts a span of time into parts, and yields the hour and the seconds of each."""
    while start < end:
        until = min(end, (start // QUARTER + 1) * QUARTER)
        yield hour_of(start, timezone), until - start
        start = until


@lru_cache(maxsize=64)
def _hour_of(quarter: int, timezone: str | None) -> int:
    while not _begins_an_hour(quarter, timezone):
        quarter -= QUARTER
    return quarter


def _begins_an_hour(quarter: int, timezone: str | None) -> bool:
    return local_time(quarter, timezone).minute * 60 < QUARTER
