"""What must be remembered of each image, to answer under its header and in its pixels."""

import struct
from collections import OrderedDict
from typing import NamedTuple

KEPT_IMAGES = 6000  # over 3 minutes at 30 fps, as in the daemon
START_OF_FRAME = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}


class Sent(NamedTuple):
    sec: int
    nanosec: int
    frame_id: str
    width: int
    height: int

    @property
    def stamp(self) -> float:
        return self.sec + self.nanosec / 1e9


class SentImages:
    """A float cannot hold nanoseconds, but it comes back unchanged, and so serves as the key to them."""

    def __init__(self) -> None:
        self.newest: Sent | None = None
        self._images: OrderedDict[tuple[float, str], Sent] = OrderedDict()

    def add(self, image: Sent) -> None:
        self.newest = self._images[image.stamp, image.frame_id] = image
        self._images.move_to_end((image.stamp, image.frame_id))
        if len(self._images) > KEPT_IMAGES:
            self._images.popitem(last=False)

    def of(self, event: dict) -> Sent | None:
        return self._images.get((event.get("stamp"), event.get("frame")))


def describe_compressed(data: bytes) -> tuple[str, int, int]:
    """The encoding, width and height. A CompressedImage does not state its size, and its `format` is free text."""
    try:
        if bytes(data[:4]) == b"\x89PNG":
            return "png", *struct.unpack_from(">II", data, 16)
        at = 2
        while bytes(data[:2]) == b"\xff\xd8" and data[at] == 0xFF:
            if data[at + 1] in START_OF_FRAME:
                height, width = struct.unpack_from(">HH", data, at + 5)
                return "jpeg", width, height
            at += 1 if data[at + 1] == 0xFF else 2 + struct.unpack_from(">H", data, at + 2)[0]
    except (IndexError, struct.error):
        pass
    raise ValueError("a compressed image is not a whole JPEG or PNG")
