"""The hours and days in which a rule is on."""

from datetime import datetime
from zoneinfo import ZoneInfo

from sensor.config.rules import DAY_MINUTES, DAYS, RuleSettings, minutes_of


def local_time(utc: float, timezone: str | None) -> datetime:
    """With no `timezone`, in the machine's."""
    return datetime.fromtimestamp(utc, ZoneInfo(timezone)) if timezone else datetime.fromtimestamp(utc).astimezone()


def unix_time(text: str, timezone: str | None) -> float:
    """Of a time in ISO 8601, which is in `timezone` unless it has an offset. Raises ValueError for anything else."""
    moment = datetime.fromisoformat(text.strip())
    return moment.replace(tzinfo=moment.tzinfo or (ZoneInfo(timezone) if timezone else None)).timestamp()


def is_on(rule: RuleSettings, utc: float | None, timezone: str | None) -> bool:
    """By the clock on the wall. A night belongs to the day on which it begins. With no time known, it is always on."""
    if utc is None or not (rule.hours or rule.days):
        return True
    now = local_time(utc, timezone)
    minute, (first, last) = 60 * now.hour + now.minute, minutes_of(rule.hours) if rule.hours else (0, DAY_MINUTES)
    inside = first <= minute < last if first < last else not last <= minute < first
    day = DAYS[now.weekday() - (minute < first)][:3]
    return inside and (not rule.days or day in rule.days)
