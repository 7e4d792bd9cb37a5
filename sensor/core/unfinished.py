"""Keeps what is open now: the proposals, episodes, actors and alerts that have begun and not yet ended.

The daemon has one keeper, `Journal.unfinished`, which the console, the MQTT states and the alerts all ask. It also
knows the event that would end each thing, so that a restart can end whatever a crash left open.
"""

from typing import Any

from msgspec import UNSET
from msgspec.structs import asdict, replace

from sensor.core.events import (
    ActorEvent,
    Alert,
    Appeared,
    Cancelled,
    Changed,
    Cleared,
    Closed,
    E,
    Event,
    Gone,
    Idle,
    Labeled,
    Started,
    State,
    StatusChange,
    Tracks,
    Updated,
    best_of,
)

OpenProposal = Started | Updated


class Unfinished:
    """One thread passes it every event, and any thread may ask what is open."""

    def __init__(self, awaits_names: bool = True) -> None:
        """Without `awaits_names` a proposal ends at its `closed`. That is for stages that never see a `labeled`."""
        self._awaits_names = awaits_names
        # By id: a proposal's latest event, and the `idle`, `gone` or `cleared` that would end an episode, an actor
        # or an alert now, or else an alert that waits for the assistant. The journal stores it.
        self.entries: dict[str, Event] = {}
        # By actor: its latest event, and the latest `tracks` that had it. These are not stored.
        self._actors: dict[str, ActorEvent] = {}
        self._last_seen: dict[str, Tracks] = {}
        self._states: dict[tuple[str, str], State] = {}  # by camera and name; not stored either

    def copy(self) -> "Unfinished":
        other = Unfinished(self._awaits_names)
        other.entries, other._actors = self.entries.copy(), self._actors.copy()
        other._last_seen, other._states = self._last_seen.copy(), self._states.copy()
        return other

    def note(self, event: Event) -> None:
        match event:
            case Started() | Updated():
                self.entries[event.id] = event
            case Closed():
                first = self.episode_so_far(event.episode) or event
                span: dict[str, Any] = {
                    "start": first.start,
                    "start_utc": first.start_utc,
                    "start_stamp": first.start_stamp,
                    "end": event.end,
                    "end_utc": event.end_utc,
                    "end_stamp": event.end_stamp,
                }
                self.entries[event.episode] = Idle(**_shared(event) | span)
                if self._awaits_names:
                    self.entries[event.id] = event
                else:
                    self.entries.pop(event.id, None)
            case Labeled() | Cancelled():
                self.entries.pop(event.id, None)
            case Idle():
                self.entries.pop(event.episode, None)
            case Appeared() | Changed():
                self.entries[event.actor] = _ending(event, self.actor_so_far(event.actor))
                self._actors[event.actor] = event
            case Tracks():
                self._last_seen |= {place.actor: event for place in event.actors}
            case Gone():
                for by_actor in (self.entries, self._actors, self._last_seen):
                    by_actor.pop(event.actor, None)
            case State():
                self._states[event.camera, event.name] = event
            case StatusChange():
                self.forget_states(event.camera)
            case Alert():
                self.entries[event.alert] = Cleared(**asdict(event) | _until_heard_of(event), reason="stopped")
            case Cleared():
                self.entries.pop(event.alert, None)

    def open_proposals(self) -> list[OpenProposal]:
        """Returns the latest event of each open proposal, the oldest proposal first."""
        return [event for event in self._latest() if isinstance(event, OpenProposal)]

    def open_proposal(self, camera: str) -> OpenProposal | None:
        return next((event for event in reversed(self.open_proposals()) if event.camera == camera), None)

    def is_open(self, proposal: str) -> bool:
        return isinstance(self.entries.get(proposal), OpenProposal)

    def unlabeled(self) -> list[Closed]:
        return self._of_type(Closed)

    def open_episodes(self) -> set[str]:
        return {event.episode for event in self._latest() if isinstance(event, OpenProposal | Idle)}

    def episodes_awaiting_names(self) -> set[str]:
        """Returns the episodes in which a proposal has no final name yet. Such an episode may be over already."""
        return {event.episode for event in self._latest() if isinstance(event, OpenProposal | Closed)}

    def episode_so_far(self, episode: str) -> Idle | None:
        """Returns the `idle` that would end an episode now. There is none until one of its proposals has closed."""
        idle = self.entries.get(episode)
        return idle if isinstance(idle, Idle) else None

    def episode_endings(self) -> list[Idle]:
        """Returns the `idle` that would end each episode now."""
        return self._of_type(Idle)

    def actors(self) -> list[ActorEvent]:
        """Returns the latest event of each actor that has appeared in this run, and is still there."""
        return list(self._actors.copy().values())

    def actor_so_far(self, actor: str) -> Gone | None:
        """Returns the `gone` that would end an actor at the time of its latest event."""
        gone = self.entries.get(actor)
        return gone if isinstance(gone, Gone) else None

    def actor_endings(self) -> list[Gone]:
        """Returns the `gone` that would end each actor at the time when it was last seen."""
        return [_until_seen(gone, self._last_seen.get(gone.actor)) for gone in self._of_type(Gone)]

    def states(self) -> list[State]:
        """Returns the latest event of each state that has been told of since its camera's stream began."""
        return list(self._states.copy().values())

    def forget_states(self, camera: str | None = None) -> None:
        """Drops what is known of one camera's states, or of all. A new stream tells of them anew."""
        self._states = {key: event for key, event in self._states.items() if camera not in (None, event.camera)}

    def alert_so_far(self, alert: str) -> Cleared | None:
        """Returns the `cleared` that would end an alert if the sensor stopped now, or None if it does not stand."""
        cleared = self.entries.get(alert)
        return cleared if isinstance(cleared, Cleared) else None

    def held_alerts(self) -> list[Alert]:
        """Returns the alerts that wait for the assistant, and of which nobody has heard yet."""
        return self._of_type(Alert)

    def alert_endings(self) -> list[Cleared]:
        return self._of_type(Cleared)

    def interrupted_proposals(self) -> list[Closed]:
        """Returns the `closed` that would end each open proposal at the time of its latest event."""
        return [
            Closed(**_shared(event) | _until_heard_of(event), id=event.id, score=0.0) for event in self.open_proposals()
        ]

    def _of_type(self, kind: type[E]) -> list[E]:
        return [event for event in self._latest() if isinstance(event, kind)]

    def _latest(self) -> list[Event]:
        return list(self.entries.copy().values())  # another thread may be noting


