"""X-CLIP's two towers, each as a graph of its own. Without its prompt generator, a clip is one vector."""

from pathlib import Path

import numpy as np
import onnx

from sensor.inference.graphs.tower import TowerBuilder

WIDTH, FEATURES, LAYERS, FRAMES, SIZE, PATCH, TOKENS = 768, 512, 12, 8, 224, 32, 77
MASKED = -1e4  # leaves no share after a softmax, and fits in 16 bits


class _Tower(TowerBuilder):
    epsilon = 1e-5

    def activate(self, x: str) -> str:
        return self.op("Mul", x, self.op("Sigmoid", self.op("Mul", x, np.array(1.702, np.float32))))

    def project(self, x: str, name: str) -> str:
        """The int8 form needs a bias to correct, so this has one of zeros."""
        return self.linear(x, self.weight(f"{name}.weight"), np.zeros(FEATURES, np.float32))

    def first(self, x: str, tokens: int) -> str:
        return self.op("Slice", x, *np.array([[0], [tokens], [1]], np.int64))

    def cross_frame_layer(self, x: str, layer: str, kept: int) -> str:
        """Each frame gains a token with a message from the others. Only the first `kept` tokens are computed."""
        message = self.dense(self.reshape(self.first(x, 1), -1, FRAMES, WIDTH), f"{layer}.message_fc")
        normed = self.norm(message, f"{layer}.message_ln")
        message = self.op("Add", message, self.attention(normed, normed, f"{layer}.message_attn"))
        joined = self.op("Concat", x, self.reshape(message, -1, 1, WIDTH), axis=1)
        normed = self.norm(joined, f"{layer}.layer_norm1")
        if kept == 1:
            x = self.first(x, 1)
            attended = self.attention(self.norm(x, f"{layer}.layer_norm1"), normed, f"{layer}.self_attn")
        else:
            attended = self.first(self.attention(normed, normed, f"{layer}.self_attn"), kept)
        return self.feed_forward(self.op("Add", x, attended), layer)


def build_video_tower(path: Path) -> onnx.ModelProto:
    tower = _Tower(path, "vision_model")
    clips = tower.op("Transpose", tower.input("pixels", [3, FRAMES, SIZE, SIZE]), perm=[0, 2, 1, 3, 4])
    kernel = tower.weight("vision_model.embeddings.patch_embedding.weight")
    patches = tower.op("Conv", tower.reshape(clips, -1, 3, SIZE, SIZE), kernel, strides=[PATCH] * 2)
    x = tower.op("Transpose", tower.reshape(patches, 0, WIDTH, -1), perm=[0, 2, 1])

    # The class token goes in front as zeros, and gets its value with its position.
    positions = tower.weight("vision_model.embeddings.position_embedding.weight").copy()
    positions[0] += tower.weight("vision_model.embeddings.class_embedding")
    x = tower.op("Add", tower.op("Pad", x, np.array([0, 1, 0, 0, 0, 0], np.int64)), positions)
    x = tower.norm(x, "vision_model.pre_layernorm")
    for index in range(LAYERS):
        kept = len(positions) if index < LAYERS - 1 else 1  # only the class token is read in the end
        x = tower.cross_frame_layer(x, f"vision_model.encoder.layers.{index}", kept)
    x = tower.norm(tower.reshape(x, -1, FRAMES, WIDTH), "vision_model.post_layernorm")
    frames = tower.project(x, "visual_projection")

    # One more layer runs over the frames' vectors, and the clip's is their mean.
    mixed = tower.encoder(tower.op("Add", frames, tower.weight("mit.position_embedding")), "mit.encoder", 1)
    mean = tower.op("ReduceMean", tower.op("Add", mixed, frames), np.array([1], np.int64), keepdims=0)
    tower.output("feature", mean, FEATURES)
    return tower.model()


def build_text_tower(path: Path) -> onnx.ModelProto:
    tower = _Tower(path, "text_model")
    tokens = tower.input("tokens", [TOKENS], onnx.TensorProto.INT64)
    x = tower.op("Gather", tower.weight("text_model.embeddings.token_embedding.weight"), tokens)
    x = tower.op("Add", x, tower.weight("text_model.embeddings.position_embedding.weight"))
    x = tower.encoder(x, "text_model.encoder", LAYERS, np.triu(np.full((TOKENS, TOKENS), MASKED, np.float32), 1))

    # A sentence is read at its first end token, which has the highest id.
    end = tower.op("ArgMax", tower.op("Cast", tokens, to=onnx.TensorProto.INT32), axis=1)
    last = tower.norm(tower.op("GatherND", x, end, batch_dims=1), "text_model.final_layer_norm")
    tower.output("feature", tower.project(last, "text_projection"), FEATURES)
    return tower.model()
