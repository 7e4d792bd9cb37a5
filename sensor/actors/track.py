"""A track: one thing that the detector has found, carried from picture to picture between its looks."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from sensor.actors import appearance, boxes, grid
from sensor.actors.appearance import UNCHANGED, Patch
from sensor.actors.boxes import Corners
from sensor.actors.camera_motion import carried
from sensor.actors.detector import Detection
from sensor.actors.identity import Actor
from sensor.actors.kinds import LIVING, RIDDEN, Kind
from sensor.actors.motion import Change
from sensor.actors.movers import STILL_SECONDS
from sensor.actors.windows import WHOLE
from sensor.core.arrays import quantile
from sensor.core.steps import Picture

FOUND = 0.5  # the likeness of a patch from which it is taken to be the same thing
STIR_SHARE = 0.02  # of a box's cells
IN_FRONT, ARRIVED_SHARE = 0.05, 0.3  # of them, that differ from the empty scene
LOW, BODY = 0.75, 0.45  # of its full height
BUST = 0.5  # of the picture; someone so tall at its lower edge shows only their upper body
NEAR = 0.3  # of the picture's height
TRAVEL = 0.3  # of its own size; the detector's boxes wobble by less
BLACK = 20  # levels
COAST_SECONDS = 2.0  # in which something hidden is taken to lose most of its speed
MIN_GROWTH, MAX_GROWTH = 1.1, 2.5  # from one detection to the next
FLAILING_SHARE = 0.35  # that the newest picture makes up
ROOTED_HITS = 3
RUSH_SECONDS = 0.9
VOTE_MEMORY = 0.9


@dataclass(frozen=True)
class Frame:
    """A picture, with all that is known of it before the detector looks."""

    time: float
    seconds: float  # since the one before
    picture: Picture
    change: Change
    camera: Corners | None  # how the camera moved
    before: Picture | None = None

    @property
    def aspect(self) -> float:
        return float(self.picture.shape[1] / self.picture.shape[0])

    @property
    def is_black(self) -> bool:
        return quantile(self.picture[::16, ::16], 0.9) < BLACK

    @property
    def steady(self) -> bool:
        """The picture can be compared with the empty scene."""
        return self.change.view == "usual" and self.camera is None


class Track:
    # As it was last detected, and set by `update`:
    _patch: Patch
    _filled: float  # the share of its box that was foreground
    _last_patch: Patch  # as it was last seen in any way
    _camera_moved: bool  # since then
    held: bool  # by its foreground, without the detector
    visible: bool

    def __init__(self, detection: Detection, frame: Frame) -> None:
        self.actor: Actor | None = None  # once it is confirmed
        self.box = self.found_box = self._anchor = self._origin = self.before = np.array(detection.box)
        self.velocity = self._found_velocity = np.zeros(2)  # without the camera's
        self.start = self.rested_at = self.seen_at = self.detected_at = self.moved_at = self.looked_at = frame.time
        self.hits = self.misses = 0
        self.stirs = 0  # pictures in which it moved, and nobody else did there
        self.stirred_at = self.excused_at = -np.inf
        self.in_foreground = True
        self._nearing = 0.0  # the share of its distance that it covers in a second
        self.way = 0.0  # from where it was first found, in its own sizes
        self.travelled = False
        self.arrived = self.walked_in = False  # it is not in the empty scene: now, and at any time since it travelled
        self.stirring = False  # in this picture
        self.disturbed = self.jostled = False  # since it was last detected: it looks different; something moved there
        self.stood = False  # it has been taller than wide
        self.likeness = 1.0
        self.flailing = 0.2  # how much its outline changes from picture to picture, from 0 to 1
        self.area = self.tallest = self.best_score = 0.0
        self.score = detection.score  # the mean of late
        self.distant_score = detection.score  # its last in a look at the whole picture
        self.colours = appearance.colours_of(frame.picture, self.box)
        self._votes: defaultdict[tuple[Kind, str], float] = defaultdict(float)
        self.update(detection, frame)

    def carry(self, frame: Frame) -> None:
        self.before = self.box
        self.box, self.found_box, self._anchor, self._origin = (
            carried(box, frame.camera) for box in (self.box, self.found_box, self._anchor, self._origin)
        )
        moved = frame.camera is not None or grid.share(frame.change.moved, self.box) > STIR_SHARE
        # Someone distant can walk off unnoticed on the coarse grid.
        if (
            (self.visible or self.held)
            and not moved
            and appearance.is_unchanged(self._last_patch, frame.picture, self.box)
        ):
            self.visible = True
            self.rest(frame.time)
            return
        self.stirring = self.disturbed = True
        self.jostled |= moved
        self._camera_moved |= frame.camera is not None
        expected = self.coasted(frame.time) if self._nearing else boxes.shifted(self.box, self.velocity * frame.seconds)
        patch = self._patch._replace(size=boxes.size(expected)) if self._nearing else self._patch
        unsure = 1.0 if self.hits < 2 else 0.4
        reach = unsure * boxes.extent(self.box, frame.aspect) * min(1, 4 * frame.seconds) / np.array([frame.aspect, 1])
        place, self.likeness = appearance.find(patch, frame.picture, boxes.centre(expected), reach)
        self.flailing += FLAILING_SHARE * (1 - self.likeness - self.flailing)
        found = boxes.shifted(expected, place - boxes.centre(expected))
        # A small patch is half backdrop, and the backdrop alone can pass for it.
        in_front = not frame.steady or grid.share(frame.change.foreground, found) >= self._filled / 2
        self.visible = in_front and self.likeness > (FOUND if self.misses < 2 else UNCHANGED)
        self.visible &= self.misses < 2 or bool(boxes.overlap(found, self.found_box) > UNCHANGED)
        self.visible &= bool(boxes.inside(found, np.array(WHOLE)) > 0.5)
        if self.visible:
            if frame.seconds:
                self.velocity = self.velocity + 0.5 * (boxes.centre(found) - boxes.centre(expected)) / frame.seconds
            self.box, self.seen_at = found, frame.time
            self._last_patch = appearance.patch_of(frame.picture, found)
        else:
            self.box = expected
            self.velocity = self.velocity * np.exp(-frame.seconds / COAST_SECONDS)

    def rest(self, time: float) -> None:
        """Nothing has changed where it is. So it is as it was, however long for."""
        self.before, self.stirring, self.flailing = self.box, False, (1 - FLAILING_SHARE) * self.flailing
        if self.visible:
            self.velocity = self._found_velocity = np.zeros(2)
            self.seen_at, self.rested_at, self._nearing = time, time, 0.0

    def coasted(self, time: float) -> Corners:
        """Where it would be by now, at the speed with which it was last detected."""
        seconds = COAST_SECONDS * -np.expm1((self.detected_at - time) / COAST_SECONDS)
        growth = 1 / max(1 - self._nearing * seconds, 1 / MAX_GROWTH)
        box = boxes.grown(self.found_box, (growth - 1) / 2)
        return boxes.shifted(box, self._found_velocity * seconds * growth) if self.disturbed else self.box

    def update(self, detection: Detection, frame: Frame, alone: bool = True) -> None:
        """Unless it is `alone` in its box, some of the colours there are another's."""
        box = np.array(detection.box)
        if (seconds := frame.time - self.detected_at) > 0:
            velocity = (boxes.centre(box) - boxes.centre(self.found_box)) / seconds
            growth = float(np.sqrt(boxes.area(box) / (boxes.area(self.found_box) + 1e-9)))
            # A vehicle keeps its shape, so its growth says how fast it nears, and how it will speed up in the picture.
            rigid = detection.kind == "vehicle" and detection.word not in RIDDEN
            rigid &= not boxes.cut_sides(box).any() and frame.camera is None
            self._nearing = (
                (growth - 1) / seconds if rigid and MIN_GROWTH < max(growth, 1 / growth) < MAX_GROWTH else 0.0
            )
            if self._nearing or self.hits < 2:
                self.velocity = self._found_velocity = velocity * (growth if self._nearing else 1)
            else:
                self.velocity = self._found_velocity = (self._found_velocity + velocity) / 2
        self.earlier = self.detected_at, self.found_box  # the detection before this one
        self.box = self.found_box = box
        self.seen_at = self.detected_at = self.looked_at = frame.time
        self.hits, self.misses, self.likeness = self.hits + 1, 0, 1.0
        self.visible = True
        self.disturbed = self.jostled = self._camera_moved = self.held = False
        self.last_score = detection.score
        self.score += (detection.score - self.score) / min(self.hits, 4)
        self.stood |= box[3] - box[1] > (box[2] - box[0]) * frame.aspect and not boxes.cut_sides(box)[::2].any()
        self.stood |= box[3] > 1 - boxes.EDGE and box[3] - box[1] > BUST
        self.best_score = max(self.best_score, self.score * (self.hits > 1))
        self.area = max(0.9 * self.area, float(boxes.area(box)))
        self.tallest = max(0.95 * self.tallest, box[3] - box[1])
        self._patch = self._last_patch = appearance.patch_of(frame.picture, box)
        self.colours += (
            (0.25 if alone else 0.05) * detection.score * (appearance.colours_of(frame.picture, box) - self.colours)
        )
        self._filled = grid.share(frame.change.foreground, box)
        self._vote(detection)
        self.kind_in_doubt = detection.kind != self.kind
        self.way = boxes.length(boxes.travel(self._origin, box), frame.aspect) / boxes.extent(box, frame.aspect)
        way = boxes.length(boxes.travel(self._anchor, box), frame.aspect)
        if way > TRAVEL * min(boxes.size(box) * (frame.aspect, 1)) and self.stirs:
            self.travelled, self.moved_at, self._anchor = True, frame.time, box

    def miss(self, time: float, covered: bool) -> None:
        """The detector looked there and did not find it. That says little if it is still just as it was found."""
        self.looked_at = time
        in_place = self.likeness > UNCHANGED and bool(boxes.overlap(self.box, self.found_box) > UNCHANGED)
        in_place &= not self._camera_moved
        if self.actor and self.visible and not covered and (not self.disturbed or in_place):
            return
        self.misses += 1
        if covered or (self.misses > 1 and (self.stirring or not self.held)):
            self.visible, self.disturbed, self.held = False, True, self.held and not covered

    def hold(self, box: Corners, frame: Frame) -> None:
        """It is this patch of foreground."""
        self.box, self.velocity, self.seen_at, self.visible = box, np.zeros(2), frame.time, True
        self._last_patch, self.held = appearance.patch_of(frame.picture, box), True

    def note_movement(self, frame: Frame, others: "list[Track]") -> None:
        """Someone who passes in front of a thing does not make it move."""
        self.walked_in &= frame.change.view != "new"  # whoever is there is in the new empty scene
        if self.visible and frame.change.view == "relit" and not frame.is_black:
            self.colours = appearance.colours_of(frame.picture, self.box)
        if not self.visible or not (self.stirring or self.detected_at == frame.time):
            return
        if frame.steady:
            in_front = (other for other in others if other.actor or (other.arrived and other.kind in LIVING))
            # People overlap in a crowd. But what has stood in one place for some looks may be a cone.
            rooted = not self.walked_in and self.hits >= ROOTED_HITS and self.way < TRAVEL
            passing = [other for other in in_front if other is not self and (rooted or other.kind != self.kind)]
            places = [other.box for other in passing] + [other.before for other in passing if rooted]
            own = ~grid.covered_by(boxes.grown(box, 0.1) for box in places)
            stirs = grid.share(frame.change.moved & own, self.box) > 2 * STIR_SHARE
            if self.detected_at == frame.time:
                self.in_foreground = grid.share(frame.change.foreground, self.box) > IN_FRONT
                self.arrived = grid.share(frame.change.foreground & own, self.box) > ARRIVED_SHARE
                self.walked_in |= self.arrived and self.travelled
        else:
            stirs = frame.change.view == "elsewhere" and self.kind in LIVING and self.stirring
        if stirs:
            self.stirs, self.stirred_at = self.stirs + 1, frame.time

    def is_down(self, aspect: float) -> bool:
        """Lower than it was, and still about as long as a body."""
        low = (
            self.box[3] - self.box[1] < LOW * self.tallest or boxes.size(self.box)[0] * aspect > boxes.size(self.box)[1]
        )
        return self.kind in LIVING and bool(low) and boxes.extent(self.box, aspect) > BODY * self.tallest

    def is_near(self, aspect: float) -> bool:
        """Large enough for its box to tell how it moves from one picture to the next."""
        return boxes.extent(self.box, aspect) > NEAR

    def is_active(self, time: float) -> bool:
        """Whether it keeps an episode open. A visitor does for the whole stay, and a parked car does not."""
        if not (self.actor and self.visible):
            return False
        if self.kind in LIVING:
            return self.travelled or self.arrived or time - self.stirred_at < STILL_SECONDS
        return (self.travelled or self.arrived) and time - self.moved_at < STILL_SECONDS

    def is_rushing_on(self, time: float) -> bool:
        """A vehicle that has just outrun its patch is still on its way, perhaps through a zone."""
        return bool(self.actor) and self.kind == "vehicle" and not self.visible and time - self.moved_at < RUSH_SECONDS

    @property
    def outline(self) -> Corners:
        """Its box in the picture. Whoever was last found without feet has none when their patch bobs up."""
        box = self.box.clip(0, 1)
        if self.found_box[3] > 1 - boxes.EDGE and not self.held:
            box[3] = max(box[3], min(self.found_box[3], 1))
        return box

    @property
    def is_sinking(self) -> bool:
        return self.actor is not None and self.kind == "person" and self.actor.trail.movement().is_dropping

    @property
    def is_arriving(self) -> bool:
        """One sure look at something new starts a proposal, which can still be cancelled."""
        return not self.actor and self.visible and self.arrived and self.score >= 0.9 and self.hits < 3

    def _vote(self, detection: Detection) -> None:
        kinds: defaultdict[Kind, float] = defaultdict(float)
        self._votes[detection.kind, detection.word] += detection.score**2
        for key in self._votes:
            self._votes[key] *= VOTE_MEMORY
            kinds[key[0]] += self._votes[key]
        self.kind = max(kinds, key=kinds.__getitem__)
        self.agreement = kinds[self.kind] / sum(kinds.values())
        self.word = max((key for key in self._votes if key[0] == self.kind), key=self._votes.__getitem__)[1]
