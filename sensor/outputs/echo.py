"""Shows the daemon's events as they come."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from sensor.core.events import Event
from sensor.outputs.checkpoint import Checkpoint
from sensor.outputs.follower import Destination, Follower, finish
from sensor.storage.journal import Journal


class _Echo(Destination):
    def __init__(self, show: Callable[[Event], None]) -> None:
        self._show = show

    def deliver(self, event: Event) -> bool:
        with suppress(OSError):  # the terminal or pipe is closed for good
            self._show(event)
        return True


@contextmanager
def echoing(journal: Journal, show: Callable[[Event], None]) -> Iterator[None]:
    """Shows each new event. A terminal that is paused, or a pipe that nobody reads, holds up only this."""
    follower = Follower("standard output", journal, _Echo(show), Checkpoint())
    try:
        yield
    finally:
        finish([follower])
