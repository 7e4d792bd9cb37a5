"""Finds people who lie still: those who were there before the stream began, and those whom the detector has lost.

Motion cannot point to them, and detectors learnt mostly from upright people. So the detector is shown the picture
turned on each side, and then closer views of whatever might be a body. It errs differently in each view, and takes a
chair for a person in one or two. A person is what several views agree on.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from sensor.actors import appearance, boxes
from sensor.actors.boxes import Corners
from sensor.actors.detector import Detection
from sensor.actors.frame import Frame
from sensor.actors.kinds import LIVING
from sensor.actors.losses import FALL_REACH, walks_out
from sensor.actors.track import Track
from sensor.actors.tracker import FEW_ACTORS, Tracker
from sensor.actors.windows import WHOLE
from sensor.core.steps import Box, Picture

SIDEWAYS = 1, 3  # quarter turns

# What is worth closer views:
MIN_SCORE = 0.5
MIN_SHAPE = 1.35  # width over height
MIN_LENGTH = 0.15  # of the picture's height
MAX_CANDIDATES = 3  # the likeliest, which bounds the cost in a cluttered room

# Each of the nine views votes for a person or for an animal, with a weight that grows with the detector's score.
VOTE_SCORES, VOTE_WEIGHTS = (0.5, 1.0), (0.0, 1.25)
# The votes that a person needs beyond an animal's. Something long, in picture heights, is mistaken less often.
LENGTHS, VOTES = (0.3, 0.65), (4.0, 2.6)
EXPECTED_VOTES = 0.9  # where someone lay before a break, or beside where a person has just been lost
SAME_BODY = 0.35  # the overlap of two views' boxes

# The closer views, as multiples of the body's length:
SQUARE_SIDE = 1.5
STRIP_SIDES = 1.3, 0.55


class LyingPerson(NamedTuple):
    """The place where someone lay when the stream broke."""

    box: Box
    pixels: Picture | None  # a small patch, by which they are known again if they have not moved

    @classmethod
    def at(cls, box: Corners, picture: Picture | None) -> "LyingPerson":
        return cls(boxes.plain(box), None if picture is None else appearance.patch_of(picture, box).pixels)


class SearchView(NamedTuple):
    """One way in which the search wants the detector to be shown the picture."""

    window: Box
    turns: int  # quarter turns
    due_at: float


@dataclass
class _Candidate:
    found: Detection  # the best so far
    views: list[SearchView]  # still to come
    lacking: float  # votes
    track: Track | None = None  # of the actor who was lost there


class LyingSearch:
    """Works through its views one look at a time, and hands the people whom it finds to the tracker."""

    def __init__(self, tracker: Tracker, expected: list[LyingPerson]) -> None:
        self._tracker, self.expected = tracker, expected
        self._whole_views: list[SearchView] = []  # still to come
        self._whole_results: list[list[Detection]] = []
        self._lost: Track | None = None  # for whom the whole picture is searched, if not for anyone
        self._candidates: list[_Candidate] = []

    def begin(self, upright: list[Detection], frame: Frame) -> None:
        """Starts a search of the whole picture, given what the detector found in it unturned."""
        self._whole_results, self._lost = [upright], None
        self._whole_views = [SearchView(WHOLE, turns, frame.time) for turns in SIDEWAYS]

    @property
    def next_view(self) -> SearchView | None:
        if self._candidates:
            return self._candidates[0].views[0]
        return self._whole_views[0] if self._whole_views else None

    def see(self, detections: list[Detection], frame: Frame) -> None:
        """Takes the result of a look at `next_view`."""
        if self._candidates:
            candidate = self._candidates[0]
            del candidate.views[0]
            _count_vote(candidate, detections)
        else:
            del self._whole_views[0]
            self._whole_results.append(detections)
            self._candidates = [] if self._whole_views else self._candidates_in_whole(frame)

    def conclude(self, frame: Frame) -> None:
        """Begins and ends the checks of candidates. Call it for each picture, before the tracker concludes."""
        for person in self.expected:
            if boxes.area(np.array(person.box)) > 0:
                self._look_for(person, frame)
        self.expected = []
        for track in self._tracker.tracks:
            if self._is_being_lost(track, frame):
                self._look_around(track, frame)
        waiting = []
        for candidate in self._candidates:
            if self._is_found_anyway(candidate):
                continue
            lost = candidate.track if candidate.track in self._tracker.tracks else None
            if candidate.lacking <= 0:
                self._tracker.add_lying(candidate.found, frame, lost)
            elif candidate.lacking <= len(candidate.views):
                waiting.append(candidate)
                if lost and frame.steady and (lost.lies or lost.is_low):
                    lost.excused_at = frame.time
        self._candidates = waiting

    def _is_found_anyway(self, candidate: _Candidate) -> bool:
        """Whether the detector has meanwhile found them unturned, which gives a better box."""
        if candidate.track:
            return not candidate.track.misses
        box, tracks = np.array(candidate.found.box), self._tracker.tracks
        people = (track for track in tracks if track.actor and track.actor.kind == "person" and not track.misses)
        return any(boxes.overlap(track.box, box) > SAME_BODY for track in people)

    def _look_for(self, person: LyingPerson, frame: Frame) -> None:
        box = np.array(person.box)
        candidate = _where_someone_lay(box, frame)
        if person.pixels is not None:
            patch = appearance.Patch(person.pixels, boxes.size(box))
            candidate.lacking -= appearance.is_unchanged(patch, frame.picture, box)
        self._candidates.append(candidate)

    def _is_being_lost(self, track: Track, frame: Frame) -> bool:
        """Whether the detector has lost a person inside the picture, who is not simply held where they lie."""
        if not (track.actor and track.actor.kind == "person" and track.misses and frame.steady):
            return False
        # In a crowd somebody is always hidden.
        if not track.lies and (len(self._tracker.actors) > FEW_ACTORS or walks_out(track, frame)):
            return False
        if not track.visible:
            return track.searched_at < track.seen_at
        # What is held may be the place where they stood, if they had been part of the empty scene.
        in_doubt = track.misses > 1 and not (track.stirring or _may_be_a_body(track.box, frame.aspect))
        return in_doubt and track.searched_at < track.detected_at

    def _look_around(self, lost: Track, frame: Frame) -> None:
        """Searches for a lost person where their box is, and beside it if there is foreground that may be them."""
        lost.searched_at = frame.time
        if lost.lies or lost.is_low:
            self._candidates.append(_where_someone_lay(lost.box.clip(0, 1), frame, lost))
        things = (blob.box for blob in frame.change.blobs if blob.nature == "thing")
        if not self._whole_views and any(_is_beside(box, lost) for box in things):
            self._whole_results, self._lost = [], lost
            self._whole_views = [SearchView(WHOLE, turns, frame.time) for turns in (0, *SIDEWAYS)]

    def _candidates_in_whole(self, frame: Frame) -> list[_Candidate]:
        lost = self._lost
        others = (actor for actor in self._tracker.actors if not (lost and actor is lost.actor))
        known = [actor.box for actor in others if actor.kind in ("person", "vehicle")]
        bodies = [
            each
            for result in self._whole_results
            for each in result
            if each.kind in LIVING and each.score >= MIN_SCORE and _may_be_a_body(np.array(each.box), frame.aspect)
        ]
        candidates = []
        for body in sorted(bodies, key=lambda each: -each.score):
            box = np.array(body.box)
            if any(boxes.are_nested(box, other) for other in known):
                continue
            if lost and not (_is_beside(box, lost) and frame.has_foreground_in(box)):
                continue
            known.append(box)
            votes = float(np.interp(boxes.extent(box, frame.aspect), LENGTHS, VOTES))
            views = _close_views(box, frame, (0, *SIDEWAYS))
            candidate = _Candidate(replace(body, score=0.0), views, EXPECTED_VOTES if lost else votes, lost)
            for result in self._whole_results:
                _count_vote(candidate, result)
            candidates.append(candidate)
        return sorted(candidates, key=lambda candidate: candidate.lacking)[:MAX_CANDIDATES]


def _may_be_a_body(box: Corners, aspect: float) -> bool:
    width, height = boxes.size(box) * (aspect, 1)
    return bool(width > max(MIN_SHAPE * height, MIN_LENGTH))


def _is_beside(box: Corners, lost: Track) -> bool:
    return bool(boxes.shared(box, boxes.grown(lost.box, FALL_REACH)) > 0)


def _where_someone_lay(box: Corners, frame: Frame, track: Track | None = None) -> _Candidate:
    place = Detection(boxes.plain(box), "person", "person", 0.0)
    return _Candidate(place, _close_views(box, frame, SIDEWAYS), EXPECTED_VOTES, track)


def _count_vote(candidate: _Candidate, detections: list[Detection]) -> None:
    box = np.array(candidate.found.box)
    there = (each for each in detections if each.kind in LIVING and boxes.overlap(np.array(each.box), box) > SAME_BODY)
    best = max(there, key=lambda each: each.score, default=None)
    if best is None:
        return
    weight = float(np.interp(best.score, VOTE_SCORES, VOTE_WEIGHTS))
    candidate.lacking -= weight if best.kind == "person" else -weight
    if best.kind == "person" and best.score > candidate.found.score:
        candidate.found = best


def _close_views(box: Corners, frame: Frame, turns: tuple[int, ...]) -> list[SearchView]:
    """Returns a square around the body and a strip along it, each in all of these turns."""
    length, height = max(boxes.extent(box, frame.aspect), MIN_LENGTH), boxes.size(box)[1]
    square = SQUARE_SIDE * length, SQUARE_SIDE * length
    strip = STRIP_SIDES[0] * length, max(STRIP_SIDES[1] * length, SQUARE_SIDE * height)
    views = []
    for across, down in (square, strip):
        size = np.minimum([across / frame.aspect, down], 1)
        corner = np.clip(boxes.centre(box) - size / 2, 0, 1 - size)
        window = boxes.plain(np.concatenate([corner, corner + size]))
        views += [SearchView(window, turn, frame.time) for turn in turns]
    return views


def lying_people(tracker: Tracker, frame: Frame) -> list[LyingPerson]:
    """Returns the people who are down in this picture, for the search after a break."""
    down = (track for track in tracker.tracks if track.actor and track.actor.kind == "person" and track.visible)
    return [LyingPerson.at(track.outline, frame.picture) for track in down if track.is_down(frame.aspect)]
