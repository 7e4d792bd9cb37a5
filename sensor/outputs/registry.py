"""The outputs that follow the journal. Each runs for as long as its context, if the settings ask for it."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from sensor.outputs.mqtt import mqtt_output
from sensor.outputs.notifier import notify_output
from sensor.outputs.status import Host
from sensor.outputs.webhook import webhook_output

OUTPUTS: list[Callable[[Host], AbstractContextManager[object]]] = [mqtt_output, webhook_output, notify_output]
