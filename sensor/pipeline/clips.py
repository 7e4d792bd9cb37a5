"""Names whole clips, with no proposer: what `label` does."""

import logging
from itertools import filterfalse
from pathlib import Path
from typing import Any

import numpy as np

from sensor.actors.detector import open_detector
from sensor.actors.stage import ActorStage
from sensor.capture.recording import Recording
from sensor.config.address import Address
from sensor.config.settings import Settings
from sensor.core.events import as_map
from sensor.core.steps import Step, StepFormat, Vector
from sensor.naming.evidence import EvidenceKeeper, Moment
from sensor.naming.figures import Figures
from sensor.naming.labeler import Request
from sensor.naming.names import name_of
from sensor.naming.records import Sighted
from sensor.naming.registry import open_labeler
from sensor.naming.thresholds import thresholds_of
from sensor.naming.tubes import Tube, suppress

log = logging.getLogger(__name__)

VIEWS_PER_CLIP = 16  # with 8, which frames they happen to be decides some names
VIEWS_PER_TUBE = 2  # few, since every proposed tube is named
PROPOSED_TUBES = 8  # the weightiest, which get named
BEST_TUBES = 5  # of those, that are given for each phrase
MOTION_WEIGHT = 4.0  # a tube's rank is its pixels' score times its weight to this power
FIRST_LOOKS = 4  # that the detector has in hand at a clip's start, to find who is there
DETECTOR_LOOKS_A_SECOND = 1.0  # after those; no event waits for it here


class ClipNamer:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._phrases = settings.phrases(None)
        self._labeler = open_labeler(settings)
        self._labeler.space.prepare(self._phrases)
        self._detector = open_detector(settings)

    def name(self, path: Path, top: int, with_tubes: bool = False) -> dict[str, Any]:
        keeper, times = self.watch(path)
        evidence = keeper.between(times[0], times[-1], VIEWS_PER_CLIP)
        naming = self._labeler.name(Request(evidence, self._phrases))
        result = {"source": Address("file", str(path)).shown}
        whole = Sighted(None, naming.scores, [naming.box] * len(self._phrases), naming.scores)
        thresholds = thresholds_of(self._phrases, self._settings)
        result |= as_map(name_of([whole], self._phrases, thresholds, naming.objects, top))
        if with_tubes:
            tubes = self._best_tubes(keeper, times, int(naming.scores.argmax()))
            middle = tubes[0]["tube"][len(times) // 2][1:]
            return {**result, "box": middle, "tube": tubes[0]["tube"], "tubes": tubes}
        return result

    def watch(self, path: Path) -> tuple[EvidenceKeeper, list[float]]:
        """What is kept of the clip, and the time of each of its steps."""
        keeper, times, form = EvidenceKeeper(max_traces=None), [], StepFormat(self._settings.stride)
        stage, figures, looks = ActorStage(self._settings, ""), Figures(), 0
        with Recording(path) as recording:
            for step in filterfalse(form.is_remnant, recording.steps(form)):
                times.append(step.time)
                looks += self._follow(stage, step, looks < FIRST_LOOKS + DETECTOR_LOOKS_A_SECOND * step.time)
                moment = Moment(step.time, step.picture, self._labeler.objects_in(step.picture))
                keeper.push(moment, figures.of(stage.tracker, step.time))
        if recording.damage:
            log.warning("%s", recording.damage)
        return keeper, times

    def _follow(self, stage: ActorStage, step: Step, may_look: bool) -> bool:
        """Whether the detector looked."""
        wish = stage.notice(step.time, step.picture)
        may_look = may_look and not (wish and wish.for_lying)  # tubes are made of what moves
        if wish and self._detector and may_look:
            stage.see(wish, self._detector.detect([stage.look_at(wish)])[0])
        else:
            stage.forgo()
        stage.conclude()
        return bool(wish) and may_look

    def _best_tubes(self, keeper: EvidenceKeeper, times: list[float], phrase: int) -> list[dict[str, Any]]:
        """Ranked by how well their own pixels show the clip's best phrase. If nothing moves, the whole picture."""
        whole = Tube(np.array([[time, 0, 0, 1, 1] for time in (times[0], times[-1])]), 1.0)
        tubes = keeper.tubes(times[0], times[-1], PROPOSED_TUBES) or [whole]
        scores: list[Vector] = [
            self._labeler.name(Request(keeper.inside_tube(tube, VIEWS_PER_TUBE), self._phrases)).scores
            for tube in tubes
        ]
        ranks = [float(score[phrase]) * tube.weight**MOTION_WEIGHT for score, tube in zip(scores, tubes, strict=True)]
        return [
            {
                "name": self._phrases[phrase].name,
                "score": float(f"{scores[index][phrase]:.4g}"),
                "motion": round(tubes[index].support, 3),
                "tube": np.column_stack([times, tubes[index].boxes_at(np.array(times))]).round(3).tolist(),
            }
            for index in suppress(tubes, ranks)[:BEST_TUBES]
        ]
