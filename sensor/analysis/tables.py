"""Writes the CSV tables of proposals, actors and alerts."""

import itertools
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path

from sensor.core.errors import InputError
from sensor.core.events import ActorEvent, Cleared, Event, EventMap, Gone, Labeled, TimedEvent
from sensor.core.files import replacing
from sensor.outputs import table
from sensor.rules.schedule import local_time
from sensor.storage.attendance import participations
from sensor.storage.tags import kinds_of

SHARED = ("source", "camera", "start", "end", "start_local", "end_local", "start_utc", "end_utc")
NAMES = ("action", "action_score", "actions")
COLUMNS: dict[type[TimedEvent], tuple[str, ...]] = {
    Labeled: (*SHARED, *NAMES, "score", "kind", "class", "zones", "box", "actor", "episode", "id", "clip"),
    Gone: (*SHARED, "kind", "class", *NAMES, "zones", "box", "actor"),
    Cleared: (
        *SHARED,
        "rule",
        "text",
        "action",
        "zones",
        "reason",
        "box",
        "actor",
        "alert",
        "clip",
        "answer",
        "description",
    ),
}


class Tables:
    """Collects rows while recordings are added. Each file appears whole, when the tables are closed."""

    def __init__(self, files: dict[type[TimedEvent], Path | None], timezone: str | None) -> None:
        self._files, self._timezone = {kind: path for kind, path in files.items() if path}, timezone
        for path in self._files.values():
            if path.suffix.lower() != ".csv" or path.is_dir():  # as in "--csv *.mp4"
                raise InputError(f"cannot write a table to {path}; name a file that ends in .csv")
            path.parent.mkdir(parents=True, exist_ok=True)
        self._rows = {kind: tempfile.TemporaryFile(dir=path.parent) for kind, path in self._files.items()}  # noqa: SIM115
        self._has_a_recording = False

    def add(self, events: list[Event], clips: dict[str, Path]) -> None:
        """Adds the rows for all events of one recording. `clips` has the files by the id of an episode or alert."""
        self._has_a_recording = True
        actors = _actors_by_proposal(events) if Labeled in self._rows else {}
        for kind, file in self._rows.items():
            own = sorted((event for event in events if isinstance(event, kind)), key=lambda event: event.start)
            rows = (self._fields(event, actors.get(event.seq, {}), clips) for event in own)
            file.write(table.rows(rows, COLUMNS[kind]).encode(errors="replace"))

    def close(self) -> None:
        for kind, rows in self._rows.items():
            with rows:
                if self._has_a_recording:
                    with replacing(self._files[kind]) as draft, draft.open("wb") as file:
                        file.write(table.header(COLUMNS[kind]).encode())
                        rows.seek(0)
                        shutil.copyfileobj(rows, file)

    def _fields(self, event: Event, actors: dict[str, ActorEvent], clips: dict[str, Path]) -> EventMap:
        fields = table.fields_of(event)
        if isinstance(event, Labeled):
            fields |= table.participants(actors, sorted({kind for each in actors.values() for kind in kinds_of(each)}))
        for edge in ("start", "end"):
            if (utc := fields.get(f"{edge}_utc")) is not None:
                fields[f"{edge}_local"] = f"{local_time(utc, self._timezone):%Y-%m-%d %H:%M:%S}"
        clip = clips.get(fields.get("alert") or fields.get("episode") or "")
        return fields | {"clip": clip and clip.name}


def _actors_by_proposal(events: list[Event]) -> dict[int, dict[str, ActorEvent]]:
    """Returns the actors of each proposal, by the seq of its `labeled` event."""
    found = defaultdict[int, dict[str, ActorEvent]](dict)
    for seq, _, actor in itertools.chain.from_iterable(participations(events)):
        found[seq][actor.actor] = actor
    return found
