"""Decides what the labeler is asked about one camera, and when."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from sensor.actors.stage import ActorStage
from sensor.actors.tracker import FEW_ACTORS
from sensor.core.events import Closed, new_id, no_name, updated
from sensor.core.steps import MAX_PROPOSAL_SECONDS, Picture, Step, Vector
from sensor.core.unfinished import OpenProposal
from sensor.naming.actor_views import ActorView, ViewCutter
from sensor.naming.evidence import LATEST_SECONDS, Evidence, EvidenceKeeper, Moment
from sensor.naming.figures import Figures
from sensor.naming.jobs import FinalJob, LiveJob
from sensor.proposals.proposer import Interest

FIRST_UPDATE_SECONDS = 2.0  # from a proposal's start until it is first named
MAX_UPDATE_SECONDS = 8.0  # between its later names, which come ever less often
HAND_HELD_SHARE = 0.3  # of a proposal, in which the camera must move for it to be a hand-held film
FILM_SHARE = 0.9  # from which that is beyond doubt
STEADY_SECONDS = 8.0  # without a move of the camera, after which it is taken to be fixed
EXPLAINED_SECONDS = 1.5  # between two views of actors, too short for a proposal of its own
WITNESS_SECONDS = 1.0  # between the views that are kept for closing proposals
WITNESSES = 4  # so many reach back past the time that a boundary takes to be found


class _Shown(NamedTuple):
    time: float
    camera_moves: bool
    person: bool
    views: bool  # of actors that count


@dataclass
class _Update:
    """The open proposal's next `updated`."""

    proposal: str
    due: float
    zones: set[str]
    glance: float  # when a view without actors is looked at out of turn: once two pictures can show what has begun


