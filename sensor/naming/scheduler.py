"""Decides which subjects the encoder observes. Nothing else does: the pipeline offers every subject in view.

Each subject asks for an interval between its observations, and those that are most overdue come first. An urgent
request may use a camera's whole budget. Routine ones share a small part of it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

from sensor.core.steps import Vector
from sensor.naming.contracts import Scorer
from sensor.naming.cues.switches import STILL_FLAILING
from sensor.naming.decider import VIEW_SECONDS, Decider
from sensor.naming.observations import SubjectType
from sensor.naming.state import SubjectState
from sensor.naming.subjects import Subject

# The budget of one camera, in observations:
A_SECOND = 4.0
ROUTINE_A_SECOND = 0.6  # of those, the ones that nothing in particular calls for
SAVED = 8  # that can be saved up
RESERVED = 2  # for urgent requests; a crowd would leave none for the second observation that an alarm needs
HURRIED = 2  # of one picture or one closed proposal, while the namer is behind

# What a routine observation takes from the routine budget, if not 1:
HURRIED_COST = 6.0  # while the namer is behind, to leave time for the urgent
TELLING_COST = 0.3  # for someone who is likely to show a phrase, or so close that their hands can be seen
CLOSE_HEIGHT = 0.45  # of the picture's

# The seconds between two observations of a subject:
AT_ONCE = 0.15  # which is at the next picture
NEW = 0.4  # it has too few observations to agree on anything
HASTY = 0.5  # it is fast, moves its limbs in one place, or is likely to show a phrase
USUAL = 1.5
STILL = 3.75  # it does not move, or is no person
UNASKED = 7.5  # no phrase can be said of it, and it has the observations that a search needs
CALM_VIEW = 8.0  # the most for the whole view, which is observed ever less often until it changes suddenly
MAX_WAIT = 1000.0  # that is counted for a subject which has never been observed

NEAR_THRESHOLD = 0.4  # of a phrase's threshold; an observation that scores more calls for another
PROMISING = 0.04  # of it; of the observations that pass, about one in a hundred has a picture that scores less
FEW_SUBJECTS = 3  # in view, among whom there are observations enough for each new one
ENOUGH = 2  # observations, to agree on anything
UNKNOWN_OBSERVATIONS = 4  # after more, an `other` is not going to prove a person

# In an actor's own heights a second:
IN_PLACE_PACE = 0.25  # someone slower is going nowhere
PRIOR_PACE = 0.3  # counts as one more actor's in the usual pace, for when there are few
MIN_HASTY_PACE = 0.5  # however slow the others are
HASTY_TIMES = 1.5  # the usual pace


class ObservationRequest(NamedTuple):
    id: str  # of the subject
    waited: float  # seconds since its last observation
    interval: float  # that it asks for
    cost: float | None = 1.0  # to the routine budget; None for an urgent request


@dataclass
class Budget:
    """The observations that one camera has in hand."""

    total: float = SAVED
    routine: float = SAVED

    def refill(self, seconds: float) -> None:
        self.total = min(self.total + seconds * A_SECOND, SAVED)
        self.routine = min(self.routine + seconds * ROUTINE_A_SECOND, SAVED)


class EncoderScheduler:
    """Schedules for one job. With `hurry`, the namer is behind, and observes as little as will do.

    With `for_search`, it spends spare time on the actors that no phrase can be said of.
    """

    def __init__(self, decider: Decider, hurry: bool = False, for_search: bool = False) -> None:
        self._decider, self._hurry, self._for_search = decider, hurry, for_search and not hurry

    def has_use_for(self, subject: Subject) -> bool:
        """Whether a phrase can be said of it, or a search could find it later."""
        return self._for_search or subject.may_be_a_person or subject.kind in self._decider.needs.kinds

    def is_promising(self, subject: Subject, scores: Vector) -> bool:
        """Whether the dear model could lift a score of the cheap one's to its threshold.

        The whole view always gets both, since its observations are averaged.
        """
        return subject.type == SubjectType.VIEW or bool((scores > PROMISING * self._decider.thresholds).any())

    def pick(self, requests: Sequence[ObservationRequest], budget: Budget) -> list[ObservationRequest]:
        """Returns the requests that are granted, most pressing first, and takes them from the budget."""
        return _granted(requests, budget, self._hurry)

    def pick_views(self, views: Sequence[Subject], covered: Sequence[bool]) -> list[int]:
        """Returns which views of a closed proposal to observe. It must get a name, so no budget applies.

        A view is `covered` if the whole view was observed about then, while the proposal was open. That will do, unless
        the view is of a fleeting moment, or the camera moves and so shows something else in every picture.
        """
        middle, last = (len(views) - 1) // 2, len(views) - 1  # the end shows an action's outcome
        order = list(dict.fromkeys([middle, last, *range(len(views))]))
        wanted = [index for index in order if not covered[index] or (views[index].hand_held and not self._hurry)]
        wanted = wanted[: max(HURRIED - sum(covered), 0)] if self._hurry else wanted
        most_fleeting = max(order, key=lambda index: views[index].haste.fleeting)
        return sorted({*wanted, most_fleeting} if views[most_fleeting].haste.fleeting else wanted)

    def requests(self, states: Sequence[SubjectState], scorer: Scorer) -> list[ObservationRequest]:
        """Returns a request for each of the subjects that are offered."""
        paces = [state.subject.cues.pace for state in states if state.subject.type == SubjectType.ACTOR]
        usual_pace = median(pace for pace in (PRIOR_PACE, *paces) if not math.isnan(pace))
        hasty_pace, few = max(HASTY_TIMES * usual_pace, MIN_HASTY_PACE), len(paces) <= FEW_SUBJECTS
        requests, decider = [], self._decider
        for state in states:
            subject, cost = state.subject, None
            # A bicycle that has been parked must still lose the name that its rider gave it.
            if not (self.has_use_for(subject) or (state.count and state.decide(scorer, decider)[1].untaught.any())):
                continue
            interval = _urgent_interval(state, scorer, decider)
            if interval is None:
                interval = _routine_interval(state, scorer, decider, hasty_pace, few)
                cost = self._routine_cost(state, interval)
            elif self._hurry and subject.type == SubjectType.ACTOR and state.kind != "person" and not subject.ridden:
                cost = HURRIED_COST  # the box of an unknown mover always seems to drop
            requests.append(ObservationRequest(subject.id, state.waited, interval, cost))
        return requests

    def _routine_cost(self, state: SubjectState, interval: float) -> float:
        box = state.subject.box
        if state.subject.type == SubjectType.VIEW:
            return 0.0  # it is offered only when nothing else can name the proposal
        if self._hurry:
            return HURRIED_COST
        if interval <= HASTY and not state.count:
            return 0.0
        return TELLING_COST if state.subject.haste.notable or (box and box[3] - box[1] > CLOSE_HEIGHT) else 1.0


def pick_zones(zones: Sequence[Subject], budget: Budget, hurry: bool) -> list[Subject]:
    """Returns which of the zones that have changed are observed now. The others are offered again."""
    cost, by_id = HURRIED_COST if hurry else 1.0, {zone.id: zone for zone in zones}
    requests = [ObservationRequest(zone.id, max(zone.time - zone.since, AT_ONCE), AT_ONCE, cost) for zone in zones]
    return [by_id[request.id] for request in _granted(requests, budget, hurry)]


def _granted(requests: Sequence[ObservationRequest], budget: Budget, hurry: bool) -> list[ObservationRequest]:
    due = [each for each in requests if each.waited >= each.interval]
    due.sort(key=lambda each: (each.cost is None, min(each.waited, MAX_WAIT) / each.interval))
    granted = []
    for request in due[::-1][: HURRIED if hurry else SAVED]:
        cost = request.cost or 0.0
        if budget.total >= (1 if request.cost is None else 1 + RESERVED) and budget.routine >= cost:
            budget.total, budget.routine = budget.total - 1, budget.routine - cost
            granted.append(request)
    return granted


def _urgent_interval(state: SubjectState, scorer: Scorer, decider: Decider) -> float | None:
    """Returns the interval if the next observation may begin or end an action, or if its moment will soon be over."""
    subject, last = state.subject, state.observed
    entered_zone = subject.counts and state.counted < min(ENOUGH, state.count)
    soon_gone = subject.haste.soon_gone and state.count < ENOUGH
    if subject.haste.fleeting or (last and last.haste.fleeting) or entered_zone or soon_gone:
        return AT_ONCE
    if last is None:
        return None
    newest, verdict = state.decide(scorer, decider)
    undecided = (newest > NEAR_THRESHOLD * decider.thresholds) != (verdict.untaught >= decider.thresholds)
    return float(decider.seconds_for(subject.type)[undecided].min()) if undecided.any() else None


def _routine_interval(state: SubjectState, scorer: Scorer, decider: Decider, hasty_pace: float, few: bool) -> float:
    subject = state.subject
    if subject.type == SubjectType.VIEW:
        return VIEW_SECONDS if subject.haste.notable else min(VIEW_SECONDS * max(state.count, 1) ** 2, CALM_VIEW)
    if subject.type == SubjectType.PAIR:
        return USUAL
    if state.count >= ENOUGH and not (subject.may_be_a_person or state.decide(scorer, decider)[0].any()):
        return UNASKED
    if few and state.count < ENOUGH + subject.may_be_a_person:
        return NEW
    if not subject.may_be_a_person or (
        state.kind == "other" and state.count > UNKNOWN_OBSERVATIONS and not subject.ridden
    ):
        return STILL
    if subject.haste.notable or subject.cues.pace > hasty_pace:
        return HASTY
    if subject.cues.pace > IN_PLACE_PACE:
        return USUAL
    # A gesture is soon over, and the pose that it ends in is worth one more observation.
    stirs = any(each and each.cues.flailing > STILL_FLAILING for each in (subject, state.observed))
    return HASTY if stirs else STILL
