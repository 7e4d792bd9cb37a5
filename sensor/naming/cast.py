"""One camera's actors as the labeler knows them: whom it looks at next, and what each is doing."""

import math
from collections import Counter, deque
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from sensor.actors.kinds import Kind
from sensor.actors.trail import STOOPED_SHAPE
from sensor.config.phrases import Phrases
from sensor.core.steps import MAX_PROPOSAL_SECONDS, Vector
from sensor.naming.actor_views import RIDING_PACE, ActorView
from sensor.naming.lessons import Lessons
from sensor.naming.looks import ALONE, REACH, Looks, LookSpace, evidence, joined
from sensor.naming.subjects import KINDS

LOOKS_A_SECOND, LOOKS_AT_ONCE, HURRIED_LOOKS = 4.0, 8, 2  # for all of a camera's actors
RESERVED_LOOKS = 2
ROUTINE_A_SECOND, ROUTINE_AT_ONCE = 1.0, 8  # of those, the looks that nothing in particular calls for
USUAL_SECONDS = 1.5  # between looks at one actor
# How many times as often it is looked at:
DROPPING, UNDECIDED, NEW, HASTY, STILL, NOT_A_PERSON = 10.0, 8.0, 4.0, 3.0, 0.4, 0.4
LIKENESS_SHARE = 0.2  # of its looks, in which a passer-by may have been taken for it
WALKING_PACE = 0.1  # heights a second; slow enough for someone who comes straight at the camera
HINDSIGHT_SECONDS, DEEP_PLUNGE = 0.4, 0.45  # of its height, which is more than bending over or sitting down
NEAR_THRESHOLD = 0.7
FEW_ACTORS, SMALL = 3, 0.2  # of the picture's height
KEPT_LOOKS = 600  # more than two proposals can have
RECORDED_LOOKS, RECALLED_LOOKS = 24, 100


class _Seen(NamedTuple):
    stream: str
    time: float
    look: Looks
    counts: bool  # for proposals


@dataclass
class Member:
    view: ActorView  # the newest
    looks: deque[Looks] = field(default_factory=lambda: deque(maxlen=REACH + 1))
    kinds: deque[Kind] = field(default_factory=lambda: deque(maxlen=REACH + 1))  # as the labeler saw it
    looked_at: float = -math.inf
    count: int = 0
    counted: int = 0  # of its looks, those that count for proposals
    as_person: int = 0  # of its looks
    has_walked: bool = False
    was_dropping: bool = False  # at the last look
    _scores: tuple[Phrases, int, Vector] | None = None

    @property
    def kind(self) -> Kind:
        """Where the detector does not know, the labeler may."""
        if self.view.kind != "other" or len(self.kinds) <= REACH:
            return self.view.kind
        kind, votes = Counter(self.kinds).most_common(1)[0]
        return kind if votes > REACH else "other"

    @property
    def is_a_likeness(self) -> bool:
        """The detector can be certain that a tree's trunk is a person. It never moves, and the labeler sees nobody."""
        unseen = self.count > REACH and self.as_person <= LIKENESS_SHARE * self.count
        return self.view.kind == "person" and not (self.view.active or self.has_walked) and unseen

    def take(self, look: Looks, seen_as: Kind | None, time: float) -> None:
        """`seen_as` is None from a labeler that cannot tell kinds."""
        self.kinds.append(seen_as or "other")
        self.as_person += seen_as in (None, "person")
        kinds = {self.view.kind, self.kind}
        if self.view.ridden:
            kinds.add("person")
        elif not self.view.trusted and self.as_person <= self.count / 3:  # the detector alone is not believed
            kinds.discard("person")
        look["kinds"], look["number"] = sum(1 << KINDS.index(kind) for kind in kinds), self.count
        if self.was_dropping and time - self.looked_at < HINDSIGHT_SECONDS and self.view.movement.plunge > DEEP_PLUNGE:
            # The last picture was of the same descent, and only now is it known how far that goes.
            last = self.looks[-1]["movement"]
            last[:] = look["movement"] if self.view.movement.drop > last[0, 0] else last
        self.looks.append(look)
        self.looked_at, self.count, self.was_dropping = time, self.count + 1, self.view.is_dropping

    def scores(self, space: LookSpace, phrases: Phrases) -> Vector:
        """Of its last looks."""
        if self._scores is None or self._scores[0] is not phrases or self._scores[1] != self.count:
            self._scores = phrases, self.count, space.scores(joined(self.looks), phrases)
        return self._scores[2]

    def evidence(self, space: LookSpace, phrases: Phrases, lessons: Lessons | None = None) -> Vector:
        """What two of its last three looks agree on, so one look neither begins an action nor ends it."""
        scores = self.scores(space, phrases)
        scores = np.sort(lessons.of_looks(scores, joined(self.looks), phrases) if lessons else scores, axis=0)
        return np.asarray(scores[-2] if len(scores) > 1 else ALONE * scores[0], np.float32)


