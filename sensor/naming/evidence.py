"""The bounded sample of pictures that an open proposal keeps, and what a labeler gets to see of it."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import cv2
import numpy as np

from sensor.actors import boxes
from sensor.core.steps import Box, Picture, Vector
from sensor.naming.figures import Figure
from sensor.naming.flow import FlowMeter, Stir
from sensor.naming.tubes import Trace, Tube, tubes_of
from sensor.naming.views import View, measure_motion, widest_window, window_around

KEPT_BYTES = 11_200_000  # of pictures, which is most of what a camera adds to the pipeline's memory
MIN_MOMENTS = 12  # pictures that are kept however large they are
MAX_MOMENTS = 32  # and however small
MAX_TRACES = 1000  # steps; more than the longest proposal has
LEAD_IN_SECONDS = 8.0  # a proposal can be dated back, and the motion that led up to it counts
VIEWS_PER_PROPOSAL = 4  # that are stored; twice as many name hardly more
LATEST_SECONDS = 1.0  # between the two views of an open proposal
CALM_STEPS = 8  # before the newest, with which its change is compared
SUDDEN_TIMES = 3.0  # change is sudden when it is so many times the most of those
SUDDEN_AMOUNT = 0.02  # and more than a leaf makes: about a two-hundredth of the picture, changing clearly
SWEEP = 0.1  # of a figure's box, on each side: where its limbs were a step ago
CLOSE_UP_SHARE = 0.5  # of the picture; a larger window is no close-up
DISTANT_SHARE = 0.15  # in a smaller window, the subject is lost in the whole picture


@dataclass(frozen=True)
class Moment:
    time: float
    pixels: Picture  # as they came, or packed into one plane
    objects: Vector | None = None  # summed over this step and the dropped ones that followed it

    @property
    def picture(self) -> Picture:
        return self.pixels if self.pixels.ndim == 3 else np.asarray(cv2.cvtColor(self.pixels, cv2.COLOR_YUV2RGB_I420))

    def packed(self) -> "Moment":
        """In half the memory, with colours as coarse as a JPEG's. That takes even sides."""
        if self.pixels.ndim == 2 or self.pixels.shape[0] % 2 or self.pixels.shape[1] % 2:
            return self
        return replace(self, pixels=np.asarray(cv2.cvtColor(self.pixels, cv2.COLOR_RGB2YUV_I420)))


@dataclass(frozen=True)
class Evidence:
    views: list[View]  # in the order of time; none if there are no pictures
    box: Box | None = None  # of their subject, the figure that moves most
    objects: Vector | None = None  # the backbone's class probabilities, averaged
    hand_held: bool = False  # so the camera has no surroundings of its own

    def for_naming(self, hand_held: bool) -> "Evidence":
        return replace(self, hand_held=hand_held)


