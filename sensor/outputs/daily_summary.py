"""Says when a destination's daily summary of the counts is due, and writes it."""

import time
from datetime import date, timedelta
from itertools import groupby

from sensor.config.reach import phone_url
from sensor.config.settings import Settings
from sensor.core.errors import SensorError
from sensor.counts import wording
from sensor.counts.report import Row, day_totals
from sensor.outputs.apprise_sender import MessageContent
from sensor.rules.schedule import local_time

NOON = "12:00"  # an earlier summary is of the day before
STORING_SECONDS = 10.0  # that it waits, for the last counts of the day to be stored
MAX_LINES = 60


def last_due(time_of_day: str, timezone: str | None) -> date:
    """Returns the last day on which that time has passed."""
    now = local_time(time.time() - STORING_SECONDS, timezone)
    return now.date() - timedelta(f"{now:%H:%M}" < time_of_day)


def summary(due: date, time_of_day: str, settings: Settings) -> MessageContent:
    day, now = due - timedelta(time_of_day < NOON), local_time(time.time(), settings.timezone)
    title = f"Counts for {day:%a %-d %b}" + f", until {now:%H:%M}" * (day == now.date())
    try:
        by_camera = groupby(day_totals(settings, day), lambda row: row.camera)
        lines = [line for camera, rows in by_camera for line in _camera_lines(settings.title(camera), list(rows))]
    except SensorError:  # /healthz says why, and a message must not hold a path
        lines = ["They cannot be read; look at the console."]
    more = [f"And {len(lines) - MAX_LINES} more lines; look at the console."] * (len(lines) > MAX_LINES)
    link = (base := phone_url(settings)) and f"{base}#counts?day={day}"
    return MessageContent(title, [f"{title}.", *(lines[:MAX_LINES] or ["No camera is watched."]), *more], link)


def _camera_lines(title: str, rows: list[Row]) -> list[str]:
    """Takes a camera's rows, of which the first is of the whole picture."""
    if not rows[0].watched_seconds:
        return [f"Camera {title} was not watched."]
    lines = [f"Camera {title}{_shortfall(rows[0]) if wording.is_partial(rows[0]) else ''}:"]
    for row in rows:
        is_newer = 0 < row.watched_seconds < wording.WHOLE_SHARE * rows[0].watched_seconds
        lines.append(f"- {wording.subject(row)}{_shortfall(row) * is_newer}: {wording.figures(row)}")
    return lines


def _shortfall(row: Row) -> str:
    return f" (watched for only {wording.duration(row.watched_seconds)})"
