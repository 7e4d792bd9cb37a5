"""Tells when a camera is covered, blurred or turned.

Each picture that is checked gives a reading. The state `view` changes only once the readings have agreed for a while.
"""

import math
from collections import Counter, deque
from typing import NamedTuple

from sensor.actors import boxes, grid
from sensor.actors.boxes import Corners
from sensor.actors.grid import Mask
from sensor.actors.motion import SceneChange
from sensor.core.events import CLEAR, TAMPERED, UNKNOWN
from sensor.core.steps import Picture
from sensor.scene.detail import AverageView, Detail, Edges

COVERED, BLURRED, TURNED = TAMPERED

CALM_SECONDS = 2.0  # between checks of a clear view that is empty; the motion stage may not see a blur
CHECK_SECONDS = 0.5  # between checks otherwise

UNKNOWN_SECONDS = 1.5  # without the usual view, if it showed nobody
TAMPERED_SECONDS = 10.0  # which a lorry does not take to pass
TAMPERED_SHARE = 0.85  # of the readings in that time
CLEAR_SECONDS = 2.0
REAIMED_SECONDS = 600.0  # after which a turned camera's new view is its usual one

TURN_SHIFT = 0.08  # of the picture; less is a knock or the wind
STEADY_SHIFT = 0.035  # a new view that shifts further is still moving
NEAR_AREA = 0.3  # of the picture; a larger person may hide all of the usual view

# Seconds in the usual view count for a fixed camera, and seconds in views that did not last count against.
FIXED_SECONDS, MAX_BALANCE_SECONDS = 2.0, 60.0


class Reading(NamedTuple):
    time: float
    value: str  # of the state `view`; UNKNOWN while something passes, or the camera is on its way


class ViewMemory(NamedTuple):
    """What a new stage needs to go on where this one was."""

    value: str
    framing: tuple[float, bytes]  # the picture's aspect, and its unmasked cells
    balance: float
    usual: Edges
    seconds: float  # for which that has been seen


