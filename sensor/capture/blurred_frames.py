"""Blurs decoded frames for clips. A camera's process imports this only if it blurs, since it brings OpenCV."""

from av import VideoFrame

from sensor.capture.scaling import Scaler
from sensor.capture.shapes import shown_size
from sensor.core.steps import MAX_PICTURE_PIXELS
from sensor.privacy.blur import EmptyScene, blurred


class FrameBlur:
    def __init__(self, scene: EmptyScene | None = None) -> None:
        self.scene = scene  # another thread may replace it
        self._scaler = Scaler()

    def __call__(self, frame: VideoFrame) -> VideoFrame:
        """Returns an upright frame of the size of a step's picture, since the scene was learnt from those."""
        picture = self._scaler.upright(frame, *shown_size(frame, MAX_PICTURE_PIXELS))
        return VideoFrame.from_ndarray(blurred(picture, self.scene), "rgb24")
