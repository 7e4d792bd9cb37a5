"""Decodes the image messages of ROS 2."""

from functools import cache
from typing import Any

import numpy as np
from av import VideoFrame
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore

from sensor.capture.bag_files import DAMAGE, BagMessage
from sensor.capture.images import BadImage, compressed_frame, raw_frame

RAW, COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
UNREADABLE = (*DAMAGE, SerdeError, AssertionError, IndexError)
DEPTH_ENCODINGS = ("16UC1", "32FC1")

_types = cache(lambda: get_typestore(Stores.ROS2_HUMBLE))  # these two are the same in every release


class Image:
    def __init__(self, message: BagMessage, kind: str) -> None:
        try:
            fields: Any = _types().deserialize_cdr(message.unpacked(), kind)
        except UNREADABLE:
            raise BadImage("a message is damaged, or is not in CDR") from None
        self._fields, self._topic, self._is_raw = fields, message.topic, kind == RAW
        self.stamp: float = fields.header.stamp.sec + fields.header.stamp.nanosec / 1e9

    @property
    def is_depth(self) -> bool:
        """Says whether it is a depth image. The topic decides for mono16, which a thermal camera sends too."""
        form = self._fields.encoding if self._is_raw else self._fields.format
        return bool(form.startswith(DEPTH_ENCODINGS) or (form.startswith("mono16") and "depth" in self._topic.lower()))

    def frame(self) -> VideoFrame:
        fields, data = self._fields, self._fields.data
        if not self._is_raw:
            return compressed_frame(data.data)
        if fields.is_bigendian and fields.encoding == "mono16" and len(data) % 2 == 0:
            data = data.view(np.uint16).byteswap().view(np.uint8)
        return raw_frame(data.data, fields.encoding, fields.width, fields.height, fields.step)


def one_for_each_camera(topics: list[str]) -> list[str]:
    """Leaves out TOPIC/compressed where there is TOPIC, since image_transport puts the same pictures on both."""
    return sorted(set(topics) - {f"{topic}/compressed" for topic in topics})