class Briefing:
    """For one unbroken stream."""

    def __init__(self, camera: str, always_whole: bool) -> None:
        """With `always_whole`, the whole view is named even where actors explain it."""
        self._camera, self._always_whole = camera, always_whole
        self._stream = new_id()
        self._evidence, self._figures = EvidenceKeeper(), Figures()
        self._cutter = ViewCutter()
        self._shown: deque[_Shown] = deque()
        self._update: _Update | None = None
        self._views: list[ActorView] = []
        self._witnesses: deque[tuple[float, ActorView]] = deque(maxlen=WITNESSES)
        self._present: frozenset[str] = frozenset()
        self._someone_left = self._shows_people = self._is_busy = False
        self._steady_since = math.inf
        self._time = 0.0
        self._viewed_at = -math.inf

    def push(self, step: Step, stage: ActorStage, interest: Interest, objects: Vector | None) -> None:
        self._steady_since = step.time if stage.sight.camera_moves else min(self._steady_since, step.time)
        self._is_busy = self._actors_will_explain(stage, step.time)
        active = interest.present and stage.sight.fresh and not self._is_busy
        figures = self._figures.of(stage.tracker, step.time) if active else []
        if stage.regions.zones:
            figures = [figure for figure in figures if stage.regions.zones_at(figure.box, least=0)]
        self._evidence.push(Moment(step.time, step.picture, objects), figures, active, interest.box)
        actors, people, sight = stage.tracker.actors, stage.people(), stage.sight
        self._views = self._cutter.views(
            actors, people, step.time, step.picture, sight.moving, bool(stage.regions.zones)
        )
        counting = [view for view in self._views if view.counts]
        if counting:
            self._pack_explained(step.time)
        if counting and (not self._witnesses or step.time - self._witnesses[-1][0] >= WITNESS_SECONDS):
            self._witnesses.append((step.time, max(counting, key=lambda view: (view.active, view.picture.size))))
        present = frozenset(actor.id for actor in actors)
        self._someone_left, self._present, self._time = bool(self._present - present), present, step.time
        self._shows_people = bool(people)
        person = self._shows_people or not stage.has_detector
        self._shown.append(_Shown(step.time, sight.camera_moves, person, any(view.counts for view in self._views)))
        while self._shown[0].time < step.time - 2 * MAX_PROPOSAL_SECONDS:
            self._shown.popleft()

    def final_job(self, closed: Closed) -> tuple[FinalJob, Picture | None]:
        """With the picture for its snapshot."""
        start, end = closed.start, closed.end
        whole, nobody = self._whole_view(lambda: self._evidence.between(start, end), start, end)
        job = FinalJob(closed, self._stream, whole, nobody, None if whole else self._witness(closed))
        return job, self._evidence.middle(start, end)

    def live_job(self, started: OpenProposal | None, zones: frozenset[str], now: float) -> LiveJob | None:
        """An open proposal is named at once, after a sudden change, in another zone, and at growing intervals."""
        job = LiveJob(self._camera, self._stream, self._time, round(now, 3), self._present, self._views)
        if started is None:
            return job if self._views or self._someone_left else None
        if self._update is None or self._update.proposal != started.id:
            first, glance = started.start + FIRST_UPDATE_SECONDS, started.start + LATEST_SECONDS
            self._update = _Update(started.id, first, set(started.zones), glance)
        update, age = self._update, now - started.start
        due = now >= update.due or (age >= FIRST_UPDATE_SECONDS and not zones <= update.zones)
        update.zones |= zones
        proposal = replace(updated(started, no_name()), at=job.at, zones=sorted(update.zones))
        if not (self._glances(update, now) or due):
            return job.about(proposal) if self._views or self._someone_left else None
        update.due = now + min(2 * age, MAX_UPDATE_SECONDS) if due else update.due
        since = max(started.start, now - MAX_UPDATE_SECONDS)
        return job.about(
            proposal, due, *self._whole_view(lambda: self._evidence.latest(started.start, now), since, now)
        )

    def forget_before(self, time: float | None) -> None:
        self._evidence.forget_before(time)

    def _pack_explained(self, time: float) -> None:
        """Any proposal with a picture from between two views has one of those too, and is named by its actors."""
        if self._may_be_explained(time) and time - self._viewed_at <= EXPLAINED_SECONDS:
            self._evidence.pack_since(self._viewed_at)
        self._viewed_at = time

    def _may_be_explained(self, time: float) -> bool:
        return not self._always_whole and time - self._steady_since >= STEADY_SECONDS

    def _actors_will_explain(self, stage: ActorStage, time: float) -> bool:
        """So many do not all vanish at once. The whole view will not be named, and its motion need not be measured."""
        if not (stage.sight.moving and self._may_be_explained(time)):
            return False
        counting = (actor for actor in stage.tracker.actors if actor.zones or not stage.regions.zones)
        return sum(actor.active and actor.kind != "other" for actor in counting) > FEW_ACTORS

    def _witness(self, closed: Closed) -> ActorView | None:
        """The last that it had, or else the nearest in time."""
        nearest = min(self._witnesses, key=lambda each: (each[0] > closed.end, abs(each[0] - closed.end)), default=None)
        return nearest[1] if nearest else None

    def _glances(self, update: _Update, now: float) -> bool:
        """People have looks of their own, and a moving camera changes its view all the time."""
        if now < update.glance:
            sudden = not self._is_busy and self._evidence.changed_suddenly
            update.glance = min(update.glance, now + LATEST_SECONDS if sudden else math.inf)
            return False
        update.glance = math.inf
        return not (self._shows_people or self._shown[-1].camera_moves)

    def _whole_view(self, evidence: Callable[[], Evidence], start: float, end: float) -> tuple[Evidence | None, bool]:
        """The evidence, if the whole view must be named, and whether there was nobody in it."""
        shown = [each for each in self._shown if start <= each.time <= end]
        moving = sum(each.camera_moves for each in shown) / max(len(shown), 1)
        hand_held = moving > HAND_HELD_SHARE
        whole = self._always_whole or hand_held or not any(each.views for each in shown)
        # In a film the person may be behind the camera, or too close to it for the detector.
        nobody = moving < FILM_SHARE and not any(each.person for each in shown)
        return evidence().for_naming(hand_held) if whole else None, nobody
