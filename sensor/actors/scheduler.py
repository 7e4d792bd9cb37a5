"""Decides which cameras' requests for a look the detector serves. A look is one run of the detector on one window.

Cameras take their steps together, in turns. Under load a turn gets fewer looks, so that no step has to be skipped.
"""

import math
from collections import Counter, deque
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from sensor.core.steps import Box

LAG_SECONDS = 0.6  # that looks may hold steps up. Two steps, so that under load each turn can choose among all cameras
LEAST_SHARE = 0.3  # of the time, that the detector gets however late the steps are
LEARNING_SHARE = 0.25  # of the usual time for a look, that the last turn makes up
REVIEW_SECONDS = 10.0  # for which looks must be short before it is reported, so that a burst is not
SCARCE_SECONDS = 2.0  # between looks at a busy camera, from which people are found late and mixed up

# What a look is for: someone who may be falling, something that is not an actor yet, what is known already, or the
# search for people who lie.
Reason = Literal["falling", "new", "known", "search"]
HEAD_START_SECONDS: dict[Reason, float] = {"falling": 3.0, "new": 1.0}  # of waiting, that a request is credited with


class LookRequest(NamedTuple):
    """A camera's request for one look at its current picture. If it is refused, the camera asks again later."""

    camera: str
    reason: Reason
    overdue: float  # seconds since the look fell due
    window: Box
    turns: int = 0  # quarter turns in which the detector is shown the window
    squeezed: bool = False  # the picture is taken to be narrower than the scene


class DetectorScheduler:
    """In each turn, ask for the `budget`, `pick` the requests to serve, and tell what was `spent` on them."""

    def __init__(self) -> None:
        self.look_seconds = 0.0  # what one look usually takes
        self._due_at = -math.inf  # when the detector's least share of the time gives it another
        self._short_since = math.inf  # since when every turn has used up its budget
        self._served: deque[tuple[float, str]] = deque()  # the time and the camera of each recent look

    def budget(self, lag: float, now: float, skipping: bool = False) -> int:
        """Returns the looks that fit into a turn whose oldest step has waited `lag` seconds.

        While a camera is `skipping` steps, that is one at most.
        """
        fitting = int(max(0.0, LAG_SECONDS - lag) / self.look_seconds) if self.look_seconds else 0
        looks = max(fitting, int(now >= self._due_at or lag < LAG_SECONDS / 4))
        return min(looks, 1) if skipping else looks

    def pick(self, requests: Iterable[LookRequest], budget: int | None) -> list[LookRequest]:
        """Returns the most overdue requests, at most `budget` of them, or all of them for None.

        Among equals, the camera that has lately had the fewest looks comes first.
        """
        looks = Counter(camera for _, camera in self._served)

        def rank(request: LookRequest) -> tuple[float, int, str]:
            urgency = request.overdue + HEAD_START_SECONDS.get(request.reason, 0.0)
            return -round(urgency, 3), looks[request.camera], request.camera

        return sorted(requests, key=rank)[:budget]

    def spent(self, granted: Sequence[LookRequest], budget: int | None, seconds: float, now: float) -> None:
        """Learns from a turn in which the `granted` looks took so many `seconds`. Call it even if there were none."""
        if granted:
            # One stall must not stop the looks for long.
            took = min(seconds / len(granted), 2 * self.look_seconds or math.inf)
            self.look_seconds += (took - self.look_seconds) * (LEARNING_SHARE if self.look_seconds else 1)
            self._due_at = now + self.look_seconds * (1 / LEAST_SHARE - 1)
        self._short_since = min(self._short_since, now) if len(granted) == budget else math.inf
        self._served.extend((now, request.camera) for request in granted)
        while self._served and self._served[0][0] < now - REVIEW_SECONDS:
            self._served.popleft()

    def is_scarce(self, now: float) -> bool:
        """Whether the busy cameras have long had too few looks to follow their actors well."""
        cameras = len({camera for _, camera in self._served})
        too_few = len(self._served) * SCARCE_SECONDS < cameras * REVIEW_SECONDS
        return too_few and now - self._short_since >= REVIEW_SECONDS
