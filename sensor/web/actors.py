"""Serves the actors who are in view, and those who have left."""

from collections.abc import Iterable
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query
from msgspec.structs import replace

from sensor.core.events import EventMap, Gone, actions_of, as_map
from sensor.outputs.status import Host
from sensor.storage.actor_paths import read_path
from sensor.storage.media import MediaFolder
from sensor.storage.past import Past, Selection, reading
from sensor.storage.spans import times
from sensor.storage.tags import kinds_of
from sensor.web.media import Identifier, portrait_url
from sensor.web.selection import Before, Chosen, Limit, following

MAX_EPISODES = 200
MAX_PATHS, PATH_SECONDS = 100, 90.0  # actors, and the stretch of each one's path, in one answer
BRIEF = (
    "withheld",
    "actor",
    "kind",
    "class",
    "actions",
    "zones",
    "start",
    "start_utc",
    "end_utc",
    "undated",
    "present",
    "snapshot",
)


class Actors:
    """Describes actors as they are during one request."""

    def __init__(self, host: Host, past: Past, media: MediaFolder) -> None:
        self.past, self._media = past, media
        self._unfinished = host.journal.unfinished
        self._present = {actor.actor: actor for actor in host.actors()}

    def described(self, actor: str) -> EventMap | None:
        """Returns an actor's latest event with all its zones and actions so far, or None if its events expired."""
        events, now = self.past.first_and_last_of(actor), self._present.get(actor)
        if not events and now is None:
            return None
        first, last = events or (now, now)
        assert first is not None and last is not None
        fields = times(last, first)
        present = now is not None and not isinstance(last, Gone)
        if now and present:
            so_far = self._unfinished.actor_so_far(actor) or now
            last = replace(last, box=now.box, zones=so_far.zones, actions=so_far.actions, withheld=so_far.withheld)
        return (
            {"withheld": []}
            | as_map(last)
            | fields
            | {"present": present, "snapshot": portrait_url(self._media, actor)}
        )

    def briefly(self, actors: Iterable[str]) -> list[EventMap]:
        return [{key: found[key] for key in BRIEF if key in found} for found in map(self.described, actors) if found]

    def present(self, chosen: Selection) -> list[EventMap]:
        """Returns the chosen actors who are in view, the newest first."""
        found = []
        for key, now in reversed(self._present.items()):
            so_far, actor = self._unfinished.actor_so_far(key) or now, self.described(key)
            facts = {"action": actions_of(so_far), "kind": kinds_of(now), "zone": so_far.zones}
            if actor and actor["present"] and chosen.admits(now.camera, actor["start_utc"], None, **facts):
                found.append(actor)
        return found


def routes(host: Host) -> APIRouter:
    router, folder = APIRouter(), host.settings.data_folder()
    media = MediaFolder(folder)

    @router.get("/actors")
    def listing(chosen: Chosen, before: Before, limit: Limit = 30, present: bool | None = None) -> dict[str, Any]:
        with reading(folder, host.journal) as past:
            actors = Actors(host, past, media)
            here = [] if before or present is False else actors.present(chosen)
            gone = [] if present else past.departures(chosen, before, limit)
            found = here + [actors.described(actor) for _, _, actor in gone]
        return {"actors": found, "next": following([each[:2] for each in gone], limit)}

    @router.get("/paths")
    def paths(
        actor: Annotated[list[Identifier], Query(max_length=MAX_PATHS)],
        start: Annotated[float, Query(ge=-1e3, le=1e11)],
    ) -> dict[str, Any]:
        with reading(folder, host.journal) as past:
            found = list(filter(None, map(Actors(host, past, media).described, actor)))
        return {"actors": [_with_path(each, media, start) for each in found]}

    @router.get("/actors/{actor}")
    def detail(actor: Identifier) -> dict[str, Any]:
        with reading(folder, host.journal) as past:
            if (found := Actors(host, past, media).described(actor)) is None:
                raise HTTPException(404, "there is no such actor; it may have expired")
            return found | {"episodes": past.episodes_of(actor, MAX_EPISODES)}

    return router


def _with_path(actor: EventMap, media: MediaFolder, start: float) -> EventMap:
    """Adds the actor's recorded path, or else the coarse one from its `gone` event."""
    path = read_path(media.path_of(actor["actor"]), start, start + PATH_SECONDS) or actor.get("path", [])
    return {key: actor.get(key) for key in ("actor", "kind", "class", "start", "end")} | {"path": path}
