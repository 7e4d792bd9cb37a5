"""A track is one thing that the detector has found, carried from picture to picture between its looks."""

from dataclasses import replace

import numpy as np

from sensor.actors import appearance, boxes, cues, grid
from sensor.actors.appearance import UNCHANGED, Patch
from sensor.actors.boxes import Corners
from sensor.actors.camera_motion import carried
from sensor.actors.course import COAST_SECONDS, Course
from sensor.actors.detector import Detection
from sensor.actors.frame import Frame
from sensor.actors.grid import Plane
from sensor.actors.identity import Actor
from sensor.actors.kinds import LIVING, RIDDEN, Kind
from sensor.actors.movers import PARKED_SECONDS
from sensor.actors.sureness import CERTAIN, VERY_SURE
from sensor.actors.votes import Votes
from sensor.actors.windows import WHOLE

# The search for its patch between looks.
STIR_SHARE = 0.02  # of a box's cells; when fewer move, it may be at rest
SEARCH_REACH = 0.4  # of its size, around where its speed leads
NEW_SEARCH_REACH = 1.0  # of its size, while its speed is not known
SEARCH_SECONDS = 0.25  # between pictures, for which those reaches hold; closer pictures need less
FOUND_LIKENESS = 0.5  # of a patch, from which it is taken to be the same thing
FALLING_LIKENESS = 0.65  # the same for a falling body that the detector has missed; it changes shape too quickly
DOUBTING_MISSES = 2  # by the detector, after which only an unchanged patch in the same place is believed
SAME_PLACE = 0.85  # the overlap with its last detection, from which it has not moved
IN_PICTURE_SHARE = 0.5  # of a patch; beyond the edge there is nothing to compare
SPEED_CORRECTION = 0.5  # of the error in its speed, mended at each picture, since the patch's place is rough too

# How fast what is known of it follows the newest picture or detection.
FIRST_FLAILING = 0.2  # a usual value, until it is measured
FLAILING_SHARE = 0.35  # that the newest picture makes up
SCORED_HITS = 4  # detections, over which its score is averaged
COLOUR_SHARE = 0.25  # that the newest detection makes up
MIXED_COLOUR_SHARE = 0.05  # the same, when another is in its box
AREA_MEMORY = 0.9  # of its largest area, left after each detection, since whoever walks away gets smaller
HEIGHT_MEMORY = 0.95  # the same for its full height

# What its box tells.
TRAVEL = 0.3  # of its own size; the detector's boxes wobble by less
BUST_HEIGHT = 0.5  # of the picture; someone so tall at its lower edge shows only their upper body
NEAR_SIZE = 0.3  # of the picture's height; the box of anything smaller is too rough to tell how it moves
RUSH_SECONDS = 0.9  # for which a vehicle that has outrun its patch is still on its way
KNOWN_HITS = 3  # detections, after which it is no longer new, and its speed can be relied on


