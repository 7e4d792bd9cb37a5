"""The cues that cost something, and that only some phrases need. A phrase's meaning switches them on.

`drop` makes the detector and the encoder look at once at whoever is going down, and gives a fall its own proposal.
`riding` gets a cyclist looked at before they are past. `company` makes a subject of two people who are together.
`limbs` gives a subject that moves its last frames, for the video model. `attire` gets each person's portrait observed.
`growth` gets someone who comes nearer or goes away observed more often. `visibility` judges how well each actor
shows, which only a rule's `not_actions` asks.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensor.actors import boxes
from sensor.actors.boxes import Corners
from sensor.actors.cues import STOOPED_RATIO, Cues
from sensor.actors.identity import Actor
from sensor.actors.kinds import RIDDEN, Kind
from sensor.core.steps import Vector
from sensor.naming.cues.priors import MANNERS
from sensor.naming.observations import KINDS, Flags, Observations

DROP, RIDING, COMPANY, LIMBS, ATTIRE, GROWTH = "drop", "riding", "company", "limbs", "attire", "growth"
VISIBILITY = "visibility"
ALL_SWITCHES = frozenset({DROP, RIDING, COMPANY, LIMBS})  # for a pipeline that has not been told

SWITCH_SHARE = 0.2  # of a phrase's meaning, from which it needs a cue
MAIN_SHARE = 0.5  # from which that is what the phrase is about

# How long observations must show a phrase before it is named:
BRIEF_SECONDS = 0.2  # for what is soon over, such as a fall or a passing cyclist
USUAL_SECONDS = 0.5
ACTIVITY_SECONDS = 1.0  # for what lasts, such as a fight; the start of a hug looks like one for a moment
BRIEF_MANNERS = "falling", "lying", "lowering", "riding"  # their cues leave little to chance

STILL_PACE = 0.05  # heights a second; less is the wobble of a box
STILL_FLAILING = 0.03  # less is noise
CLEAR_GROWTH = 0.05  # of its size a second

FEW_IN_VIEW = 3  # actors; among more, some small box always seems to drop
TELLING_HEIGHT = 0.2  # of the picture; a drop of a taller box means something even in a crowd
SAME_DESCENT_SECONDS = 0.4  # between two observations of one descent
DEEP_PLUNGE = 0.45  # of its height, which is more than bending over or sitting down

RIDING_PACE = 0.3  # of its size a second, from which a two-wheeler has a rider
FAST_RIDING_PACE = 0.6  # from which the rider will soon be past
RIDER_HEIGHT = 0.6  # of the two-wheeler's, that the rider adds above it

COMPANY_REACH = 0.15  # of an actor's size, around it, in which another person is with it
COMPANY_SIZES = 1.7  # times; someone so much smaller or larger is further away or nearer
OWN_OVERLAP = 0.7  # from which a person's box is the actor's own
COMPANY_SECONDS = 3.0  # for which company lasts, since two who grapple are one box to the detector


class Needs(NamedTuple):
    """What a list of phrases asks of the rest of the sensor."""

    cues: frozenset[str]  # that any of them switches on
    seconds: Vector  # for each phrase, how long observations must show it
    down: Flags  # for each phrase, whether it says that someone falls or lies
    kinds: frozenset[Kind] = frozenset(KINDS)  # of the actors that any of them can be said of

    @classmethod
    def of(cls, manners: Vector, of_two: Vector, general: Flags, lasting: Flags) -> "Needs":
        """Takes phrases × MANNERS, how much each takes two people, which are only a kind, and which are activities."""

        def share(*names: str) -> Vector:
            return np.asarray(manners[:, [MANNERS.index(name) for name in names]].sum(axis=1))

        shares = {DROP: share("falling", "lowering", "lying"), RIDING: share("riding"), COMPANY: of_two}
        shares[GROWTH] = share("approaching", "receding")
        brief = general | (share(*BRIEF_MANNERS) > MAIN_SHARE)
        return cls(
            frozenset(cue for cue, each in shares.items() if each.max() > SWITCH_SHARE),
            np.select([brief, lasting], [BRIEF_SECONDS, ACTIVITY_SECONDS], USUAL_SECONDS),
            share("falling", "lying") > MAIN_SHARE,
        )

    @classmethod
    def unknown(cls, phrases: int) -> "Needs":
        """Returns the needs of phrases whose scorer cannot tell how they move."""
        return cls(frozenset({DROP, RIDING}), np.full(phrases, BRIEF_SECONDS), np.zeros(phrases, bool))


class Haste(NamedTuple):
    """Why a subject cannot wait for its usual turn. Queues and the scheduler know no more of the cause."""

    fleeting: float = 0.0  # above 0 for a moment that will not come again; the more telling, the higher
    soon_gone: bool = False  # it will be out of view before its usual turn
    notable: bool = False  # it is likely to show one of the phrases


def haste_of(actor: Actor, in_view: list[Actor], switches: frozenset[str]) -> Haste:
    cues = actor.trail.movement()
    falling = DROP in switches and actor.trail.is_going_down and (actor.kind in ("person", "other") or is_ridden(actor))
    # In a crowd, a small box that drops must have lost its upright shape too, by the detector's own word.
    stooped = bool(actor.sureness) and cues.width_ratio > STOOPED_RATIO
    telling = len(in_view) <= FEW_IN_VIEW or stooped or boxes.size(actor.box)[1] > TELLING_HEIGHT
    cycles = (other.box for other in in_view if other.word in RIDDEN)
    riding = RIDING in switches and any(boxes.shared(cycle, actor.box) > 0 for cycle in cycles)
    notable = riding or (GROWTH in switches and abs(cues.growth) > CLEAR_GROWTH)
    return Haste(cues.drop if falling and telling else 0.0, riding and cues.pace > FAST_RIDING_PACE, notable)


def needs_frames(actor: Actor, switches: frozenset[str]) -> bool:
    """Whether a video model would see more of an actor than one picture shows."""
    cues = actor.trail.movement()
    if cues.is_dropping:  # most of the frames would show it still upright, and would hold the name back
        return False
    is_still = cues.flailing < STILL_FLAILING and cues.pace < STILL_PACE
    return LIMBS in switches and not is_still and (actor.kind not in ("vehicle", "bag") or is_ridden(actor))


def complete_descent(last: Observations, cues: Cues, time: float) -> None:
    """Gives the last observation these cues if it was of the same fall, whose depth is only now known."""
    before = Cues(*last["cues"][0])
    same = before.is_dropping and time - last["time"][0] < SAME_DESCENT_SECONDS
    if same and cues.plunge > DEEP_PLUNGE and cues.drop > before.drop:
        last["cues"] = cues


def is_ridden(actor: Actor) -> bool:
    """Whether it is a two-wheeler under way, whose rider the detector may not see."""
    return actor.word in RIDDEN and actor.trail.movement().pace > RIDING_PACE


def box_with_rider(actor: Actor) -> Corners:
    return actor.box - [0, RIDER_HEIGHT * boxes.size(actor.box)[1], 0, 0] if is_ridden(actor) else actor.box


def closeness(these: Corners, people: Corners, aspect: float) -> NDArray[np.float64]:
    """Returns boxes × people: how much of the person is within reach of the box. It is 0 if they are not company."""
    own, sizes = ((boxes.size(each) * (aspect, 1)).max(axis=1) for each in (these, people))
    as_near = np.maximum(sizes, own[:, None]) < COMPANY_SIZES * np.minimum(sizes, own[:, None])
    reach = np.array([boxes.grown(box, COMPANY_REACH) for box in these])
    is_another = boxes.overlap(these[:, None], people) < OWN_OVERLAP
    return np.asarray(boxes.inside(people, reach[:, None]) * as_near * is_another)
