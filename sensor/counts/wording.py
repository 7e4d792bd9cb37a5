"""Says counts in words, for `report` and the daily summary."""

from sensor.counts.report import Row

KIND_NAMES = {"person": "people", "vehicle": "vehicles", "animal": "animals", "bag": "bags", "other": "other things"}
WHOLE_SHARE = 0.99  # of a period; a restart does not make it a partial one
UNSTORED_SECONDS = 10  # of the present period, which are not stored yet


def duration(seconds: float) -> str:
    minutes, whole = divmod(round(seconds), 60)
    return (
        f"{minutes // 60} h {minutes % 60} min"
        if minutes >= 60
        else f"{minutes} min {whole} s"
        if minutes
        else f"{whole} s"
    )


def subject(row: Row) -> str:
    place = f"zone {row.zone}" if row.zone else f"line {row.line}" if row.line else "whole picture"
    return f"{place}, {KIND_NAMES[row.kind]}"


def is_partial(row: Row) -> bool:
    return row.watched_seconds + UNSTORED_SECONDS < WHOLE_SHARE * row.period_seconds


def figures(row: Row) -> str:
    if not row.watched_seconds:
        return "not watched"
    if row.line:
        return f"{row.left:,} to the left, {row.right:,} to the right"
    if not row.visits:
        return "no visits"
    visits = f"{row.visits:,} visit{'s' * (row.visits != 1)} of {duration(row.mean_dwell_seconds or 0)}"
    return visits if row.visits == 1 else f"{visits} on average, at most {row.peak_occupancy} at once"
