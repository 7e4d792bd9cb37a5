"""Alerts that a receiver would not take. They wait here for further tries, so that they keep back no later one."""

import logging
import time
from collections.abc import Callable
from typing import Any, TypedDict

from sensor.core.events import Event, EventMap, as_map, from_map

log = logging.getLogger(__name__)

FIRST_PAUSE_SECONDS, LAST_PAUSE_SECONDS = 30.0, 6 * 3600.0  # doubling with each try
MAX_TRIES = 20  # about three days
MAX_ALERTS = 1000


class Entry(TypedDict):
    event: EventMap
    tries: int
    at_fault: bool  # it failed right after another was taken, so no outage is to blame


def pause_after(tries: int) -> float:
    return min(FIRST_PAUSE_SECONDS * 2.0 ** min(tries, MAX_TRIES), LAST_PAUSE_SECONDS)


class SetAside:
    """Keeps its alerts in `memory`, as JSON values. Only one that is at fault is ever given up."""

    def __init__(self, name: str, memory: dict[str, Any]) -> None:
        self._name = name
        self._entries: list[Entry] = memory.setdefault("aside", [])
        self._due: dict[int, float] = {}  # by the id() of an entry; at once if it is missing
        self._suspects: set[int] = set()  # those whose next failure is their own
        self._given_up = 0
        self._problem = "the receiver did not take them"

    def __len__(self) -> int:
        return len(self._entries)

    def warning(self) -> str | None:
        if self._given_up:
            return f"gave up on {self._given_up} alert(s), which the log names; check the receiver, and reload"
        return f"{len(self._entries)} alert(s) wait for another try: {self._problem}" if self._entries else None

    def begin_anew(self) -> None:
        self._due.clear()
        self._given_up = 0

    def add(self, event: Event, problem: str) -> bool:
        """False if there is no room."""
        if len(self._entries) >= MAX_ALERTS:
            if not (oldest := next((entry for entry in self._entries if entry["at_fault"]), None)):
                return False
            self._give_up(oldest)
        log.warning("%s: event %d is set aside, and will be tried again: %s", self._name, event.seq, problem)
        self._entries.append(entry := Entry(event=as_map(event), tries=0, at_fault=False))
        self._postpone(entry, problem)
        return True

    def next_due(self) -> Entry | None:
        now = time.monotonic()
        due = (entry for entry in self._entries if self._due.get(id(entry), now) <= now)
        return next((entry for entry in due if not self.holds_back(entry["event"])), None)

    def holds_back(self, event: EventMap) -> bool:
        """A `cleared` that overtook its alert would leave the receiver with an alert that never ends."""
        waiting = (entry["event"]["alert"] for entry in self._entries if entry["event"]["type"] == "alert")
        return event["type"] == "cleared" and event["alert"] in waiting

    def add_behind(self, event: Event) -> None:
        """For one that is held back. It is due as soon as its alert is settled."""
        self._entries.append(Entry(event=as_map(event), tries=0, at_fault=False))

    def failed(self, entry: Entry, problem: str) -> None:
        entry["tries"] += 1
        entry["at_fault"] |= id(entry) in self._suspects
        self._postpone(entry, problem)
        if entry["at_fault"] and entry["tries"] >= MAX_TRIES:
            self._give_up(entry)

    def receiver_works(self) -> None:
        self._suspects = {id(entry) for entry in self._entries if not entry["at_fault"]}
        self._due = {key: due for key, due in self._due.items() if key not in self._suspects}

    def remove(self, settled: Callable[[Event], bool]) -> None:
        self._entries[:] = [entry for entry in self._entries if not settled(from_map(entry["event"]))]
        kept = set(map(id, self._entries))
        self._due = {key: due for key, due in self._due.items() if key in kept}
        self._suspects &= kept

    def _postpone(self, entry: Entry, problem: str) -> None:
        self._due[id(entry)], self._problem = time.monotonic() + pause_after(entry["tries"]), problem

    def _give_up(self, entry: Entry) -> None:
        log.error("%s: gave up on event %d: %s", self._name, entry["event"]["seq"], self._problem)
        self._given_up += 1
        hopeless = from_map(entry["event"])
        self.remove(lambda event: event == hopeless)
