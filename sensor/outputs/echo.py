"""Reads the journal behind the daemon, in a thread, so that a slow reader never slows the sensor."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from sensor.events import Event
from sensor.storage.journal import Journal

PAGE_EVENTS = 200
POLL_SECONDS = 0.1
STOP_SECONDS = 2.0


@contextmanager
def echoing(journal: Journal, show: Callable[[Event], None]) -> Iterator[None]:
    """Shows each new event. A terminal that is paused, or a pipe that nobody reads, holds up only this."""
    stop = threading.Event()

    def follow(known: str, seq: int) -> None:
        with suppress(OSError):
            while True:
                stopping, page = stop.is_set(), journal.after(seq, PAGE_EVENTS)
                if page.journal != known:
                    known, seq = page.journal, 0 if journal.problem else page.newest
                    continue
                for event in page.events:
                    show(event)
                    seq = event["seq"]
                if not page.events:
                    if stopping:
                        return
                    stop.wait(POLL_SECONDS)

    thread = threading.Thread(target=follow, args=(journal.id, journal.seq), daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(STOP_SECONDS)
