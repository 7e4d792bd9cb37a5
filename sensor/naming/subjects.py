"""A subject is what an encoder is shown: an actor, a pair, a zone or the whole view. This cuts out the first two."""

from dataclasses import dataclass, field

import numpy as np

from sensor.actors import boxes
from sensor.actors.boxes import Corners
from sensor.actors.cues import Cues
from sensor.actors.exposure import brightened, gain_for
from sensor.actors.identity import Actor
from sensor.actors.kinds import Kind
from sensor.core.steps import Box, Picture, Vector
from sensor.inference.pixels import resized
from sensor.naming.cues import switches
from sensor.naming.cues.switches import Haste
from sensor.naming.history import PastFrame
from sensor.naming.observations import SubjectType
from sensor.naming.visibility import Visibility, portrait_of, visibility_of

SIDE = 224  # pixels; SigLIP's own, and at half that it sees nobody lying
CONTEXT = 1.4  # a close-up's side, in subjects: what they hold, stand on and touch is part of the action
WIDE_CONTEXT = 1.3  # the same around two people, or around all the places that someone has just had
PAIR_SECONDS = 1.0  # for which two stay a pair while they are not seen together
PASSING_PACE = 0.6  # heights a second; someone so quick is going past the other, and is not with them


@dataclass(frozen=True)
class Subject:
    """One subject at one time."""

    type: SubjectType
    id: str  # stays the same while it is followed
    time: float
    picture: Picture  # as it is now, or for someone who has just risen, as they were before
    box: Box | None
    frames: list[Picture] = field(default_factory=list)  # of one fixed square up to now, if it moves; oldest first
    cues: Cues = field(default_factory=Cues)
    haste: Haste = field(default_factory=Haste)
    counts: bool = True  # for proposals: it is in a zone, or the whole picture counts

    # Of an actor or a pair:
    actors: tuple[str, ...] = ()
    kind: Kind = "other"
    in_company: bool = False  # another person is within reach
    ridden: bool = False  # it is a two-wheeler under way, whose rider the detector may not see
    trusted: bool = True  # the detector's word on its kind needs no support from the encoder
    active: bool = True  # it is not parked
    visibility: Visibility = field(default_factory=Visibility)
    portrait: Picture | None = None  # a person without their surroundings, if a phrase is about what they wear

    # Of the whole view:
    close_up: bool = True  # its frames are a part of the picture
    shows_nobody: bool = False  # the detector saw no person
    hand_held: bool = False  # the camera moves, and so has no surroundings of its own
    vector: Vector | None = None  # what the encoder would return, if that is known already

    # Of a zone:
    since: float = 0.0  # it has looked like its picture from then until `time`
    hidden: bool = False  # someone is in front of it

    @property
    def may_be_a_person(self) -> bool:
        return self.kind in ("person", "other") or self.ridden


