"""The builders that a card's `graphs` may name."""

from collections.abc import Callable
from pathlib import Path

import onnx

from sensor.inference.graphs import c3d, detr, resnet, siglip, supplied, xclip

BUILDERS: dict[str, Callable[[Path], onnx.ModelProto]] = {
    "c3d": c3d.build,
    "detr": detr.build,
    "googlenet": supplied.build_googlenet,
    "resnet": resnet.build,
    "siglip-image": siglip.build_image_tower,
    "siglip-text": siglip.build_text_tower,
    "xclip-text": xclip.build_text_tower,
    "xclip-video": xclip.build_video_tower,
    "yolox": supplied.build_yolox,
}
