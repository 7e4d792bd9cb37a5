"""A frame is a picture, with all that is known of it before the detector looks."""

from dataclasses import dataclass

from sensor.actors import grid
from sensor.actors.boxes import Corners
from sensor.actors.motion import SceneChange
from sensor.core.arrays import quantile
from sensor.core.steps import Picture

BLACK_LEVEL = 20  # of 255; when nine tenths of a picture are darker, the light is off
FOREGROUND_SHARE = 0.05  # of a box's cells; when fewer differ from the empty scene, it shows a part of that


@dataclass(frozen=True)
class Frame:
    time: float
    seconds: float  # since the one before
    picture: Picture
    change: SceneChange
    camera: Corners | None  # how the camera moved
    before: Picture | None = None

    @property
    def aspect(self) -> float:
        return float(self.picture.shape[1] / self.picture.shape[0])

    @property
    def is_black(self) -> bool:
        return quantile(self.picture[::16, ::16], 0.9) < BLACK_LEVEL

    @property
    def steady(self) -> bool:
        """Whether the picture can be compared with the empty scene."""
        return self.change.view == "usual" and self.camera is None

    def has_foreground_in(self, box: Corners) -> bool:
        return grid.share(self.change.foreground, box) > FOREGROUND_SHARE
