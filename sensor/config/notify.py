"""Settings of a destination for messages to people."""

from pydantic import SecretStr

from sensor.core.validation import Section

MAX_DESTINATIONS = 64


class NotifySettings(Section):
    url: SecretStr
