"""Notices whole H.264 frames that were lost. FFmpeg hides such a loss, and decodes smears until the next key frame."""

import re

from av import Packet, VideoStream

_SLICE = re.compile(rb"\x00\x00\x01([\x01\x21\x41\x61\x25\x45\x65])(.{1,8})", re.DOTALL)
KEY_SLICE = 5


class LossDetector:
    """Each slice carries `frame_num`, which rises by one after every frame that others refer to."""

    def __init__(self, stream: VideoStream) -> None:
        context = stream.codec_context
        # MP4 and Matroska frame their packets differently, and do not lose any.
        self._applies = context.name == "h264" and not (context.extradata or b"").startswith(b"\x01")
        self._number: int | None = None
        self._width = 0
        self._stamp = self._interval = 0

    def follows_a_loss(self, packet: "Packet[VideoStream]") -> bool:
        found = _SLICE.search(memoryview(packet)) if self._applies and packet.size else None
        if found is None:
            return False
        stamp = packet.dts or 0
        late = stamp - self._stamp > 1.5 * self._interval  # required too, since some encoders number loosely
        self._stamp, self._interval = stamp, stamp - self._stamp
        if found[1][0] & 0x1F == KEY_SLICE:
            self._number, self._width = 0, 0
            return False
        if self._number is None:
            return False
        bits = f"{int.from_bytes(found[2]):0{8 * len(found[2])}b}"
        for _ in ("first_mb_in_slice", "slice_type", "pic_parameter_set_id"):  # Exp-Golomb codes
            bits = bits[2 * bits.find("1") + 1 :]
        self._width = self._width or bits.find("1") + 1  # it is 1 after a key frame, which shows its width
        if not self._width:
            return False
        previous, self._number = self._number, int(bits[: self._width] or "0", 2)
        return late and (self._number - previous) % 2**self._width > 1
