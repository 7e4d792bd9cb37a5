"""Model cards: where a model comes from, and how to feed it."""

from typing import Literal

from sensor.errors import InputError
from sensor.resources import MODELS
from sensor.validation import Section, read_toml


class Input(Section):
    """The tensor is (pixels − mean) / std, with pixels from 0 to 255."""

    name: str = "pixels"
    size: int = 224
    channels: Literal["rgb", "bgr"] = "rgb"
    mean: tuple[float, float, float] = (0, 0, 0)
    std: tuple[float, float, float] = (1, 1, 1)


class Outputs(Section):
    feature: str = "feature"
    objects: str | None = None  # probabilities, one for each class


class Card(Section):
    name: str
    role: Literal["backbone", "labeler", "words", "classes"]
    summary: str = ""
    licence: str = ""
    repo: str = ""
    revision: str = ""
    files: dict[str, str] = {}  # noqa: RUF012  # name in the repository → SHA-256
    graphs: tuple[str, ...] = ()  # builders in inference/graphs that turn the files into ONNX
    classes: str | None = None  # the card that names the object outputs
    input: Input = Input()
    outputs: Outputs = Outputs()


def all_cards() -> list[Card]:
    return [load_card(path.stem) for path in sorted(MODELS.glob("*.toml"))]


def load_card(name: str, role: str | None = None) -> Card:
    paths = {path.stem: path for path in MODELS.glob("*.toml")}
    if name in paths:
        card = Card.checked({"name": name, **read_toml(paths[name])}, str(paths[name]))
        if role in (None, card.role):
            return card
    choices = ", ".join(card.name for card in all_cards() if role in (None, card.role))
    raise InputError(f"there is no {role or 'model'} called '{name}'; choose one of: {choices}")
