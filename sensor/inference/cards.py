"""Model cards: where a model comes from, and how to feed it."""

import hashlib
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from sensor.core.errors import InputError
from sensor.core.resources import MODELS
from sensor.core.validation import Section, read_toml

Positive = Annotated[float, Field(gt=0)]


class Input(Section):
    """The tensor is (pixels − mean) / std, with pixels from 0 to 255."""

    name: str = "pixels"
    size: int = Field(224, ge=8, le=2048)
    width: int | None = Field(None, ge=8, le=2048)  # of a detector whose pictures are not square
    quick_size: int | None = Field(None, ge=8, le=2048)  # enough to find boundaries, if the graph takes any size
    frames: int | None = Field(None, ge=2, le=64)  # for a model of video
    short_side: int = Field(128, ge=8, le=2048)  # its frames are scaled to this before the central square is cut
    layout: Literal["channels-first", "channels-last"] = "channels-first"
    channels: Literal["rgb", "bgr"] = "rgb"
    mean: tuple[float, float, float] = (0, 0, 0)
    std: tuple[Positive, Positive, Positive] = (1, 1, 1)

    @property
    def shape(self) -> tuple[int, ...]:
        """Without the batch."""
        axes = (self.frames, self.size, self.size) if self.frames else (self.size, self.width or self.size)
        return (3, *axes) if self.layout == "channels-first" else (*axes, 3)


class Outputs(Section):
    feature: str = "feature"
    layers: tuple[str, ...] = ()  # what the setting features.layer may put in its place
    objects: str | None = None  # probabilities, one for each class
    logits: bool = False  # the objects still need a softmax
    form: Literal["detr", "yolo"] | None = None  # of a detector's outputs
    scores: str | None = None  # a detector's; in the YOLO form they hold the boxes too
    boxes: str | None = None

    @property
    def tensors(self) -> list[str]:
        names = (self.scores, self.boxes) if self.form else (self.feature, *self.layers, self.objects)
        return list(dict.fromkeys(filter(None, names)))

    @model_validator(mode="after")
    def _fit_their_form(self) -> Self:
        if self.form and not (self.scores and bool(self.boxes) == (self.form == "detr")):
            raise ValueError('the form "detr" names its scores and its boxes, and "yolo" only its scores')
        return self


class TextInput(Section):
    """How a sentence becomes the tokens of a text tower."""

    tokens: int = 0  # a sentence is cut or padded to this length
    padding: str = ""
    punctuation: bool = True  # whether it is kept


class Card(Section):
    name: str
    role: Literal["backbone", "detector", "labeler", "words", "classes"]
    summary: str = ""
    licence: str = ""
    repo: str = ""
    revision: str = ""
    files: dict[str, str] = {}  # noqa: RUF012  # name in the repository → SHA-256
    supplied: str = ""  # the file that `models pull --from` takes, in place of a download
    url: str = ""  # where its makers publish that file, which is fetched only if the user asks for the model by name
    graphs: tuple[str, ...] = ()  # builders in inference/graphs that turn the files into ONNX
    classes: str | None = None  # the card that names the object outputs
    class_count: int = 0  # for a card that names them itself
    class_numbers: dict[str, int] = Field({})  # from 0; the others are of no use
    file: Path | None = None  # the ONNX model of a user's card
    classes_file: Path | None = None  # its class names, one a line
    input: Input = Input()
    text: TextInput = TextInput()
    outputs: Outputs = Outputs()

    @property
    def how_to_supply(self) -> str:
        return f"get {self.supplied} ({self.licence}), then run: action-sensor models pull {self.name} --from FILE"


def all_cards() -> list[Card]:
    return [load_card(path.stem) for path in sorted(MODELS.glob("*.toml"))]


def load_card(name: str, role: str | None = None) -> Card:
    """`name` is a shipped card's, or the path of a user's."""
    if name.lower().endswith(".toml") and role in (None, "backbone", "detector"):
        return _users_card(Path(name).expanduser().absolute(), role)
    paths = {path.stem: path for path in MODELS.glob("*.toml")}
    if name in paths:
        card = Card.checked({"name": name, **read_toml(paths[name])}, str(paths[name]))
        if role in (None, card.role):
            return card
    choices = ", ".join(card.name for card in all_cards() if role in (None, card.role))
    choices += ", none, or the path of a card" if role == "detector" else ""
    raise InputError(f"there is no {role or 'model'} called '{name}'; choose one of: {choices}")


def _users_card(path: Path, role: str | None) -> Card:
    # The name keeps its place in the model folder apart from any other card's.
    name = f"{path.stem}-{hashlib.sha256(bytes(path)).hexdigest()[:8]}"
    card = Card.checked(read_toml(path) | {"name": name, "role": "backbone", "graphs": ["onnx"]}, str(path))
    if card.outputs.form:
        card = card.model_copy(update={"role": "detector"})
    if role == "detector" and not (card.outputs.form and card.classes_file):
        raise InputError(
            f'{path} is no detector\'s card; it needs classes_file, and form = "detr" or "yolo" in [outputs]'
        )
    if role == "backbone" and card.outputs.form:
        raise InputError(f"{path} is a detector's card; give it as --detector")
    if card.file is None:
        raise InputError(f'{path} names no model; add a line such as file = "model.onnx" above the first [section]')
    files = {key: path.parent / file.expanduser() for key, file in card if isinstance(file, Path)}
    for file in files.values():
        if not file.is_file():
            raise InputError(f"{file} does not exist; correct its path in {path}")
    return card.model_copy(update={**files, "files": {}})
