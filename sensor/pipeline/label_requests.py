"""Makes one camera's jobs for the namer. It offers every subject in view, and the namer's scheduler chooses."""

import math
from collections import deque
from dataclasses import replace
from typing import Any, NamedTuple

from msgspec import structs

from sensor.actors.stage import ActorStage
from sensor.actors.tracker import FEW_ACTORS
from sensor.config.settings import Settings
from sensor.core.events import UNKNOWN, Closed, State, Updated, new_id, no_name, updated
from sensor.core.steps import MAX_PROPOSAL_SECONDS, Picture, Step, Utc, Vector
from sensor.core.unfinished import OpenProposal
from sensor.naming.cues.switches import DROP
from sensor.naming.decider import VIEWS_PER_PROPOSAL
from sensor.naming.history import FrameHistory, PastFrame
from sensor.naming.jobs import FinalJob, LiveJob, ZoneOffer
from sensor.naming.registry import labeler_of
from sensor.naming.states.zones import ZoneCutter
from sensor.naming.subjects import ActorCutter, Subject
from sensor.naming.whole_view.figures import Figures
from sensor.naming.whole_view.framing import LEAD_IN_SECONDS, WholeView
from sensor.proposals.proposer import Interest

STILL_SECONDS = 2.0  # between offers of actors while nothing changes, since the pictures would be the same
SETTLING_SECONDS = 1.2  # after a change, in which they are still offered, so that a held pose is observed twice
FIRST_VIEW_SECONDS = 1.0  # of a proposal, in which an actor may still turn up to explain it
HAND_HELD_SHARE = 0.3  # of a proposal, in which the camera must move for it to be a hand-held film
FILM_SHARE = 0.9  # from which that is beyond doubt
STEADY_SECONDS = 8.0  # without a move of the camera, after which it is taken to be fixed
WITNESS_SECONDS = 1.0  # between the subjects that are kept for closing proposals
WITNESSES = 4  # so many reach back past the time that a boundary takes to be found
WHOLE = (0, 0), (1, 0), (1, 1), (0, 1)  # stands in for a missing zone, so that its state is told to be unknown


class _Shown(NamedTuple):
    """What one step showed."""

    time: float
    camera_moves: bool
    person: bool
    actors: bool  # that count for proposals


