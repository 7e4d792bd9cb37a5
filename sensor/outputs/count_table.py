"""Counts as a CSV file that a spreadsheet opens safely."""

import csv
import io
from collections.abc import Sequence
from functools import cache

from msgspec.structs import astuple

from sensor.counts.report import Row
from sensor.outputs import table

COLUMNS = Row.__struct_fields__
NAMED = slice(COLUMNS.index("camera"), COLUMNS.index("kind"))  # the columns that hold the user's words


def as_csv(rows: Sequence[Row]) -> str:
    text, iso = io.StringIO(), cache(table.iso)
    defused = cache(lambda names: tuple(map(table.defused, names)))
    cells = ((row[0], iso(row[1]), *defused(row[NAMED]), *row[NAMED.stop :]) for row in map(astuple, rows))
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(cells)
    return table.header(COLUMNS) + text.getvalue()
