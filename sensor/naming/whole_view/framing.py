"""Makes subjects of the whole view: it finds what moves most, frames it, and measures its drop and its pace."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from sensor.actors import boxes
from sensor.actors.boxes import Corners
from sensor.actors.cues import Cues
from sensor.core.steps import Box, Picture
from sensor.inference.pixels import resized
from sensor.naming.cues.priors import VIEW_DROP
from sensor.naming.cues.switches import Haste
from sensor.naming.history import FrameHistory, PastFrame, mean_objects
from sensor.naming.observations import SubjectType
from sensor.naming.subjects import CONTEXT, SIDE, Subject
from sensor.naming.whole_view.figures import Figure
from sensor.naming.whole_view.flow import FlowMeter, Stir
from sensor.naming.whole_view.tubes import Trace, Tube, tubes_of

MAX_TRACES = 1000  # steps; more than the longest proposal has
LEAD_IN_SECONDS = 8.0  # a proposal can be dated back, and the motion that led up to it counts
SWEEP = 0.1  # of a figure's box, on each side: where its limbs were a step ago

CALM_STEPS = 8  # before the newest, with which its change is compared
SUDDEN_TIMES = 3.0  # change is sudden when it is so many times the most of those
SUDDEN_AMOUNT = 0.02  # and more than a leaf makes: about a two-hundredth of the picture, changing clearly
SUDDEN_SECONDS = 1.3  # for which such a change matters, which is enough for two observations
CLEAR_DROP = 2 * VIEW_DROP  # body lengths; a view of a deeper descent is the one not to miss

MAX_CLIPS = 4  # different sets of frames, among the subjects of one proposal or clip
MIN_WINDOW_PIXELS = 64  # across; a smaller close-up shows nothing that can be made out
CLOSE_UP_SHARE = 0.5  # of the picture; a larger window is no close-up
DISTANT_SHARE = 0.15  # in a smaller window, what moves is lost in the whole picture

DROP_BEFORE_SECONDS = 2.5  # before the picture, in which a descent counts
DROP_AFTER_SECONDS = 0.4  # since a fall is told by what follows it
FLOW_PACE_SECONDS = 0.7  # before the picture, over which the pace is measured
LEAVING_MARGIN = 0.02  # of the picture's width; a box so near to a side may be on its way out


class WholeView:
    """Follows the motion in one camera's history. Each subject that it makes has `frames` pictures."""

    def __init__(self, history: FrameHistory, frames: int = 1, max_traces: int | None = MAX_TRACES) -> None:
        self._history, self._frames = history, frames
        self._traces: deque[Trace] = deque(maxlen=max_traces)
        self._meter, self._sudden_until = FlowMeter(), -math.inf

    def measure(self, figures: Sequence[Figure] = (), foreground: Box | None = None) -> None:
        """Measures the motion in the history's newest frame. `foreground` leaves out what is masked or always astir."""
        last, now = self._history.recent(2)
        aspect = now.picture.shape[1] / now.picture.shape[0]
        if last is now:
            self._traces.append(Trace(now.time, 0.0, aspect, {figure.id: (figure, Stir()) for figure in figures}))
            return
        flow = self._meter.measure(last.picture, now.picture)
        stirs = {figure.id: (figure, flow.inside(boxes.grown(figure.box, SWEEP))) for figure in figures}
        box = np.array(foreground) if foreground else flow.extent()
        change = (Figure(None, box, "other"), flow.inside(box)) if flow.amount else None
        calm = max((trace.amount for trace in islice(reversed(self._traces), CALM_STEPS)), default=0.0)
        if flow.amount > max(SUDDEN_AMOUNT, SUDDEN_TIMES * calm) and not flow.camera_moved:
            self._sudden_until = now.time + SUDDEN_SECONDS
        self._traces.append(
            Trace(now.time, now.time - last.time, aspect, stirs, change, flow.amount, flow.camera_moved)
        )
        while self._traces[0].time < self._history.frames[0].time - LEAD_IN_SECONDS:
            self._traces.popleft()

    def now(self, proposal: str, start: float) -> Subject:
        """Returns the subject of an open proposal in the newest frame. It is notable after a sudden change."""
        frame = self._history.frames[-1]
        tube = next(iter(self.tubes(max(start, frame.time - LEAD_IN_SECONDS), frame.time, 1)), None)
        window = _close_up(tube, frame, DISTANT_SHARE) if tube else None
        subject = self._subject(frame, tube, window, tube.box_at(frame.time) if tube else None)
        vector = mean_objects(self._history.between(start, frame.time))
        return replace(
            subject,
            id=proposal,
            frames=self._clip(frame, tube),
            haste=Haste(notable=frame.time < self._sudden_until),
            vector=vector,
        )

    def spread(self, start: float, end: float, count: int) -> list[Subject]:
        """Returns up to `count` subjects between two times. All have the box that what moves had in the middle one.

        Their scores are pooled, so they vary: the whole picture, which is squeezed, takes turns with a square.
        """
        frames, tube, subjects = (
            self._history.spread(start, end, count),
            next(iter(self.tubes(start, end, 1)), None),
            [],
        )
        box = tube.box_at(frames[len(frames) // 2].time) if tube and frames else None
        per_clip, clip = math.ceil(len(frames) / MAX_CLIPS), []
        for index, frame in enumerate(frames):
            window = _close_up(tube, frame, DISTANT_SHARE if index % 2 else CLOSE_UP_SHARE) if tube else None
            if tube and not window and not index % 2:
                window = _square(tube, frame, min(frame.picture.shape[:2]))
            # A video model is costly, so neighbours share the frames around the one in their middle.
            if index % per_clip == 0:
                clip = self._clip(frames[min(index + per_clip // 2, len(frames) - 1)], tube)
            subjects.append(replace(self._subject(frame, tube, window, box), frames=clip))
        return subjects

    def averaged(self, start: float, end: float, count: int) -> list[Subject]:
        """Returns those subjects as one, with all their pictures, and with the mean objects of every step if known."""
        subjects, vector = self.spread(start, end, count), mean_objects(self._history.between(start, end))
        return [replace(first, frames=[each.picture for each in subjects], vector=vector) for first in subjects[:1]]

    def inside(self, tube: Tube, count: int) -> list[Subject]:
        """Returns up to `count` subjects that show only a tube's own pixels."""
        frames = self._history.spread(tube.rows[0, 0], tube.rows[-1, 0], count) or self._history.recent(1)
        return [self._subject(frame, tube, tube.box_at(frame.time), None) for frame in frames]

    def tubes(self, start: float, end: float, limit: int) -> list[Tube]:
        return tubes_of([trace for trace in self._traces if start <= trace.time <= end], limit)

    def _subject(self, frame: PastFrame, tube: Tube | None, window: Box | None, box: Box | None) -> Subject:
        cues = self._cues(tube, frame.time) if tube else Cues()
        haste = Haste(cues.drop if cues.drop > CLEAR_DROP else 0.0)
        return Subject(
            SubjectType.VIEW,
            "",
            frame.time,
            _cut(frame.picture, window),
            box,
            [],
            cues,
            haste,
            close_up=window is not None,
        )

    def _clip(self, frame: PastFrame, tube: Tube | None) -> list[Picture]:
        """Returns the frames around one, cut alike. There are none if nothing moves."""
        if tube is None or self._frames == 1:
            return []
        window = _close_up(tube, frame, DISTANT_SHARE)
        return [_cut(each.picture, window) for each in self._history.around(frame.time, self._frames)]

    def _cues(self, tube: Tube, time: float) -> Cues:
        """Measures a tube's drop and pace. It looks back past its start, since a descent often ends a proposal."""
        drop = travel = seconds = 0.0
        tops = []
        for trace in self._traces:
            if not time - DROP_BEFORE_SECONDS <= trace.time <= time + DROP_AFTER_SECONDS:
                continue
            if (found := trace.change if tube.id is None else trace.figures.get(tube.id)) is None:
                continue
            figure, stir = found
            if not _is_leaving(figure.box):
                drop += stir.drop
                tops.append(figure.box[1])
            if trace.time > time - FLOW_PACE_SECONDS:
                travel, seconds = travel + stir.travel, seconds + trace.seconds
        if tops and tube.fixed_camera:
            # Flow misjudges what is fast, and the outline jumps from limb to limb; where they agree, both are right.
            outline = tops[-1] - min(tops) if drop > 0 else max(tops) - tops[-1]
            drop = math.copysign(math.sqrt(abs(drop) * outline), drop)
        return Cues(drop / tube.size, travel / seconds / tube.size if seconds and tube.fixed_camera else math.nan)


def _close_up(tube: Tube, frame: PastFrame, max_share: float) -> Box | None:
    """Returns a square around the tube, if the camera is fixed and the square is a small enough part of the picture."""
    window = _square(tube, frame, max(CONTEXT * tube.size * frame.picture.shape[0], MIN_WINDOW_PIXELS))
    return window if tube.fixed_camera and boxes.area(np.array(window)) < max_share else None


def _square(tube: Tube, frame: PastFrame, side: float) -> Box:
    """Returns a square of so many pixels around the tube, as far as the picture allows."""
    height, width = frame.picture.shape[:2]
    across, down = min(side / width, 1.0), min(side / height, 1.0)
    x0, y0, x1, y1 = tube.box_at(frame.time)
    left, top = min(max((x0 + x1 - across) / 2, 0), 1 - across), min(max((y0 + y1 - down) / 2, 0), 1 - down)
    return left, top, left + across, top + down


def _cut(picture: Picture, box: Box | None) -> Picture:
    if box:
        height, width = picture.shape[:2]
        left, top = min(int(box[0] * width), width - 1), min(int(box[1] * height), height - 1)
        picture = picture[top : max(round(box[3] * height), top + 1), left : max(round(box[2] * width), left + 1)]
    return resized(picture, SIDE)


def _is_leaving(box: Corners) -> bool:
    """Whether a box is at a side of the picture. There the head often goes out first, and the rest seems to sink."""
    return bool(box[0] < LEAVING_MARGIN or box[2] > 1 - LEAVING_MARGIN)
