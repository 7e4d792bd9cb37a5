"""Serves episodes, which it puts together from their events."""

import math
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response

from sensor.core.events import EventMap, FinalProposal, Idle, PlacedAction
from sensor.outputs.status import Host
from sensor.storage.media import MediaFolder
from sensor.storage.past import LAST_SEQ, Past, Selection, reading
from sensor.storage.past_episodes import latest_of_episodes, moments_of, tally
from sensor.web.actors import Actors, BriefEntry
from sensor.web.covers import Covers
from sensor.web.downloads import DownloadableClip, StreamTime, WholeClip, download
from sensor.web.media import Clip, Identifier, clip_entries
from sensor.web.proposals import ProposalEntry, actions_in, described, is_chosen, proposals_in
from sensor.web.selection import Before, Limit, Namings, Next, Phrase, Withheld, following
from sensor.web.shapes import MP4, Like, Shape, about

DETAIL_EVENTS = 400  # on each side of the moment asked for, since an episode may last all day
DETAIL_PROPOSALS = 100  # with one phrase
END_EVENTS = 10  # names may come after the end
COVER_ACTORS = 8
DETAIL_ACTORS = 200
UNKNOWN = "there is no such episode; it may have expired"


class PhraseCount(Shape):
    name: str
    count: int


class Episode(Shape):
    episode: str
    camera: str
    start_utc: float | None
    end_utc: Annotated[float | None, about("Null while it lasts")]
    actions: Annotated[list[PhraseCount], about("All its phrases")]
    withheld: list[PhraseCount]
    cover: Annotated[ProposalEntry, about("Its most notable proposal")]
    headline: Annotated[EventMap | None, Like(PlacedAction | None), about("The phrase that makes the cover notable")]
    zones: Annotated[list[str], about("From the proposals up to the cover")]
    actors: Annotated[list[BriefEntry], about(f"Up to {COVER_ACTORS} from those proposals; in detail {DETAIL_ACTORS}")]
    actor_count: int


class EpisodeDetail(Episode):
    proposals: list[ProposalEntry]
    clips: list[Clip]
    download: WholeClip | None


class EpisodePage(Shape):
    episodes: list[Episode]
    next: Next


def routes(host: Host) -> APIRouter:
    router, folder = APIRouter(), host.settings.data_folder()
    media = MediaFolder(folder)

    def summary(actors: Actors, covers: Covers, episode: str, seq: int) -> Episode | None:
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
    def feed(chosen: Namings, before: Before, limit: Limit = 30) -> EpisodePage:
        """Lists episodes, most recently active first. The first page also has those under way."""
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
        around: Annotated[int, Query(ge=0, le=LAST_SEQ, description="The `seq` of an event in it")] = LAST_SEQ,
        action: Phrase = None,
        withheld: Withheld = False,
    ) -> EpisodeDetail:
        """Gives one episode, with its proposals and clips.

        The proposals of a long episode come from its last 400 events, or from both sides of `around`. With `action` or
        `withheld`, they are the last 100 that match.
        """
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
        return {
            **found,
            "proposals": [described(proposal, media) for proposal in proposals],
            "clips": clip_entries(recorded.parts),
            "download": recorded.offer(f"/api/episodes/{episode}/clip"),
        }

    @router.get("/episodes/{episode}/clip", responses=MP4)
    def clip(episode: Identifier, start: StreamTime = None) -> Response:
        """Gives an episode's clip as one file."""
        with reading(folder, host.journal) as past:
            recorded = recording(past, episode)
        return download(recorded, start, host.settings.timezone)

    return router


def _counted(past: Past, episode: str, tag: str) -> list[PhraseCount]:
    return [{"name": name, "count": count} for name, count in tally(past, episode, tag).most_common()]


def _actors_of(proposals: list[EventMap], cover: EventMap) -> list[str]:
    """Lists first the actors that the cover names, then its other actors, and then the latest of the rest."""
    named = [action["actor"] for action in actions_in(cover) if action["actor"]]
    return list(dict.fromkeys(named + [actor for each in (cover, *reversed(proposals)) for actor in each["actors"]]))
