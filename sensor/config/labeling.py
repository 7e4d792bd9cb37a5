"""Settings of the labelers."""

from sensor.validation import Section


class LabelingSettings(Section):
    pass


class Objects2actionSettings(Section):
    pass
