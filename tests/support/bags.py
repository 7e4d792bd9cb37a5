"""Makes ROS 2 bags for tests."""

import cv2
import numpy as np
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

STORE = get_typestore(Stores.ROS2_JAZZY)
EPOCH = 1_800_000_000  # 08:00 UTC


def _header(stamp):
    time = STORE.types["builtin_interfaces/msg/Time"](*divmod(round(stamp * 1e6) * 1000, 10**9))
    return STORE.types["std_msgs/msg/Header"](time, "optical")


def image(pixels, stamp=EPOCH, encoding="rgb8", padding=0):
    rows = np.pad(np.ascontiguousarray(pixels).view(np.uint8).reshape(len(pixels), -1), ((0, 0), (0, padding)))
    layout = *pixels.shape[:2], encoding, int(pixels.dtype.byteorder == ">"), rows.shape[1]
    return STORE.types["sensor_msgs/msg/Image"](_header(stamp), *layout, rows.ravel())


def compressed(picture, stamp=EPOCH, ending=".jpg", form="rgb8; jpeg compressed bgr8"):
    data = cv2.imencode(ending, picture[..., ::-1])[1].ravel()
    return STORE.types["sensor_msgs/msg/CompressedImage"](_header(stamp), form, data)


def text(words):
    return STORE.types["std_msgs/msg/String"](words)


def write_bag(folder, messages, storage="mcap", compression=None):
    """`messages` are rows of a topic, the recorder's time and a message."""
    writer, connections = Writer(folder, version=9, storage_plugin=StoragePlugin[storage.upper()]), {}
    if compression:
        writer.set_compression(CompressionMode[compression.upper()], CompressionFormat.ZSTD)
    with writer:
        for topic, logged, message in messages:
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, message.__msgtype__, typestore=STORE)
            writer.write(connections[topic], round(logged * 1e9), STORE.serialize_cdr(message, message.__msgtype__))
    return folder
