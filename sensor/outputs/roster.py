"""Keeps one follower running for each destination of a kind that the settings name."""

import math
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from sensor.config.settings import Settings
from sensor.outputs.bookmark import FOLDER, Bookmark
from sensor.outputs.follower import POLL_SECONDS, Destination, Follower, finish
from sensor.outputs.present import Present, watching
from sensor.outputs.status import Host


@contextmanager
def delivering(
    host: Host,
    kind: str,
    names: Callable[[Settings], Iterable[str]],
    create: Callable[[Host, Present, str, dict[str, Any]], Destination],
) -> Iterator[None]:
    """`following`, for destinations that share one `Present` to tell what is late."""
    with watching(host.journal) as present, following(host, kind, names, partial(create, host, present)):
        yield


@contextmanager
def following(
    host: Host,
    kind: str,
    names: Callable[[Settings], Iterable[str]],
    create: Callable[[str, dict[str, Any]], Destination],
) -> Iterator[None]:
    """`create` gets a name, and a map whose contents last across restarts.

    A destination that leaves the settings loses its position, or it would come back to a flood of old alerts.
    A trial's destinations begin at the present, and leave the service's positions alone.
    """
    folder, trial = host.settings.data_folder() / FOLDER / kind, host.journal.trial
    bookmarks: dict[str, Bookmark] = {}
    followers: dict[str, Follower] = {}
    done = threading.Event()

    def apply(settings: Settings, present: dict[str, int]) -> None:
        paths = {name: folder / f"{name}.json" for name in names(settings)}
        for name in followers.keys() - paths.keys():
            followers.pop(name).abandon()
            del host.outputs[f"{kind} {name}"], bookmarks[name]
        with suppress(OSError):
            for path in () if trial else set(folder.glob("[!.]*.json")) - set(paths.values()):
                path.unlink()
        for name, path in paths.items():
            if name in followers:
                followers[name].retry_now()
                continue
            bookmarks[name] = bookmark = Bookmark() if trial else Bookmark.load(path)
            bookmark.positions = bookmark.positions or dict(present)
            destination = create(name, bookmark.memory)
            followers[name] = Follower(f"{kind} {name}", host.journal, destination, bookmark, None if trial else path)
            host.outputs[f"{kind} {name}"] = followers[name].status

    def delivered(journal: str) -> float:
        return min((bookmark.positions.get(journal, 0) for bookmark in list(bookmarks.values())), default=math.inf)

    def position() -> dict[str, int]:
        page = host.journal.after(0, 0)
        return {page.journal: page.newest}

    def watch(applied: Settings, before: dict[str, int]) -> None:
        while not done.wait(POLL_SECONDS):
            now, settings = position(), host.settings
            if settings is not applied:
                apply(applied := settings, before)  # from before the reload, so that nothing after it is missed
            before = now

    first = host.settings, position()
    apply(*first)
    host.journal.deliveries.append(delivered)
    watcher = threading.Thread(target=watch, args=first, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
        finish(followers.values())
        host.journal.deliveries.remove(delivered)
