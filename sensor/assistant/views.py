"""Keeps a camera's recent pictures in memory, and chooses those that the assistant is shown of an alert."""

import math
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np

from sensor.actors import boxes
from sensor.config.rules import RuleSettings
from sensor.core.events import Alert, Cancelled, Closed, Event, Labeled, Started, Tracks, actions_of
from sensor.core.steps import Picture
from sensor.storage.snapshots import jpeg_of

KEPT_SECONDS = 30.0  # since a name may come long after its pictures; as JPEG, that is about 10 MB
APART_SECONDS = 0.25  # at least, between kept pictures
SPAN_SECONDS = 1.0  # that an alert's pictures cover, so someone who has only just come in is seen whole
CONTEXT = 1.5  # the side of a close-up, in longer sides of its box
QUALITY = 90


class View(NamedTuple):
    at: float
    jpeg: bytes
    boxes: Mapping[str, list[float]]  # by actor


class Shot(NamedTuple):
    """A picture for the assistant: a whole view, or the close-up of a box in it."""

    view: bytes
    box: list[float] | None

    def jpeg(self) -> bytes:
        if self.box is None:
            return self.view
        picture: Any = cv2.imdecode(np.frombuffer(self.view, np.uint8), cv2.IMREAD_COLOR)
        return jpeg_of(boxes.square_around(picture[..., ::-1], np.array(self.box), CONTEXT), QUALITY)


class Scope(NamedTuple):
    """What an alert's pictures are to show: these actors, or else the whole view and a box, between two times."""

    start: float
    end: float
    actors: Sequence[str]
    box: list[float] | None


class RecentViews:
    """Holds one camera's pictures of the times when something happened there. An idle camera costs nothing."""

    def __init__(self) -> None:
        self.now = 0.0
        self._views: deque[View] = deque()
        self._last: Event | None = None  # which is what raised an alert, if one comes next
        self._tracks: Tracks | None = None
        self._has_proposal = False
        self._needed_until = -math.inf

    def note(self, event: Event) -> None:
        """Takes each of the camera's events, other than alerts and their ends."""
        self._last = event
        if isinstance(event, Tracks):
            self._tracks = event
        elif isinstance(event, Started | Closed | Cancelled):
            self._has_proposal = isinstance(event, Started)

    def see(self, at: float, picture: Callable[[], Picture | None]) -> None:
        """Takes a step after its events. The picture is fetched only if it is to be kept."""
        if at < self.now - SPAN_SECONDS:  # stream time has begun anew
            self._views, self._needed_until = deque(), -math.inf
        is_needed = self._has_proposal or self.now < self._needed_until
        self.now, views = at, self._views
        while views and views[0].at < at - KEPT_SECONDS:
            views.popleft()
        places = self._tracks.actors if self._tracks and math.isclose(self._tracks.at, at, abs_tol=0.01) else []
        is_due = not views or at - views[-1].at >= APART_SECONDS
        if (places or is_needed) and is_due and (seen := picture()) is not None:
            views.append(View(at, jpeg_of(seen, QUALITY), {place.actor: place.box for place in places}))

    def scope_of(self, alert: Alert, rule: RuleSettings) -> Scope:
        """Says what to show of an alert that has just been raised, and keeps the coming pictures if it needs them."""
        naming = self._last if self._last and alert.action in actions_of(self._last) and not rule.for_seconds else None
        end = getattr(naming, "seen_at", None) or alert.at
        start = end - SPAN_SECONDS
        if isinstance(naming, Labeled):
            start, end = naming.start, naming.end
        elif rule.object:
            start = alert.start - SPAN_SECONDS
        actors = () if rule.object or rule.is_about_absence else alert.actors
        scope = Scope(start, end, actors, alert.box)
        first = min((view.at for view in self._showing(scope)), default=end)
        scope = scope._replace(end=max(end, first + SPAN_SECONDS - APART_SECONDS))
        self._needed_until = max(self._needed_until, scope.end)
        return scope

    def shots(self, scope: Scope, count: int) -> list[Shot]:
        """Returns up to `count` pictures in order of time, and none that lacks the scope's actors."""
        views = self._showing(scope)
        if scope.actors:
            return [Shot(view.jpeg, _box_of(scope.actors, view)) for view in _spread(views, count)]
        close_up = [Shot(views[-1].jpeg, scope.box)] if views and scope.box and count > 1 else []
        return [Shot(view.jpeg, None) for view in _spread(views, count - len(close_up))] + close_up

    def _showing(self, scope: Scope) -> list[View]:
        # A view of an idle camera may come a second late, and then still shows what there is to see.
        end = scope.end + (APART_SECONDS if scope.actors else SPAN_SECONDS)
        views = (view for view in self._views if scope.start <= view.at <= end)
        return [view for view in views if not scope.actors or view.boxes.keys() & scope.actors]


def _box_of(actors: Sequence[str], view: View) -> list[float]:
    return list(boxes.plain(boxes.around(np.array(view.boxes[actor]) for actor in actors if actor in view.boxes)))


def _spread(views: list[View], count: int) -> list[View]:
    """Returns evenly spaced views. The last is always among them."""
    places = np.linspace(len(views) - 1, 0, min(count, len(views))).round().astype(int)
    return [views[place] for place in places[::-1]]
