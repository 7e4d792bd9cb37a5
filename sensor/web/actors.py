"""Serves the actors who are in view, and those who have left."""

from collections.abc import Iterable
from typing import Annotated, NotRequired

from fastapi import APIRouter, HTTPException, Query
from msgspec.structs import replace

from sensor.core.events import Action, Appeared, Changed, EventMap, Gone, actions_of, as_map
from sensor.outputs.status import Host
from sensor.storage.actor_paths import read_path
from sensor.storage.media import MediaFolder
from sensor.storage.past import Past, Selection, reading
from sensor.storage.spans import times
from sensor.storage.tags import kinds_of
from sensor.web.media import Identifier, portrait_url
from sensor.web.selection import Before, Chosen, Limit, Next, following
from sensor.web.shapes import Like, Shape, about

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


class Actor(Shape):
    """An actor's latest event, with all its `zones` and `actions` so far, and its newest `box`."""

    start_utc: float | None
    end_utc: float | None
    undated: Annotated[NotRequired[bool], about("It is from a recording with no time of day")]
    withheld: Annotated[list[EventMap], Like(list[Action])]
    present: bool
    snapshot: Annotated[str | None, about("The address of its JPEG")]


class BriefActor(Actor):
    """An actor, with all its `zones` and `actions` so far."""


class ActorDetail(Actor):
    """An actor with its episodes."""

    episodes: Annotated[list[str], about(f"The ids of the last {MAX_EPISODES} that it took part in")]


class ActorPath(Shape):
    """Where an actor was. If that was not recorded, it is the path of its `gone` event."""

    end: float | None
    path: Annotated[list[list[float]], about("Rows of `[t, x0, y0, x1, y1]`, in stream time")]


EVENTS = Appeared, Changed, Gone
PATH_FIELDS = "actor", "kind", "class", "start", "end"
BriefEntry = Annotated[EventMap, Like(BriefActor, beside=EVENTS, only=BRIEF)]


class ActorPage(Shape):
    actors: list[Annotated[EventMap, Like(Actor, beside=EVENTS)]]
    next: Next


class Paths(Shape):
    actors: list[Annotated[EventMap, Like(ActorPath, beside=EVENTS, only=(*PATH_FIELDS, "path"))]]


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
    def listing(
        chosen: Chosen,
        before: Before,
        limit: Limit = 30,
        present: Annotated[bool | None, Query(description="Only those in view, or only those who have gone")] = None,
    ) -> ActorPage:
        """Lists actors: on the first page all who are present, then those who have gone, latest first."""
        with reading(folder, host.journal) as past:
            actors = Actors(host, past, media)
            here = [] if before or present is False else actors.present(chosen)
            gone = [] if present else past.departures(chosen, before, limit)
            found = here + list(filter(None, (actors.described(actor) for _, _, actor in gone)))
        return {"actors": found, "next": following([each[:2] for each in gone], limit)}

    @router.get("/paths")
    def paths(
        actor: Annotated[list[Identifier], Query(max_length=MAX_PATHS, description="An id; repeat it")],
        start: Annotated[float, Query(ge=-1e3, le=1e11, description="In stream time")],
    ) -> Paths:
        """Gives the paths of actors over the 90 s from `start`."""
        with reading(folder, host.journal) as past:
            found = list(filter(None, map(Actors(host, past, media).described, actor)))
        return {"actors": [_with_path(each, media, start) for each in found]}

    @router.get("/actors/{actor}")
    def detail(actor: Identifier) -> Annotated[EventMap, Like(ActorDetail, beside=EVENTS)]:
        """Gives one actor, with its episodes."""
        with reading(folder, host.journal) as past:
            if (found := Actors(host, past, media).described(actor)) is None:
                raise HTTPException(404, "there is no such actor; it may have expired")
            return found | {"episodes": past.episodes_of(actor, MAX_EPISODES)}

    return router


def _with_path(actor: EventMap, media: MediaFolder, start: float) -> EventMap:
    """Adds the actor's recorded path, or else the coarse one from its `gone` event."""
    path = read_path(media.path_of(actor["actor"]), start, start + PATH_SECONDS) or actor.get("path", [])
    return {key: actor.get(key) for key in PATH_FIELDS} | {"path": path}