class Track:
    # Set by `update`, at each detection:
    kind: Kind
    word: str  # the detector's class
    agreement: float  # the share of its detections' votes that its kind has
    kind_in_doubt: bool  # the last one was of another kind
    last_score: float
    earlier: tuple[float, Corners]  # the detection before the last
    _patch: Patch
    _filled: float  # the share of its box that was foreground
    # Since the last detection:
    disturbed: bool  # it has looked different
    jostled: bool  # something has moved in its box
    held: bool  # it has been followed by its foreground, without the detector
    _camera_moved: bool
    # In this picture:
    visible: bool  # if not, its box is where it is expected
    likeness: float  # of its patch to what was last detected
    _last_patch: Patch  # as it was last seen in any way

    def __init__(self, detection: Detection, colours: Plane, frame: Frame) -> None:
        self.actor: Actor | None = None  # once it is confirmed

        self.box = np.array(detection.box)
        self.before = self.box  # in the picture before
        self.found_box = self.box  # at the last detection
        self._origin = self.box  # at the first
        self._anchor = self.box  # when it last travelled
        self.velocity = np.zeros(2)  # of its patch, without the camera's
        self._course = Course()  # between its detections

        self.start = self.seen_at = self.detected_at = frame.time
        self.looked_at = frame.time  # by the detector, whether or not that found it
        self.moved_at = frame.time  # to another place
        self.rested_at = frame.time  # it was as in the picture before
        self.stirred_at = -np.inf  # it moved by itself, if only in one place
        self.excused_at = -np.inf  # it had a reason not to be visible
        self.held_at = -np.inf  # its box was put on a patch of foreground
        self.searched_at = -np.inf  # it was lost while down, and looked for in turned pictures

        self.hits = 0  # looks that found it
        self.misses = 0  # looks since the last of those
        self.score = detection.score  # the mean of late
        self.best_score = 0.0  # the highest such mean
        self.distant_score = detection.score  # its last in a look at the whole picture
        self._votes = Votes()

        self.stirring = False  # it looks different in this picture
        self.stirs = 0  # pictures in which it moved, and nobody else did there
        self.way = 0.0  # from where it was first found, in its own sizes
        self.travelled = False  # it has gone somewhere by itself
        self.in_foreground = True  # some of its box differs from the empty scene
        self.arrived = False  # much of it does, and no passer-by explains that
        self.walked_in = False  # it has had both `arrived` and `travelled`
        is_in_scene = frame.change.view == "new" or (frame.steady and not frame.has_foreground_in(self.box))
        self.place_in_scene = self.box if is_in_scene else None  # where the empty scene shows it

        self.stood = False  # it has been taller than wide
        self.lies = False  # the search for people who lie has found it, and it has not been upright since
        self.area = self.tallest = 0.0  # the largest of late
        self.flailing = FIRST_FLAILING  # how much its outline changes from picture to picture, from 0 to 1
        self.colours = colours.copy()
        self.update(detection, colours, frame)

    def carry(self, frame: Frame) -> None:
        """Follows it into the next picture, without the detector."""
        self.before = self.box
        if frame.camera is not None:
            self.box, self.found_box, self._anchor, self._origin = (
                carried(box, frame.camera) for box in (self.box, self.found_box, self._anchor, self._origin)
            )
        moved = frame.camera is not None or grid.share(frame.change.moved, self.box) > STIR_SHARE
        may_rest = (self.visible or self.held) and not moved
        # Someone distant can walk off unnoticed on the coarse grid.
        if may_rest and appearance.is_unchanged(self._last_patch, frame.picture, self.box):
            self.visible = True
            self.rest(frame.time)
            return
        self.stirring = self.disturbed = True
        self.jostled |= moved
        self._camera_moved |= frame.camera is not None
        self._follow_patch(frame)

    def rest(self, time: float) -> None:
        """Notes that nothing has changed where it is, so that it counts as seen for as long as that lasts."""
        self.before, self.stirring, self.flailing = self.box, False, (1 - FLAILING_SHARE) * self.flailing
        if self.visible:
            self.velocity, self._course = np.zeros(2), Course()
            self.seen_at = self.rested_at = time

    def coasted(self, time: float) -> Corners:
        """Returns where it would be by now, at the speed with which it was last detected."""
        return self._course.leads_to(self.found_box, time - self.detected_at) if self.disturbed else self.box

    def update(self, detection: Detection, colours: Plane, frame: Frame, alone: bool = True) -> None:
        """Takes a detection of it. Unless it is `alone` in its box, some of the `colours` there are another's."""
        box = np.array(detection.box)
        if (seconds := frame.time - self.detected_at) > 0:
            rigid = detection.kind == "vehicle" and detection.word not in RIDDEN
            rigid &= not boxes.cut_sides(box).any() and frame.camera is None
            self._course = self._course.after(self.found_box, box, seconds, rigid, first=self.found_once)
            self.velocity = self._course.velocity
        self.earlier = self.detected_at, self.found_box
        self.box = self.found_box = box
        self.seen_at = self.detected_at = self.looked_at = frame.time
        self.hits, self.misses, self.likeness = self.hits + 1, 0, 1.0
        self.visible = True
        self.disturbed = self.jostled = self._camera_moved = self.held = False
        self._note_verdict(detection)
        self._note_shape(frame.aspect)
        self._note_appearance(frame, colours, (COLOUR_SHARE if alone else MIXED_COLOUR_SHARE) * detection.score)
        self._note_travel(frame)

    def miss(self, frame: Frame, covered: bool) -> None:
        """Notes a look that did not find it, which does not count if it is still just as it was found."""
        self.looked_at = frame.time
        in_place = self.likeness > UNCHANGED and self._is_where_found(self.box) and not self._camera_moved
        if self.actor and self.visible and not covered and (not self.disturbed or in_place):
            return
        self.misses += 1
        left_behind = frame.steady and self.may_be_falling(frame.aspect) and self.likeness < FALLING_LIKENESS
        doubted = self.misses >= DOUBTING_MISSES or left_behind
        if covered or (doubted and (self.stirring or not self.held)):
            self.visible, self.disturbed, self.held = False, True, self.held and not covered

    def hold(self, box: Corners, frame: Frame) -> None:
        """Puts its box on a patch of foreground that is taken for it while the detector misses it."""
        self.box, self.velocity, self.seen_at, self.visible = box, np.zeros(2), frame.time, True
        self._last_patch, self.held = appearance.patch_of(frame.picture, box), True
        self.held_at = frame.time

    def let_go(self) -> None:
        """Makes it hidden again, because the foreground that was held has proved to be something else."""
        self.visible, self.held, self.disturbed = False, False, True

    def note_view(self, frame: Frame) -> None:
        """Adapts to another empty scene, with or without it, or to a new light, in which it has other colours."""
        self.walked_in &= frame.change.view != "new"
        place = self.place_in_scene
        if place is not None and frame.steady and not (boxes.shared(place, self.box) or frame.has_foreground_in(place)):
            self.place_in_scene = None  # it has gone, and the scene has been learnt without it
        if self.visible and frame.change.view == "relit" and not frame.is_black:
            self.colours = appearance.colours_of(frame.picture, self.box)

    def is_down(self, aspect: float) -> bool:
        """Whether it is a person or an animal that is on the ground."""
        width, height = boxes.size(self.box).tolist()
        return self.lies or (self.kind in LIVING and cues.is_down(width * aspect, height, self.tallest))

    def is_near_person(self, aspect: float) -> bool:
        """Whether it is a person whose box is large enough to tell how they move from one picture to the next."""
        return self.kind == "person" and boxes.extent(self.box, aspect) > NEAR_SIZE

    def may_be_falling(self, aspect: float) -> bool:
        """Whether it is going down, and is near enough for that to be more than the wobble of its box."""
        return self.is_near_person(aspect) and self.is_going_down

    def is_active(self, time: float) -> bool:
        """Whether it keeps an episode open. A visitor does for the whole stay, and a parked car does not."""
        if not (self.actor and self.visible):
            return False
        if self.kind in LIVING:
            return self.travelled or self.arrived or time - self.stirred_at < PARKED_SECONDS
        return (self.travelled or self.arrived) and time - self.moved_at < PARKED_SECONDS

    def is_rushing_on(self, time: float) -> bool:
        """Whether it is a vehicle that was just lost at speed, and so may still be passing through a zone."""
        return bool(self.actor) and self.kind == "vehicle" and not self.visible and time - self.moved_at < RUSH_SECONDS

    @property
    def is_low(self) -> bool:
        return cues.is_low(float(boxes.size(self.box)[1]), self.tallest)

    @property
    def found_once(self) -> bool:
        """Whether only one look has found it, so that it may be a mistake and its speed is not known."""
        return self.hits < 2

    @property
    def outline(self) -> Corners:
        """Returns its box inside the picture. One that was detected at the lower edge stays on that edge."""
        box = self.box.clip(0, 1)
        if self.found_box[3] > 1 - boxes.EDGE and not self.held:
            box[3] = max(box[3], min(self.found_box[3], 1))
        return box

    @property
    def is_going_down(self) -> bool:
        return self.actor is not None and self.kind == "person" and self.actor.trail.is_going_down

    @property
    def is_before_the_lens(self) -> bool:
        """Whether it is a person who has come into view, and fills much of the picture."""
        is_large = bool(boxes.area(self.box) > grid.FOOTLESS_AREA)
        return self.kind == "person" and self.visible and is_large and self.place_in_scene is None

    @property
    def is_arriving(self) -> bool:
        """Whether it is new and surely detected, which starts a proposal even before it is an actor."""
        return not self.actor and self.visible and self.arrived and self.score >= VERY_SURE and self.hits < KNOWN_HITS

    def _follow_patch(self, frame: Frame) -> None:
        if self._course.nearing:
            expected = self.coasted(frame.time)
            patch = self._patch._replace(size=boxes.size(expected))
        else:
            expected, patch = boxes.shifted(self.box, self.velocity * frame.seconds), self._patch
        heights = (NEW_SEARCH_REACH if self.found_once else SEARCH_REACH) * boxes.extent(self.box, frame.aspect)
        reach = heights * min(1, frame.seconds / SEARCH_SECONDS)
        error, self.likeness = appearance.find(patch, frame.picture, expected, (reach / frame.aspect, reach))
        self.flailing += FLAILING_SHARE * (1 - self.likeness - self.flailing)
        found = boxes.shifted(expected, error)
        self.visible = self._is_itself(found, frame)
        if self.visible:
            if frame.seconds:
                self.velocity = self.velocity + SPEED_CORRECTION / frame.seconds * error
            self.box, self.seen_at = found, frame.time
            self._last_patch = appearance.patch_of(frame.picture, found)
        else:
            self.box = expected
            self.velocity = self.velocity * np.exp(-frame.seconds / COAST_SECONDS)

    def _is_itself(self, found: Corners, frame: Frame) -> bool:
        # A small patch is half backdrop, and the backdrop alone can pass for it.
        in_front = not frame.steady or grid.share(frame.change.foreground, found) >= self._filled / 2
        if self.misses < DOUBTING_MISSES:
            alike = self.likeness > FOUND_LIKENESS
        else:
            alike = self.likeness > UNCHANGED and self._is_where_found(found)
        return in_front and alike and bool(boxes.inside(found, np.array(WHOLE)) > IN_PICTURE_SHARE)

    def _is_where_found(self, box: Corners) -> bool:
        return bool(boxes.overlap(box, self.found_box) > SAME_PLACE)

    def _note_verdict(self, detection: Detection) -> None:
        # The detector often takes someone who is bent or on the floor for an animal.
        known_person = self.stood and self.best_score >= CERTAIN and self.kind == "person"
        if self.lies or (known_person and detection.kind == "animal"):
            detection = replace(detection, kind="person", word="person")
        self.last_score = detection.score
        self.score += (detection.score - self.score) / min(self.hits, SCORED_HITS)
        self.best_score = max(self.best_score, 0.0 if self.found_once else self.score)
        self.kind, self.word, self.agreement = self._votes.add(detection)
        self.kind_in_doubt = detection.kind != self.kind

    def _note_shape(self, aspect: float) -> None:
        width, height = boxes.size(self.box).tolist()
        cut_left, _, cut_right, cut_below = boxes.cut_sides(self.box).tolist()
        self.stood |= height > width * aspect and not (cut_left or cut_right)
        self.stood |= cut_below and height > BUST_HEIGHT
        self.lies &= width * aspect > cues.UPRIGHT_RATIO * height
        self.area = max(AREA_MEMORY * self.area, float(boxes.area(self.box)))
        self.tallest = max(HEIGHT_MEMORY * self.tallest, height)

    def _note_appearance(self, frame: Frame, colours: Plane, colour_share: float) -> None:
        self._patch = self._last_patch = appearance.patch_of(frame.picture, self.box)
        self.colours += colour_share * (colours - self.colours)
        self._filled = grid.share(frame.change.foreground, self.box)

    def _note_travel(self, frame: Frame) -> None:
        box, aspect = self.box, frame.aspect
        self.way = boxes.length(boxes.travel(self._origin, box), aspect) / boxes.extent(box, aspect)
        since_anchor = boxes.length(boxes.travel(self._anchor, box), aspect)
        if since_anchor > TRAVEL * min(boxes.size(box) * (aspect, 1)) and self.stirs:
            self.travelled, self.moved_at, self._anchor = True, frame.time, box
