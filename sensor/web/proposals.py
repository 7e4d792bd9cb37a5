"""Puts proposals together from their events."""

from typing import Annotated, NotRequired

from sensor.core.events import (
    Closed,
    EpisodeEvent,
    Event,
    EventMap,
    Labeled,
    PlacedAction,
    ProposalEvent,
    ScoredPhrase,
    Started,
    Updated,
    as_map,
)
from sensor.storage.journal import Journal
from sensor.storage.media import MediaFolder
from sensor.storage.past import Past, Selection
from sensor.storage.spans import times
from sensor.storage.tags import kinds_of
from sensor.web.shapes import Like, Shape, about

EVENTS = Started, Updated, Closed, Labeled
Actions = Annotated[list[EventMap], Like(list[PlacedAction])]


class DescribedProposal(Shape):
    start_utc: float | None
    end_utc: float | None
    undated: Annotated[NotRequired[bool], about("It is from a recording with no time of day")]
    action: str | None
    labels: Annotated[list[EventMap], Like(list[ScoredPhrase])]
    box: list[float] | None
    actions: Actions
    withheld: Actions
    zones: list[str]
    snapshot: Annotated[str | None, about("The address of its JPEG")]


class Proposal(DescribedProposal):
    """A proposal's latest event, with its newest names."""

    actors: Annotated[list[str], about("The ids of those that took part")]
    kinds: Annotated[list[str], about("Their kinds and classes")]


ProposalEntry = Annotated[EventMap, Like(Proposal, beside=EVENTS)]


def proposals_in(events: list[EpisodeEvent], past: Past, journal: Journal) -> list[EventMap]:
    """Returns what is known of each proposal, by time. A provisional name stays until the final one comes."""
    known: dict[str, EventMap] = {}
    clocks: dict[str, Event] = {}
    for event in events:
        if isinstance(event, ProposalEvent):
            if event.id not in clocks:
                clocks[event.id] = past.clock(event)
            before = known.get(event.id, {})
            before |= {"withheld": []} if hasattr(event, "labels") else {}  # it is left out when there is none
            known[event.id] = before | as_map(event) | times(event, clocks[event.id])
    proposals = sorted((event for event in known.values() if event["type"] != "cancelled"), key=lambda e: e["start"])
    return [proposal | _participants(proposal, past, journal) for proposal in proposals]


def described(proposal: EventMap, media: MediaFolder) -> EventMap:
    """Returns the proposal with all the fields of a name filled in, and the address of its snapshot."""
    episode, key = proposal["episode"], proposal["id"]
    snapshot = f"/api/episodes/{episode}/snapshots/{key}" if media.snapshot(episode, key).exists() else None
    name = {"action": None, "labels": [], "box": None, "actions": actions_in(proposal), "withheld": []}
    return {**name, "zones": [], **proposal, "snapshot": snapshot}


def actions_in(proposal: EventMap) -> list[EventMap]:
    """Returns the proposal's actions. One that was stored in format 1 has only its best."""
    best = (label for label in proposal.get("labels", ()) if label["name"] == proposal["action"])
    older = [{"name": each["name"], "score": each["score"], "actor": None, "box": proposal["box"]} for each in best]
    return list(proposal.get("actions", older))


def is_chosen(proposal: EventMap, chosen: Selection) -> bool:
    return chosen.admits(
        proposal["camera"],
        proposal["start_utc"],
        proposal["end_utc"],
        action=[proposal.get("action", ""), *(action["name"] for action in actions_in(proposal))],
        withheld=[action["name"] for action in proposal.get("withheld", ())],
        kind=proposal["kinds"],
        zone=proposal.get("zones", ()),
    )


def _participants(proposal: EventMap, past: Past, journal: Journal) -> EventMap:
    if proposal["type"] == "labeled":
        return {"actors": past.tagged(proposal["seq"], "participant"), "kinds": past.tagged(proposal["seq"], "kind")}
    actors = journal.participants(proposal["camera"], proposal["id"])
    kinds = {kind for actor in actors for kind in kinds_of(actor)}
    return {"actors": sorted(actor.actor for actor in actors), "kinds": sorted(kinds)}
