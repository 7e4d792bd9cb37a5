"""The outputs that follow the journal. Each runs for as long as its context, if the settings ask for it."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from sensor.outputs.messenger import notifying
from sensor.outputs.mqtt import publishing
from sensor.outputs.status import Host
from sensor.outputs.webhook import calling

OUTPUTS: list[Callable[[Host], AbstractContextManager[object]]] = [publishing, calling, notifying]
