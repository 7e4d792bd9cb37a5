"""The builders that a card's `graphs` may name."""

from collections.abc import Callable
from pathlib import Path

import onnx

from sensor.inference.graphs import resnet, siglip

BUILDERS: dict[str, Callable[[Path], onnx.ModelProto]] = {
    "resnet": resnet.build,
    "siglip-image": siglip.build_image_tower,
    "siglip-text": siglip.build_text_tower,
}