class TamperingStage:
    def __init__(self) -> None:
        self.has_new_aim = False  # it has given up a usual view that never came back; `interrupt` resets this
        self._value = CLEAR
        self._readings: deque[Reading] = deque()  # of this stream, as far back as a verdict looks
        self._usual: AverageView | None = None
        self._other: AverageView | None = None  # what it shows in place of the usual view
        self._balance = 0.0
        self._stirred = False  # there is a reason to check soon
        self._had_people = False  # when the usual view last showed
        self._framing: tuple[float, bytes] | None = None

    @property
    def reading(self) -> str:
        """Returns what the latest check found, which may not have lasted long enough to be told."""
        return self._readings[-1].value if self._readings else self._value

    @property
    def is_undecided(self) -> bool:
        """Whether the view has just been lost, while it still counts as clear."""
        return self._value == CLEAR and self.reading in TAMPERED

    @property
    def is_covered(self) -> bool:
        return self._value == self.reading == COVERED

    def memory(self) -> ViewMemory | None:
        if self._usual is None or self._framing is None:
            return None
        return ViewMemory(self._value, self._framing, self._balance, self._usual.edges(), self._usual.seconds)

    def restore(self, memory: ViewMemory) -> None:
        self._value, self._framing, self._balance = memory.value, memory.framing, memory.balance
        self._usual = AverageView(memory.usual, memory.seconds)

    def interrupt(self) -> None:
        """Notes a break in the stream. The usual view is kept, since a camera may be unplugged and then turned."""
        self._readings.clear()
        self.has_new_aim = False

    def push(
        self, time: float, picture: Picture, visible: Mask, change: SceneChange, people: list[Corners]
    ) -> Reading | None:
        """Returns the new value of `view`, with the time since which it has held, if there is one to tell.

        After a break it tells again unless the view was clear.
        """
        resumed = not self._readings
        seconds = 0.0 if resumed else time - self._readings[-1].time
        self._stirred |= change.view != "usual" or bool(change.blobs or people)
        if not resumed and seconds < (CHECK_SECONDS if self._stirred else CALM_SECONDS):
            return None
        framing = round(picture.shape[1] / picture.shape[0], 1), visible.tobytes()
        if framing != self._framing:
            self._framing = framing
            self._replace_usual(None)
        someone_near = any(boxes.area(box) > NEAR_AREA for box in people)
        reading = Reading(time, self._read(Detail(grid.shrink(picture), visible), seconds, someone_near))
        if reading.value == CLEAR or someone_near:
            self._had_people = bool(people) and not someone_near
        if self._usual and reading.value != CLEAR:
            self._usual.doubt()
        self._readings.append(reading)
        while len(self._readings) > 1 and self._readings[1].time <= time - TAMPERED_SECONDS:
            self._readings.popleft()
        if resumed and self._value != CLEAR:
            news: Reading | None = reading if reading.value == CLEAR else Reading(time, self._value)
        else:
            news = self._verdict()
        self._value = news.value if news else self._value
        self._stirred = reading.value != CLEAR or self._value != CLEAR
        return news

    def _read(self, detail: Detail, seconds: float, someone_near: bool) -> str:
        if detail.is_blank:
            return COVERED
        if self._usual and self._usual.shows_in(detail, TURN_SHIFT):
            if self._usual.is_blurred_in(detail):
                return BLURRED
            self._usual.confirm(detail, seconds)
            self._other, self._balance = None, min(self._balance + seconds, MAX_BALANCE_SECONDS)
            return CLEAR
        return self._read_other_view(detail, seconds, someone_near)

    def _read_other_view(self, detail: Detail, seconds: float, someone_near: bool) -> str:
        if self._other and not self._other.shows_in(detail, STEADY_SHIFT):
            self._balance -= seconds + min(self._other.seconds, TAMPERED_SECONDS)
            self._other = None
        is_fixed = self._usual is not None and self._balance >= FIXED_SECONDS
        if detail.is_featureless or (is_fixed and detail.is_plain):
            return COVERED
        if not is_fixed:
            self._balance = max(self._balance - (TAMPERED_SECONDS if self._usual else 0), -MAX_BALANCE_SECONDS)
            self._replace_usual(AverageView(detail))
            return CLEAR
        if someone_near:
            return UNKNOWN
        if self._other is None:
            self._other = AverageView(detail)
            return UNKNOWN
        self._other.confirm(detail, seconds)
        if self._other.seconds >= REAIMED_SECONDS:
            self._replace_usual(self._other)
        return TURNED

    def _replace_usual(self, view: AverageView | None) -> None:
        self.has_new_aim |= self._usual is not None and self._value in (BLURRED, TURNED)
        self._usual, self._other = view, None

    def _verdict(self) -> Reading | None:
        first, last = self._readings[0], self._readings[-1]
        if first.value in TAMPERED and last.value in TAMPERED and last.time - first.time >= TAMPERED_SECONDS:
            counts = Counter(each.value for each in self._readings if each.value in TAMPERED)
            value, count = counts.most_common(1)[0]
            # Any mixture raises the first verdict. Only a clear majority changes it, or a smear would flicker.
            support = count if self._value in TAMPERED else counts.total()
            if value != self._value and support >= TAMPERED_SHARE * len(self._readings):
                return Reading(first.time, value)
        if self._value == CLEAR:
            since = self._since(UNKNOWN, *TAMPERED)
            # People who vanish with the view have not left, and the rules must hear that before they are gone.
            hides_people = self._had_people and last.value != CLEAR
            lasts = self.is_undecided and last.time - since >= UNKNOWN_SECONDS
            return Reading(since, UNKNOWN) if hides_people or lasts else None
        since = self._since(CLEAR)
        return Reading(since, CLEAR) if last.time - since >= CLEAR_SECONDS else None

    def _since(self, *values: str) -> float:
        """Returns the time from which every reading has had one of these values."""
        since = math.inf
        for each in reversed(self._readings):
            if each.value not in values:
                break
            since = each.time
        return since