class LabelRequests:
    """Follows one unbroken stream."""

    def __init__(self, settings: Settings, camera: str) -> None:
        self._camera, self._stream = camera, new_id()
        self._labeler = labeler_of(settings)
        self._reuses_backbone, self._frames = self._labeler.reuses_backbone(settings), self._labeler.frames(settings)
        self._history, self._cutter, self._figures = FrameHistory(), ActorCutter(), Figures()
        self._view = WholeView(self._history, self._frames)
        self._shown: deque[_Shown] = deque()
        self._witnesses: deque[Subject] = deque(maxlen=WITNESSES)
        self._subjects: list[Subject] = []  # the actors and pairs of the newest step
        self._actors: frozenset[str] = frozenset()
        self._sent: tuple[frozenset[str], object] = frozenset(), None  # the last job's subject ids and proposal
        self._zones: tuple[str, set[str]] = "", set()  # the open proposal, and all the zones that it has touched
        self._is_fresh = self._is_idle = False
        self._steady_since, self._offered_at, self._changed_at = math.inf, -math.inf, -math.inf
        self._zone_subjects: list[Subject] = []  # of the newest step
        self.configure(settings)

    def configure(self, settings: Settings) -> None:
        """Takes up the camera's states. Each zone is offered anew, since its state may have been taught anew."""
        self._own = own = settings.camera(self._camera)
        self._zone_cutters = [ZoneCutter(name, own.zones.get(each.zone, WHOLE)) for name, each in own.states.items()]

    def push(
        self, step: Step, stage: ActorStage, interest: Interest, objects: Vector | None, cues: frozenset[str]
    ) -> None:
        """Takes a step whose actors the stage has concluded. `cues` are those that the phrases switch on."""
        tracker, sight, time = stage.tracker, stage.sight, step.time
        shown = [
            actor for actor in tracker.actors if actor.seen_at == time and (actor.active or actor.kind == "person")
        ]
        places = {actor.id: actor.box for actor in shown}
        self._history.push(PastFrame(time, step.picture, places, objects if self._reuses_backbone else None))
        self._is_idle = not (interest.present or tracker.tracks or tracker.movers)
        self._steady_since = time if sight.camera_moves else min(self._steady_since, time)
        if interest.present and sight.fresh and not self._is_crowded(stage, time):
            figures, regions = self._figures.of(tracker, time), stage.regions
            in_zones = [each for each in figures if not regions.only_zones or regions.zones_at(each.box, least=0)]
            self._view.measure(in_zones, interest.box)
        # A drop is remembered for a while, and a fall's name ends only by observations after that.
        dropped = DROP in cues and any(actor.trail.movement().is_dropping for actor in shown)
        if sight.moving or dropped or any(actor.sureness or actor.id not in self._actors for actor in shown):
            self._changed_at = time
        changes = time - self._changed_at < SETTLING_SECONDS
        self._actors, people = frozenset(actor.id for actor in tracker.actors), stage.people()
        self._subjects, self._zone_subjects, self._is_fresh = [], [], sight.fresh
        if shown and sight.fresh and (changes or time - self._offered_at >= STILL_SECONDS):
            self._offered_at, frames = time, self._history.recent(self._frames)
            self._subjects = self._cutter.subjects(shown, people, frames, stage.regions.only_zones, cues)
        counting = [each for each in self._subjects if each.counts and len(each.actors) == 1]
        if counting and (not self._witnesses or time - self._witnesses[-1].time >= WITNESS_SECONDS):
            self._witnesses.append(max(counting, key=lambda each: (each.active, each.picture.size)))
        self._shown.append(_Shown(time, sight.camera_moves, bool(people) or not stage.has_detector, bool(counting)))
        while self._shown[0].time < time - 2 * MAX_PROPOSAL_SECONDS:
            self._shown.popleft()

    def offer_zones(self, step: Step, stage: ActorStage) -> None:
        """Adds the zones of the states to the step that was just pushed."""
        offers = (zone.offer(step.time, step.picture, stage.people()) for zone in self._zone_cutters)
        self._zone_subjects = list(filter(None, offers))

    def live_job(
        self, started: OpenProposal | None, zones: frozenset[str], now: float, source: str, utc: Utc
    ) -> LiveJob | None:
        """Returns the job for the newest step, unless it would have no subject and say nothing new."""
        time, subjects = self._history.frames[-1].time, list(self._subjects)
        present, proposal = self._actors | self._cutter.pairs_among(self._actors), None
        if started:
            proposal = self._open_proposal(started, zones, now)
            scene = self._unexplained(max(started.start, now - LEAD_IN_SECONDS), now)
            if scene is not None and now - started.start >= FIRST_VIEW_SECONDS:
                present |= {started.id}
                subjects += [replace(self._view.now(started.id, started.start), **scene)] if self._is_fresh else []
        before, self._sent = self._sent, (present, proposal and (proposal.id, proposal.zones))
        offers = {zone.id: self._zone_offer(zone, now, source, utc) for zone in self._zone_subjects}
        if subjects or offers or before[0] - present or (proposal and before != self._sent):
            return LiveJob(self._camera, self._stream, time, round(now, 3), present, subjects, proposal, offers)
        return None

    def final_job(self, closed: Closed) -> tuple[FinalJob, Picture | None]:
        """Returns the job for a closed proposal, and the picture for its snapshot."""
        start, end = closed.start, closed.end
        frames = self._history.spread(start, end, VIEWS_PER_PROPOSAL)
        picture = frames[len(frames) // 2].picture if frames else None
        if (scene := self._unexplained(start, end)) is None:
            # The witness is the last one in the proposal, or else the nearest in time.
            witness = min(self._witnesses, key=lambda each: (each.time > end, abs(each.time - end)), default=None)
            return FinalJob(closed, self._stream, witness=witness), picture
        views = (self._view.averaged if self._labeler.averages_view else self._view.spread)(
            start, end, VIEWS_PER_PROPOSAL
        )
        return FinalJob(closed, self._stream, [replace(view, **scene) for view in views]), picture

    def forget_before(self, start: float | None) -> None:
        """Frees the pictures that nothing needs. Takes the start of the open proposal, if there is one."""
        if start is not None:
            self._history.keep_since(start)
        elif self._is_idle:
            self._history.keep_newest()
        elif self._history.frames:
            self._history.keep_lead_in()

    def _zone_offer(self, subject: Subject, now: float, source: str, utc: Utc) -> ZoneOffer:
        zone, start = self._own.states[subject.id].zone, round(subject.since, 3)
        polygon = self._own.zones.get(zone)
        when: dict[str, Any] = {"at": round(now, 3), "start": start, "start_utc": utc(start), "end_utc": None}
        where: dict[str, Any] = {"zones": [zone], "box": list(subject.box or ())} if polygon else {}
        event = State(camera=self._camera, source=source, name=subject.id, value=UNKNOWN, **when, **where)
        return ZoneOffer(subject, event, polygon)

    def _open_proposal(self, started: OpenProposal, zones: frozenset[str], now: float) -> Updated:
        if self._zones[0] != started.id:
            self._zones = started.id, set(started.zones)
        self._zones[1].update(zones)
        return structs.replace(updated(started, no_name()), at=round(now, 3), zones=sorted(self._zones[1]))

    def _is_crowded(self, stage: ActorStage, time: float) -> bool:
        """Whether so many actors move that some will explain the proposal, and the whole view is not needed."""
        if self._labeler.averages_view or not stage.sight.moving or time - self._steady_since < STEADY_SECONDS:
            return False
        counting = (actor for actor in stage.tracker.actors if actor.zones or not stage.regions.only_zones)
        return sum(actor.active and actor.kind != "other" for actor in counting) > FEW_ACTORS

    def _unexplained(self, start: float, end: float) -> dict[str, Any] | None:
        """Returns None if actors explain that time. Otherwise it returns two fields for the whole view's subjects."""
        shown = [each for each in self._shown if start <= each.time <= end]
        moving = sum(each.camera_moves for each in shown) / max(len(shown), 1)
        if not (self._labeler.averages_view or moving > HAND_HELD_SHARE) and any(each.actors for each in shown):
            return None
        # In a film the person may be behind the camera, or too close to it for the detector.
        nobody = moving < FILM_SHARE and not any(each.person for each in shown)
        return {"hand_held": moving > HAND_HELD_SHARE, "shows_nobody": nobody}
