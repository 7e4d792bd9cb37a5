"""Episodes and their proposals, put together from events."""

from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query

from sensor.core.events import EpisodeEvent, Event, EventMap, FinalProposal, Idle, ProposalEvent, as_map
from sensor.outputs.status import Host
from sensor.storage.journal import Journal
from sensor.storage.media import MediaFolder
from sensor.storage.past import LAST_SEQ, Past, Selection, reading
from sensor.storage.tags import kinds_of
from sensor.web.actors import Actors
from sensor.web.media import Identifier, clip_entries
from sensor.web.selection import Before, Chosen, Limit, following
from sensor.web.times import times

# An episode may last all day, so only this many of its events are ever read.
COVER_EVENTS = 60
DETAIL_EVENTS = 400
END_EVENTS = 10  # names may come after the end
COVER_ACTORS = 8
DETAIL_ACTORS = 200


def described(proposal: EventMap, media: MediaFolder) -> EventMap:
    """With all the fields of a name, and the address of its snapshot."""
    episode, key = proposal["episode"], proposal["id"]
    snapshot = f"/api/episodes/{episode}/snapshots/{key}" if media.snapshot(episode, key).exists() else None
    name = {"action": None, "labels": [], "box": None, "actions": _actions(proposal)}
    return {**name, "zones": [], **proposal, "snapshot": snapshot}


def routes(host: Host) -> APIRouter:
    router, folder = APIRouter(), host.settings.data_folder()
    media = MediaFolder(folder)

    def summary(actors: Actors, episode: str, seq: int, chosen: Selection) -> dict[str, Any] | None:
        """Its cover and its actors are from shortly before `seq`."""
        past = actors.past
        proposals = _proposals(past.episode_up_to(episode, seq, COVER_EVENTS), past, host.journal)
        if not proposals:
            return None
        cover = max(reversed(proposals), key=lambda proposal: _merit(proposal, chosen))
        (first,), last = past.episode_after(episode, 0, 1), past.episode_up_to(episode, LAST_SEQ, END_EVENTS)
        ends = [times(event, first)["end_utc"] for event in last if isinstance(event, FinalProposal | Idle)]
        end = max(filter(None, ends), default=last[-1].at_utc)
        who = _actors_of(proposals, cover)
        is_open = episode in host.journal.unfinished.open_episodes()
        counts = past.actions_in(episode)
        return {
            "episode": episode,
            "camera": first.camera,
            "start_utc": times(first, first)["start_utc"],
            "end_utc": None if is_open else end,
            "actions": [{"name": name, "count": count} for name, count in counts.most_common()],
            "zones": sorted({zone for proposal in proposals for zone in proposal.get("zones", ())}),
            "actors": actors.briefly(who[:COVER_ACTORS]),
            "actor_count": len(who),
            "cover": described(cover, media),
        }

    @router.get("/episodes")
    def feed(chosen: Chosen, before: Before, limit: Limit = 30) -> dict[str, Any]:
        with reading(folder, host.journal) as past:
            latest = past.latest_of_episodes(chosen, before, limit)
            ongoing = _ongoing(chosen, past, host.journal)
            seqs = {} if before else dict.fromkeys(ongoing, LAST_SEQ)
            for event in latest:
                if event.episode not in ongoing:
                    seqs.setdefault(event.episode, event.seq)
            actors = Actors(host, past, media)
            summaries = [summary(actors, episode, seq, chosen) for episode, seq in seqs.items()]
        return {"episodes": list(filter(None, summaries)), "next": following(latest, limit)}

    @router.get("/episodes/{episode}")
    def detail(episode: Identifier, around: Annotated[int, Query(ge=0, le=LAST_SEQ)] = LAST_SEQ) -> dict[str, Any]:
        with reading(folder, host.journal) as past:
            actors = Actors(host, past, media)
            if (found := summary(actors, episode, around, Selection())) is None:
                raise HTTPException(404, "there is no such episode; it may have expired")
            earlier = past.episode_up_to(episode, around, DETAIL_EVENTS)
            later = past.episode_after(episode, around, DETAIL_EVENTS)
            proposals = _proposals(earlier + later, past, host.journal)
            who = _actors_of(proposals, found["cover"])
            found["actors"] = sorted(actors.briefly(who[:DETAIL_ACTORS]), key=lambda actor: actor["start"])
            found["actor_count"] = len(who)
        clips = clip_entries(episode, media.clips(episode))
        return {**found, "proposals": [described(p, media) for p in proposals], "clips": clips}

    return router


def _proposals(events: list[EpisodeEvent], past: Past, journal: Journal) -> list[EventMap]:
    """What is known of each, in the order of time. A provisional name stays until the final one comes."""
    known: dict[str, EventMap] = {}
    first: dict[str, Event] = {}
    for event in events:
        if isinstance(event, ProposalEvent):
            clock = first.setdefault(event.id, event)
            known[event.id] = known.get(event.id, {}) | as_map(event) | times(event, clock)
    proposals = sorted((event for event in known.values() if event["type"] != "cancelled"), key=lambda e: e["start"])
    return [proposal | _participants(proposal, past, journal) for proposal in proposals]


def _participants(proposal: EventMap, past: Past, journal: Journal) -> EventMap:
    if proposal["type"] == "labeled":
        return {"actors": past.tagged(proposal["seq"], "participant"), "kinds": past.tagged(proposal["seq"], "kind")}
    actors = journal.participants(proposal["camera"], proposal["id"])
    kinds = {kind for actor in actors for kind in kinds_of(actor)}
    return {"actors": sorted(actor.actor for actor in actors), "kinds": sorted(kinds)}


def _actors_of(proposals: list[EventMap], cover: EventMap) -> list[str]:
    """First those whom the cover names, then its others, then the latest."""
    named = [action["actor"] for action in _actions(cover) if action["actor"]]
    return list(dict.fromkeys(named + [actor for each in (cover, *reversed(proposals)) for actor in each["actors"]]))


def _actions(proposal: EventMap) -> list[EventMap]:
    """Format 1 has only the best."""
    best = (label for label in proposal.get("labels", ()) if label["name"] == proposal["action"])
    older = [{"name": each["name"], "score": each["score"], "actor": None, "box": proposal["box"]} for each in best]
    return list(proposal.get("actions", older))


def _is_chosen(proposal: EventMap, chosen: Selection) -> bool:
    actions = [proposal.get("action", ""), *(action["name"] for action in _actions(proposal))]
    zones = proposal.get("zones", ())
    return chosen.admits(proposal["camera"], proposal["start_utc"], actions, proposal["kinds"], zones)


def _merit(proposal: EventMap, chosen: Selection) -> tuple[bool, bool, bool, float]:
    score = next((action["score"] for action in _actions(proposal) if chosen.action in (None, action["name"])), 0.0)
    seconds = (proposal.get("end") or proposal["at"]) - proposal["start"]  # a brief one shows someone leaving
    named = proposal.get("action") is not None
    return _is_chosen(proposal, chosen), named, proposal["type"] == "labeled", (score or 1.0) * seconds


def _ongoing(chosen: Selection, past: Past, journal: Journal) -> list[str]:
    """The chosen episodes with a proposal that awaits its `labeled` event."""
    return [
        episode
        for episode in sorted(journal.unfinished.episodes_awaiting_names())
        if any(
            proposal["type"] != "labeled" and _is_chosen(proposal, chosen)
            for proposal in _proposals(past.episode_up_to(episode, LAST_SEQ, COVER_EVENTS), past, journal)
        )
    ]
