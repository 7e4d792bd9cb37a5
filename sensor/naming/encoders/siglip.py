"""The default labeler: SigLIP sees what one picture shows, and X-CLIP sees movement. Their logits are added."""

import numpy as np

from sensor.config.settings import Settings
from sensor.core.resources import MODELS
from sensor.core.steps import Picture, Vector
from sensor.inference.cards import load_card
from sensor.inference.runtime import Runtime
from sensor.inference.siglip import ImageTower
from sensor.inference.store import ModelStore
from sensor.inference.text_tower import TextTower
from sensor.inference.xclip import VideoTower
from sensor.naming.contracts import Labeler, Screen
from sensor.naming.scorers.image_text import ImageTextScorer, Scale, row_type
from sensor.naming.scorers.meanings import Motion
from sensor.naming.subjects import Subject
from sensor.naming.teaching.examples import Example

NAME = "siglip/int8-views"
WIDTH, MOTION_WIDTH = 768, 512
SCALE = Scale(sharpness=100.0, floor=6.0, clear_logit=18.0)
MOTION_WEIGHT = 0.45
FRAMES = 8
BANK = MODELS / "vocabularies" / "bank.npz"  # each model's mean vector of unrelated clips; see benchmarks/bank.py


class SiglipEncoder:
    """Returns SigLIP's vector, followed by X-CLIP's less its mean. That part is 0 where X-CLIP has not run."""

    def __init__(self, settings: Settings) -> None:
        store, runtime = ModelStore(settings.models_dir), Runtime.of(settings)
        self._image = ImageTower(store, runtime)
        self._video = VideoTower(store, runtime) if settings.labeling.video_model else None
        self._usual_motion, self.provider = _bank("xclip"), self._image.provider
        self._last: tuple[list[Picture], Vector] = [], self._usual_motion

    def observe(self, subject: Subject, is_promising: Screen) -> Vector:
        vector = np.zeros(WIDTH + MOTION_WIDTH, np.float32)
        vector[:WIDTH] = self._image.embed([subject.picture])[0]
        if self._video and subject.frames and is_promising(vector):
            if subject.frames is not self._last[0]:  # neighbouring views share theirs
                self._last = subject.frames, self._video.embed(subject.frames) - self._usual_motion
            vector[WIDTH:] = self._last[1]
        return vector


def open_scorer(settings: Settings) -> ImageTextScorer:
    def read_example(name: str) -> Example:
        from sensor.naming.teaching.example_files import ExampleFiles  # it brings the video and detector libraries

        return ExampleFiles(settings, NAME, row_type(WIDTH, MOTION_WIDTH)).read(name)

    picture, *video = _text_towers(settings)
    motion = Motion(MOTION_WIDTH, video[0].embed if video else None, MOTION_WEIGHT)
    return ImageTextScorer(NAME, picture.embed, SCALE, read_example, _bank("siglip"), motion)


def _models(settings: Settings) -> list[str]:
    return ["siglip", "xclip"] if settings.labeling.video_model else ["siglip"]


def _text_towers(settings: Settings) -> list[TextTower]:
    return [TextTower(ModelStore(settings.models_dir), Runtime.of(settings), model) for model in _models(settings)]


def _warm_up(settings: Settings) -> None:
    for tower in _text_towers(settings):
        tower.warm_up()


def _bank(model: str) -> Vector:
    with np.load(BANK) as means:
        return np.asarray(means[model], np.float32)


LABELER = Labeler(
    SiglipEncoder,
    open_scorer,
    frames=lambda settings: FRAMES if settings.labeling.video_model else 1,
    cards=lambda settings: [load_card(model) for model in _models(settings)],
    warm_up=_warm_up,
)
