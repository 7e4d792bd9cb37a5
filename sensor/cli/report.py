"""`report`: prints the stored counts by hour or by day."""

import logging
import sys
from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING, Annotated, Any, get_args

import msgspec
from typer import Option

from sensor.actors.kinds import Kind
from sensor.cli import options
from sensor.cli.printing import printable
from sensor.cli.search import TIME_HELP, parse_time
from sensor.core.errors import InputError

if TYPE_CHECKING:
    from sensor.counts.report import Row

log = logging.getLogger(__name__)

LINE_HEADINGS, ZONE_HEADINGS = ("left", "right"), ("visits", "occupancy", "peak", "mean dwell")


def report(
    by: Annotated[str, Option(metavar="hour|day", help="The period of a row.")] = "hour",
    since: Annotated[str | None, Option(metavar="TIME", help=f"{TIME_HELP} Default: the first count.")] = None,
    until: Annotated[str | None, Option(metavar="TIME", help="Like --since.")] = None,
    camera: Annotated[list[str] | None, Option(metavar="NAME", help="Only this camera; may be repeated.")] = None,
    zone: Annotated[list[str] | None, Option(metavar="NAME", help="The same for a zone.")] = None,
    line: Annotated[list[str] | None, Option(metavar="NAME", help="The same for a line.")] = None,
    picture: Annotated[bool, Option("--picture", help="The same for the whole picture.")] = False,
    kind: Annotated[list[str] | None, Option(metavar="NAME", help="The same for a kind, such as person.")] = None,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV, for a spreadsheet.")] = False,
    as_json: options.Json = False,
    config: options.Config = None,
    data_dir: options.DataDir = None,
) -> None:
    """Print the crossings of each line, and the visits, occupancy and dwell time of each zone."""
    from sensor.counts.report import By, Query, make_report
    from sensor.outputs import count_table

    if as_csv and as_json:
        raise InputError("--csv and --json are two formats; give one")
    period, kinds = _checked("--by", by, By), [_checked("--kind", each, Kind) for each in kind or ()]
    settings = options.settings_from(config, data_dir=data_dir)
    if not (folder := settings.data_folder()).is_dir():
        raise InputError(f"there is no data folder {folder}; give the --data-dir that the counts were stored in")
    times = parse_time(since, "--since", settings.timezone), parse_time(until, "--until", settings.timezone)
    made = make_report(settings, Query(period, *times, camera or (), zone or (), line or (), kinds, picture))
    if not any(total.watched_seconds for total in made.totals):
        log.info("nothing was counted; check --data-dir and the times, and give 'analyze' the recording's --start")
    if as_csv:
        sys.stdout.buffer.write(count_table.as_csv(made.rows).encode())
    elif as_json:
        sys.stdout.buffer.write(msgspec.json.Encoder().encode_lines(made.rows))
    elif made.rows:
        series = (list(rows) for _, rows in groupby(made.rows, lambda row: (row.camera, row.zone, row.line, row.kind)))
        print("\n\n".join("\n".join(_table(rows, total)) for rows, total in zip(series, made.totals, strict=True)))


def _checked(option: str, value: str, choices: Any) -> Any:
    if value.lower() not in get_args(choices):
        raise InputError(f"{option} is one of {', '.join(get_args(choices))}, and not '{printable(value)}'")
    return value.lower()


def _table(rows: list["Row"], total: "Row") -> Iterator[str]:
    """Yields the lines of one place and kind. A run of periods that were not watched takes one line."""
    from sensor.counts import wording

    def text(label: str, cells: tuple[object, ...], remark: str = "") -> str:
        return f"{label:16}{''.join(f'{cell:>12}' for cell in cells)}  {remark}".rstrip()

    def figures(label: str, row: "Row") -> str:
        dwell = "-" if row.mean_dwell_seconds is None else wording.duration(row.mean_dwell_seconds)
        cells = (
            (row.left, row.right) if row.line else (row.visits, f"{row.mean_occupancy:.2f}", row.peak_occupancy, dwell)
        )
        return text(label, cells, f"watched for {wording.duration(row.watched_seconds)}" * wording.is_partial(row))

    yield printable(f"{total.camera}, {wording.subject(total)}")
    yield text("", LINE_HEADINGS if total.line else ZONE_HEADINGS)
    for is_watched, group in groupby(rows, lambda row: row.watched_seconds > 0):
        run = list(group)
        if is_watched:
            yield from (figures(row.start_local, row) for row in run)
        else:
            yield text(run[0].start_local, (), "not watched" + f" through {run[-1].start_local}" * (len(run) > 1))
    if total.watched_seconds and len(rows) > 1:
        yield figures("in all", total)
