"""Reads labels from a table of file, start, end and action, as a spreadsheet saves it."""

import csv
import io
import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

from sensor.core.errors import InputError
from sensor.evaluation.records import read_whole

ENDINGS = (".csv", ".tsv")
HEADER_WITHIN = 20  # rows; a title may precede it
COLUMNS = {
    "file": r"file ?(name|path)?|video( ?(file|name))?|source|path|recording",
    "start": r"(start|begin)( ?time)?|from",
    "end": r"(end|stop)( ?time)?|to",
    "action": r"action|label|phrase|activity",
}
UNIT = r"( (s|secs?|seconds|(h+ )?mm? ss))?"
TIME = re.compile(r"(?:(?:(\d+):)?(\d+):(?=\d\d\b))?(\d+(?:\.\d*)?(?:e[+-]?\d\d?)?|\.\d+) ?(?:s|secs?|seconds)?")
SUMMARY = re.compile(r"(grand |sub)?totals?:?|sum:?", re.IGNORECASE)


class LabelRow(NamedTuple):
    line: int
    file: str
    span: tuple[float, float] | None  # None says only that the file belongs to the set
    action: str


def read_labels(path: Path) -> list[LabelRow]:
    text = read_whole(path).translate(dict.fromkeys(map(ord, "\0\x1a\ufeff\u200b")))
    for delimiter in ",;\t|":
        rows = _rows(text, delimiter)
        for position, (_, header) in enumerate(rows[:HEADER_WITHIN]):
            if columns := _columns(header, path):
                body = [(line, cells) for line, cells in rows[position + 1 :] if cells != header]
                thousands = _thousands_mark(body, columns, delimiter)
                labels = [_label(path, line, cells, columns, len(header), delimiter, thousands) for line, cells in body]
                if not any(labels):
                    raise InputError(f"{path} has no row below its header; add one for each action")
                return list(filter(None, labels))
    raise InputError(f"{path} has no header with the columns file, start, end and action; add it as the first row")


def _rows(text: str, delimiter: str) -> list[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error:  # with another delimiter it may read
        return []
    return [(line, cells) for line, cells in rows if any(cells)]


def _columns(header: list[str], path: Path) -> dict[str, int] | None:
    words = [" ".join(re.findall(r"[^\W_]+", cell.casefold())) for cell in header]
    found = {
        name: [index for index, word in enumerate(words) if re.fullmatch(f"({pattern}){UNIT}", word)]
        for name, pattern in COLUMNS.items()
    }
    if not all(found.values()):
        return None
    for name, places in found.items():
        if len(places := [index for index in places if words[index] == name] or places) > 1:
            raise InputError(f"{path} has several columns for the {name}; call just one of them '{name}'")
        found[name] = places
    return {name: places[0] for name, places in found.items()}


def _thousands_mark(body: list[tuple[int, list[str]]], columns: dict[str, int], delimiter: str) -> str:
    """Returns the point or comma that the times, or else the delimiter, show not to be the decimal mark, if any."""
    times = " ".join(cell for _, cells in body for name in ("start", "end") for cell in cells[columns[name] :][:1])
    decimal = {mark for mark in ".," if re.search(rf"[{mark}](\d\d?|\d{{4,}})\b|\b0[{mark}]", times)}
    return {frozenset("."): ",", frozenset(","): "."}.get(frozenset(decimal), "," if delimiter == "," else "")


def _label(
    path: Path, line: int, cells: list[str], columns: dict[str, int], width: int, delimiter: str, thousands: str
) -> LabelRow | None:
    where = f"{path}, line {line}"
    if (cells[0].startswith(("#", "```")) and not any(cells[1:])) or SUMMARY.fullmatch(next(filter(None, cells))):
        return None
    if any(cells[width:]):
        raise InputError(f"{where} has more cells than the header; put a cell with '{delimiter}' in quotation marks")
    # Tables of `analyze` put an apostrophe before what a spreadsheet would take for a formula.
    file, start, end, action = (re.sub(r"^'(?=[=+@-])", "", "".join(cells[at : at + 1])) for at in columns.values())
    if not file:
        raise InputError(f"{where} names no file; give it in every row")
    if not (start or end or action):
        return LabelRow(line, file, None, "")
    span = _seconds(start, f"{where}: the start", thousands), _seconds(end, f"{where}: the end", thousands)
    if span[1] < span[0]:
        raise InputError(f"{where} ends at {end}, before it starts at {start}; correct it")
    return LabelRow(line, file, span, " ".join(action.split()))


def _seconds(cell: str, what: str, thousands: str) -> float:
    text = " ".join(unicodedata.normalize("NFKC", cell).casefold().split())
    text = re.sub(r"^12(:\d\d:[\d.,]+) ?am$", r"0\1", text)  # how a spreadsheet shows 0:01:23 in some countries
    if thousands and re.fullmatch(rf"[1-9]\d{{0,2}}{re.escape(thousands)}\d{{3}}", text):
        raise InputError(
            f"{what} '{cell}' may be thousands or decimals; write no separator, or a time such as 0:01.234"
        )
    if grouped := re.fullmatch(r"(\d{1,3}(?:[ '\u2019]\d{3})+|\d{1,3}(?:[.,]\d{3})+(?=[.,]\d+$))([.,]\d+)?", text):
        text = re.sub(r"\D", "", grouped[1]) + (grouped[2] or "")
    if parts := TIME.fullmatch(text.replace(",", ".")):
        hours, minutes, seconds = (float(part or 0) for part in parts.groups())
        if not (parts[2] and seconds >= 60) and not (parts[1] and minutes >= 60):
            return round(3600 * hours + 60 * minutes + seconds, 6)
    raise InputError(f"{what} '{cell[:40]}' is no time in the video; write it as 83.5, 1:23.5 or 0:01:23.5")
