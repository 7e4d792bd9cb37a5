"""A backbone that reads one picture a step."""

from collections.abc import Sequence

from sensor.features.backbone import Features, Window
from sensor.inference.cards import Card
from sensor.inference.pixels import to_tensor
from sensor.inference.runtime import Runtime
from sensor.inference.store import ModelStore


class ImageBackbone:
    def __init__(self, card: Card, store: ModelStore, runtime: Runtime) -> None:
        self._input = card.input
        self._outputs = [name for name in (card.outputs.feature, card.outputs.objects) if name]
        self._session = runtime.open(store.graph(card, card.graphs[0]))
        self.provider = self._session.provider

    def extract(self, windows: Sequence[Window]) -> list[Features]:
        pixels = to_tensor([step.picture for _, step in windows], self._input)
        outputs = self._session.run(self._outputs, {self._input.name: pixels})
        return [Features(*(output.ravel() for output in row)) for row in zip(*outputs, strict=True)]
