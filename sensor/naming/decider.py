"""Turns the scores of observations into verdicts. Live naming, search and previews all decide here.

Evidence is counted in seconds. A phrase has the score that two of three observations agree on: the newest, the one that
lies the phrase's `Needs.seconds` before it, and the one that lies as far before that. So one picture neither begins an
action nor ends it, more observations in the same time make no name likelier, and fewer only make it later.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from sensor.config.phrases import Phrases
from sensor.core.steps import Box, Vector
from sensor.naming.cues.switches import ACTIVITY_SECONDS, Needs
from sensor.naming.observations import Flags, Observations, SubjectType, of_view, series_starts
from sensor.naming.odds import odds_of, score_of

ALONE = 0.1  # the share of its score that an observation keeps if no other agrees with it
LONG_GAP_SECONDS = 60.0  # is longer than any phrase needs

VIEW_SECONDS = 1.0  # that the whole view must show any phrase, since its cues are too crude for a brief one
VIEWS_PER_PROPOSAL = 4  # observations of the whole view that are stored; twice as many name hardly more
MANY_VIEWS_DOUBT = 0.35  # with more views, some view fits a wrong phrase by chance; this exponent lowers the odds

# In a film the setting is part of the action, so the whole view bears an actor's score out or casts doubt on it.
AGREEMENT = 3.0  # by which an actor's odds grow if the whole view's equal them
VIEW_WEIGHT = 0.7  # in the mean of the two; a crop leaves out the ball, the net and the stage
SWAY = 10.0  # the most by which the whole view raises or lowers them


class Withholder(Protocol):
    def withheld(self, observations: Observations, scores: Vector, phrases: Phrases) -> Flags:
        """Returns observations × phrases: what the user's marks withhold."""


class Verdict(NamedTuple):
    """The evidence for each phrase, of one actor or of the whole view."""

    actor: str | None
    scores: Vector
    boxes: Sequence[Box | None]  # where each phrase showed best
    untaught: Vector  # the scores before marks withheld any


