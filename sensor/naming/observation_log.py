"""One camera's recent observations, and which of them go into the record of a proposal."""

import math
from collections import Counter, deque
from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from sensor.core.steps import MAX_PROPOSAL_SECONDS, Vector
from sensor.naming.decider import Decider, agreed, earlier_rows
from sensor.naming.observations import Observations, SubjectType, joined
from sensor.naming.subjects import Subject

KEPT_ROWS = 600  # more than two proposals can have
RECORDED_ROWS = 24  # of actors and pairs, that are stored with a proposal beside those that named something
RECALLED_ROWS = 100  # the newest, that a mark can learn from
AGREEING_ROWS = 2  # that an actor needs in a record, to be named at all


class _Entry(NamedTuple):
    stream: str
    time: float
    type: SubjectType
    actor: str | None
    counts: bool  # for proposals
    row: Observations


class ObservationLog:
    def __init__(self) -> None:
        self._entries: deque[_Entry] = deque(maxlen=KEPT_ROWS)
        self._offered_at: dict[str, float] = {}  # of the actors that count for proposals, gone or not

    def note_offers(self, subjects: Iterable[Subject], time: float) -> None:
        recent = {actor: at for actor, at in self._offered_at.items() if abs(time - at) < 2 * MAX_PROPOSAL_SECONDS}
        self._offered_at = recent | {actor: time for each in subjects if each.counts for actor in each.actors}

    def took_part(self, actor: str, since: float) -> bool:
        """Whether the actor has been in view since that time, at a place that counts for proposals."""
        return self._offered_at.get(actor, -math.inf) >= since

    def add(self, stream: str, subject: Subject, observation: Observations) -> None:
        """Takes an observation that bears the id of the subject's first actor, and copies it for the second."""
        for index, actor in enumerate(subject.actors or [None]):
            row = observation.copy() if index else observation
            row["actor"] = actor or ""
            self._entries.append(_Entry(stream, subject.time, subject.type, actor, subject.counts, row))

    def recall(self, actors: Collection[str | None], start: float, end: float) -> list[Observations]:
        """Returns the rows of these actors between two times. None among them stands for the whole view."""
        rows = [each.row for each in self._entries if each.actor in actors and start <= each.time <= end]
        return rows[-RECALLED_ROWS:]

    def of_view(self, stream: str, start: float, end: float) -> list[Observations]:
        views = (each for each in self._entries if each.type == SubjectType.VIEW and each.stream == stream)
        return [each.row for each in views if start <= each.time <= end]

    def of_actors(self, stream: str, start: float, end: float, in_a_film: bool) -> Observations | None:
        """Returns the rows of a proposal's actors and pairs, as one series for each.

        Each series also gets its last row from before the start, which can agree with its first. An actor with too few
        rows to be named gets a second earlier one, except in a film, where a track may have jumped a cut.
        """
        entries = [each for each in self._entries if each.actor and each.counts and each.stream == stream]
        chosen = [each for each in entries if start <= each.time <= end]
        counts, carried = Counter((each.actor, each.type) for each in chosen), set()
        for each in reversed([each for each in entries if each.time < start]):
            key = each.actor, each.type
            if each.type == SubjectType.PAIR:
                wanted = counts[key] > 0 and key not in carried
            else:
                wanted = key not in carried or (counts[key] < AGREEING_ROWS and not in_a_film)
            if wanted and self.took_part(each.actor or "", start):
                chosen.append(each)
                counts[key] += 1
                carried.add(key)
        order = {key: index for index, key in enumerate(counts)}  # ids are random, and must not decide the sample
        chosen.sort(key=lambda each: (order[each.actor, each.type], each.time))
        return joined([each.row for each in chosen]) if chosen else None


def thinned(rows: Observations, scores: Vector, decider: Decider) -> Observations:
    """Returns the rows that named something and an even sample of the rest, with the earlier ones that they need."""
    if len(rows) <= RECORDED_ROWS:
        return rows
    seconds = decider.needs.seconds
    evidence, kept = agreed(rows, scores, seconds), np.zeros(len(rows), bool)
    named = evidence.argmax(axis=0)[evidence.max(axis=0) >= decider.thresholds]
    lowest = int(np.argmax(rows["cues"][:, 0]))  # a fall must be there for whoever searches later
    spread = np.linspace(1, len(rows) - 1, RECORDED_ROWS // 2).astype(int)
    before = earlier_rows(rows, float(seconds.max()))
    before = np.where(before < 0, np.maximum(np.arange(len(rows)) - 1, 0), before)
    for first, last in [
        *zip(before[before[named]], named, strict=True),
        *((before[row], row) for row in (lowest, *spread)),
    ]:
        kept[first : last + 1] = True
    return rows[kept]
