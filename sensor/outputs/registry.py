"""The outputs that follow the journal. Each runs for as long as its context, if the settings ask for it."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from sensor.outputs.mqtt import publishing
from sensor.outputs.webhook import calling
from sensor.status import Host

OUTPUTS: list[Callable[[Host], AbstractContextManager[object]]] = [publishing, calling]
