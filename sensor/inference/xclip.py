"""X-CLIP's video tower: a short clip as a unit vector, in the space of its text tower's sentences."""

from collections.abc import Sequence

from sensor.core.arrays import unit
from sensor.core.steps import Picture, Vector
from sensor.inference.cards import load_card
from sensor.inference.pixels import clip_tensor
from sensor.inference.runtime import Runtime
from sensor.inference.store import ModelStore


class VideoTower:
    def __init__(self, store: ModelStore, runtime: Runtime) -> None:
        self._card = load_card("xclip")
        self._session = runtime.open_transformer(store.graph(self._card, "xclip-video"))
        self.provider = self._session.provider

    def embed(self, frames: Sequence[Picture]) -> Vector:
        """Returns one vector for eight frames of any size, the oldest first."""
        if len(frames) != self._card.input.frames:
            raise ValueError(f"X-CLIP takes {self._card.input.frames} frames, not {len(frames)}")
        (features,) = self._session.run(["feature"], {"pixels": clip_tensor(frames, self._card.input)[None]})
        return unit(features[0])
