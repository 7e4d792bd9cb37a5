"""The transformer blocks that SigLIP and X-CLIP share, with their weights named as in `transformers`."""

from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open

from sensor.core.steps import Vector
from sensor.inference.graphs.builder import GraphBuilder

HEAD_WIDTH = 64


class TowerBuilder(GraphBuilder):
    epsilon: float

    def __init__(self, path: Path, name: str, prefix: str = "") -> None:
        super().__init__(name)
        self._prefix = prefix
        self._weights: Any = safe_open(path, "numpy")

    def activate(self, x: str) -> str:
        raise NotImplementedError

    def weight(self, name: str) -> Vector:
        return np.asarray(self._weights.get_tensor(self._prefix + name))

    def dense(self, x: str, name: str) -> str:
        return self.linear(x, self.weight(f"{name}.weight"), self.weight(f"{name}.bias"))

    def norm(self, x: str, name: str) -> str:
        scale, bias = self.weight(f"{name}.weight"), self.weight(f"{name}.bias")
        return self.op("LayerNormalization", x, scale, bias, epsilon=self.epsilon)

    def mlp(self, x: str, name: str) -> str:
        return self.dense(self.activate(self.dense(x, f"{name}.fc1")), f"{name}.fc2")

    def attention(self, queries: str, x: str, name: str, mask: Vector | None = None) -> str:
        width = len(self.weight(f"{name}.q_proj.bias"))
        query = self.dense(queries, f"{name}.q_proj")
        key, value = (self.dense(x, f"{name}.{part}_proj") for part in "kv")
        return self.dense(self.attend(query, key, value, width // HEAD_WIDTH, width, mask), f"{name}.out_proj")

    def feed_forward(self, x: str, layer: str) -> str:
        return self.op("Add", x, self.mlp(self.norm(x, f"{layer}.layer_norm2"), f"{layer}.mlp"))

    def encoder(self, x: str, name: str, layers: int, mask: Vector | None = None) -> str:
        for index in range(layers):
            layer = f"{name}.layers.{index}"
            normed = self.norm(x, f"{layer}.layer_norm1")
            x = self.feed_forward(self.op("Add", x, self.attention(normed, normed, f"{layer}.self_attn", mask)), layer)
        return x
