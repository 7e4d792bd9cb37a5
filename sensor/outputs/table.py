"""Events as rows of a CSV file that a spreadsheet opens safely."""

import csv
import io
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import get_args

from sensor.actors.kinds import Kind
from sensor.core.events import ActorEvent, AlertEvent, Event, EventMap, actions_of, as_map

FORMULA_STARTS = ("=", "+", "-", "@")


def fields_of(event: Event) -> EventMap:
    fields = as_map(event) | {"actions": " | ".join(actions_of(event))}
    if isinstance(event, ActorEvent) and event.actions:
        fields |= {"action": event.actions[0].name, "action_score": event.actions[0].score}
    elif isinstance(event, AlertEvent):
        fields |= {"actor": ", ".join(event.actors), "actions": event.action}
    return fields


def participants(actors: Iterable[str], kinds: Sequence[str]) -> EventMap:
    """The fields that a proposal gets from its actors. `kinds` has their classes too."""
    return {
        "actor": ", ".join(actors),
        "kind": ", ".join(kind for kind in kinds if kind in get_args(Kind)),
        "class": ", ".join(kind for kind in kinds if kind not in get_args(Kind)),
    }


def header(columns: Sequence[str]) -> str:
    return "\ufeff" + ",".join(columns) + "\r\n"  # without the mark, Excel misreads UTF-8


def rows(events: Iterable[EventMap], columns: Sequence[str]) -> str:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(_row(event, columns) for event in events)
    return text.getvalue()


def _row(event: EventMap, columns: Sequence[str]) -> list[object]:
    score = next((x["score"] for x in event.get("labels", ()) if x["name"] == event["action"]), None)
    cells = (
        {"action_score": score}
        | event
        | {
            **{key: iso(event[key]) for key in ("at_utc", "start_utc", "end_utc") if event.get(key) is not None},
            "zones": ", ".join(event.get("zones", ())),
            "box": " ".join(map(str, event.get("box") or ())),
        }
    )
    return [defused(cells.get(column)) for column in columns]


def defused(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(FORMULA_STARTS) else cell


def iso(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")
