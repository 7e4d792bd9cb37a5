"""The kinds of destination that follow the journal."""

from sensor.outputs.destinations import NamedDestination
from sensor.outputs.mqtt import Mqtt
from sensor.outputs.notifier import Notifier
from sensor.outputs.webhook import Webhook

OUTPUTS: list[type[NamedDestination]] = [Mqtt, Webhook, Notifier]
