"""A detector: finds people, vehicles, animals, bags and screens in a part of a picture."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from sensor.actors import forms
from sensor.actors.boxes import turned
from sensor.actors.detector_choice import detector_name
from sensor.actors.kinds import LIVING, SCREENS, Kind, kind_of
from sensor.config.settings import Settings
from sensor.core.errors import InputError
from sensor.core.steps import Box, Picture, Vector
from sensor.inference.cards import Card, load_card
from sensor.inference.pixels import resized, to_tensor
from sensor.inference.runtime import Runtime
from sensor.inference.store import ModelStore

MIN_SCORE = 0.3  # low, since a doubtful detection can keep a track going
MAX_STRETCH = 1.25  # a picture may be made this much wider or narrower to fill the input; the rest is padded
SAME_THING = 0.7  # the overlap above which two boxes of one kind are one detection
NARROWEST = 1e-3  # of the picture; a thinner box lay in the padding
PADDING_LEVEL = 114  # the grey that YOLO models are trained with


@dataclass(frozen=True)
class Detection:
    box: Box
    kind: Kind
    word: str  # the detector's class
    score: float  # from 0 to 1; 0.5 is doubtful and 0.9 sure


class Look(NamedTuple):
    picture: Picture
    window: Box = (0.0, 0.0, 1.0, 1.0)
    squeezed: bool = False  # the picture may be narrower than the scene, so it is stretched to fill the input
    turns: int = 0  # quarter turns anticlockwise in which it is shown; boxes are those of the unturned picture


class Detector(Protocol):
    provider: str

    def detect(self, looks: Sequence[Look]) -> list[list[Detection]]:
        """Boxes are fractions of the whole picture, and the best comes first."""


class OnnxDetector:
    def __init__(self, card: Card, store: ModelStore, runtime: Runtime) -> None:
        self._card = card
        self._words = _words(card, store)
        self._kinds: list[Kind | None] = ["other" if word in SCREENS else kind_of(word) for word in self._words]
        self._members = np.array([[kind == own for own in self._kinds] for kind in dict.fromkeys(self._kinds)])
        self._session = runtime.open(store.graph(card, card.graphs[0]), card.input.size)
        self.provider = self._session.provider
        if card.file:  # a wrong form shows only in a result, and should not wait for the first visitor
            forms.check(card, len(self._words), self._outputs([np.zeros((8, 8, 3), np.uint8)])[0])

    def detect(self, looks: Sequence[Look]) -> list[list[Detection]]:
        shown = [_as_shown(look) for look in looks]
        fitted = [_fit(look, self._card) for look in shown]
        outputs = self._outputs([picture for picture, _ in fitted])
        results = []
        for own, look, (_, covered) in zip(outputs, shown, fitted, strict=True):
            found = self._detections(forms.read(self._card, len(self._words), own), look, covered)
            results.append([replace(each, box=turned(each.box, -look.turns)) for each in found])
        return results

    def _outputs(self, pictures: Sequence[Picture]) -> list[list[Vector]]:
        """For each picture, the tensors that the card names."""
        card = self._card
        batched = self._session.run(card.outputs.tensors, {card.input.name: to_tensor(pictures, card.input)})
        return [[tensor[row] for tensor in batched] for row in range(len(pictures))]

    def _detections(self, found: forms.Candidates, look: Look, covered: Vector) -> list[Detection]:
        # Doubt between a cat and a dog is no doubt that it is an animal.
        by_kind = found.scores @ self._members.T if found.exclusive else found.scores.max(axis=1, keepdims=True)
        rows = np.flatnonzero(by_kind.max(axis=1) >= MIN_SCORE)
        scores = found.scores[rows] * (self._members[by_kind[rows].argmax(axis=1)] if found.exclusive else 1)
        corners = covered[:2] + found.boxes[rows].reshape(-1, 2, 2) * (covered[2:] - covered[:2])
        boxes = corners.clip(look.window[:2], look.window[2:]).reshape(-1, 4)
        detections = [
            Detection((x0, y0, x1, y1), kind, self._words[word], score)
            for (x0, y0, x1, y1), word, score in zip(
                boxes.tolist(), scores.argmax(axis=1).tolist(), by_kind[rows].max(axis=1).tolist(), strict=True
            )
            if (kind := self._kinds[word]) and min(x1 - x0, y1 - y0) > NARROWEST
        ]
        return _distinct(detections)


def detector_cards(settings: Settings) -> list[Card]:
    if settings.detector == "none":
        return []
    card = load_card(detector_name(settings), "detector")
    if card.classes_file and not any(map(kind_of, _words(card, ModelStore(settings.models_dir)))):
        raise InputError(
            f"{card.classes_file} names no person, vehicle, animal or bag; "
            "write one class a line, with words such as person, car, dog or suitcase"
        )
    return [card]


def open_detector(settings: Settings) -> Detector | None:
    store = ModelStore(settings.models_dir)
    return next((OnnxDetector(card, store, Runtime.of(settings)) for card in detector_cards(settings)), None)


def _words(card: Card, store: ModelStore) -> list[str]:
    """Of a class's synonyms, the first that is of a known kind."""
    synonyms = [[word.strip() for word in name.split(",")] for name in store.class_names(card)]
    return [next(filter(kind_of, words), words[0]) for words in synonyms]


def _as_shown(look: Look) -> Look:
    """With its picture and its window turned."""
    if not look.turns:
        return look
    picture = np.ascontiguousarray(np.rot90(look.picture, look.turns))
    return look._replace(picture=picture, window=turned(look.window, look.turns))


def _fit(look: Look, card: Card) -> tuple[Picture, Vector]:
    """The window at the input's size, and the box of the picture that this covers, its padding included."""
    height, width = card.input.size, card.input.width or card.input.size
    sides = np.tile(look.picture.shape[1::-1], 2)
    left, top = np.floor(look.window * sides)[:2].astype(int)
    right, bottom = np.ceil(look.window * sides)[2:].astype(int)
    wider = 1 if look.squeezed else (right - left) / (bottom - top) / (width / height)
    used_width = max(1, round(width * (wider if wider < 1 / MAX_STRETCH else 1)))
    used_height = max(1, round(height / (wider if wider > MAX_STRETCH else 1)))
    fitted = np.full((height, width, 3), PADDING_LEVEL, np.uint8)
    fitted[:used_height, :used_width] = resized(look.picture[top:bottom, left:right], used_height, used_width)
    far_corner = left + (right - left) * width / used_width, top + (bottom - top) * height / used_height
    return fitted, np.array([left, top, *far_corner]) / sides


def _distinct(detections: list[Detection]) -> list[Detection]:
    rectangles = [(x0, y0, x1 - x0, y1 - y0) for x0, y0, x1, y1 in (detection.box for detection in detections)]
    kinds = ["living" if each.kind in LIVING else each.kind for each in detections]  # a bent back passes for a dog too
    scores, groups = [detection.score for detection in detections], [kinds.index(kind) for kind in kinds]
    return [detections[index] for index in cv2.dnn.NMSBoxesBatched(rectangles, scores, groups, 0, SAME_THING)]
