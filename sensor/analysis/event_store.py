"""Numbers the events, and stores them if there is a data folder."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import IO

from sensor.analysis.event_file import read_events, write_event
from sensor.analysis.results import Result
from sensor.config.settings import Settings
from sensor.core.errors import SensorError
from sensor.core.events import Event, Numbering, Tracks, stamp
from sensor.core.files import replacing
from sensor.naming.jobs import Named
from sensor.storage import recordings
from sensor.storage.folder import claim
from sensor.storage.journal import Journal, owner_id


class EventStore:
    def __init__(self, settings: Settings, journal: Journal | None) -> None:
        self._sensor, self.journal, self._numbering = settings.name, journal, Numbering(settings.name)

    def append(self, named: Named) -> Event:
        if self.journal is None:
            return self._numbering.append(named.event)
        if isinstance(named.event, Tracks):
            return stamp(named.event, self._sensor, self.journal.id, self.journal.seq, time.time())
        return self.journal.append(named.event, named.embedding)

    def has(self, result: Result) -> bool:
        return bool(self._stored(result.key))

    def restore(self, result: Result) -> None:
        """Rebuilds a recording's event file from the journal, unless some of its events have expired."""
        assert self.journal is not None
        with self.journal.amending() as database:
            if result.events.exists() or not recordings.is_whole(database, result.key):
                return
        with replacing(result.events) as draft, draft.open("wb") as event_file:
            for event in self._stored(result.key):
                write_event(event_file, Named(event))

    def append_once(self, key: str, event_file: IO[bytes], stores: bool = True) -> Iterator[Event]:
        """Yields a whole recording's events with their numbers, and stores them unless they are stored already."""
        stored: list[Event] = []
        if self.journal:
            own = [
                (each.event, each.embedding) for each in read_events(event_file) if not isinstance(each.event, Tracks)
            ]
            stored = self._stored(key) or (self.journal.append_recording(key, own) if stores else [])
            if list(map(owner_id, stored)) != [owner_id(event) for event, _ in own]:  # of an earlier analysis
                stored = []
        events, last = iter(stored), None
        for event in (named.event for named in read_events(event_file)):
            if not stored:
                yield self._numbering.append(event)
            elif isinstance(event, Tracks):
                last = last or stored[0]
                yield stamp(event, last.sensor, last.journal, last.seq, last.at_utc)
            else:
                yield (last := next(events))

    def _stored(self, key: str) -> list[Event]:
        if self.journal is None:
            return []
        with self.journal.amending() as database:
            return recordings.events_of(database, key)


@contextmanager
def open_event_store(settings: Settings) -> Iterator[EventStore]:
    if (folder := settings.data_dir) is None:
        yield EventStore(settings, None)
        return
    # Nothing expires here, since only a daemon knows what waits for its destinations and which limits have run.
    with claim(folder), closing(Journal(folder, settings.name, settings.journal)) as journal:
        yield EventStore(settings, journal)
        if journal.problem:
            journal.maintain()
        if journal.problem:  # the journal has said why
            raise SensorError("not all events were stored")