def _shared(event: OpenProposal | Closed) -> dict[str, Any]:
    times = "at", "stamp", "frame", "start", "start_utc", "start_stamp"
    return {name: getattr(event, name) for name in ("camera", "source", "episode", "analyzed", "trial", *times)}


def _until_heard_of(event: OpenProposal | Appeared | Changed | Alert) -> dict[str, Any]:
    began = event.start_utc
    end_utc = began if began is None or began is UNSET else round(began + event.at - event.start, 3)
    return {"end": event.at, "end_utc": end_utc, "end_stamp": event.stamp, "interrupted": True}


def _until_seen(gone: Gone, tracks: Tracks | None) -> Gone:
    if tracks is None or tracks.start <= gone.end:
        return gone
    box = next(place.box for place in tracks.actors if place.actor == gone.actor)
    path = [*gone.path, [tracks.start, *box]]
    return replace(gone, at=tracks.at, end=tracks.start, end_utc=tracks.start_utc, box=box, path=path)


def _ending(event: Appeared | Changed, so_far: Gone | None) -> Gone:
    zones, actions = (so_far.zones, so_far.actions) if so_far else ([], [])
    path = [*(so_far.path[:1] if so_far else []), [event.at, *event.box]]
    all_of_it: dict[str, Any] = {
        "zones": sorted({*zones, *event.zones}),
        "actions": best_of(actions, event.actions),
        "withheld": best_of(so_far.withheld if so_far else [], event.withheld),
        "path": path,
        "down": [],
        "not_actions": [],
        "seen_at": None,
    }
    return Gone(**asdict(event) | _until_heard_of(event) | all_of_it)
