"""Someone who is down, as rules know it. It belongs to a place, so it outlasts ids, breaks and restarts."""

from dataclasses import dataclass, field

import numpy as np

from sensor.actors import boxes

DOWN_HEIGHT_SHARE = 0.7  # of their height before; someone who has gone down is lower
DOWN_SHAPE_TIMES = 1.4  # their width over height before; someone who only walks away keeps their shape
UNSEEN_SECONDS = 900.0  # after which someone who lies in the same place may have been up meanwhile


@dataclass(eq=False)
class Descent:
    """It lasts from when a person went down, or was first named as lying, until they are seen up again."""

    start: float
    seen_at: float  # when they were last seen down
    box: list[float]  # where that was
    lowest: list[float]  # the flattest box that they have had
    upright: list[float] | None  # their box before, if they were seen going down
    actions: dict[str, float] = field(default_factory=dict)  # the phrases that hold meanwhile, each with its start
    identities: list[str] = field(default_factory=list)  # of all who were taken for this person
    is_over: bool = False

    def note(self, box: list[float], at: float) -> None:
        """Takes a sighting of them still down."""
        self.box, self.seen_at, self.is_over = box, at, False
        self.lowest = min(self.lowest, box, key=lambda each: each[3] - each[1])

    def is_up(self, box: list[float]) -> bool:
        """Whether this box is of someone who has risen from it."""
        return is_lower(self.lowest, box) and not (self.upright and is_lower(box, self.upright))

    def is_at(self, box: list[float]) -> bool:
        """Whether this box can be the same body."""
        return boxes.are_nested(np.array(box), np.array(self.box)) and not self.is_up(box)

    def shift(self, seconds: float) -> None:
        """Moves its times to a clock that is so many seconds ahead."""
        self.start, self.seen_at = self.start + seconds, self.seen_at + seconds
        self.actions = {phrase: since + seconds for phrase, since in self.actions.items()}


def is_lower(box: list[float], upright: list[float]) -> bool:
    """Whether the first box is of someone who has gone down from the second."""
    (width, height), (was_wide, was_high) = ((each[2] - each[0], each[3] - each[1]) for each in (box, upright))
    return height < DOWN_HEIGHT_SHARE * was_high and width * was_high > DOWN_SHAPE_TIMES * was_wide * height
