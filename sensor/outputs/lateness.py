"""Tells events that have just happened from those that are only being delivered now."""

from collections import OrderedDict

from msgspec.structs import replace

from sensor.core.events import Event
from sensor.storage.elapsed import uptime

LATE_SECONDS = 5.0  # of uptime, since the wall clock, and so `at_utc`, may jump


class Lateness:
    """The journal calls `note` with each new event, and any thread may ask."""

    def __init__(self) -> None:
        self._recent: OrderedDict[tuple[str, int], float] = OrderedDict()  # when each came, by journal and seq

    def note(self, event: Event) -> None:
        self._recent[event.journal, event.seq] = now = uptime()
        while now - next(iter(self._recent.values())) > LATE_SECONDS:
            self._recent.popitem(last=False)

    def is_late(self, event: Event) -> bool:
        """An event of an earlier run is always late, since its age cannot be known."""
        came = self._recent.get((event.journal, event.seq))
        return came is None or uptime() - came > LATE_SECONDS

    def marked(self, event: Event) -> Event:
        """Returns the event as it is to be sent now."""
        return replace(event, late=True) if self.is_late(event) else event
