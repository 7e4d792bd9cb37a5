"""Reads the date and time in a recorder's file name, such as gate_2026-03-14_23-10-00.mp4."""

import re
import time
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

from sensor.analysis.dates import AHEAD_SECONDS
from sensor.capture.clock import is_unix_time

_TIME = (
    r"(?P<hour>\d\d)(?:(?P<mark>[-_.:h])(?P<minute>\d\d)(?:(?:(?P=mark)|m)(?P<second>\d\d))?|(?P<minsec>\d{4}))"
    r"(?:\.?\d{3})?(?!\d)(?: ?(?P<half>[ap]m)(?![a-z]))?(?P<zone>(?:z|[ _]?utc)(?![a-z])|\+[01]\d:?[0-5]\d(?!\d))?"
)
_BETWEEN = r"(?:[-_.T ]{1,3}| at )"
_YEAR_FIRST = rf"(?P<a>20\d\d)(?P<dash>[-_.]?)(?P<b>\d\d)(?P=dash)(?P<c>\d\d){_BETWEEN}?"
_YEAR_LAST = rf"(?P<a>\d\d)(?P<dash>[-_.]?)(?P<b>\d\d)(?P=dash)(?P<c>20\d\d){_BETWEEN}?"
_SHORT_YEAR = rf"(?P<a>\d\d)(?P<dash>[-_.]?)(?P<b>\d\d)(?P=dash)(?P<c>\d\d){_BETWEEN}"
_FORMS = [
    (re.compile(rf"(?<!\d){date}{_TIME}", re.IGNORECASE | re.ASCII), orders)
    for date, orders in ((_YEAR_FIRST, ["ymd"]), (_YEAR_LAST, ["dmy", "mdy"]), (_SHORT_YEAR, ["ymd", "dmy", "mdy"]))
]
_END_TIME = re.compile(r"^[-_.]([01]\d|2[0-3])([-_.:]?[0-5]\d){2}(?!\d)")


class FileTime(NamedTuple):
    pattern: str  # the name without its times, which all files of one camera share
    # By the order of year, month and day. There are two Unix times in the hour that comes twice in autumn.
    readings: dict[str, set[float]]


def time_in(name: str, timezone: str | None) -> FileTime | None:
    """Returns every plausible reading of the first time in a name. A second time is taken for the file's end."""
    for form, orders in _FORMS:
        for found in form.finditer(name):
            if readings := {order: times for order in orders if (times := _unix_times(found, order, timezone))}:
                rest = _END_TIME.sub("", form.sub("", name[found.end() :], 1))
                return FileTime(f"{name[: found.start()]}/{rest}", readings)
    return None


def _unix_times(found: re.Match[str], order: str, timezone: str | None) -> set[float]:
    date = dict(zip(order, (int(found[part]) for part in "abc"), strict=True))
    hour, rest = int(found["hour"]), int(found["minsec"] or found["minute"] + (found["second"] or "00"))
    if found["half"]:
        hour = hour % 12 + 12 * (found["half"].lower() == "pm")
    with suppress(ValueError):
        zone = ZoneInfo(timezone) if timezone else None
        offset = found["zone"] and datetime.strptime(found["zone"] if "+" in found["zone"] else "Z", "%z").tzinfo
        moment = datetime(2000 + date["y"] % 100, date["m"], date["d"], hour, *divmod(rest, 100), tzinfo=offset or zone)
        times = {moment.replace(fold=fold).timestamp() for fold in (0, 1)}
        return {each for each in times if is_unix_time(each) and each < time.time() + AHEAD_SECONDS}
    return set()
