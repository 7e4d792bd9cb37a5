"""Records that someone is down. The record belongs to a place, so it outlasts ids, breaks and restarts."""

from dataclasses import dataclass, field

import numpy as np

from sensor.actors import boxes
from sensor.actors.cues import height_of, is_flat, is_lower, is_wider

RISEN_TIMES = 1.15  # their lowest height; a box that only gets narrower shows a part of them
UNSEEN_SECONDS = 900.0  # after which someone who lies in the same place may have been up meanwhile


@dataclass(eq=False)
class Descent:
    """A descent lasts from when a person went down, or was first named as lying, until they are seen up again."""

    start: float
    seen_at: float  # when they were last seen down
    box: list[float]  # where that was
    lowest: float  # the least height that they have had
    upright: list[float] | None  # their box before, if they were seen going down
    actions: dict[str, float] = field(default_factory=dict)  # the phrases that hold meanwhile, each with its start
    identities: list[str] = field(default_factory=list)  # of all who were taken for this person
    # They were named as falling or lying. Otherwise they may only have sat down, or gone out below the picture.
    is_named: bool = False
    is_over: bool = False

    def note(self, box: list[float], at: float) -> None:
        """Takes a sighting of them still down."""
        self.box, self.seen_at, self.is_over, self.lowest = box, at, False, min(self.lowest, height_of(box))

    def is_up(self, box: list[float]) -> bool:
        """Whether this box is of someone who has risen from it, however far away they stand."""
        if self.upright is None:
            stands = not is_flat(box)
        else:
            stands = not is_wider(box, self.upright) or not (is_flat(box) or is_lower(box, self.upright))
        return stands and height_of(box) > RISEN_TIMES * self.lowest

    def is_at(self, box: list[float]) -> bool:
        """Whether this box can be the same body, still down."""
        is_down = is_flat(box) or (self.upright is not None and is_lower(box, self.upright))
        return is_down and boxes.are_nested(np.array(box), np.array(self.box))

    def shift(self, seconds: float) -> None:
        """Moves its times to a clock that is so many seconds ahead."""
        self.start, self.seen_at = self.start + seconds, self.seen_at + seconds
        self.actions = {phrase: since + seconds for phrase, since in self.actions.items()}
