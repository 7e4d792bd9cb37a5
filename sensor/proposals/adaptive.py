"""The default proposer. The actors say when something is there, and the features say where one action ends."""

import math
from dataclasses import dataclass, replace

from sensor.actors.sight import SceneSummary
from sensor.config.settings import Settings
from sensor.core.steps import MAX_PROPOSAL_SECONDS, Picture, Vector
from sensor.proposals.history import History
from sensor.proposals.largest_change import LargestChange
from sensor.proposals.proposer import CancelDecision, CloseDecision, Decision, Interest, StartDecision
from sensor.proposals.segment import FeatureRow, OpenSegment

MIN_ROW_SECONDS = 0.19  # shorter steps are taken together, so that the stride changes neither cost nor thresholds
SPARING_ROW_SECONDS = 0.45  # a moving camera never lets the backbone rest; every second step will do
SPARSE_ROW_SECONDS = 1.0  # under load, and in a crowd, where no one person's action shows in the features
MARGIN_SECONDS = 0.35  # an entrance begins before it shows, and an exit ends after
MAX_BACKDATING_SECONDS = 3.0  # to when something first showed, once it is believed
MIN_BEFORE_ACTION_SECONDS = 1.0  # that a proposal must have lasted, to be cut where cues show a new action
SAME_ACTION_SECONDS = 2.0  # in which the cues that show a new action still mean the same one
ABSENCE_SECONDS = 1.2  # that end an episode
MOTION_SECONDS = 0.35  # of motion, that make an episode real; less is a broken frame or a switched light
CAMERA_MOTION_SECONDS = 1.2  # a camera flashes for up to a second when it switches to infrared
REFRESH_SECONDS = 2.0  # between the features of an unchanged picture
SPLIT_SECONDS = 2 * REFRESH_SECONDS  # after the last movement, in which a boundary is still sought
MIN_MOVED_SECONDS = 1  # a proposal at its longest is cut where the movement ended, if that leaves so much
MAX_ROW_EVIDENCE = 0.9  # of what makes an episode real, since one look is never enough
MIN_ORDER = 3.0  # standard deviations above chance; features with less order in time are noise
MIN_ORDER_ROWS = 30  # fewer cannot show that they have no order
SCORE_SECONDS = 2.0  # of motion, that earn most of the score
EDGE_STRENGTH = 1.5  # of a boundary that no split found

WITHOUT_PICTURES = SceneSummary(present=True, moving=True)


@dataclass
class Episode:
    segment: OpenSegment  # the open proposal
    seen_until: float
    moved_until: float
    evidence: float = 0.0  # 1 or more once it is sure to be real
    cued_at: float = -math.inf  # when cues last showed a new action
    announced: bool = False
    is_noise: bool = False  # the last verdict, which also holds for a remainder too short to judge
    opening: float = 0.0  # the strength of the split that began the segment


