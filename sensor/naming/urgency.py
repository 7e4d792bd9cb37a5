"""How much an actor needs the labeler's next look."""

import math
from collections.abc import Sequence
from statistics import median

from sensor.actors.cues import STOOPED_RATIO
from sensor.config.phrases import Phrases
from sensor.core.steps import Vector
from sensor.naming.actor_views import RIDING_PACE
from sensor.naming.looks import AGREEING_LOOKS, REACH, LookSpace
from sensor.naming.member import Member

# An urgency says how many times as often as usual an actor is looked at.
FLEETING = 10.0  # it is dropping or has entered a zone, and that will soon be over
UNDECIDED = 8.0  # the next look may begin or end an action
NEW = 4.0  # it has too few looks to agree on anything
HASTY = 3.0  # it is fast, or is dropping and has its name already
USUAL = 1.0
STILL = 0.4
NOT_A_PERSON = 0.4
UNASKED = 0.2  # no phrase can be said of it, and it has the looks that a search needs

NEAR_THRESHOLD = 0.7  # of a phrase's threshold; a look that scores more calls for another
SMALL_CAST = 3  # actors in view, among whom there are looks enough for each new or dropping one
TELLING_HEIGHT = 0.2  # of the picture; in a crowd some smaller box always seems to drop
UNKNOWN_LOOKS = 2 * REACH  # after more, an `other` is not going to prove a person

# In its own heights a second:
STILL_PACE = 0.05  # less is the wobble of its box
FAST_RIDING_PACE = 2 * RIDING_PACE  # a cyclist who will soon be past
PRIOR_PACE = 0.3  # counts as one more actor's in the usual pace, for when there are few
MIN_HASTY_PACE = 0.5  # however slow the others are
HASTY_TIMES = 1.5  # the usual pace


def urgencies_of(members: Sequence[Member], space: LookSpace, phrases: Phrases, thresholds: Vector) -> list[float]:
    """Of those in view."""
    paces = PRIOR_PACE, *(member.view.movement.pace for member in members)
    usual_pace = median(pace for pace in paces if not math.isnan(pace))
    few = len(members) <= SMALL_CAST
    return [
        _by_what_happens(member, space, phrases, thresholds, few) or _by_what_it_is(member, usual_pace, few)
        for member in members
    ]


def _by_what_happens(member: Member, space: LookSpace, phrases: Phrases, thresholds: Vector, few: bool) -> float | None:
    view, has_a_name = member.view, False
    # Whether a drop of its box means anything. A small one in a crowd must have lost its upright shape too.
    telling = few or view.box[3] - view.box[1] > TELLING_HEIGHT or view.movement.width_ratio > STOOPED_RATIO
    if member.looks:
        named = member.evidence(space, phrases) >= thresholds
        last_look_differs = (member.scores(space, phrases)[-1] > NEAR_THRESHOLD * thresholds) != named
        has_landed = member.was_dropping and not view.is_dropping and view.may_be_a_person and telling
        if last_look_differs.any() or has_landed:
            return UNDECIDED
        has_a_name = bool(named.any())
        if member.count >= AGREEING_LOOKS and not (view.may_be_a_person or member.scores(space, phrases).any()):
            return UNASKED
    if view.going_down and view.may_be_a_person and telling:
        return HASTY if member.was_dropping and has_a_name else FLEETING
    if view.counts and member.counted < min(AGREEING_LOOKS, member.count):  # it has entered a zone
        return FLEETING
    if view.on_a_cycle and view.movement.pace > FAST_RIDING_PACE and member.count < REACH:
        return UNDECIDED
    return None


def _by_what_it_is(member: Member, usual_pace: float, few: bool) -> float:
    view = member.view
    if few and member.count < REACH + view.may_be_a_person:
        return NEW
    if not view.may_be_a_person or (member.kind == "other" and member.count > UNKNOWN_LOOKS and not view.ridden):
        return NOT_A_PERSON
    if view.on_a_cycle or view.movement.pace > max(HASTY_TIMES * usual_pace, MIN_HASTY_PACE):
        return HASTY
    return USUAL if view.movement.pace > STILL_PACE else STILL
