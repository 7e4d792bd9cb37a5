"""The default labeler. It embeds as few of a proposal's views as will do, since each is costly."""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from sensor.actors.kinds import Kind
from sensor.core.arrays import unit
from sensor.core.steps import Picture, Vector
from sensor.naming.image_text_space import ImageTextSpace, Sighting
from sensor.naming.labeler import Naming, Request
from sensor.naming.looks import ALONE, Looks
from sensor.naming.surroundings import Surroundings
from sensor.naming.view_manners import DROP
from sensor.naming.views import Motion, View

REMEMBERED_PROPOSALS = 256  # open ones, whose views need not be embedded again at their end
REMEMBERED_VIEWS = 16  # of each
ENOUGH_VIEWS = 2  # of a closed proposal, in a hurry or when they are decisive
DECISIVE_SCORE = 0.7  # the score that further views would hardly change
CLEAR_DROP = 2 * DROP  # body lengths; a view of a deeper descent is embedded all the same


class ImageTextLabeler:
    def __init__(self, embed: Callable[[Sequence[Picture]], Vector], provider: str, space: ImageTextSpace) -> None:
        self._embed = embed
        self.provider = provider
        self.space = space
        self._seen: OrderedDict[str, list[Sighting]] = OrderedDict()  # by open proposal

    def objects_in(self, picture: Picture) -> None:
        return None

    def look(self, picture: Picture, look: Looks, surroundings: Surroundings | None) -> Kind:
        sighting = Sighting(0.0, self._embed([picture])[0], Motion(), close_up=True)
        if surroundings:
            surroundings.note([sighting])
        corrected = surroundings.corrected(sighting, self.space.places) if surroundings else sighting
        self.space.looks.fill(look, corrected.vector)
        return self.space.looks.kind_of(sighting.vector)

    def name(self, request: Request) -> Naming:
        if request.evidence.hand_held:
            request = replace(request, surroundings=None)
        earlier = self._seen.pop(request.proposal, [])
        if request.stage == "open":
            return self._name_open(request, earlier)
        if request.stage == "clip":
            sightings = [self._look(view) for view in request.evidence.views]
            return Naming(self._score(request, sightings), request.evidence.box)
        if request.evidence.hand_held and not request.hurry:
            sightings = [_joined(self._look(view), _near(view, request, earlier)) for view in request.evidence.views]
        else:
            sightings = self._look_enough(request, earlier)
        record = self.space.record(self._corrected(request, sightings))
        if request.surroundings:
            request.surroundings.note(sightings)
        return Naming(self.space.scores([record], request.phrases)[0], request.evidence.box, record)

    def _name_open(self, request: Request, earlier: list[Sighting]) -> Naming:
        """A phrase has what the two newest pictures agree on. With more, a name would outlast its action."""
        views = request.evidence.views[-1:] if request.hurry and earlier else request.evidence.views
        fresh = [self._look(view) for view in views if not earlier or view.time > earlier[-1].time]
        seen = self._seen[request.proposal] = [*earlier, *fresh][-REMEMBERED_VIEWS:]
        if len(self._seen) > REMEMBERED_PROPOSALS:  # a cancelled proposal is never heard of again
            self._seen.popitem(last=False)
        scores = np.min([self._score(request, [sighting]) for sighting in seen[-2:]], axis=0)
        record = self.space.record(self._corrected(request, seen[-2:]))
        return Naming(scores if len(seen) > 1 else ALONE * scores, request.evidence.box, record)

    def _look_enough(self, request: Request, earlier: list[Sighting]) -> list[Sighting]:
        sightings, unseen = [], []
        for view in _in_order(request.evidence.views):
            if near := _near(view, request, earlier):
                sightings.append(min(near, key=lambda sighting: abs(sighting.time - view.time)))
            else:
                unseen.append(view)
        for view in unseen:
            enough = len(sightings) >= ENOUGH_VIEWS and (
                request.hurry or self._score(request, sightings).max() > DECISIVE_SCORE
            )
            # A descent is the moment not to miss, whatever else was seen.
            if not enough or view.motion.drop > max(CLEAR_DROP, *(seen.motion.drop for seen in sightings)):
                sightings.append(self._look(view))
        return sightings

    def _look(self, view: View) -> Sighting:
        return Sighting(view.time, self._embed([view.picture])[0], view.motion, view.close_up)

    def _corrected(self, request: Request, sightings: list[Sighting]) -> list[Sighting]:
        if request.surroundings is None:
            return sightings
        return [request.surroundings.corrected(sighting, self.space.places) for sighting in sightings]

    def _score(self, request: Request, sightings: list[Sighting]) -> Vector:
        return self.space.score(self._corrected(request, sightings), request.phrases)


def _in_order(views: list[View]) -> list[View]:
    """Two that lie apart come first, the later one from near the end, where an action's outcome shows."""
    first = dict.fromkeys([(len(views) - 1) // 2, len(views) - 1, *range(len(views))])
    return [views[index] for index in first]


def _near(view: View, request: Request, earlier: list[Sighting]) -> list[Sighting]:
    """The views embedded for provisional names that lie nearer to this planned view than to any other."""
    start, end = request.span
    times = np.array([planned.time for planned in request.evidence.views])
    return [
        sighting
        for sighting in earlier
        if start <= sighting.time <= end and times[np.abs(times - sighting.time).argmin()] == view.time
    ]


def _joined(sighting: Sighting, near: list[Sighting]) -> Sighting:
    """A moving camera shows something else in every picture, so all of them count. A descent is not diluted."""
    if sighting.motion.drop > CLEAR_DROP:
        return sighting
    return sighting._replace(vector=unit(np.sum([each.vector for each in (sighting, *near)], axis=0)))