class AdaptiveProposer:
    def __init__(self, settings: Settings, camera: str) -> None:
        self._history = History()
        self._largest_change = LargestChange()
        self._changed_most = False  # this step differs more from the one before than any other since the last look
        self._episode: Episode | None = None
        self._sight: SceneSummary | None = None
        self._looked_at = self._feature_at = -math.inf
        self._fresh = False  # a picture has been looked at since the last row
        self._row_start: float | None = None
        self._earliest: float | None = None  # at which a proposal can start
        self._now = 0.0
        self.configure(settings, camera)

    def configure(self, settings: Settings, camera: str) -> None:
        self._strictness = settings.strictness(camera)

    @property
    def is_sure(self) -> bool:
        return self._episode is not None and self._episode.evidence >= 1

    def look(self, time: float, picture: Picture, sight: SceneSummary) -> Interest:
        sparing = self._is_sparing()
        self._changed_most = sparing and self._largest_change.is_largest(picture)
        sparse = (sight.starved or sight.busy) and sight.action_age is None
        gap = SPARSE_ROW_SECONDS if sparse else SPARING_ROW_SECONDS
        if self._sight and (not sight.fresh or (sparing and time - self._looked_at < gap)):
            return Interest(False, sight.box, sight.present)
        self._largest_change.restart(picture)
        was_moving = self._sight is not None and self._sight.moving
        self._sight = sight
        self._looked_at, self._fresh = time, True
        stale = self._episode is not None and time - self._feature_at >= REFRESH_SECONDS
        opening = self._episode is None and sight.sure
        needed = sight.moving or opening or (sight.present and (was_moving or stale))
        if needed:
            self._feature_at = time
        return Interest(needed, sight.box, sight.present, sight.zones)

    def push(self, start: float, end: float, feature: Vector | None) -> list[Decision]:
        decisions = self._keep_short(end)
        self._now = end
        if self._earliest is None:
            self._earliest = start
        if self._row_start is None:
            self._row_start = start
        elif self._changed_most and self._episode and (rows := self._episode.segment.rows):
            # Steps that were passed over join the row that they resemble, so a boundary still falls on the step.
            rows[-1], self._row_start = replace(rows[-1], end=start), start
        fresh, self._fresh = self._fresh, False
        if fresh or (self._sight is None and end - self._row_start >= MIN_ROW_SECONDS):
            start, self._row_start = self._row_start, None
            decisions += self._take_row(start, end, feature, self._sight or WITHOUT_PICTURES)
        return decisions

    def flush(self) -> list[Decision]:
        decisions: list[Decision] = []
        if episode := self._episode:
            decisions = self._split(episode, last_chance=True)
            decisions += self._finish(episode, min(self._now, episode.seen_until + MARGIN_SECONDS))
        self._sight = self._earliest = self._row_start = None
        self._looked_at = self._feature_at = -math.inf
        self._changed_most = False
        return decisions

    def _is_sparing(self) -> bool:
        sight, episode = self._sight, self._episode
        if not (sight and sight.moving and episode and episode.announced):
            return False
        return sight.camera_moves or ((sight.busy or sight.starved) and not sight.zones)  # a car crosses one in a step

    def _take_row(self, start: float, end: float, feature: Vector | None, sight: SceneSummary) -> list[Decision]:
        assert self._earliest is not None
        if self._episode and not self._episode.announced and start - self._episode.moved_until > ABSENCE_SECONDS:
            self._episode = None
        if self._episode is None and (sight.moving or sight.sure):
            shown = min(sight.since - (end - start) / 2, start) if end - sight.since < MAX_BACKDATING_SECONDS else start
            self._episode = Episode(OpenSegment(max(self._earliest, shown - MARGIN_SECONDS), self._history), end, end)
        episode = self._episode
        if episode is None:
            return []
        if not sight.present:
            if sight.settled:
                episode.seen_until = episode.moved_until
            if end - episode.seen_until < ABSENCE_SECONDS:
                return []
            decisions = [] if sight.settled else self._split(episode, last_chance=True)
            return decisions + self._finish(episode, episode.seen_until + MARGIN_SECONDS)
        episode.seen_until = end
        episode.evidence += sight.sure
        if sight.moving:
            episode.moved_until = end
            needed = CAMERA_MOTION_SECONDS if sight.camera_moves else MOTION_SECONDS
            episode.evidence += min((end - start) / needed, MAX_ROW_EVIDENCE)
        number = self._history.count - 1 if feature is None else self._history.add(feature)
        episode.segment.rows.append(FeatureRow(start, end, number, sight.moving, sight.camera_moves, sight.zones))
        if sight.action_age is not None:  # a small figure's action may hardly change the features
            began_at, is_new = end - sight.action_age, end - episode.cued_at >= SAME_ACTION_SECONDS
            episode.cued_at = end
            if episode.announced and is_new and began_at - episode.segment.start > MIN_BEFORE_ACTION_SECONDS:
                return self._cut(episode, began_at, EDGE_STRENGTH)
        if episode.announced:
            return self._split(episode) if end - episode.moved_until < SPLIT_SECONDS else []
        episode.announced = episode.evidence >= 1 or (sight.moving and not sight.camera_moves)
        return [StartDecision(episode.segment.start, _names(sight.zones))] if episode.announced else []

    def _split(self, episode: Episode, last_chance: bool = False) -> list[Decision]:
        split = episode.segment.find_split(self._strictness, last_chance) if episode.evidence >= 1 else None
        return self._cut(episode, split.time, split.strength) if split else []

    def _keep_short(self, until: float) -> list[Decision]:
        episode = self._episode
        if not episode or not episode.announced or until - episode.segment.start <= MAX_PROPOSAL_SECONDS:
            return []
        # What has kept still since may yet turn out to be parked, so it stays open.
        time = episode.moved_until if episode.moved_until - episode.segment.start > MIN_MOVED_SECONDS else self._now
        return self._cut(episode, min(time, episode.segment.start + MAX_PROPOSAL_SECONDS), 0.0)

    def _cut(self, episode: Episode, time: float, strength: float) -> list[Decision]:
        zones = _zones(episode.segment)
        rest = episode.segment.cut(time)
        verdict = self._verdict(episode, time, strength)
        episode.segment, episode.opening = rest, strength
        return [verdict, StartDecision(time, _zones(rest) or zones)]

    def _finish(self, episode: Episode, end: float) -> list[Decision]:
        self._episode = None
        if not episode.announced:
            return []
        segment = episode.segment
        end = max(end, segment.start + 2 * MARGIN_SECONDS)  # one that held only stillness may have been named
        end = self._earliest = min(end, self._now, segment.start + MAX_PROPOSAL_SECONDS)
        segment.cut(end)
        return [self._verdict(episode, end, 0.0)]

    def _verdict(self, episode: Episode, end: float, closing: float) -> Decision:
        segment = episode.segment
        if episode.opening or closing:
            episode.is_noise = False
        elif len(segment.rows) >= MIN_ORDER_ROWS:
            episode.is_noise = segment.order() < MIN_ORDER * self._strictness
        # Pictures that show someone outweigh features that look like noise.
        if episode.evidence < 1 or (episode.is_noise and self._sight is None):
            return CancelDecision(segment.start, end)
        moved = sum(row.end - row.start for row in segment.rows if row.moving)
        weaker_end = min(episode.opening or EDGE_STRENGTH, closing or EDGE_STRENGTH)
        score = (1 - math.exp(-moved / SCORE_SECONDS)) * (1 - math.exp(-2 * weaker_end))
        return CloseDecision(segment.start, end, score / 2 if episode.is_noise else score, _zones(segment))


def _zones(segment: OpenSegment) -> tuple[str, ...]:
    return _names(frozenset().union(*(row.zones for row in segment.rows)))


def _names(zones: frozenset[str]) -> tuple[str, ...]:
    return tuple(sorted(zones))
