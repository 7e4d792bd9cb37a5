"""Names whole clips by their whole view, with no proposer. That is what `label` does."""

import logging
import math
from itertools import filterfalse
from pathlib import Path
from typing import Any

import numpy as np

from sensor.actors.detector import open_detector
from sensor.actors.scheduler import DetectorScheduler
from sensor.actors.stage import ActorStage
from sensor.capture.recording import Recording
from sensor.config.address import Address
from sensor.config.settings import Settings
from sensor.core.errors import InputError
from sensor.core.events import as_map
from sensor.core.steps import Step, StepFormat
from sensor.naming.camera_namer import CameraNamer
from sensor.naming.contracts import always
from sensor.naming.history import FrameHistory, PastFrame
from sensor.naming.observations import SubjectType
from sensor.naming.registry import labeler_of
from sensor.naming.subjects import Subject
from sensor.naming.whole_view.figures import Figures
from sensor.naming.whole_view.framing import WholeView
from sensor.naming.whole_view.tubes import Tube, suppress

log = logging.getLogger(__name__)

VIEWS_PER_CLIP = 16  # with 8, which frames they happen to be decides some names
VIEWS_PER_TUBE = 2  # few, since every proposed tube is named
PROPOSED_TUBES = 8  # the weightiest, which get named
BEST_TUBES = 5  # of those, that are given for each phrase
MOTION_WEIGHT = 4.0  # a tube's rank is its pixels' score times its weight to this power
FIRST_LOOKS = 4  # the detector's budget at a clip's start, to find who is there
DETECTOR_LOOKS_A_SECOND = 1.0  # after those; no event waits for it here


class ClipNamer:
    def __init__(self, settings: Settings) -> None:
        if not settings.phrases(None):
            raise InputError("the settings list no phrases; give some with --actions")
        self._settings, self._labeler = settings, labeler_of(settings)
        scorer = self._labeler.open_scorer(settings)
        self._namer = CameraNamer(self._labeler.open_encoder(settings), scorer)
        self._namer.use(settings, None)
        self._detector = open_detector(settings)

    def name(self, path: Path, top: int, with_tubes: bool = False) -> dict[str, Any]:
        view, times = self.watch(path)
        views = (view.averaged if self._labeler.averages_view else view.spread)(times[0], times[-1], VIEWS_PER_CLIP)
        name = self._namer.name_record(record := self._namer.observe_views(views), top)
        result = {"source": Address("file", str(path)).shown} | as_map(name)
        if with_tubes:
            tubes = self._best_tubes(view, times, int(self._namer.summarize(record)[0].scores.argmax()))
            middle = tubes[0]["tube"][len(times) // 2][1:]
            return {**result, "box": middle, "tube": tubes[0]["tube"], "tubes": tubes}
        return result

    def watch(self, path: Path) -> tuple[WholeView, list[float]]:
        """Returns what is kept of the clip, and the time of each of its steps."""
        history, times, form = FrameHistory(), [], StepFormat(self._settings.stride)
        view = WholeView(history, self._labeler.frames(self._settings), max_traces=None)
        stage, figures, looks = ActorStage(self._settings, ""), Figures(), 0
        with Recording(path) as recording:
            for step in filterfalse(form.is_remnant, recording.steps(form)):
                times.append(step.time)
                looks += self._follow(stage, step, math.ceil(FIRST_LOOKS + DETECTOR_LOOKS_A_SECOND * step.time) - looks)
                whole = Subject(SubjectType.VIEW, "", step.time, step.picture, None)
                objects = self._namer.encoder.observe(whole, always) if self._labeler.averages_view else None
                history.push(PastFrame(step.time, step.picture, objects=objects))
                view.measure(figures.of(stage.tracker, step.time))
        if recording.damage:
            log.warning("%s", recording.damage)
        return view, times

    def _follow(self, stage: ActorStage, step: Step, budget: int) -> int:
        """Passes a step through the tracker, and returns the number of looks that it took."""
        request = stage.notice(step.time, step.picture)
        wanted = [request] if request and request.reason != "search" else []  # tubes are made of what moves
        if (granted := DetectorScheduler().pick(wanted, budget)) and self._detector:
            stage.see(granted[0], self._detector.detect([stage.look_at(granted[0])])[0])
        else:
            stage.forgo()
        stage.conclude()
        return len(granted)

    def _best_tubes(self, view: WholeView, times: list[float], phrase: int) -> list[dict[str, Any]]:
        """Ranks tubes by how well their own pixels show a phrase. If nothing moves, the tube is the whole picture."""
        whole = Tube(np.array([[time, 0, 0, 1, 1] for time in (times[0], times[-1])]), 1.0)
        tubes = view.tubes(times[0], times[-1], PROPOSED_TUBES) or [whole]
        records = (self._namer.observe_views(view.inside(tube, VIEWS_PER_TUBE)) for tube in tubes)
        scores = [float(self._namer.summarize(record)[0].scores[phrase]) for record in records]
        ranks = [score * tube.weight**MOTION_WEIGHT for score, tube in zip(scores, tubes, strict=True)]
        return [
            {
                "name": self._namer.decider.phrases[phrase].name,
                "score": float(f"{scores[index]:.4g}"),
                "motion": round(tubes[index].support, 3),
                "tube": np.column_stack([times, tubes[index].boxes_at(np.array(times))]).round(3).tolist(),
            }
            for index in suppress(tubes, ranks)[:BEST_TUBES]
        ]