class EvidenceKeeper:
    """Holds the last steps in full, and older ones ever more thinly."""

    def __init__(self, max_traces: int | None = MAX_TRACES) -> None:
        self._moments: list[Moment] = []
        self._traces: deque[Trace] = deque(maxlen=max_traces)
        self._meter = FlowMeter()

    def push(
        self, moment: Moment, figures: Sequence[Figure] = (), active: bool = True, foreground: Box | None = None
    ) -> None:
        """Motion is measured only in `active` steps. The `foreground` leaves out what is masked or always astir."""
        if active:
            self._traces.append(self._trace(moment, figures, foreground))
        self._moments.append(moment)
        while len(self._moments) > self._capacity():
            self._thin()

    def pack_since(self, time: float) -> None:
        """For pictures that only a snapshot will need. The newest stays, to measure the next one's motion."""
        self._moments[:-1] = [moment.packed() if moment.time >= time else moment for moment in self._moments[:-1]]

    @property
    def changed_suddenly(self) -> bool:
        """In the newest step."""
        newest, *before = [trace.amount for trace in islice(reversed(self._traces), CALM_STEPS + 1)] or [0.0]
        return newest > max(SUDDEN_AMOUNT, SUDDEN_TIMES * max(before, default=0.0))

    def forget_before(self, time: float | None) -> None:
        """With None no proposal is open, and only what one could still be dated back to is kept."""
        if not self._moments:
            return
        if time is None:
            del self._moments[: -self._capacity() // 2]
        else:
            self._moments = [moment for moment in self._moments[:-1] if moment.time >= time] + self._moments[-1:]
        while self._traces and self._traces[0].time < self._moments[0].time - LEAD_IN_SECONDS:
            self._traces.popleft()

    def between(self, start: float, end: float, views: int = VIEWS_PER_PROPOSAL) -> Evidence:
        moments = self._spread(start, end, views)
        if not moments:
            return Evidence([])
        evidence = self._evidence(moments, self.tubes(start, end, 1), moments[len(moments) // 2].time, varied=True)
        return replace(evidence, objects=self._mean_objects(start, end))

    def middle(self, start: float, end: float) -> Picture | None:
        """The whole picture that the box of `between` belongs to."""
        moments = self._spread(start, end, VIEWS_PER_PROPOSAL)
        return moments[len(moments) // 2].picture if moments else None

    def latest(self, start: float, end: float) -> Evidence:
        """For a proposal that is still open: its newest picture, one just before, and where its subject is now."""
        if not (moments := self._inside(start, end)):
            return Evidence([])
        *older, newest = moments
        before = sorted(older, key=lambda moment: abs(newest.time - LATEST_SECONDS - moment.time))[:1]
        evidence = self._evidence([*before, newest], self.tubes(max(start, end - LEAD_IN_SECONDS), end, 1), end)
        return replace(evidence, objects=self._mean_objects(start, end))

    def tubes(self, start: float, end: float, limit: int) -> list[Tube]:
        return tubes_of([trace for trace in self._traces if start <= trace.time <= end], limit)

    def inside_tube(self, tube: Tube, views: int) -> Evidence:
        """Just the tube's own pixels."""
        moments = self._spread(tube.rows[0, 0], tube.rows[-1, 0], views) or self._spread(0, self._moments[-1].time, 1)
        return Evidence([self._view(moment, tube, tube.box_at(moment.time)) for moment in moments])

    def _trace(self, moment: Moment, figures: Sequence[Figure], foreground: Box | None) -> Trace:
        aspect = moment.picture.shape[1] / moment.picture.shape[0]
        if not self._moments:
            return Trace(moment.time, 0.0, aspect, {figure.id: (figure, Stir()) for figure in figures})
        last = self._moments[-1]
        flow = self._meter.measure(last.picture, moment.picture)
        stirs = {figure.id: (figure, flow.inside(boxes.grown(figure.box, SWEEP))) for figure in figures}
        box = np.array(foreground) if foreground else flow.extent()
        change = (Figure(None, box, "other"), flow.inside(box)) if flow.amount else None
        return Trace(moment.time, moment.time - last.time, aspect, stirs, change, flow.amount, flow.camera_moved)

    def _evidence(self, moments: list[Moment], tubes: list[Tube], time: float, varied: bool = False) -> Evidence:
        """`varied` views suit scores that are pooled. Those that must agree should show the same."""
        if not tubes:
            return Evidence([View.of(moment.time, moment.picture) for moment in moments])
        tube, views = tubes[0], []
        for index, moment in enumerate(moments):
            window = window_around(tube, moment.time, moment.picture)
            # The whole picture, which is squeezed, takes turns with a square. A distant subject is only in squares.
            if tube.fixed_camera and window.share < (DISTANT_SHARE if index % 2 else CLOSE_UP_SHARE):
                box: Box | None = window.box
            else:
                box = widest_window(tube, moment.time, moment.picture).box if varied and not index % 2 else None
            views.append(self._view(moment, tube, box))
        return Evidence(views, tube.box_at(time))

    def _view(self, moment: Moment, tube: Tube, box: Box | None) -> View:
        return View.of(moment.time, moment.picture, box, measure_motion(self._traces, tube, moment.time))

    def _inside(self, start: float, end: float) -> list[Moment]:
        return [moment for moment in self._moments if start <= moment.time <= end]

    def _spread(self, start: float, end: float, count: int) -> list[Moment]:
        inside = self._inside(start, end)
        if len(inside) <= count:
            return inside
        wanted = start + (end - start) * (np.arange(count) + 0.5) / count
        times = np.array([moment.time for moment in inside])
        return [inside[index] for index in np.unique(np.abs(times - wanted[:, None]).argmin(axis=1))]

    def _mean_objects(self, start: float, end: float) -> Vector | None:
        sums = [moment.objects for moment in self._inside(start, end) if moment.objects is not None]
        if not sums:
            return None
        total = np.sum(sums, axis=0)
        return np.asarray(total / max(total.sum(), 1e-9), np.float32)

    def _capacity(self) -> int:
        return min(max(KEPT_BYTES // self._moments[-1].picture.nbytes, MIN_MOMENTS), MAX_MOMENTS)

    def _thin(self) -> None:
        """The newer half is never thinned, because a boundary may still fall there."""
        older = np.array([kept.time for kept in self._moments[: -self._capacity() // 2]])
        index = int(np.argmin(older[2:] - older[:-2]))
        kept, dropped = self._moments[index], self._moments.pop(index + 1)
        if dropped.objects is not None:
            objects = dropped.objects if kept.objects is None else kept.objects + dropped.objects
            self._moments[index] = replace(kept, objects=objects)
