"""Keeps one follower running for each destination of a kind that the settings name.

A destination is a name together with an address, and has a checkpoint in outputs/KIND/NAME.HASH.json. It gets
the events from the times when it was in the settings. So a run with another address under the same name neither gets
nor disturbs what waits for the first. Only a reload, being the same run, takes a checkpoint along to a new address.
"""

import hashlib
import logging
import math
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from sensor.config.settings import Settings
from sensor.outputs.checkpoint import FOLDER, Checkpoint
from sensor.outputs.follower import POLL_SECONDS, Destination, Follower, finish
from sensor.outputs.lateness import Lateness
from sensor.outputs.status import Host
from sensor.storage.elapsed import DAY
from sensor.storage.run_clock import CONFIRM, WEEK

log = logging.getLogger(__name__)

Addresses = Callable[[Settings], Mapping[str, str]]  # by name
Factory = Callable[["DestinationContext"], Destination]
Position = tuple[str, int]  # a journal's first id, and a seq

# In each pattern a secret follows the group. A secret is listed only if a new one still reaches the same people.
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


class DestinationContext:
    """What a destination is given when it starts: its name, its settings and its checkpoint."""

    def __init__(self, manager: "DestinationManager", name: str, settings: Settings, checkpoint: Checkpoint) -> None:
        self.host, self.lateness, self.checkpoint = manager.host, manager.lateness, checkpoint
        self.name, self.title, self.address = name, f"{manager.kind} {name}", manager.addresses(settings)[name]
        self._addresses, self._settings = manager.addresses, settings

    def settings(self) -> Settings:
        """Returns the newest settings that still have this destination, since the manager sees a reload only later."""
        newest = self.host.settings
        if newest is not self._settings and self._addresses(newest).get(self.name) == self.address:
            self._settings = newest
        return self._settings


class DestinationManager:
    """Starts and stops the followers of one kind of output, and keeps the checkpoints of absent destinations."""

    def __init__(self, host: Host, kind: str, addresses: Addresses, create: Factory) -> None:
        self.host, self.kind, self.addresses, self._create = host, kind, addresses, create
        self.lateness = Lateness()
        self._folder = host.settings.data_folder() / FOLDER / kind
        self._running: dict[str, tuple[DestinationContext, Follower]] = {}
        self._absent: dict[Path, Checkpoint] = {}
        self._unsaved: set[Path] = set()  # those of them that have changed
        self.problems: list[str] = []

    def apply(self, settings: Settings, before: Position, now: Position) -> None:
        """Applies settings that changed between two positions. The events between go to old and new destinations."""
        addresses = self.addresses(settings)
        for name, (context, follower) in list(self._running.items()):
            address, path = addresses.get(name), self._path(name, context.address)
            if address is None or (address != context.address and self._path(name, address) in self._absent):
                follower.abandon()
                self._suspend(path, follower.checkpoint, now)
                del self._running[name], self.host.outputs[context.title]
                continue
            if address != context.address:
                context.address = address
                follower.move(self._path(name, address))
            follower.retry_now()
        for name in addresses:
            if name not in self._running:
                self._start(name, settings, before)
        known = {*self._absent, *(self._path(name, address) for name, address in addresses.items())}
        for path in set(self._folder.glob("[!.]*.json")) - known:
            # A damaged one has no position, and is reported once its destination is back.
            if (checkpoint := Checkpoint.load(path)).positions:
                self._suspend(path, checkpoint, now)
        self.check_absent()

    def check_absent(self) -> None:
        """Saves the checkpoints of absent destinations, reports what waits for them, and deletes them after a week."""
        waiting = []
        for path, checkpoint in list(self._absent.items()):
            name = f"{self.kind} {path.name.partition('.')[0]}"
            is_waiting = checkpoint.waiting or checkpoint.queue
            left = WEEK - self.host.clock.since(checkpoint.absent_since or 0.0)
            with suppress(OSError):  # on a full disk it is tried again
                if left <= 0:
                    path.unlink(missing_ok=True)
                    del self._absent[path]
                    if is_waiting:
                        log.warning("%s: what waited for its earlier address is given up", name)
                elif path in self._unsaved:
                    checkpoint.save(path)
                self._unsaved.discard(path)
            if is_waiting and left > 0:
                waiting.append(
                    f"{name}: events wait for an address that the settings no longer have ({path.name}); bring it back "
                    f"within {math.ceil(left / DAY)} day(s) of running, or discard them with {CONFIRM}"
                )
        for problem in set(waiting) - set(self.problems):
            log.warning("%s", problem)
        self.problems = waiting

    def delivered(self, journal: str) -> float:
        """Returns the seq up to which no destination needs the journal's events any more."""
        owed = (checkpoint.owed_after(journal) for checkpoint in list(self._absent.values()))
        reached = (follower.checkpoint.positions.get(journal, 0) for _, follower in list(self._running.values()))
        return min((*owed, *reached), default=math.inf)

    def finish(self) -> None:
        finish([follower for _, follower in self._running.values()])

    def _start(self, name: str, settings: Settings, position: Position) -> None:
        path = source = self._path(name, self.addresses(settings)[name])
        # Earlier releases recorded no address, so the first run with that name takes their checkpoint.
        if (unaddressed := self._folder / f"{name}.json").exists():
            source = unaddressed
        checkpoint = self._absent.get(source) or Checkpoint.load(source)
        with suppress(OSError):
            source.replace(path)
        checkpoint.resume(*position)
        context, host = DestinationContext(self, name, settings, checkpoint), self.host
        follower = Follower(context.title, host.journal, self._create(context), checkpoint, path, host.clock)
        self._running[name], host.outputs[context.title] = (context, follower), follower.status
        for each in (source, path):
            self._absent.pop(each, None)

    def _suspend(self, path: Path, checkpoint: Checkpoint, position: Position) -> None:
        checkpoint.suspend(*position, self.host.clock.now)
        self._absent[path] = checkpoint
        self._unsaved.add(path)

    def _path(self, name: str, address: str) -> Path:
        """Returns a checkpoint's path. The address may still hold a secret, so only a part of its hash is used."""
        return self._folder / f"{name}.{hashlib.sha256(without_secret(address).encode()).hexdigest()[:8]}.json"


@contextmanager
def following(host: Host, kind: str, addresses: Addresses, create: Factory) -> Iterator[None]:
    """Runs the destinations of one kind for as long as the context lasts, and follows each reload."""
    manager, done = DestinationManager(host, kind, addresses, create), threading.Event()

    def position() -> Position:
        page = host.journal.after(0, 0)
        return page.first_id, page.newest

    def watch(applied: Settings, before: Position) -> None:
        while not done.wait(POLL_SECONDS):
            now, settings = position(), host.settings
            if settings is not applied:
                manager.apply(applied := settings, before, position())
            manager.check_absent()
            before = now

    with host.journal.listening(manager.lateness.note):
        first, start = host.settings, position()
        manager.apply(first, start, start)
        host.journal.deliveries.append(manager.delivered)
        host.watchdogs.append(lambda: "; ".join(manager.problems))
        watcher = threading.Thread(target=watch, args=(first, start), daemon=True)
        watcher.start()
        try:
            yield
        finally:
            done.set()
            watcher.join()
            manager.finish()
            host.journal.deliveries.remove(manager.delivered)