class Cast:
    def __init__(self, space: LookSpace) -> None:
        self._space = space
        self.members: dict[str, Member] = {}
        self._seen: deque[_Seen] = deque(maxlen=KEPT_LOOKS)
        self._viewed_at: dict[str, float] = {}  # of those that count for proposals, gone or not
        self._stream, self._time = "", 0.0
        self._allowance = self._routine = 0.0  # looks in hand: all, and those of them that may be routine

    def advance(self, stream: str, time: float, present: frozenset[str], views: list[ActorView]) -> None:
        seconds = time - self._time if stream == self._stream else math.inf
        self._stream, self._time = stream, time
        self._allowance = min(self._allowance + seconds * LOOKS_A_SECOND, LOOKS_AT_ONCE)
        self._routine = min(self._routine + seconds * ROUTINE_A_SECOND, ROUTINE_AT_ONCE)
        self.members = {actor: member for actor, member in self.members.items() if actor in present}
        for view in views:
            member = self.members.setdefault(view.actor, Member(view))
            member.view = view
            member.has_walked |= view.active and view.movement.pace > WALKING_PACE
        self._viewed_at = {
            actor: at for actor, at in self._viewed_at.items() if abs(time - at) < 2 * MAX_PROPOSAL_SECONDS
        }
        self._viewed_at |= {view.actor: time for view in views if view.counts}

    def look(
        self,
        views: list[ActorView],
        phrases: Phrases,
        thresholds: Vector,
        hurry: bool,
        see: Callable[[ActorView], tuple[Looks, Kind | None]],
    ) -> None:
        """At those that have waited longest for their urgency, as far as the allowance goes."""
        usual_pace = np.nanmedian([0.3, *(view.movement.pace for view in views)])
        members = [self.members[view.actor] for view in views]
        urgencies = [self._urgency(member, phrases, thresholds, usual_pace, len(views)) for member in members]
        waits = np.array([min(self._time - member.looked_at, 2 * USUAL_SECONDS / STILL) for member in members])
        waits *= urgencies
        order = np.lexsort((waits, np.array(urgencies) >= UNDECIDED))[::-1]
        for index in order[waits[order] >= USUAL_SECONDS][: HURRIED_LOOKS if hurry else LOOKS_AT_ONCE]:
            # A crowd would use the allowance up, and leave none for the second look that an alarm needs.
            member, urgent = members[index], urgencies[index] >= UNDECIDED
            routine = not urgent and (urgencies[index] < HASTY or member.count >= REACH)
            if self._allowance >= (1 if urgent else 1 + RESERVED_LOOKS) and self._routine >= routine:
                self._routine -= routine
                look, seen_as = see(member.view)
                member.take(look, seen_as, self._time)
                self._allowance -= 1
                member.counted += member.view.counts
                self._seen.append(_Seen(self._stream, self._time, look, member.view.counts))

    def recalled(self, actors: Collection[str | None], start: float, end: float) -> bytes:
        """Their looks in that time, as far as they are still known."""
        seen = (each.look for each in self._seen if start <= each.time <= end)
        return b"".join([look.tobytes() for look in seen if look["actor"][0].decode() in actors][-RECALLED_LOOKS:])

    def record(self, stream: str, start: float, end: float, phrases: Phrases, thresholds: Vector) -> Looks:
        """A proposal's looks. Of many, those that named something and an even sample of the rest, in pairs."""
        seen = [each for each in self._seen if each.counts and each.stream == stream and each.time <= end]
        counts = Counter(each.look["actor"][0] for each in seen if each.time >= start)
        # An actor's look before the start can bear out its first one. Whoever was hardly looked at is as before.
        earlier = [each for each in reversed(seen) if each.time < start]
        chosen = [each for each in seen if each.time >= start]
        carried: Counter[bytes] = Counter()
        for each in earlier:
            actor = each.look["actor"][0]
            if (counts[actor] < 2 or not carried[actor]) and self._viewed_at.get(actor.decode(), -math.inf) >= start:
                chosen.append(each)
                counts[actor] += 1
                carried[actor] += 1
        if not chosen:
            return np.empty(0, self._space.dtype)
        looks = joined([each.look for each in chosen])
        looks = looks[np.lexsort((looks["number"], looks["actor"]))]
        if len(looks) <= RECORDED_LOOKS:
            return looks
        agreed = evidence(looks, self._space.scores(looks, phrases))
        named = agreed.argmax(axis=0)[agreed.max(axis=0) >= thresholds]
        wanted = [row - back for row in named.tolist() for back in range(REACH + 1)]
        lowest = int(np.argmax(looks["movement"][:, 0]))  # a fall must be there for whoever searches later
        spread = np.linspace(1, len(looks) - 1, RECORDED_LOOKS // 2).astype(int).tolist()
        wanted += [row - back for row in (lowest, *spread) for back in (0, 1)]
        return looks[sorted({row for row in wanted if row >= 0})]

    def _urgency(self, member: Member, phrases: Phrases, thresholds: Vector, usual_pace: float, crowd: int) -> float:
        view = member.view
        could_be_a_person = view.kind in ("person", "other") or view.ridden
        # In a crowd some small box always seems to drop, so there it must have lost its upright shape too.
        telling = crowd <= FEW_ACTORS or view.box[3] - view.box[1] > SMALL or view.movement.wide > STOOPED_SHAPE
        dropping, named = view.is_dropping and could_be_a_person and telling, np.zeros(1, np.bool_)
        if member.looks:
            named = member.evidence(self._space, phrases) >= thresholds
            undecided = (member.scores(self._space, phrases)[-1] > NEAR_THRESHOLD * thresholds) != named
            if undecided.any() or (member.was_dropping and not view.is_dropping and telling):
                return UNDECIDED
        if dropping:
            return HASTY if member.was_dropping and named.any() else DROPPING
        if view.counts and member.counted < min(2, member.count):  # it has entered a zone, and may soon be through
            return DROPPING
        if view.on_a_cycle and view.movement.pace > 2 * RIDING_PACE and member.count < REACH:
            return UNDECIDED
        if member.count < REACH + could_be_a_person and crowd <= FEW_ACTORS:
            return NEW
        if not could_be_a_person or (member.kind == "other" and member.count > 2 * REACH and not view.ridden):
            return NOT_A_PERSON
        if view.on_a_cycle or view.movement.pace > max(1.5 * usual_pace, 0.5):
            return HASTY
        return 1.0 if view.movement.pace > 0.05 else STILL
