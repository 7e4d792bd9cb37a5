"""Keeps one follower running for each destination that the settings name.

A destination is a name together with an address, and has a checkpoint in outputs/KIND/NAME.HASH.json. It gets
the events from the times when it was in the settings. So a run with another address under the same name neither gets
nor disturbs what waits for the first. Only a reload, being the same run, takes a checkpoint along to a new address.
"""

import hashlib
import logging
import math
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import ClassVar

from sensor.config.settings import Settings
from sensor.outputs.checkpoint import FOLDER, Checkpoint
from sensor.outputs.follower import POLL_SECONDS, Destination, Follower, finish
from sensor.outputs.lateness import Lateness
from sensor.outputs.status import Host
from sensor.storage.elapsed import DAY
from sensor.storage.run_clock import CONFIRM, WEEK

log = logging.getLogger(__name__)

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


class NamedDestination(Destination):
    """A destination that the settings name. A subclass is one kind of output, and is listed in `OUTPUTS`."""

    kind: ClassVar[str]  # its folder in outputs/, and the first word of its name in the log and /healthz

    def __init__(self, host: Host, lateness: Lateness, name: str, settings: Settings, checkpoint: Checkpoint) -> None:
        self.host, self.lateness, self.checkpoint = host, lateness, checkpoint
        self.name, self.title, self.address = name, f"{self.kind} {name}", self.addresses(settings)[name]
        self._newest = settings
        self.start()

    @staticmethod
    def addresses(settings: Settings) -> dict[str, str]:
        """Returns the address of each destination of this kind that the settings have, by name."""
        raise NotImplementedError

    def start(self) -> None:
        """Sets the subclass up from the checkpoint. It must not connect yet."""

    def newest_settings(self) -> Settings:
        """Returns the newest settings that still have this destination, since the manager sees a reload only later."""
        newest = self.host.settings
        if newest is not self._newest and self.addresses(newest).get(self.name) == self.address:
            self._newest = newest
        return self._newest


Key = tuple[type[NamedDestination], str]  # a destination's kind and name


class DestinationManager:
    """Starts and stops a follower for each destination, and keeps the checkpoints of those that are absent."""

    def __init__(self, host: Host, kinds: Sequence[type[NamedDestination]], lateness: Lateness) -> None:
        self._host, self._kinds, self._lateness = host, kinds, lateness
        self._folder = host.settings.data_folder() / FOLDER
        self._running: dict[Key, tuple[NamedDestination, Follower]] = {}
        self._absent: dict[Path, Checkpoint] = {}
        self._unsaved: set[Path] = set()  # those of them that have changed
        self.problems: list[str] = []

    def apply(self, settings: Settings, before: Position, now: Position) -> None:
        """Applies settings that changed between two positions. The events between go to old and new destinations."""
        addresses = {(kind, name): each for kind in self._kinds for name, each in kind.addresses(settings).items()}
        paths = {key: self._path(key, address) for key, address in addresses.items()}
        for key, (destination, follower) in list(self._running.items()):
            if key not in addresses or paths[key] in self._absent:
                follower.abandon()
                self._suspend(path := self._path(key, destination.address), follower.checkpoint, now)
                if follower.status.is_unwanted:
                    self._discard(path, destination.title)
                del self._running[key], self._host.outputs[destination.title]
                continue
            if addresses[key] != destination.address:
                destination.address = addresses[key]
                follower.move(paths[key])
            follower.retry_now()
        for key, path in paths.items():
            if key not in self._running:
                self._start(key, path, settings, before)
        for path in set(self._folder.glob("*/[!.]*.json")) - {*self._absent, *paths.values()}:
            # A damaged one has no position, and is reported once its destination is back.
            if (checkpoint := Checkpoint.load(path)).positions:
                self._suspend(path, checkpoint, now)
        self.check_absent()

    def check_absent(self) -> None:
        """Saves the checkpoints of absent destinations, reports what waits for them, and deletes them after a week."""
        waiting = []
        for path, checkpoint in list(self._absent.items()):
            name = f"{path.parent.name} {path.name.partition('.')[0]}"
            is_waiting = checkpoint.waiting or checkpoint.queue
            left = WEEK - self._host.clock.since(checkpoint.absent_since or 0.0)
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

    def _start(self, key: Key, path: Path, settings: Settings, position: Position) -> None:
        (kind, name), host = key, self._host
        # Earlier releases recorded no address, so the first run with that name takes their checkpoint.
        source = unaddressed if (unaddressed := path.with_name(f"{name}.json")).exists() else path
        checkpoint = self._absent.get(source) or Checkpoint.load(source)
        with suppress(OSError):
            source.replace(path)
        checkpoint.resume(*position)
        destination = kind(host, self._lateness, name, settings, checkpoint)
        follower = Follower(destination.title, host.journal, destination, checkpoint, path, host.clock)
        self._running[key], host.outputs[destination.title] = (destination, follower), follower.status
        for each in (source, path):
            self._absent.pop(each, None)

    def _suspend(self, path: Path, checkpoint: Checkpoint, position: Position) -> None:
        checkpoint.suspend(*position, self._host.clock.now)
        self._absent[path] = checkpoint
        self._unsaved.add(path)

    def _discard(self, path: Path, title: str) -> None:
        with suppress(OSError):  # it then stays, as that of any absent destination
            path.unlink(missing_ok=True)
            self._unsaved.discard(path)
            if (checkpoint := self._absent.pop(path)).waiting or checkpoint.queue:
                log.warning("%s was removed in the console, and what waited for it is discarded", title)

    def _path(self, key: Key, address: str) -> Path:
        """Returns a checkpoint's path. The address may still hold a secret, so only a part of its hash is used."""
        (kind, name), digest = key, hashlib.sha256(without_secret(address).encode()).hexdigest()
        return self._folder / kind.kind / f"{name}.{digest[:8]}.json"


@contextmanager
def delivering(host: Host, kinds: Sequence[type[NamedDestination]]) -> Iterator[None]:
    """Runs the destinations that the settings name for as long as the context lasts, and follows each reload."""
    lateness, done = Lateness(), threading.Event()
    manager = DestinationManager(host, kinds, lateness)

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

    with host.journal.listening(lateness.note):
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
