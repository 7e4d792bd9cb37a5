"""A painted street with a detector that knows the script, so that the tracker can be put into any situation."""

from typing import NamedTuple

import cv2
import numpy as np

from sensor.actors.detector import Detection
from sensor.actors.kinds import kind_of
from sensor.actors.scheduler import DetectorScheduler
from sensor.config.settings import Settings
from sensor.core.events import as_map
from sensor.core.steps import Step
from sensor.features.backbone import Features
from sensor.pipeline.actor_table import ActorTable
from sensor.pipeline.camera import Models, Pipeline, push_together
from tests.proposals.world import HEIGHT, ROOM, STEP, WIDTH, filmed, thumbnail

RED, BLUE, GREEN = (150, 20, 20), (20, 30, 120), (10, 70, 20)


class Figure(NamedTuple):
    x: float
    feet: float = 0.8
    height: float = 0.4
    width: float = 0.08
    colour: tuple = BLUE
    word: str = "person"
    score: float = 0.99  # 0: the detector does not see it
    turned_score: float = 0.0  # in a picture that is turned on its side

    @property
    def box(self):
        return self.x - self.width / 2, self.feet - self.height, self.x + self.width / 2, self.feet


def going(time, *waypoints, **looks):
    """Waypoints are (time, x). Before the first and after the last, nobody is there."""
    times, places = zip(*waypoints, strict=True)
    return [Figure(float(np.interp(time, times, places)), **looks)] if times[0] <= time <= times[-1] else []


def painted(figures, base):
    picture = base.copy()
    for figure in figures:
        x0, y0, x1, y1 = (np.array(figure.box) * (WIDTH, HEIGHT, WIDTH, HEIGHT)).round().astype(int).tolist()
        cv2.ellipse(
            picture, ((x0 + x1) // 2, (y0 + y1) // 2), ((x1 - x0) // 2, (y1 - y0) // 2), 0, 0, 360, figure.colour, -1
        )
    return picture


class Street:
    provider = "a script"

    def __init__(self, detector="detr", rest=0, **camera):
        """With `rest`, other cameras keep the detector busy for so many seconds after each look."""
        self._rest = rest
        self.pipeline = Pipeline(Settings(detector=detector, cameras={"door": camera}), "door", "door.mp4")
        self._models = Models(self, None if detector == "none" else self)
        self.events, self.snapshots, self.jobs, self.looks = [], {}, [], []
        self.turned_looks, self._actors = [], ActorTable()

    def watch(self, script, until, since=0.0, base=lambda time: ROOM, light=lambda time: 1, flush=True):
        for index in range(round(since / STEP), round(until / STEP)):
            self._time = time = (index + 0.5) * STEP
            self._figures = script(time)
            picture = filmed(painted(self._figures, base(time)) * light(time), index)
            step, free = (
                Step(max(0, time - 7 / 30), time + 1 / 30, picture),
                time - max([-99, *self.looks[-1:]]) > self._rest,
            )
            self._take(*push_together([(self.pipeline, step)], self._models, DetectorScheduler(), int(free)))
        return self._take(self.pipeline.flush()) if flush else self

    def detect(self, looks):
        turned = bool(looks[0].turns)
        (self.turned_looks if turned else self.looks).append(self._time)
        window = looks[0].window
        found = []
        for figure in self._figures:
            box = np.clip(np.reshape(figure.box, (2, 2)), window[:2], window[2:]).ravel().tolist()
            score = figure.turned_score if turned else figure.score
            if score and box[2] - box[0] > figure.width / 3 and box[3] - box[1] > figure.height / 3:
                found.append(Detection(tuple(box), kind_of(figure.word) or "other", figure.word, score))
        return [sorted(found, key=lambda detection: -detection.score)]

    def extract(self, windows):
        return [Features(thumbnail(step.picture)) for _, step in windows]

    def of(self, kind):
        return [event for event in self.events if event["type"] == kind]

    def spans(self, kind="gone"):
        return [(event["start"], event["end"]) for event in self.of(kind)]

    def _take(self, outcome):
        self.events += map(as_map, self._actors.events(outcome.events))
        self.jobs += outcome.jobs
        self.snapshots |= {shot.id: shot.picture for shot in outcome.snapshots}
        return self
