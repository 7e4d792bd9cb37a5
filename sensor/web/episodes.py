"""Serves episodes, which it puts together from their events."""

import math
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Response

from sensor.core.events import EventMap, FinalProposal, Idle
from sensor.outputs.status import Host
from sensor.storage.media import MediaFolder
from sensor.storage.past import LAST_SEQ, Past, Selection, reading
from sensor.storage.past_episodes import latest_of_episodes, moments_of, tally
from sensor.web.actors import Actors
from sensor.web.covers import Covers
from sensor.web.downloads import DownloadableClip, StreamTime, download
from sensor.web.media import Identifier, clip_entries
from sensor.web.proposals import actions_in, described, is_chosen, proposals_in
from sensor.web.selection import Before, Limit, Namings, following

DETAIL_EVENTS = 400  # on each side of the moment asked for, since an episode may last all day
DETAIL_PROPOSALS = 100  # with one phrase
END_EVENTS = 10  # names may come after the end
COVER_ACTORS = 8
DETAIL_ACTORS = 200
UNKNOWN = "there is no such episode; it may have expired"


def routes(host: Host) -> APIRouter:
    router, folder = APIRouter(), host.settings.data_folder()
    media = MediaFolder(folder)

    def summary(actors: Actors, covers: Covers, episode: str, seq: int) -> dict[str, Any] | None:
        """Describes an episode, with the zones and actors from shortly before the proposal that is its cover."""
        past = actors.past
        if not (proposals := covers.candidates(episode, seq)):
            return None
        cover = covers.best_of(proposals)
        (first,), last = past.episode_after(episode, 0, 1), past.episode_up_to(episode, LAST_SEQ, END_EVENTS)
        ends = [past.times(event)["end_utc"] for event in last if isinstance(event, FinalProposal | Idle)]
        end = max(filter(None, ends), default=last[-1].at_utc)
        who = _actors_of(proposals, cover)
        return {
            "episode": episode,
            "camera": first.camera,
            "start_utc": past.times(first)["start_utc"],
            "end_utc": None if episode in host.journal.unfinished.open_episodes() else end,
            "actions": _counted(past, episode, "action"),
            "withheld": _counted(past, episode, "withheld"),
            "zones": sorted({zone for proposal in proposals for zone in proposal.get("zones", ())}),
            "actors": actors.briefly(who[:COVER_ACTORS]),
            "actor_count": len(who),
            "cover": described(cover, media),
            "headline": covers.headline(cover),
        }

    def ongoing(covers: Covers, chosen: Selection) -> list[str]:
        """Returns the chosen episodes that have a proposal which still awaits its `labeled` event."""
        return [
            episode
            for episode in sorted(host.journal.unfinished.episodes_awaiting_names())
            if any(each["type"] != "labeled" and is_chosen(each, chosen) for each in covers.before(episode, LAST_SEQ))
        ]

    def recording(past: Past, episode: str) -> DownloadableClip:
        for first in past.episode_after(episode, 0, 1):
            began = past.times(first)["start_utc"] or first.at_utc
            return DownloadableClip.of(first, media.clips(episode), (-math.inf, math.inf), first.start, began)
        raise HTTPException(404, UNKNOWN)

    @router.get("/episodes")
    def feed(chosen: Namings, before: Before, limit: Limit = 30) -> dict[str, Any]:
        with reading(folder, host.journal) as past:
            actors, covers = Actors(host, past, media), Covers(host, past, chosen)
            latest, under_way = latest_of_episodes(past, chosen, before, limit), ongoing(covers, chosen)
            seqs = {} if before else dict.fromkeys(under_way, LAST_SEQ)
            seqs |= {moment.episode: moment.seq for moment in latest if moment.episode not in under_way}
            summaries = [summary(actors, covers, episode, seq) for episode, seq in seqs.items()]
        return {"episodes": list(filter(None, summaries)), "next": following([each[:2] for each in latest], limit)}

    @router.get("/episodes/{episode}")
    def detail(
        episode: Identifier,
        around: Annotated[int, Query(ge=0, le=LAST_SEQ)] = LAST_SEQ,
        action: str | None = None,
        withheld: bool = False,
    ) -> dict[str, Any]:
        with reading(folder, host.journal) as past:
            chosen = Selection(action=action or None, withheld=withheld)
            actors, covers = Actors(host, past, media), Covers(host, past, chosen)
            if not (found := summary(actors, covers, episode, around) or summary(actors, covers, episode, LAST_SEQ)):
                raise HTTPException(404, UNKNOWN)
            if chosen.tags():
                events = past.numbered([each.seq for each in moments_of(past, episode, chosen, DETAIL_PROPOSALS)])
            else:
                events = past.episode_up_to(episode, around, DETAIL_EVENTS)
                events += past.episode_after(episode, around, DETAIL_EVENTS)
            proposals = proposals_in(events, past, host.journal)
            who = _actors_of(proposals, found["cover"])
            found["actors"] = sorted(actors.briefly(who[:DETAIL_ACTORS]), key=lambda actor: actor["start"])
            found["actor_count"] = len(who)
            recorded = recording(past, episode)
        return found | {
            "proposals": [described(proposal, media) for proposal in proposals],
            "clips": clip_entries(recorded.parts),
            "download": recorded.offer(f"/api/episodes/{episode}/clip"),
        }

    @router.get("/episodes/{episode}/clip")
    def clip(episode: Identifier, start: StreamTime = None) -> Response:
        with reading(folder, host.journal) as past:
            recorded = recording(past, episode)
        return download(recorded, start, host.settings.timezone)

    return router


def _counted(past: Past, episode: str, tag: str) -> list[dict[str, Any]]:
    return [{"name": name, "count": count} for name, count in tally(past, episode, tag).most_common()]


def _actors_of(proposals: list[EventMap], cover: EventMap) -> list[str]:
    """Lists first the actors that the cover names, then its other actors, and then the latest of the rest."""
    named = [action["actor"] for action in actions_in(cover) if action["actor"]]
    return list(dict.fromkeys(named + [actor for each in (cover, *reversed(proposals)) for actor in each["actors"]]))