class Decider:
    """Decides for one list of phrases at one camera. It keeps nothing between calls."""

    def __init__(self, phrases: Phrases, thresholds: Vector, needs: Needs, marks: Withholder | None = None) -> None:
        self.phrases, self.thresholds, self.needs, self.marks = phrases, thresholds, needs, marks
        self.down_phrases = frozenset(phrases[index].name for index in np.flatnonzero(needs.down))

    def seconds_for(self, subject: SubjectType) -> Vector:
        """Returns how long observations of such a subject must show each phrase."""
        return np.asarray(np.maximum(self.needs.seconds, VIEW_SECONDS * (subject == SubjectType.VIEW)))

    def update(self, observations: Observations, scores: Vector) -> Verdict:
        """Returns what holds now, given one subject's latest observations and their scores."""
        seconds = self.seconds_for(observations["type"][-1])

        def now(scores: Vector) -> Vector:
            return np.asarray(agreed(observations, scores, seconds)[-1] if len(scores) > 1 else ALONE * scores[0])

        if of_view(observations)[-1]:  # its rows are compared with marks together, so older twins would hide news
            withheld = self._withheld(observations[-2:], scores[-2:])[-1]
        else:
            withheld = self._withheld(observations, scores)
        untaught = now(scores)
        taught = now(scores * ~withheld) if withheld.any() else untaught
        return Verdict(observations["actor"][-1].decode() or None, taught, [None] * len(self.phrases), untaught)

    def summarize(self, record: Observations, scores: Vector) -> list[Verdict]:
        """Returns the most that held at any time of a record, for each of its actors and for its whole view."""
        untaught, withheld = self.evidence(record, scores), self._withheld(record, scores)
        viewed = of_view(record)[:, None]
        # A mark on the whole view withholds only the view's own name. The view still sways the actors' scores.
        taught = untaught
        if withheld.any():
            taught = self.evidence(record, scores * (viewed | ~withheld)) * ~(viewed & withheld)
        verdicts = []
        for actor in dict.fromkeys(record["actor"].tolist()):  # ids are random, and must not settle a tie
            own = record["actor"] == actor
            best = (taught + 1e-3 * untaught)[own].argmax(axis=0)
            places = [_box_of(box) for box in record["box"][own].astype(float).round(3)]
            boxes = [places[row] for row in best]
            verdicts.append(Verdict(actor.decode() or None, taught[own].max(axis=0), boxes, untaught[own].max(axis=0)))
        return verdicts

    def evidence(self, records: Observations, scores: Vector, owners: NDArray[np.intp] | None = None) -> Vector:
        """Returns observations × phrases: what each adds to its record. `owners` numbers the records, if several."""
        owners = np.zeros(len(records), np.intp) if owners is None else owners
        evidence = np.maximum(agreed(records, scores, self.needs.seconds, owners), ALONE * scores)
        if not (viewed := of_view(records)).any():
            return np.asarray(evidence)
        # The whole view's odds are averaged over a record, so the moment that shows an action best counts most.
        counts = np.bincount(owners[viewed], minlength=owners.max() + 1)[:, None]
        odds = np.zeros((len(counts), scores.shape[1]), np.float32)
        np.add.at(odds, owners[viewed], odds_of(scores[viewed]))
        odds /= np.maximum(counts, 1) * np.maximum(counts / VIEWS_PER_PROPOSAL, 1) ** MANY_VIEWS_DOUBT
        # An activity must show throughout, so it gets the geometric mean.
        logs = np.zeros_like(odds)
        np.add.at(logs, owners[viewed], np.log(odds_of(scores[viewed]) + 1e-9))
        odds = np.where(self.needs.seconds >= ACTIVITY_SECONDS, np.exp(logs / np.maximum(counts, 1)), odds)
        own, whole = odds_of(evidence), odds[owners]
        swayed = np.clip(AGREEMENT * own ** (1 - VIEW_WEIGHT) * whole**VIEW_WEIGHT, own / SWAY, own * SWAY)
        return np.asarray(np.where(counts[owners] > 0, score_of(np.where(viewed[:, None], whole, swayed)), evidence))

    def _withheld(self, observations: Observations, scores: Vector) -> Flags:
        return self.marks.withheld(observations, scores, self.phrases) if self.marks else np.zeros(scores.shape, bool)


def agreed(
    observations: Observations, scores: Vector, seconds: Vector, owners: NDArray[np.intp] | None = None
) -> Vector:
    """Returns observations × phrases: the median of each score and its two earlier ones. A missing one counts as 0."""
    result, padded = np.empty_like(scores), np.vstack([scores, np.zeros_like(scores[:1])])
    for span in set(seconds.tolist()):
        before, columns = earlier_rows(observations, span, owners), seconds == span
        first, second, third = (
            scores[:, columns],
            padded[before][:, columns],
            padded[np.append(before, -1)[before]][:, columns],
        )
        result[:, columns] = np.maximum(np.minimum(first, second), np.minimum(np.maximum(first, second), third))
    return result


def earlier_rows(
    observations: Observations, seconds: float, owners: NDArray[np.intp] | None = None
) -> NDArray[np.intp]:
    """Returns for each row the latest one of its series that is at least so much earlier, or -1."""
    starts = series_starts(observations)
    if owners is not None:
        starts[1:] |= owners[1:] != owners[:-1]
    gaps = np.diff(observations["time"], prepend=0).clip(0, LONG_GAP_SECONDS)
    clock, series = np.cumsum(gaps * ~starts), np.cumsum(starts)
    rows = np.searchsorted(clock, clock - seconds + 1e-6, side="right") - 1
    return np.where((rows >= 0) & (series[rows] == series), rows, -1)


def _box_of(corners: Vector) -> Box | None:
    x0, y0, x1, y1 = corners.tolist()
    return None if np.isnan(x0) else (x0, y0, x1, y1)
