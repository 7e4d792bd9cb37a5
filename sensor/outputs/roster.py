"""Keeps one follower running for each destination of a kind that the settings name.

A destination is a name together with an address, and has a bookmark in outputs/KIND/NAME.HASH.json. It is owed the
events from the times when it was in the settings. So a run with another address under the same name neither gets
nor disturbs what waits for the first. Only a reload, being the same run, takes a bookmark along to a new address.
"""

import hashlib
import logging
import math
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from sensor.config.settings import Settings
from sensor.outputs.bookmark import FOLDER, Bookmark
from sensor.outputs.follower import POLL_SECONDS, Destination, Follower, finish
from sensor.outputs.present import Present, watching
from sensor.outputs.status import Host
from sensor.storage.elapsed import DAY
from sensor.storage.run_clock import CONFIRM, WEEK

log = logging.getLogger(__name__)

Addresses = Callable[[Settings], Mapping[str, str]]  # by name
Position = tuple[str, int]  # a journal's first id, and a seq

# Each has a secret after its group. Only such are listed as can be replaced without changing who is reached.
_SECRETS = (
    r"^(\w+://[^/?:@]*):[^/?@]*(?=@)",
    r"([?&]pass(?:word)?=)[^&]*",
    r"^(ntfys?://)[^/?]*@",
    r"^(ntfys?://.*[?&]token=)[^&]*",
    r"^(tgram://\w+:|pover://[^/?@]+@|discord://[^/?]+/)[^/?]+",
)


def without_secret(address: str) -> str:
    """Returns what stays the same when the address's password or token is replaced."""
    for pattern in _SECRETS:
        address = re.sub(pattern, r"\1", address)
    return address


class Entry:
    """What a destination gets of its roster."""

    def __init__(self, host: Host, name: str, addresses: Addresses, settings: Settings, memory: dict[str, Any]) -> None:
        self.name, self.address = name, addresses(settings)[name]
        self.memory = memory  # its contents last across restarts
        self._host, self._addresses, self._settings = host, addresses, settings

    def settings(self) -> Settings:
        """The newest that have this destination, so that between a reload and the roster's next look nothing strays."""
        newest = self._host.settings
        if newest is not self._settings and self._addresses(newest).get(self.name) == self.address:
            self._settings = newest
        return self._settings


class Roster:
    def __init__(self, host: Host, kind: str, addresses: Addresses, create: Callable[[Entry], Destination]) -> None:
        self._host, self._kind, self._addresses, self._create = host, kind, addresses, create
        self._folder = host.settings.data_folder() / FOLDER / kind
        self._running: dict[str, tuple[Entry, Follower]] = {}
        self._absent: dict[Path, Bookmark] = {}
        self._unsaved: set[Path] = set()  # of the absent
        self.problems: list[str] = []

    def apply(self, settings: Settings, before: Position, now: Position) -> None:
        """The settings changed between these positions. What came then goes to old and new destinations alike."""
        addresses = self._addresses(settings)
        for name, (entry, follower) in list(self._running.items()):
            address, path = addresses.get(name), self._path(name, entry.address)
            if address is None or (address != entry.address and self._path(name, address) in self._absent):
                follower.abandon()
                self._keep(path, follower.bookmark, now)
                del self._running[name], self._host.outputs[f"{self._kind} {name}"]
                continue
            if address != entry.address:
                entry.address = address
                follower.move(self._path(name, address))
            follower.retry_now()
        for name in addresses:
            if name not in self._running:
                self._start(name, settings, before)
        known = {*self._absent, *(self._path(name, address) for name, address in addresses.items())}
        for path in set(self._folder.glob("[!.]*.json")) - known:
            if (bookmark := Bookmark.load(path)).positions:  # a damaged one is reported once its destination is back
                self._keep(path, bookmark, now)
        self.tend()

    def tend(self) -> None:
        """Looks after the bookmarks of destinations that are not in the settings."""
        waiting = []
        for path, bookmark in list(self._absent.items()):
            name = f"{self._kind} {path.name.partition('.')[0]}"
            left = WEEK - self._host.clock.since(bookmark.absent_since or 0.0)
            with suppress(OSError):  # on a full disk it is tried again
                if left <= 0:
                    path.unlink(missing_ok=True)
                    del self._absent[path]
                    if bookmark.waiting:
                        log.warning("%s: what waited for its earlier address is given up", name)
                elif path in self._unsaved:
                    bookmark.save(path)
                self._unsaved.discard(path)
            if bookmark.waiting and left > 0:
                waiting.append(
                    f"{name}: events wait for an address that the settings no longer have ({path.name}); bring it back "
                    f"within {math.ceil(left / DAY)} day(s) of running, or discard them with {CONFIRM}"
                )
        for problem in set(waiting) - set(self.problems):
            log.warning("%s", problem)
        self.problems = waiting

    def delivered(self, journal: str) -> float:
        owed = (bookmark.owed_after(journal) for bookmark in list(self._absent.values()))
        reached = (follower.bookmark.positions.get(journal, 0) for _, follower in list(self._running.values()))
        return min((*owed, *reached), default=math.inf)

    def finish(self) -> None:
        finish([follower for _, follower in self._running.values()])

    def _start(self, name: str, settings: Settings, present: Position) -> None:
        path = source = self._path(name, self._addresses(settings)[name])
        # Earlier releases recorded no address, so the first run with that name takes their bookmark.
        if (unaddressed := self._folder / f"{name}.json").exists():
            source = unaddressed
        bookmark = self._absent.get(source) or Bookmark.load(source)
        with suppress(OSError):
            source.replace(path)
        bookmark.resume(*present)
        entry = Entry(self._host, name, self._addresses, settings, bookmark.memory)
        title, host = f"{self._kind} {name}", self._host
        follower = Follower(title, host.journal, self._create(entry), bookmark, path, host.clock)
        self._running[name], host.outputs[title] = (entry, follower), follower.status
        for each in (source, path):
            self._absent.pop(each, None)

    def _keep(self, path: Path, bookmark: Bookmark, present: Position) -> None:
        bookmark.suspend(*present, self._host.clock.now)
        self._absent[path] = bookmark
        self._unsaved.add(path)

    def _path(self, name: str, address: str) -> Path:
        """The address may still hold a secret, so only a part of its hash is shown."""
        return self._folder / f"{name}.{hashlib.sha256(without_secret(address).encode()).hexdigest()[:8]}.json"


@contextmanager
def delivering(
    host: Host, kind: str, addresses: Addresses, create: Callable[[Present, Entry], Destination]
) -> Iterator[None]:
    """`following`, for destinations that share one `Present` to tell what is late."""
    with watching(host.journal) as present, following(host, kind, addresses, partial(create, present)):
        yield


@contextmanager
def following(host: Host, kind: str, addresses: Addresses, create: Callable[[Entry], Destination]) -> Iterator[None]:
    roster, done = Roster(host, kind, addresses, create), threading.Event()

    def position() -> Position:
        page = host.journal.after(0, 0)
        return page.first_id, page.newest

    def watch(applied: Settings, before: Position) -> None:
        while not done.wait(POLL_SECONDS):
            now, settings = position(), host.settings
            if settings is not applied:
                roster.apply(applied := settings, before, position())
            roster.tend()
            before = now

    first, start = host.settings, position()
    roster.apply(first, start, start)
    host.journal.deliveries.append(roster.delivered)
    host.watchdogs.append(lambda: "; ".join(roster.problems))
    watcher = threading.Thread(target=watch, args=(first, start), daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
        roster.finish()
        host.journal.deliveries.remove(roster.delivered)
