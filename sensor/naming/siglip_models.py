"""The default labeler, on SigLIP's two towers."""

from typing import TYPE_CHECKING

from sensor.config.settings import Settings
from sensor.inference.cards import Card, load_card
from sensor.inference.runtime import Runtime
from sensor.inference.store import ModelStore

if TYPE_CHECKING:
    from sensor.naming.examples import Example
    from sensor.naming.image_text import ImageTextLabeler
    from sensor.naming.image_text_space import ImageTextSpace


def cards(settings: Settings) -> list[Card]:
    return [load_card("siglip")]


def open_space(settings: Settings) -> "ImageTextSpace":
    from sensor.inference.siglip import TextTower
    from sensor.naming.image_text_space import ImageTextSpace

    def read(name: str) -> "Example":
        from sensor.naming.example_files import ExampleFiles  # it brings the video and the detector's libraries

        return ExampleFiles(settings).read(name)

    return ImageTextSpace(TextTower(ModelStore(settings.models_dir), Runtime.of(settings)).embed, read)


def open_labeler(settings: Settings) -> "ImageTextLabeler":
    from sensor.inference.siglip import ImageTower
    from sensor.naming.image_text import ImageTextLabeler

    space = open_space(settings)  # first, so that the two towers are not in memory together
    tower = ImageTower(ModelStore(settings.models_dir), Runtime.of(settings))
    return ImageTextLabeler(tower.embed, tower.provider, space)


def expect_new_phrases(settings: Settings) -> None:
    from sensor.inference.siglip import TextTower

    TextTower(ModelStore(settings.models_dir), Runtime.of(settings)).warm_up()
