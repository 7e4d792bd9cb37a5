"""What is known of a camera's scene that its next pictures cannot tell, and so must outlast a restart."""

from typing import NamedTuple

from sensor.scene.objects import Thing
from sensor.scene.tampering import ViewMemory


class SceneMemory(NamedTuple):
    source: str  # as events give it
    view: ViewMemory
    things: list[Thing]
