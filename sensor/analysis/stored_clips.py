"""Writes a stretch of a recording into the data folder, in parts, as a camera's clips are stored."""

from av import VideoFrame

from sensor.capture.clips import PART_SECONDS
from sensor.capture.packet_buffer import KEPT_SECONDS, PacketBuffer, Piece, SourceTracks
from sensor.capture.parts import Part
from sensor.storage.media import MediaFolder

FRAMES = SourceTracks()  # those of a piece that is a decoded frame


class StoredClip:
    """H.264 is copied from the key frame before its start, since encoding can cost more than the whole analysis."""

    def __init__(self, media: MediaFolder, key: str, buffer: PacketBuffer) -> None:
        """The buffer must be shown each frame before `write` gets it."""
        self._media, self._key, self._buffer = media, key, buffer
        self._part: Part | None = None
        self._last: Piece | None = None

    def write(self, time: float, frame: VideoFrame) -> None:
        packets = self._packets(time)
        for piece in [Piece(0, FRAMES, time, frame, 0)] if packets is None else packets:
            part, self._last = self._part, piece
            is_full = part and piece.is_key and piece.time - part.start >= PART_SECONDS
            if part is None or part.tracks is not piece.tracks or is_full:
                self.close()
                part = self._part = Part(self._media.make_room_for(self._media.clip(self._key, piece.time)), piece)
            part.write(piece)

    def close(self) -> None:
        if part := self._part:
            self._part = None
            part.close()

    def _packets(self, time: float) -> list[Piece] | None:
        """Returns the packets that are due, or None if the frames must be encoded from here on."""
        if self._last is None:
            pieces = self._buffer.since(time)
            video = pieces[0].tracks.video if pieces and pieces[0].time > time - KEPT_SECONDS else None
            return pieces if video and video.codec_context.name == "h264" else None
        if self._last.tracks is FRAMES:
            return None
        # The buffer drops the packets since a key frame once they are too many.
        return self._buffer.after(self._last.number) or ([] if self._buffer.since(time) else None)
