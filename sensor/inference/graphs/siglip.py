"""SigLIP's two towers, each as a graph of its own."""

from pathlib import Path

import numpy as np
import onnx

from sensor.inference.graphs.tower import TowerBuilder

WIDTH, HEADS, LAYERS, PATCH, TOKENS = 768, 12, 12, 16, 64


class _Tower(TowerBuilder):
    epsilon = 1e-6

    def __init__(self, path: Path, name: str) -> None:
        super().__init__(path, name, f"{name}.")

    def activate(self, x: str) -> str:
        return self.op("Gelu", x, approximate="tanh")

    def encode(self, x: str) -> str:
        return self.encoder(self.op("Add", x, self.weight("embeddings.position_embedding.weight")), "encoder", LAYERS)


def build_image_tower(path: Path) -> onnx.ModelProto:
    tower = _Tower(path, "vision_model")
    kernel, bias = (tower.weight(f"embeddings.patch_embedding.{part}") for part in ("weight", "bias"))
    patches = tower.op("Conv", tower.input("pixels", [3, 224, 224]), kernel, bias, strides=[PATCH] * 2)
    x = tower.op("Transpose", tower.reshape(patches, 0, WIDTH, -1), perm=[0, 2, 1])
    x = tower.norm(tower.encode(x), "post_layernorm")

    # The head pools the patches by letting one learnt probe attend to them.
    weights, biases = (np.split(tower.weight(f"head.attention.in_proj_{part}"), 3) for part in ("weight", "bias"))
    query = tower.op("Identity", tower.weight("head.probe") @ weights[0].T + biases[0])
    key, value = tower.linear(x, weights[1], biases[1]), tower.linear(x, weights[2], biases[2])
    pooled = tower.dense(tower.attend(query, key, value, HEADS, WIDTH), "head.attention.out_proj")
    pooled = tower.op("Add", pooled, tower.mlp(tower.norm(pooled, "head.layernorm"), "head.mlp"))
    tower.output("feature", tower.op("Flatten", pooled), WIDTH)
    return tower.model()


def build_text_tower(path: Path) -> onnx.ModelProto:
    tower = _Tower(path, "text_model")
    tokens = tower.input("tokens", [TOKENS], onnx.TensorProto.INT64)
    x = tower.encode(tower.op("Gather", tower.weight("embeddings.token_embedding.weight"), tokens))
    last = tower.op("Gather", x, np.array(TOKENS - 1, np.int64), axis=1)
    tower.output("feature", tower.dense(tower.norm(last, "final_layer_norm"), "head"), WIDTH)
    return tower.model()
