"""One camera's actors as the labeler knows them: whom it looks at next, and what each is doing."""

import math
from collections import Counter, deque
from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np

from sensor.actors.kinds import Kind
from sensor.config.phrases import Phrases
from sensor.core.steps import MAX_PROPOSAL_SECONDS, Vector
from sensor.naming.actor_views import STILL_GAP_SECONDS, ActorView
from sensor.naming.jobs import FinalJob
from sensor.naming.looks import AGREEING_LOOKS, REACH, Looks, LookSpace, evidence, joined
from sensor.naming.member import Member
from sensor.naming.urgency import HASTY, STILL, UNDECIDED, urgencies_of

# The allowance of looks, for all of a camera's actors.
LOOKS_A_SECOND = 4.0
LOOKS_AT_ONCE = 8  # that can be saved up
HURRIED_LOOKS = 2  # at one picture, while the labeler is behind
RESERVED_LOOKS = 2  # for the urgent; a crowd would leave none for the second look that an alarm needs
ROUTINE_A_SECOND = 0.6  # of the allowance, the looks that nothing in particular calls for
ROUTINE_AT_ONCE = 8  # that can be saved up
HURRIED_PRICE = 6.0  # routine looks that one counts for while the labeler is behind, to leave time for the urgent
CLOSE_PRICE = 0.3  # the same for someone close, of whom each look can tell what their hands are doing
CLOSE_HEIGHT = 0.45  # of the picture's

USUAL_SECONDS = 1.5  # between looks at one actor, at an urgency of 1
MAX_WAIT_SECONDS = 2 * USUAL_SECONDS / STILL  # a longer wait counts no more; even the least urgent is overdue by then
WALKING_PACE = 0.1  # heights a second; slow enough for someone who comes straight at the camera
LOST_SECONDS = 1.5 * STILL_GAP_SECONDS  # without a view, which is longer than for someone who only keeps still
KEPT_LOOKS = 600  # more than two proposals can have
RECORDED_LOOKS = 24  # stored with a proposal, beside those that named something
RECALLED_LOOKS = 100  # the newest, that a mark can learn from


class _Seen(NamedTuple):
    stream: str
    time: float
    look: Looks
    counts: bool  # for proposals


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
        members = [self.members[view.actor] for view in views]
        urgencies = urgencies_of(members, self._space, phrases, thresholds)
        waits = np.array([min(self._time - member.looked_at, MAX_WAIT_SECONDS) for member in members])
        waits *= urgencies
        order = np.lexsort((waits, np.array(urgencies) >= UNDECIDED))[::-1]
        for index in order[waits[order] >= USUAL_SECONDS][: HURRIED_LOOKS if hurry else LOOKS_AT_ONCE]:
            member, urgent = members[index], urgencies[index] >= UNDECIDED
            urgent &= not hurry or member.kind == "person" or member.view.ridden  # a mover's box is always dropping
            price = 0.0 if urgent else _routine_price(member, urgencies[index], hurry)
            if self._allowance >= (1 if urgent else 1 + RESERVED_LOOKS) and self._routine >= price:
                self._routine -= price
                look, seen_as = see(member.view)
                member.take(look, seen_as, self._time)
                self._allowance -= 1
                member.counted += member.view.counts
                self._seen.append(_Seen(self._stream, self._time, look, member.view.counts))

    def takes_part(self, actor: str, start: float) -> bool:
        """In the open proposal. Whoever was lost before it began may have long stopped what they were doing."""
        return self._viewed_at.get(actor, -math.inf) >= min(start, self._time - LOST_SECONDS)

    def recalled(self, actors: Collection[str | None], start: float, end: float) -> bytes:
        """Their looks in that time, as far as they are still known."""
        seen = (each.look for each in self._seen if start <= each.time <= end)
        return b"".join([look.tobytes() for look in seen if look["actor"][0].decode() in actors][-RECALLED_LOOKS:])

    def record(self, job: FinalJob, phrases: Phrases, thresholds: Vector) -> Looks:
        """A proposal's looks, by actor and number."""
        stream, start, end = job.stream, job.event.start, job.event.end
        seen = [each for each in self._seen if each.counts and each.stream == stream and each.time <= end]
        counts = Counter(each.look["actor"][0] for each in seen if each.time >= start)
        # An actor's look before the start can bear out its first one. Whoever was hardly looked at is as before,
        # except in a film, where a track may have jumped a cut.
        least = 0 if job.evidence and job.evidence.hand_held else AGREEING_LOOKS
        earlier = [each for each in reversed(seen) if each.time < start]
        chosen = [each for each in seen if each.time >= start]
        carried: Counter[bytes] = Counter()
        for each in earlier:
            actor = each.look["actor"][0]
            took_part = self._viewed_at.get(actor.decode(), -math.inf) >= start
            if took_part and (counts[actor] < least or not carried[actor]):
                chosen.append(each)
                counts[actor] += 1
                carried[actor] += 1
        if not chosen:
            return np.empty(0, self._space.dtype)
        looks = joined([each.look for each in chosen])
        _, firsts, actors = np.unique(looks["actor"], return_index=True, return_inverse=True)
        looks = looks[np.lexsort((looks["number"], firsts[actors]))]  # ids are random, and must not decide the sample
        return looks if len(looks) <= RECORDED_LOOKS else self._thinned(looks, phrases, thresholds)

    def _thinned(self, looks: Looks, phrases: Phrases, thresholds: Vector) -> Looks:
        """Those that named something and an even sample of the rest, in pairs."""
        agreed = evidence(looks, self._space.scores(looks, phrases))
        named = agreed.argmax(axis=0)[agreed.max(axis=0) >= thresholds]
        wanted = [row - back for row in named.tolist() for back in range(REACH + 1)]
        lowest = int(np.argmax(looks["movement"][:, 0]))  # a fall must be there for whoever searches later
        spread = np.linspace(1, len(looks) - 1, RECORDED_LOOKS // 2).astype(int).tolist()
        wanted += [row - back for row in (lowest, *spread) for back in (0, 1)]
        return looks[sorted({row for row in wanted if row >= 0})]


def _routine_price(member: Member, urgency: float, hurry: bool) -> float:
    """What a look that is not urgent takes from the routine allowance."""
    if hurry:
        return HURRIED_PRICE
    if urgency >= HASTY and not member.count:
        return 0.0
    return CLOSE_PRICE if member.view.box[3] - member.view.box[1] > CLOSE_HEIGHT else 1.0
