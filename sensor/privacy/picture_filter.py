"""Applies a camera's `privacy`. Each picture that is shown, stored or sent has passed through one of these."""

from dataclasses import dataclass

import numpy as np

from sensor.actors.boxes import Corners
from sensor.config.cameras import Privacy
from sensor.core.steps import Picture
from sensor.privacy.blur import EmptyScene, blurred, hidden_cells


@dataclass
class PictureFilter:
    privacy: Privacy
    scene: EmptyScene | None = None  # until there is one, whole pictures are blurred

    def shown(self, picture: Picture | None) -> Picture | None:
        """Returns what may be seen of a picture, if anything."""
        if picture is None or self.privacy == "no-pictures":
            return None
        return picture if self.privacy == "off" else blurred(picture, self.scene)

    def is_sharp(self, picture: Picture, box: Corners) -> bool:
        """Whether all of this part of the picture is shown as it is."""
        if self.privacy != "blur" or self.scene is None:
            return self.privacy == "off"
        return not hidden_cells(self.scene.cells_of(picture), self.scene)[self.scene.under(box)].any()

    def side_by_side(self, pictures: tuple[Picture, ...]) -> Picture | None:
        shown = [each for picture in pictures if (each := self.shown(picture)) is not None]
        return np.hstack(shown) if shown else None
