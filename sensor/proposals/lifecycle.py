"""Turns a proposer's decisions into events, with ids and episodes."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from sensor.core import events
from sensor.core.events import Event, new_id
from sensor.core.steps import Utc
from sensor.core.unfinished import OpenProposal, Unfinished
from sensor.proposals.proposer import CancelDecision, Decision, StartDecision


class Lifecycle:
    def __init__(self, camera: str, source: str) -> None:
        self._camera = camera
        self._source = source
        self._unfinished = Unfinished(awaits_names=False)

    @property
    def open(self) -> OpenProposal | None:
        """The `started` event of the proposal under way."""
        return self._unfinished.open_proposal(self._camera)

    def apply(self, decisions: list[Decision], at: float, utc: Utc = lambda _: None) -> list[Event]:
        made = []
        for event in self._events(decisions, round(at, 3), utc):
            self._unfinished.note(event)  # before the next is made, which depends on it
            made.append(event)
        return made

    def _events(self, decisions: list[Decision], at: float, utc: Utc) -> Iterator[Event]:
        for decision in decisions:
            start = min(round(decision.start, 3), at)  # a step's picture stands for a moment after it too
            shared: dict[str, Any] = {"camera": self._camera, "source": self._source, "at": at, "start": start}
            shared |= {"start_utc": utc(start), "end_utc": None}
            if isinstance(decision, StartDecision):
                if any(start > idle.end for idle in self._unfinished.episode_endings()):
                    yield from self._end_episode(at)
                episode = next(iter(self._unfinished.open_episodes()), None) or new_id()
                yield events.Started(**shared, id=new_id(), episode=episode, end=None, zones=list(decision.zones))
                continue
            started = self.open
            assert started is not None
            end = min(round(decision.end, 3), at)
            shared |= {"id": started.id, "episode": started.episode, "start": started.start, "end": end}
            shared |= {"start_utc": started.start_utc, "end_utc": utc(end)}
            if isinstance(decision, CancelDecision):
                yield events.Cancelled(**shared)
                yield from self._end_episode(at)
            else:
                yield events.Closed(**shared, score=round(decision.score, 4), zones=list(decision.zones))
        if self.open is None:
            yield from self._end_episode(at)

    def _end_episode(self, at: float) -> list[events.Idle]:
        return [replace(idle, at=at) for idle in self._unfinished.episode_endings()]
