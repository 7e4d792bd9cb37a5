"""Keeps the picture in which each phrase was first seen, since its name and its alert may come long after."""

from collections.abc import Callable
from typing import NamedTuple

from sensor.core.events import Updated
from sensor.core.steps import Picture
from sensor.naming.jobs import Answer, LiveJob

KEPT_SIGHTS = 16  # the newest, of all cameras; each is under a megabyte

_Key = tuple[str, str | None, str]  # the camera, the actor or None for the whole view, and the phrase


class Sight(NamedTuple):
    at: float
    box: list[float] | None
    picture: Picture


class FirstSights:
    def __init__(self) -> None:
        self._sights: dict[_Key, Sight] = {}
        self._named: dict[str, set[_Key]] = {}  # by camera, what its last answer had

    def note(self, job: LiveJob, answer: Answer, picture: Picture, matters: Callable[[str], bool]) -> None:
        """Takes the labeler's answer to a job, with the picture of that job's moment."""
        named: dict[_Key, list[float] | None] = {
            (job.camera, name.actor, action.name): name.box for name in answer.actors for action in name.actions
        }
        before, self._named[job.camera] = self._named.get(job.camera, set()), set(named)
        if answer.proposal and isinstance(view := answer.proposal.event, Updated):
            named |= {(job.camera, None, each.name): each.box for each in view.actions or () if each.actor is None}
        for key, box in named.items():
            if key not in before and matters(key[2]):
                self._sights.pop(key, None)
                self._sights[key] = Sight(job.at, box, picture)
        for key in list(self._sights)[:-KEPT_SIGHTS]:
            del self._sights[key]

    def of(self, camera: str, actor: str | None, phrase: str) -> Sight | None:
        return self._sights.get((camera, actor, phrase))
