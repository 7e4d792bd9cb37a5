"""The default labeler: SigLIP, which puts pictures and sentences in one space."""

from sensor.config.settings import Settings
from sensor.core.steps import Vector
from sensor.inference.cards import load_card
from sensor.inference.runtime import Runtime
from sensor.inference.siglip import ImageTower, TextTower
from sensor.inference.store import ModelStore
from sensor.naming.contracts import Labeler
from sensor.naming.scorers.image_text import ImageTextScorer, Scale, row_type
from sensor.naming.subjects import Subject
from sensor.naming.teaching.examples import Example

NAME = "siglip/int8-views"
WIDTH = 768
SCALE = Scale(sharpness=100.0, usual_logit=10.0, clear_logit=14.0)


class SiglipEncoder:
    def __init__(self, settings: Settings) -> None:
        self._tower = ImageTower(ModelStore(settings.models_dir), Runtime.of(settings))
        self.provider = self._tower.provider

    def observe(self, subject: Subject) -> Vector:
        return self._tower.embed(subject.frames).reshape(WIDTH)


def open_scorer(settings: Settings) -> ImageTextScorer:
    def read_example(name: str) -> Example:
        from sensor.naming.teaching.example_files import ExampleFiles  # it brings the video and detector libraries

        return ExampleFiles(settings, NAME, row_type(WIDTH)).read(name)

    return ImageTextScorer(NAME, _text_tower(settings).embed, SCALE, read_example)


def _text_tower(settings: Settings) -> TextTower:
    return TextTower(ModelStore(settings.models_dir), Runtime.of(settings))


LABELER = Labeler(
    SiglipEncoder,
    open_scorer,
    cards=lambda _: [load_card("siglip")],
    warm_up=lambda settings: _text_tower(settings).warm_up(),
)
