"""Settings of a part of the picture that is in one of a few states."""

from sensor.config.names import Name
from sensor.core.validation import Section


class StateSettings(Section):
    zone: Name
    values: dict[Name, tuple[str, ...]]  # each with its example pictures or phrases
