"""The life cycle of proposals, episodes, actors and alerts: what is open after some events, and how to end it."""

from typing import Any

from msgspec import UNSET
from msgspec.structs import asdict

from sensor.core.events import (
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
    Updated,
    best_of,
)

OpenProposal = Started | Updated


class Unfinished:
    """One thread notes events, and any may ask."""

    def __init__(self, awaits_names: bool = True) -> None:
        """Without `awaits_names` a proposal is finished at its `closed`, for those who never see its `labeled`."""
        self._awaits_names = awaits_names
        # By id: a proposal's latest event, and the `idle`, `gone` or `cleared` that would end an episode, an actor
        # or an alert now. The journal stores it.
        self.entries: dict[str, Event] = {}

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
            case Gone():
                self.entries.pop(event.actor, None)
            case Alert():
                self.entries[event.alert] = Cleared(**asdict(event) | _until_heard_of(event), reason="stopped")
            case Cleared():
                self.entries.pop(event.alert, None)

    def open_proposals(self) -> list[OpenProposal]:
        """The latest event of each, oldest proposal first."""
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
        """It may be over already."""
        return {event.episode for event in self._latest() if isinstance(event, OpenProposal | Closed)}

    def episode_so_far(self, episode: str) -> Idle | None:
        """The `idle` that would end it now. There is none until one of its proposals has closed."""
        idle = self.entries.get(episode)
        return idle if isinstance(idle, Idle) else None

    def episode_endings(self) -> list[Idle]:
        """The same for all episodes."""
        return self._of_type(Idle)

    def actor_so_far(self, actor: str) -> Gone | None:
        """The `gone` that would end it now, when it was last heard of."""
        gone = self.entries.get(actor)
        return gone if isinstance(gone, Gone) else None

    def actor_endings(self) -> list[Gone]:
        return self._of_type(Gone)

    def alert_so_far(self, alert: str) -> Cleared | None:
        """The `cleared` that would end it if the sensor stopped now."""
        cleared = self.entries.get(alert)
        return cleared if isinstance(cleared, Cleared) else None

    def alert_endings(self) -> list[Cleared]:
        return self._of_type(Cleared)

    def interrupted_proposals(self) -> list[Closed]:
        """`closed` events for the open proposals, which end when they were last heard of."""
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


def _ending(event: Appeared | Changed, so_far: Gone | None) -> Gone:
    zones, actions = (so_far.zones, so_far.actions) if so_far else ([], [])
    path = [*(so_far.path[:1] if so_far else []), [event.at, *event.box]]
    all_of_it: dict[str, Any] = {
        "zones": sorted({*zones, *event.zones}),
        "actions": best_of(actions, event.actions),
        "withheld": best_of(so_far.withheld if so_far else [], event.withheld),
        "path": path,
        "down": [],
        "seen_at": None,
    }
    return Gone(**asdict(event) | _until_heard_of(event) | all_of_it)