class ActorCutter:
    """Makes subjects of one camera's actors, and of the pairs among them."""

    def __init__(self) -> None:
        self._met_at: dict[str, float] = {}  # when each actor last had another person within reach
        self._paired_at: dict[tuple[str, str], float] = {}

    def pairs_among(self, actors: frozenset[str]) -> frozenset[str]:
        """Returns the ids of the pairs whose actors are both still there."""
        return frozenset("+".join(pair) for pair in self._paired_at if actors.issuperset(pair))

    def subjects(
        self, shown: list[Actor], people: list[Corners], frames: list[PastFrame], zoned: bool, cues: frozenset[str]
    ) -> list[Subject]:
        """Takes the actors in the newest frame. `people` also has those who are not actors yet."""
        time, picture = frames[-1].time, frames[-1].picture
        aspect, gain = picture.shape[1] / picture.shape[0], gain_for(picture)
        places = np.array([actor.box for actor in shown])
        met = switches.closeness(places, np.array(people).reshape(-1, 4), aspect).sum(axis=1)
        self._met_at = {actor: at for actor, at in self._met_at.items() if time - at < switches.COMPANY_SECONDS}
        self._met_at |= {actor.id: time for actor, has_met in zip(shown, met, strict=True) if has_met}
        singles = {
            actor.id: Subject(
                SubjectType.ACTOR,
                actor.id,
                time,
                _close_up(actor, frames, gain),
                boxes.plain(actor.box),
                _clip(frames, [actor.id], gain) if len(frames) > 1 and switches.needs_frames(actor, cues) else [],
                actor.trail.movement()._replace(crowd=len(people)),
                switches.haste_of(actor, shown, cues),
                counts=bool(actor.zones) or not zoned,
                actors=(actor.id,),
                kind=actor.kind,
                in_company=actor.id in self._met_at,
                ridden=switches.is_ridden(actor),
                trusted=actor.trusted,
                active=actor.active,
                visibility=visibility_of(picture, actor.box, people) if switches.VISIBILITY in cues else Visibility(),
                portrait=portrait_of(picture, actor.box, people, gain)
                if switches.ATTIRE in cues and actor.kind == "person"
                else None,
            )
            for actor in shown
        }
        pairs = _pairs(list(singles.values()), aspect) if switches.COMPANY in cues else []
        self._paired_at = {pair: at for pair, at in self._paired_at.items() if time - at < PAIR_SECONDS}
        self._paired_at |= {(one.id, other.id): time for one, other in pairs}
        return [*singles.values(), *(_pair_of(one, other, frames, gain) for one, other in pairs)]


def _pairs(singles: list[Subject], aspect: float) -> list[tuple[Subject, Subject]]:
    """Returns each two people who stay together, and are nearer to each other than to anyone else."""
    staying = (each for each in singles if each.in_company and not each.cues.pace > PASSING_PACE)
    if len(people := [each for each in staying if each.kind == "person" and each.trusted and each.active]) < 2:
        return []
    places = np.array([each.box for each in people])
    closeness = switches.closeness(places, places, aspect)
    nearest = (closeness + closeness.T).argmax(axis=1)
    mutual = ((one, other) for one, other in enumerate(nearest) if one < other and nearest[other] == one)
    return [(people[one], people[other]) for one, other in mutual if closeness[one, other]]


def _pair_of(one: Subject, other: Subject, frames: list[PastFrame], gain: float) -> Subject:
    """Makes the subject of two people. Each of its cues is the larger of theirs."""
    box = boxes.around([np.array(one.box), np.array(other.box)])
    return Subject(
        SubjectType.PAIR,
        f"{one.id}+{other.id}",
        one.time,
        _cut(frames[-1].picture, box, WIDE_CONTEXT, gain),
        boxes.plain(box),
        _clip(frames, [one.id, other.id], gain) if one.frames or other.frames else [],
        Cues(*np.fmax(one.cues, other.cues).tolist()),
        counts=one.counts or other.counts,
        actors=(one.id, other.id),
        kind="person",
        in_company=True,
    )


def _close_up(actor: Actor, frames: list[PastFrame], gain: float) -> Picture:
    """Cuts an actor from the newest frame. Someone who has just risen is shown as they were before.

    Afterwards they all look alike, so only that picture tells getting up from straightening or stepping into view.
    """
    if actor.kind == "person" and actor.trail.movement().has_risen:
        seen = (each for each in frames if actor.id in each.boxes)
        lowest = min(seen, key=lambda each: boxes.size(each.boxes[actor.id])[1])
        return _cut(lowest.picture, lowest.boxes[actor.id], CONTEXT, gain)
    return _cut(frames[-1].picture, switches.box_with_rider(actor), CONTEXT, gain)


def _clip(frames: list[PastFrame], actors: list[str], gain: float) -> list[Picture]:
    """Cuts the same square from each frame, around all the places that the actors had. So their movement shows."""
    box = boxes.around([frame.boxes[actor] for frame in frames for actor in actors if actor in frame.boxes])
    return [_cut(frame.picture, box, WIDE_CONTEXT, gain) for frame in frames]


def _cut(picture: Picture, box: Corners, context: float, gain: float) -> Picture:
    cut = brightened(boxes.square_around(picture, box, context), gain)
    return resized(cut, SIDE) if cut.size > 3 * SIDE**2 else cut
