"""SigLIP's image tower: pictures as unit vectors, in the space of its text tower's sentences."""

from collections.abc import Sequence

from sensor.core.arrays import unit
from sensor.core.steps import Picture, Vector
from sensor.inference.cards import load_card
from sensor.inference.pixels import to_tensor
from sensor.inference.runtime import Runtime
from sensor.inference.store import ModelStore


class ImageTower:
    def __init__(self, store: ModelStore, runtime: Runtime) -> None:
        self._card = load_card("siglip")
        self._session = runtime.open_transformer(store.graph(self._card, "siglip-image"))
        self.provider = self._session.provider

    def embed(self, pictures: Sequence[Picture]) -> Vector:
        return unit(self._session.run(["feature"], {"pixels": to_tensor(pictures, self._card.input)})[0])
